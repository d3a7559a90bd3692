"""The polyMesh: its files, its arrays and its finite-volume geometry."""
