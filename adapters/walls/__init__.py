"""The shape of a case's walls, and distances to them."""
