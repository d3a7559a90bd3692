"""A VTK file, a meshio file or a PyVista mesh as this rank's cells. It loads PyVista."""
