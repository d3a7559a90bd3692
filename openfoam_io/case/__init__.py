"""A case's folder: its layout, mesh files, controls, function objects, logs and force histories."""
