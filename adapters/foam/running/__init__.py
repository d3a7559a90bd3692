"""Running the real solver, always on a working copy."""
