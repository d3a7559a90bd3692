"""Finding the faces of an OpenFOAM mesh that make up its `Halo`, and pairing them."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from adapters.foam.reading.pieces import Piece
from adapters.fv import Halo, UnpairedFacesError
from adapters.parallel import Ranks, scramble
from openfoam_io import InputError, Patch, unit_vectors

HALO_TYPES = ("cyclic", "processor", "processorCyclic")


def find_halo(pieces: list[Piece], ranks: Ranks, case: Path) -> tuple[Halo, Sequence[np.ndarray]]:
    """Collective: the halo, and the numbers of each piece's faces in it.

    Raises `InputError`, naming the folder `case`, if a face has no partner.
    """
    faces, keys = zip(*map(_halo_faces, pieces), strict=True)
    pairs = list(zip(pieces, faces, strict=True))
    cells = np.concatenate([piece.cells_at(numbers) for piece, numbers in pairs])
    try:
        halo = Halo.pair(cells, np.concatenate(keys), ranks)
    except UnpairedFacesError:
        cause = "its processor or cyclic patches do not pair up; run checkMesh or decomposePar"
        raise InputError(case, cause) from None
    areas = np.concatenate([piece.mesh.faces.select(some).geometry[1] for piece, some in pairs])
    facing, rotations, start = -halo.exchange(areas), [], 0
    for piece, numbers in pairs:
        for patch, cyclic in _halo_patches(piece):
            if cyclic:
                rows = start + np.searchsorted(numbers, piece.mesh.patch_faces(patch)[0])
                rotations.append((rows, _rotation(facing[rows], areas[rows], cyclic)))
        start += len(numbers)
    return replace(halo, rotations=tuple(rotations)), faces


def _rotation(start: np.ndarray, end: np.ndarray, cyclic: Patch) -> np.ndarray:
    """The rotations, (faces, 3, 3), about the cyclic's axis that take `start` to `end`."""
    start, end = unit_vectors(start), unit_vectors(end)
    turn = np.cross(start, end)
    stated = cyclic.entries.get("rotationAxis")
    axis = unit_vectors(turn if stated is None else np.tile(np.array(stated, float), (len(end), 1)))

    def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.sum(a * b, axis=1)[:, None, None]

    angle = np.arctan2(dot(turn, axis), dot(start, end) - dot(start, axis) * dot(end, axis))
    along, around = axis[:, :, None] * axis[:, None], np.cross(np.eye(3), axis[:, None])
    return along + (np.eye(3) - along) * np.cos(angle) + around * np.sin(angle)


def _halo_faces(piece: Piece) -> tuple[np.ndarray, np.ndarray]:
    """The faces in increasing order, each with a key that only its other side shares."""
    mesh, here = piece.mesh, piece.cell_range.partition
    cut = np.flatnonzero((mesh.owner[: len(mesh.neighbour)] < 0) | (mesh.neighbour < 0))
    faces, keys = [cut], [_keys(f"{here}", cut if mesh.face_ids is None else mesh.face_ids[cut])]
    for patch, cyclic in _halo_patches(piece):
        there = int(patch.entries.number("neighbProcNo")) if patch.is_processor else here
        names = (cyclic.name, cyclic.entries.word("neighbourPatch")) if cyclic else ("", "")
        numbers, rows = mesh.patch_faces(patch)
        faces.append(numbers)
        # Both sides list their shared faces in the same order.
        keys.append(_keys(repr(sorted(zip((here, there), names, strict=True))), rows))
    return np.concatenate(faces), np.concatenate(keys)


def _halo_patches(piece: Piece) -> Iterator[tuple[Patch, Patch | None]]:
    """Each halo patch, with the cyclic patch that it is or was split from, if any."""
    by_name = {patch.name: patch for patch in piece.mesh.patches}
    for patch in (patch for patch in piece.mesh.patches if patch.type in HALO_TYPES):
        cyclic = patch.name if patch.type == "cyclic" else patch.entries.word("referPatch", "")
        yield patch, by_name.get(cyclic)


def _keys(interface: str, rows: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each face, from a name for its interface and its row there."""
    text = interface.encode(errors="replace")
    salt = zlib.crc32(text) << 32 | zlib.adler32(text)
    return scramble(scramble(np.array([salt], np.uint64)) + rows.astype(np.uint64))
