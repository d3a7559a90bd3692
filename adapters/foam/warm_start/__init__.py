"""Putting a prediction where the solver starts, and taking it out again."""
