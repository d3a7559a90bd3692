"""Field files: values, boundary conditions, dimensions, and writing."""
