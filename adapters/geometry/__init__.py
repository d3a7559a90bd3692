"""Geometry on arrays: cell types, surfaces, their orientation and areas, and wall distance."""

from adapters.geometry.axes import axes_from
from adapters.geometry.cell_types import grid_of
from adapters.geometry.frontal_area import frontal_area
from adapters.geometry.grid import POLYHEDRON, Grid, from_vtk_order, to_vtk_order
from adapters.geometry.neighbourhood import gaussian_sums
from adapters.geometry.orientation import (
    agreeing_signs,
    face_keys,
    flipped,
    occurrences,
    outward_signs,
    sum_by_group,
    sum_over_points,
)
from adapters.geometry.overlap import covered_fractions
from adapters.geometry.panel_flow import Panels, slip_velocities
from adapters.geometry.subdivision import as_faces, subdivided
from adapters.geometry.surfaces import quadrature, sharp_edges, triangles
from adapters.geometry.visibility import Rays
from adapters.geometry.wall_distance import DistanceField
