"""VTK's XML files, in the layout that ParaView 5.11 and current VTK both read.

VTK's own writer is not used: from 9.4 it saves polyhedra in a way that older readers cannot open.
"""

import sys
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from adapters.geometry import POLYHEDRON, Grid
from openfoam_io import Faces

Arrays = dict[str, np.ndarray]
# Arrays by where they lie: "CellData" or "PointData".
Data = dict[str, Arrays]
# Numbers by name, which are written as field data.
Constants = dict[str, float]
_KINDS = {"f": "Float", "i": "Int", "u": "UInt"}


def document(kind: str) -> tuple[Element, Element]:
    """The root of a new VTK file of the type `kind`, and the element that takes its content."""
    order = f"{sys.byteorder.title()}Endian"
    root = Element("VTKFile", type=kind, version="1.0", byte_order=order, header_type="UInt64")
    return root, SubElement(root, kind)


def save(path: Path, root: Element) -> None:
    """Write a `document` that holds no appended data."""
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def write_grid(path: Path, grid: Grid, data: Data, constants: Constants) -> None:
    """Write a .vtu file."""
    cells = _cell_array(grid.cells) | {"types": grid.types}
    if len(grid.faces):
        cells |= _face_stream(grid)
    sizes = {"NumberOfPoints": len(grid.points), "NumberOfCells": len(grid.types)}
    sections = {"Points": {"Points": grid.points}, "Cells": cells, **data}
    _write_piece(path, "UnstructuredGrid", sizes, sections, constants)


def write_surface(path: Path, faces: Faces, arrays: Arrays) -> None:
    """Write a .vtp file. `arrays` have a row for each face."""
    sizes = {"NumberOfPoints": len(faces.points), "NumberOfPolys": len(faces)}
    sections = {"Points": {"Points": faces.points}, "Polys": _cell_array(faces), "CellData": arrays}
    _write_piece(path, "PolyData", sizes, sections, {})


def write_index(path: Path, pieces: list[str], data: Data, constants: Constants) -> None:
    """Write the .pvtu file that joins the ranks' `pieces`. `data` give only names and types."""
    root, body = document("PUnstructuredGrid")
    body.set("GhostLevel", "0")
    _add_constants(body, constants)
    _describe(SubElement(body, "PPoints"), "PDataArray", "Points", np.empty((0, 3)))
    for section, arrays in data.items():
        parent = SubElement(body, f"P{section}")
        for name, values in arrays.items():
            _describe(parent, "PDataArray", name, values)
    for piece in pieces:
        SubElement(body, "Piece", Source=piece)
    save(path, root)


def _cell_array(cells: Faces) -> Arrays:
    return {"connectivity": cells.vertices, "offsets": cells.offsets[1:]}


def _face_stream(grid: Grid) -> Arrays:
    """For each polyhedron its face count, then for each face its point count and points."""
    is_polyhedron = grid.types == POLYHEDRON
    counts, offsets = grid.face_counts[is_polyhedron], grid.faces.offsets.astype(np.int64)
    stream = np.insert(grid.faces.vertices, offsets[:-1], np.diff(offsets))
    first_faces = np.concatenate([[0], np.cumsum(counts)])
    starts = offsets[first_faces] + first_faces
    ends = np.full(len(grid.types), -1, np.int64)
    ends[is_polyhedron] = starts[1:] + np.arange(1, len(starts))
    return {"faces": np.insert(stream, starts[:-1], counts), "faceoffsets": ends}


def _describe(parent: Element, tag: str, name: str, values: np.ndarray) -> Element:
    kind = f"{_KINDS[values.dtype.kind]}{8 * values.itemsize}"
    components = str(int(np.prod(values.shape[1:])))
    return SubElement(parent, tag, type=kind, Name=name, NumberOfComponents=components)


def _add_constants(body: Element, constants: Constants) -> None:
    field_data = SubElement(body, "FieldData")
    for name, value in constants.items():
        element = _describe(field_data, "DataArray", name, np.empty(1))
        element.attrib |= {"NumberOfTuples": "1", "format": "ascii"}
        element.text = repr(float(value))


def _write_piece(
    path: Path, kind: str, sizes: dict[str, int], sections: dict[str, Arrays], constants: Constants
) -> None:
    root, body = document(kind)
    _add_constants(body, constants)
    piece = SubElement(body, "Piece", {name: str(size) for name, size in sizes.items()})
    offset = 0
    for section, arrays in sections.items():
        parent = SubElement(piece, section)
        for name, values in arrays.items():
            element = _describe(parent, "DataArray", name, values)
            element.attrib |= {"format": "appended", "offset": str(offset)}
            offset += 8 + values.nbytes
    ElementTree.indent(root)
    with path.open("wb") as stream:
        stream.write(ElementTree.tostring(root, encoding="utf-8").removesuffix(b"</VTKFile>"))
        stream.write(b'  <AppendedData encoding="raw">\n_')
        for values in (values for arrays in sections.values() for values in arrays.values()):
            stream.write(np.uint64(values.nbytes).tobytes())
            stream.write(np.ascontiguousarray(values).data)
        stream.write(b"\n  </AppendedData>\n</VTKFile>\n")
