"""Kriging of solved cases that share a mesh, as a steady model."""
