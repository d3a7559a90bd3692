"""VTK in and out. Output needs no VTK library; input loads PyVista when it is used."""
