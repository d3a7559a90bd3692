"""Finite volumes on arrays alone. Nothing here reads a file or knows a case.

In loops over faces, P is the owner cell and N the neighbour, as in the textbooks. Unless it says
otherwise, a function takes and gives fields with ghost cells, which `FvMesh` describes.
"""

from adapters.fv.boundary_conditions import Kind, PressureConditions, VelocityConditions, onto_wedge
from adapters.fv.flow_setup import FlowSetup, MrfZone, Schemes
from adapters.fv.flux import continuity_errors, correct_continuity, frame_flux, relative_flux
from adapters.fv.forces import force_and_moment, geopotential, viscous_forces
from adapters.fv.gradients import correct_boundary_gradient, gradient
from adapters.fv.halo import Halo, UnpairedFacesError
from adapters.fv.linear_flows import Drive, LinearFlows
from adapters.fv.mesh import FvMesh, FvPatch
from adapters.fv.smoothing import Momentum, smoothed, smoothing_iterations
from adapters.fv.wall_functions import WallCells, WallFunction, wall_viscosity
