"""Steady surrogates: from a case to the inputs of Transolver++, and from its outputs to fields."""
