"""Reading a polyMesh folder. Every label is checked before a compiled loop follows it."""

import os
from functools import cached_property
from pathlib import Path

import numpy as np

from openfoam_io.case.layout import Partition
from openfoam_io.mesh.polymesh import Faces, Mesh, Patch, compact_faces, gather_rows
from openfoam_io.runtime.errors import InputError
from openfoam_io.syntax.dictionary import Dictionary
from openfoam_io.syntax.files import FoamFile
from openfoam_io.syntax.lists import read_count, read_face_list, read_list
from openfoam_io.syntax.parser import Parser
from openfoam_io.syntax.scanner import Scanner

_MAX_LABEL = 2**31 - 1


def mesh_instances(partition: Partition, time: float | None) -> dict[str, str]:
    """For each mesh file, the folder that holds it at a time, by default the latest."""
    faces = partition.mesh_instance("faces", time) or "constant"
    moved = {name: partition.mesh_instance(name, time) or faces for name in ("points", "boundary")}
    return dict.fromkeys(("points", "faces", "owner", "neighbour", "boundary"), faces) | moved


class MeshFiles:
    """The mesh files of one partition at a time, by default the latest. Rank-local.

    Binary arrays stay on disk until parts of them are used. Whatever reads a file raises
    `InputError` if that is missing, damaged, or at odds with the others.
    """

    def __init__(self, partition: Partition, time: float | None = None) -> None:
        self.partition = partition
        self.instances = mesh_instances(partition, time)

    def open(self, name: str) -> FoamFile:
        """Open a file of the polyMesh folder, such as "owner"."""
        instance = self.instances.get(name, self.instances["faces"])
        return self.partition.open(instance, f"polyMesh/{name}")

    def path(self, name: str) -> Path:
        """Where one of the five files of the mesh lies."""
        instance, name = self.instances[name], f"polyMesh/{name}"
        return self.partition.path(instance, name, self.partition.find(instance, name))

    @property
    def points(self) -> np.ndarray:
        """The coordinates, as (points, 3). They are read anew each time."""
        return self._list("points", "vector")

    @cached_property
    def owner(self) -> np.ndarray:
        """The owner cell of each face."""
        owner = self._list("owner", "label")
        # A list such as 9999999999{0} is a view that takes no memory until it is used.
        if not owner.flags.c_contiguous and len(owner) > len(self.open("faces").data):
            raise InputError(self.path("owner"), "lists more faces than the faces file can hold")
        return owner

    @cached_property
    def neighbour(self) -> np.ndarray:
        """The neighbour cell of each internal face."""
        neighbour = self._list("neighbour", "label")
        if len(neighbour) > len(self.owner):
            raise InputError(self.path("neighbour"), "lists more faces than owner does")
        # Very old meshes pad the list with -1.
        padded = len(neighbour) and neighbour[-1] == -1
        return neighbour[: np.argmax(neighbour == -1)] if padded else neighbour

    @cached_property
    def patches(self) -> list[Patch]:
        """The patches of the boundary file, in its order."""
        patches = self.open("boundary").parse(self._read_patches)
        start = len(self.neighbour)
        for patch in patches:
            if patch.size < 0 or (patch.size and patch.start != start):
                cause = f"patch {patch.name} starts at face {patch.start}, not at {start}"
                raise InputError(self.path("boundary"), cause)
            start += patch.size
        if start != len(self.owner):
            cause = f"the patches end at face {start}, but the mesh has {len(self.owner)} faces"
            raise InputError(self.path("boundary"), cause)
        return patches

    def count_cells(self, faces: slice = slice(None)) -> int:
        """One more than the largest cell label on a range of faces."""
        count = 0
        for name, labels in (("owner", self.owner[faces]), ("neighbour", self.neighbour[faces])):
            if len(labels):
                count = max(count, int(labels.max()) + 1)
                if labels.min() < 0 or count > len(self.owner):
                    raise InputError(self.path(name), "has cell labels that are out of range")
        return count

    def cell_addressing(self, size: int) -> np.ndarray | None:
        """The undecomposed case's number for each cell, if a file of the right length has it."""
        if not self.partition.find(self.instances["faces"], "polyMesh/cellProcAddressing"):
            return None
        addressing = self._list("cellProcAddressing", "label")
        return addressing if len(addressing) == size else None

    def cell_zones(self, size: int) -> dict[str, np.ndarray]:
        """The cells of each zone, in a partition of `size` cells."""
        if not self.partition.find(self.instances["faces"], "polyMesh/cellZones"):
            return {}
        zones = {}
        for name, entries in self.open("cellZones").parse(self._named_entries).items():
            listed = entries.tokens("cellLabels")[-1:]
            cells = np.ravel(listed if listed and np.ndim(listed[0]) else [])
            if len(cells) and (cells.dtype.kind != "i" or cells.min() < 0 or cells.max() >= size):
                raise entries.error("cellLabels", "names cells that the mesh does not have")
            zones[name] = cells.astype(np.int64)
        return zones

    def cell_set(self, name: str) -> np.ndarray:
        """The cells of a set that topoSet wrote; none where this partition has no such file."""
        if not self.partition.find(self.instances["faces"], f"polyMesh/sets/{name}"):
            return np.empty(0, np.int64)
        return self._list(f"sets/{name}", "label")

    def read(self) -> Mesh:
        """The whole partition."""
        size = self.count_cells()
        points, offsets, vertices = self._faces()
        self._check_faces(offsets, vertices, len(points))
        faces = Faces(np.array(points, float), offsets.astype(np.int32), vertices.astype(np.int32))
        owner, neighbour = self.owner.astype(np.int32), self.neighbour.astype(np.int32)
        return self._checked(Mesh(faces, owner, neighbour, self.patches, range(size), size))

    def read_part(self, cells: range, face_ids: np.ndarray, size: int) -> Mesh:
        """A range of the partition's `size` cells, given the sorted numbers of their faces."""
        points, offsets, vertices = self._faces()
        starts, stops = offsets[face_ids], offsets[face_ids + 1]
        if np.any((starts < 0) | (stops < starts) | (stops > len(vertices))):
            raise InputError(self.path("faces"), "is damaged: its offsets are out of range")
        offsets, vertices = gather_rows(offsets, vertices, face_ids)
        self._check_faces(offsets, vertices, len(points))

        def local(labels: np.ndarray) -> np.ndarray:
            here = (labels >= cells.start) & (labels < cells.stop)
            return np.where(here, labels - cells.start, -1).astype(np.int32)

        internal = face_ids[: np.searchsorted(face_ids, len(self.neighbour))]
        owner, neighbour = local(self.owner[face_ids]), local(self.neighbour[internal])
        faces = compact_faces(points, offsets, vertices)
        return self._checked(Mesh(faces, owner, neighbour, self.patches, cells, size, face_ids))

    def memory_to_parse(self) -> int:
        """Roughly the bytes that ASCII or gzipped files take in memory, on each rank that reads."""
        total = 0
        for name in ("points", "faces", "owner", "neighbour"):
            path = self.path(name)
            if not path.is_file() and os.path.isfile(zipped := f"{path}.gz"):
                total += 10 * os.path.getsize(zipped)
            elif (file := self.open(name)).header.get("format") != "binary":
                total += 2 * len(file.data)
        return total

    def _list(self, name: str, item: str) -> np.ndarray:
        return self.open(name).parse(lambda scanner: _to_end(scanner, item))

    def _faces(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        file = self.open("faces")
        if file.kind == "faceCompactList":
            offsets, vertices = file.parse(lambda s: (read_list(s, "label"), _to_end(s, "label")))
        else:
            offsets, vertices = file.parse(read_face_list)
        if len(offsets) == 0:
            offsets = np.zeros(1, np.int32)
        if len(offsets) - 1 != len(self.owner):
            cause = f"has {len(offsets) - 1} faces, but owner lists {len(self.owner)}"
            raise InputError(file.path, cause)
        points = self.points
        for name, values in (("faces", vertices), ("points", points)):
            if len(values) and not values.flags.c_contiguous:
                raise InputError(self.path(name), "is damaged: all its items are the same")
        return points, offsets, vertices

    def _check_faces(self, offsets: np.ndarray, vertices: np.ndarray, point_count: int) -> None:
        path = self.path("faces")
        if len(vertices) > _MAX_LABEL:
            raise InputError(path, "is too large for one rank; use more ranks")
        in_range = offsets.min() == 0 and offsets.max() == offsets[-1] == len(vertices)
        if not in_range or np.any(np.diff(offsets) < 3):
            raise InputError(path, "has a face with fewer than three points, or damaged offsets")
        if len(vertices) and not 0 <= vertices.min() <= vertices.max() < point_count:
            raise InputError(path, f"names points that are not among the mesh's {point_count}")

    def _checked(self, mesh: Mesh) -> Mesh:
        if not np.isfinite(mesh.faces.points).all():
            raise InputError(self.path("points"), "has coordinates that are not finite")
        if not np.isfinite(mesh.geometry[0]).all():
            raise InputError(self.path("owner"), "is damaged: a cell has no faces")
        return mesh

    def _named_entries(self, scanner: Scanner) -> dict[str, Dictionary]:
        if read_count(scanner) == 0:
            return {}
        scanner.expect("(")
        tokens = Parser(self.partition.case).value(scanner, Dictionary(scanner.path), ")")
        named = {}
        for name, entries in zip(tokens[::2], tokens[1::2], strict=False):
            if not isinstance(name, str) or not isinstance(entries, Dictionary):
                raise InputError(scanner.path, "is not a list of named patches or zones")
            entries.name, entries.parent = name, Dictionary(scanner.path)
            named[name] = entries
        return named

    def _read_patches(self, scanner: Scanner) -> list[Patch]:
        patches = []
        for name, entries in self._named_entries(scanner).items():
            kind = entries.word("type")
            listed = entries.tokens("inGroups")[-1:] if "inGroups" in entries else []
            groups = [str(group) for item in listed if isinstance(item, list) for group in item]
            # Wall and constraint patches belong to the group of their type without saying so.
            groups += {"patch": [], "mappedWall": [kind, "wall"]}.get(kind, [kind])
            start, size = (_whole_number(entries, key) for key in ("startFace", "nFaces"))
            patches.append(Patch(name, kind, start, size, tuple(groups), entries))
        return patches


def _whole_number(entries: Dictionary, key: str) -> int:
    if not isinstance(value := entries.number(key), int):
        raise entries.error(key, "is not a whole number")
    return value


def _to_end(scanner: Scanner, item: str) -> np.ndarray:
    """A file's last list. Nothing may follow it, which also rules out a wrong width."""
    values = read_list(scanner, item)
    token = scanner.next()
    if token.kind != "end" and not token.is_mark(";"):
        raise scanner.unexpected(token, "the end of the file")
    return values
