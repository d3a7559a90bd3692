"""VTK in and out. Output needs no VTK library; input loads PyVista when it is used."""

from adapters.vtk.reading.field_data import NORMALS
from adapters.vtk.reading.sources import time_steps
from adapters.vtk.writing.step import PREDICTED, Step
