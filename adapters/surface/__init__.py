"""Walls as cases of their own: patches of an OpenFOAM case, surface files, and bare shapes."""

from adapters.surface.case import SurfaceCase
from adapters.surface.opening import is_wall_file, surface_of, surface_setup
from adapters.surface.setup import SurfaceSetup
