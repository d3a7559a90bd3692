"""An OpenFOAM case whole: it joins reading, physics and writing behind `Case`."""
