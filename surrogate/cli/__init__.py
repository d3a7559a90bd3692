"""The `foam-surrogate` command: a module for each command, and a few that they have in common.

Whatever needs NumPy or torch is imported only once a command runs, so that --help is quick.
"""
