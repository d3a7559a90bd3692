"""Running the real solver, always on copies."""
