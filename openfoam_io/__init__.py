"""OpenFOAM's files to NumPy arrays and back, and finite-volume geometry."""

from openfoam_io.case.layout import Layout, Partition, Time
from openfoam_io.case.mesh_files import MeshFiles
from openfoam_io.fields.field import Field
from openfoam_io.mesh.polymesh import Faces, Mesh, Patch
from openfoam_io.runtime.errors import InputError
from openfoam_io.syntax.dictionary import Dictionary
from openfoam_io.syntax.parser import read_dictionary

__all__ = [
    "Dictionary",
    "Faces",
    "Field",
    "InputError",
    "Layout",
    "Mesh",
    "MeshFiles",
    "Partition",
    "Patch",
    "Time",
    "read_dictionary",
]
