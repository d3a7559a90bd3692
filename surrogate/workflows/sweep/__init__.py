"""`sweep`: many designs of one case, each solved from the best start that is known by then."""
