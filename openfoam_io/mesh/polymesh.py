"""A mesh, or the part of one around a range of cells, as arrays."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from openfoam_io.mesh.geometry import cell_geometry, face_geometry
from openfoam_io.syntax.dictionary import Dictionary

WALL_TYPES = ("wall", "mappedWall")
# A recycling inlet is a `mappedPatch` on openfoam.com, and one of the last two on openfoam.org.
OPENING_TYPES = ("patch", "mappedPatch", "mapped", "mappedInternal")


@dataclass(frozen=True)
class Patch:
    """A patch as its boundary file lists it. `start` is its startFace and `size` its nFaces."""

    name: str
    type: str
    start: int
    size: int
    groups: tuple[str, ...]
    entries: Dictionary = field(compare=False, repr=False)

    @property
    def is_wall(self) -> bool:
        """Whether OpenFOAM treats it as a wall."""
        return self.type in WALL_TYPES

    @property
    def is_opening(self) -> bool:
        """Whether it is an inlet, an outlet or a far field: neither a wall nor a constraint."""
        return self.type in OPENING_TYPES

    @property
    def is_processor(self) -> bool:
        """Whether it lies between two partitions."""
        return self.type in ("processor", "processorCyclic", "nonConformalProcessorCyclic")


@dataclass
class Faces:
    """Polygons: face i joins `points[vertices[offsets[i]:offsets[i + 1]]]`."""

    points: np.ndarray
    offsets: np.ndarray
    vertices: np.ndarray

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def geometry(self) -> tuple[np.ndarray, np.ndarray]:
        """The centres, and the area vectors by the right-hand rule, each as (faces, 3)."""
        return face_geometry(self.points, self.offsets, self.vertices)

    @property
    def areas(self) -> np.ndarray:
        """The magnitudes of the area vectors, as (faces,)."""
        return np.linalg.norm(self.geometry[1], axis=1)

    def corners(self) -> tuple[np.ndarray, np.ndarray]:
        """For each entry of `vertices`: its face, and the next entry around that face."""
        following = np.arange(1, len(self.vertices) + 1)
        following[self.offsets[1:] - 1] = self.offsets[:-1]
        return np.repeat(np.arange(len(self)), np.diff(self.offsets)), following

    def select(self, faces: np.ndarray, keep_points: bool = False) -> Faces:
        """Some of the faces, with only the points that they use unless all are to be kept."""
        offsets, vertices = gather_rows(self.offsets, self.vertices, faces)
        if keep_points:
            return Faces(self.points, offsets.astype(np.int32), vertices)
        return compact_faces(self.points, offsets, vertices)

    @staticmethod
    def join(parts: list[Faces]) -> Faces:
        """The faces of all parts in turn. Points that parts have in common are not merged."""
        if len(parts) == 1:
            return parts[0]
        point_starts = np.cumsum([0, *(len(part.points) for part in parts)])
        shifted = (part.vertices + start for part, start in zip(parts, point_starts, strict=False))
        sizes = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])
        return Faces(
            np.concatenate([np.empty((0, 3)), *(part.points for part in parts)]),
            np.cumsum(sizes, dtype=np.int32),
            np.concatenate([np.empty(0, np.int32), *shifted]).astype(np.int32),
        )


def gather_rows(
    offsets: np.ndarray, values: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Some rows of a ragged array, as new offsets and values."""
    if len(rows) and np.all(np.diff(rows) == 1):
        kept = offsets[rows[0] : rows[-1] + 2].astype(np.int64)
        return kept - kept[0], values[kept[0] : kept[-1]]
    starts = offsets[rows].astype(np.int64)
    sizes = offsets[rows + 1] - starts
    new_offsets = np.concatenate([[0], np.cumsum(sizes)])
    return new_offsets, values[np.repeat(starts - new_offsets[:-1], sizes) + np.arange(sizes.sum())]


def compact_faces(points: np.ndarray, offsets: np.ndarray, vertices: np.ndarray) -> Faces:
    """Faces that keep only the points that they use."""
    # Sorting is quicker than marking where few of the points are used.
    if 16 * len(vertices) < len(points):
        kept, renumbered = np.unique(vertices, return_inverse=True)
    else:
        used = np.zeros(len(points), bool)
        used[vertices] = True
        kept, renumbered = np.flatnonzero(used), (np.cumsum(used, dtype=np.int32) - 1)[vertices]
    points = np.asarray(points[kept], np.float64)
    return Faces(points, offsets.astype(np.int32), renumbered.astype(np.int32))


@dataclass
class Mesh:
    """The cells `cells` of a partition that has `partition_size`, with every face of theirs.

    `owner` and `neighbour` count from the first of these cells, and are -1 for a cell that lies
    outside them. `face_ids` are the partition's face numbers, or None where all faces are here.
    """

    faces: Faces
    owner: np.ndarray
    neighbour: np.ndarray
    patches: list[Patch]
    cells: range
    partition_size: int
    face_ids: np.ndarray | None = None

    @cached_property
    def geometry(self) -> tuple[np.ndarray, np.ndarray]:
        """The cell centres (cells, 3) and volumes (cells,), as OpenFOAM computes them."""
        # Not `faces.geometry`, which would keep these two large arrays.
        centres, areas = face_geometry(self.faces.points, self.faces.offsets, self.faces.vertices)
        return cell_geometry(centres, areas, self.unique_owner, self.neighbour, len(self.cells))

    @property
    def unique_owner(self) -> np.ndarray:
        """`owner`, but -1 on cyclicACMI faces, which repeat those of their non-overlap patch."""
        repeated = [patch for patch in self.patches if "nonOverlapPatch" in patch.entries]
        cells = self.owner.copy() if repeated else self.owner
        for patch in repeated:
            cells[self.patch_faces(patch)[0]] = -1
        return cells

    @property
    def partition_internal_faces(self) -> int:
        """The number of internal faces in the whole partition."""
        starts = (patch.start for patch in self.patches if patch.size)
        return min(starts, default=len(self.neighbour))

    def patch_faces(self, patch: Patch) -> tuple[np.ndarray, np.ndarray]:
        """A patch's faces that are here: their numbers in this mesh, and within the patch."""
        if self.face_ids is None:
            return np.arange(patch.start, patch.start + patch.size), np.arange(patch.size)
        first, last = np.searchsorted(self.face_ids, [patch.start, patch.start + patch.size])
        return np.arange(first, last), self.face_ids[first:last] - patch.start
