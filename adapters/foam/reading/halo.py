"""Pairing the two sides of faces whose other cell is not simply a neighbour in the same piece.

Those are the faces where a partition is cut between ranks, and processor and cyclic faces.
"""

import zlib
from functools import cached_property

import numpy as np

from adapters.foam.reading.pieces import Piece
from adapters.parallel.partitioning import scramble
from adapters.parallel.ranks import Ranks
from openfoam_io import InputError, Patch
from openfoam_io.mesh.geometry import unit_vectors

LINKED_TYPES = ("cyclic", "processor", "processorCyclic")


class Halo:
    """Collective. `faces[i]` are the linked faces of piece i, and `swap` has a row for each."""

    def __init__(self, pieces: list[Piece], ranks: Ranks) -> None:
        self.pieces, self.ranks = pieces, ranks
        self.faces, keys = zip(*map(_linked_faces, pieces), strict=True)
        stops = np.cumsum([len(faces) for faces in self.faces])
        self.rows = [slice(stop - len(f), stop) for stop, f in zip(stops, self.faces, strict=True)]
        self.cells = np.concatenate(
            [_cells_of(piece, faces) for piece, faces in zip(pieces, self.faces, strict=True)]
        )

        # Both sides of a face send its key to the same rank, which tells each where the other is.
        key = np.concatenate(keys)
        own = np.stack([key.view(np.int64), np.full(len(key), ranks.rank), np.arange(len(key))], 1)
        met = ranks.route(own, key % np.uint64(ranks.size))
        met = met[np.argsort(met[:, 0])]
        if len(met) % 2 or np.any(met[::2, 0] != met[1::2, 0]):
            cause = "its processor or cyclic patches do not pair up; run checkMesh or decomposePar"
            raise InputError(pieces[0].partition.case, cause)
        partners = met.reshape(-1, 2, 3)[:, ::-1].reshape(-1, 3)
        told = ranks.route(np.c_[met[:, 2], partners[:, 1:]], met[:, 1])
        told = told[np.lexsort((told[:, 2], told[:, 1]))]
        # Sent in the order of the receiver's rows; both sides exchange the same number of faces.
        self._send_order = told[:, 0]
        self._counts = np.bincount(told[:, 1], minlength=ranks.size)
        self._arrival_order = told[np.lexsort((told[:, 0], told[:, 1])), 0]

    def swap(self, values: np.ndarray) -> np.ndarray:
        """Collective: for each linked face, the row that its other side passed in."""
        across = np.empty_like(values)
        across[self._arrival_order] = self.ranks.swap(values[self._send_order], self._counts)
        return across

    def swap_turned(self, values: np.ndarray) -> np.ndarray:
        """Collective: the same, with vectors and tensors turned across rotational cyclics."""
        across = self.swap(values)
        if values.shape[1:] in ((3,), (3, 3)):
            for rows, turns in self._rotations:
                turned = np.einsum("fij,fj...->fi...", turns, across[rows])
                across[rows] = turned if values.ndim == 2 else turned @ turns.swapaxes(1, 2)
        return across

    @cached_property
    def _rotations(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Collective: the rows of each cyclic patch, and a matrix for each of them."""
        pairs = zip(self.pieces, self.faces, strict=True)
        areas = np.concatenate([piece.mesh.faces.select(own).geometry[1] for piece, own in pairs])
        facing, found = -self.swap(areas), []
        for piece, linked, place in zip(self.pieces, self.faces, self.rows, strict=True):
            by_name = {patch.name: patch for patch in piece.mesh.patches}
            for patch in (patch for patch in piece.mesh.patches if patch.type in LINKED_TYPES):
                if cyclic := cyclic_of(patch, by_name):
                    rows = place.start + np.searchsorted(linked, piece.mesh.patch_faces(patch)[0])
                    found.append((rows, _rotation(facing[rows], areas[rows], cyclic)))
        return found


def _rotation(start: np.ndarray, end: np.ndarray, cyclic: Patch) -> np.ndarray:
    """The turn about the cyclic's axis that takes each of `start` to `end`."""
    start, end = unit_vectors(start), unit_vectors(end)
    turn = np.cross(start, end)
    stated = cyclic.entries.get("rotationAxis")
    axis = unit_vectors(turn if stated is None else np.tile(np.array(stated, float), (len(end), 1)))

    def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.sum(a * b, axis=1)[:, None, None]

    angle = np.arctan2(dot(turn, axis), dot(start, end) - dot(start, axis) * dot(end, axis))
    along, around = axis[:, :, None] * axis[:, None], np.cross(np.eye(3), axis[:, None])
    return along + (np.eye(3) - along) * np.cos(angle) + around * np.sin(angle)


def _cells_of(piece: Piece, faces: np.ndarray) -> np.ndarray:
    cells = piece.mesh.owner[faces]
    cells[cells < 0] = piece.mesh.neighbour[faces[cells < 0]]
    return cells + piece.rows.start


def _linked_faces(piece: Piece) -> tuple[np.ndarray, np.ndarray]:
    """The faces in increasing order, each with a key that only its other side shares."""
    mesh, here = piece.mesh, piece.cell_range.partition
    cut = np.flatnonzero((mesh.owner[: len(mesh.neighbour)] < 0) | (mesh.neighbour < 0))
    faces, keys = [cut], [_keys(f"{here}", cut if mesh.face_ids is None else mesh.face_ids[cut])]
    by_name = {patch.name: patch for patch in mesh.patches}
    for patch in (patch for patch in mesh.patches if patch.type in LINKED_TYPES):
        cyclic = cyclic_of(patch, by_name)
        there = int(patch.entries.number("neighbProcNo")) if patch.is_processor else here
        names = (cyclic.name, cyclic.entries.word("neighbourPatch")) if cyclic else ("", "")
        own, rows = mesh.patch_faces(patch)
        faces.append(own)
        # Both sides list their shared faces in the same order.
        keys.append(_keys(repr(sorted(zip((here, there), names, strict=True))), rows))
    return np.concatenate(faces), np.concatenate(keys)


def cyclic_of(patch: Patch, by_name: dict[str, Patch]) -> Patch | None:
    """The cyclic patch that a patch is, or was split from."""
    return patch if patch.type == "cyclic" else by_name.get(patch.entries.word("referPatch", ""))


def _keys(interface: str, rows: np.ndarray) -> np.ndarray:
    text = interface.encode(errors="replace")
    salt = zlib.crc32(text) << 32 | zlib.adler32(text)
    return scramble(scramble(np.array([salt], np.uint64)) + rows.astype(np.uint64))
