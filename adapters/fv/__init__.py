"""Finite volumes on arrays alone. Nothing here reads a file or knows a case."""
