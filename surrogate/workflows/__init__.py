"""Jobs that use a model together with the solver."""
