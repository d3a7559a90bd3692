"""`evaluate`: how good a model is on solved cases, and what it saves the solver."""
