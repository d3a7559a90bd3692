"""An OpenFOAM case's mesh, fields and conditions, as this rank's cells."""
