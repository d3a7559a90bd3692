"""Finite volumes on arrays alone. Nothing here reads a file or knows a case.

In loops over faces, P is the owner cell and N the neighbour, as in the textbooks. Unless it says
otherwise, a function takes and gives fields with ghost cells, which `FvMesh` describes.
"""
