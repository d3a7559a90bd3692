"""`accelerate`: a transient run, by turns of the solver and BCAT."""
