"""Transient surrogates: from a case's frames to the grid of BCAT, and back to its cells."""
