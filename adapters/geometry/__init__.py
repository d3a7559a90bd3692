"""Geometry on arrays: cell types, surfaces, their orientation and areas, and wall distance."""
