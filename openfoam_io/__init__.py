"""OpenFOAM's files to NumPy arrays and back, and finite-volume geometry."""

from openfoam_io.case.controls import control_dictionary, is_transient
from openfoam_io.case.force_histories import unsettled
from openfoam_io.case.layout import Layout, Partition, Time, case_folder, times_in
from openfoam_io.case.mesh_files import MeshFiles
from openfoam_io.fields.field import Field, read_values
from openfoam_io.fields.units import Dimensions, format_dimensions
from openfoam_io.mesh.geometry import unit_vectors
from openfoam_io.mesh.polymesh import OPENING_TYPES, WALL_TYPES, Faces, Mesh, Patch
from openfoam_io.runtime.errors import InputError
from openfoam_io.runtime.kernels import kernel
from openfoam_io.runtime.messages import CodedWarning, Progress, ProgressCallback
from openfoam_io.runtime.parse_cache import unchanging_files
from openfoam_io.syntax.dictionary import Dictionary
from openfoam_io.syntax.files import locate, open_file
from openfoam_io.syntax.includes import CONSTRAINT_TYPES
from openfoam_io.syntax.parser import read_dictionary
