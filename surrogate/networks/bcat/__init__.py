"""BCAT, for transient flows."""
