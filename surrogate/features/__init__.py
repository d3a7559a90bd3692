"""What a network is told about each cell and about the shape of a case."""
