"""The `foam-surrogate` command."""
