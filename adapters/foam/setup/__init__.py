"""An OpenFOAM case's dictionaries as plain data: fluids, schemes, frames and functions of time."""
