"""The networks. They see tensors and a way to sum across ranks; never files, meshes or MPI."""
