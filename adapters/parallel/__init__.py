"""The ranks of an MPI job, the launcher that started them, and which cells each one takes."""
