"""This rank's faces as pairs of rows, so that one loop serves inner, linked and boundary faces."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from adapters.foam.reading.halo import LINKED_TYPES, Halo
from adapters.foam.reading.pieces import Piece
from adapters.geometry.overlap import covered_shares
from adapters.parallel.ranks import Ranks
from openfoam_io import Faces, Patch
from openfoam_io.mesh.geometry import unit_vectors
from openfoam_io.runtime.kernels import kernel


@dataclass(frozen=True)
class Side:
    """One piece's faces of a patch: their `rows` in the patch, and their place on the boundary."""

    piece: Piece
    patch: Patch
    rows: np.ndarray
    place: slice


class FvMesh:
    """Collective. Face f joins row `near[f]`, which is a cell, to row `far[f]`.

    An extended array has a row for each cell, then for the cell across each linked face, and then
    for each boundary face. Faces come in the same order, and those of empty patches are left out.
    """

    def __init__(
        self, pieces: list[Piece], links: Halo, centres: np.ndarray, volumes: np.ndarray
    ) -> None:
        self.pieces, self.links, self.volumes = pieces, links, volumes
        self.sides: list[Side] = []
        self._origins = [(piece, _inner_faces(piece)) for piece in pieces]
        self._origins += list(zip(pieces, links.faces, strict=True))
        count = 0
        for piece in pieces:
            for patch in (p for p in piece.mesh.patches if p.type not in (*LINKED_TYPES, "empty")):
                faces, rows = piece.mesh.patch_faces(patch)
                self.sides.append(Side(piece, patch, rows, slice(count, count + len(rows))))
                self._origins.append((piece, faces))
                count += len(rows)

        self.cells, linked = len(volumes), len(links.cells)
        self.size = self.cells + linked + count
        total = sum(len(faces) for _, faces in self._origins)
        self.linked_rows = slice(self.cells, self.cells + linked)
        self.boundary_rows = slice(self.cells + linked, self.size)
        self.linked_faces = slice(total - count - linked, total - count)
        self.boundary_faces = slice(total - count, total)

        self.near, self.far = np.empty((2, total), np.uint32)
        self.centres, self.areas = np.empty((2, total, 3))
        for (piece, faces), span in zip(self._origins, self._spans(), strict=True):
            mesh = piece.mesh
            self.centres[span], self.areas[span] = mesh.faces.select(faces, True).geometry
            self.near[span] = mesh.owner[faces] + piece.rows.start
            if span.stop <= self.linked_faces.start:
                self.far[span] = mesh.neighbour[faces] + piece.rows.start
            else:
                self.areas[span] *= _signs(piece, faces)[:, None]
        for (number, name), share in area_shares(pieces, links.ranks).items():
            side = next(s for s in self.sides if s.piece is pieces[number] and s.patch.name == name)
            self.areas[self.boundary_faces][side.place] *= share[:, None]
        self.near[self.linked_faces] = links.cells
        self.far[self.linked_faces.start :] = np.arange(self.cells, self.size)

        across = links.swap_turned(centres[links.cells] - self.centres[self.linked_faces])
        self.positions = np.concatenate(
            [centres, self.centres[self.linked_faces] + across, self.centres[self.boundary_faces]]
        )
        # The near row's share of a face's value, and the face's area over the distance across it.
        self.weights, self.openness = _coefficients(
            self.near, self.far, self.centres, self.areas, self.positions, self.boundary_faces.start
        )
        self.adjacent = self.near[self.boundary_faces]
        self.normals = unit_vectors(self.areas[self.boundary_faces])

    def extend(self, values: np.ndarray) -> np.ndarray:
        """Collective: an extended array, whose boundary rows repeat their cells."""
        extended = np.empty((self.size, *values.shape[1:]))
        extended[: self.cells] = values
        return self.refresh(extended)

    def refresh(self, extended: np.ndarray) -> np.ndarray:
        """Collective: the same in place, after the cells' rows have changed."""
        extended[self.boundary_rows] = extended[self.adjacent]
        return self.share(extended)

    def share(self, extended: np.ndarray) -> np.ndarray:
        """Collective: bring only the linked rows up to date."""
        if self.links.ranks.size > 1 or len(self.links.cells):
            extended[self.linked_rows] = self.links.swap_turned(extended[self.links.cells])
        return extended

    def on_patches(self, names: Collection[str]) -> np.ndarray:
        """Which boundary faces belong to these patches."""
        chosen = np.zeros(len(self.adjacent), bool)
        for side in self.sides:
            chosen[side.place] = side.patch.name in names
        return chosen

    def flux(self, vectors: np.ndarray) -> np.ndarray:
        """An extended vector field, interpolated to the faces, times their area vectors."""
        return _flux(self.near, self.far, self.weights, self.areas, vectors)

    def to_faces(self, scalars: np.ndarray) -> np.ndarray:
        return _to_faces(self.near, self.far, self.weights, scalars)

    def outflow(self, flux: np.ndarray, far_sign: float = -1.0) -> np.ndarray:
        """For each cell, the sum over its faces."""
        return _outflow(self.near, self.far, flux, far_sign, self.size)[: self.cells]

    def by_piece(self, flux: np.ndarray) -> list[np.ndarray]:
        """A flux on all the faces of each piece, from owner to neighbour."""
        found = {piece.cell_range: np.zeros(len(piece.mesh.faces)) for piece in self.pieces}
        for (piece, faces), span in zip(self._origins, self._spans(), strict=True):
            found[piece.cell_range][faces] = flux[span] * _signs(piece, faces)
        return list(found.values())

    def _spans(self) -> list[slice]:
        stops = np.cumsum([0, *(len(faces) for _, faces in self._origins)]).tolist()
        return [slice(*pair) for pair in pairwise(stops)]


def _inner_faces(piece: Piece) -> np.ndarray:
    mesh = piece.mesh
    return np.flatnonzero((mesh.owner[: len(mesh.neighbour)] >= 0) & (mesh.neighbour >= 0))


def _signs(piece: Piece, faces: np.ndarray) -> np.ndarray:
    """-1 where the cell here is the face's neighbour."""
    return np.where(piece.mesh.owner[faces] < 0, -1.0, 1.0)


@kernel
def _coefficients(
    near: np.ndarray,
    far: np.ndarray,
    centres: np.ndarray,
    areas: np.ndarray,
    positions: np.ndarray,
    first_boundary: int,
) -> tuple[np.ndarray, np.ndarray]:
    weights, openness = np.empty(len(near)), np.empty(len(near))
    for face in range(len(near)):
        before = after = area = length = 0.0
        for axis in range(3):
            start, end = positions[near[face], axis], positions[far[face], axis]
            before += areas[face, axis] * (centres[face, axis] - start)
            after += areas[face, axis] * (end - centres[face, axis])
            area += areas[face, axis] ** 2
            length += (end - start) ** 2
        weights[face] = abs(after) / (abs(before) + abs(after) + 1e-300)
        # OpenFOAM bounds the distance on faces that are far from orthogonal.
        least = 0.05 * np.sqrt(area * length) * (face < first_boundary)
        openness[face] = area / max(abs(before + after), least, 1e-300)
    return weights, openness


@kernel
def _flux(
    near: np.ndarray, far: np.ndarray, weights: np.ndarray, areas: np.ndarray, vectors: np.ndarray
) -> np.ndarray:
    flux = np.empty(len(near))
    for face in range(len(near)):
        own, other, weight, total = near[face], far[face], weights[face], 0.0
        for axis in range(3):
            value = weight * vectors[own, axis] + (1 - weight) * vectors[other, axis]
            total += value * areas[face, axis]
        flux[face] = total
    return flux


@kernel
def _to_faces(
    near: np.ndarray, far: np.ndarray, weights: np.ndarray, scalars: np.ndarray
) -> np.ndarray:
    values = np.empty(len(near))
    for face in range(len(near)):
        weight = weights[face]
        values[face] = weight * scalars[near[face]] + (1 - weight) * scalars[far[face]]
    return values


@kernel
def _outflow(
    near: np.ndarray, far: np.ndarray, flux: np.ndarray, far_sign: float, size: int
) -> np.ndarray:
    total = np.zeros(size)
    for face in range(len(near)):
        total[near[face]] += flux[face]
        total[far[face]] += far_sign * flux[face]
    return total


# OpenFOAM leaves this share of a face to both of its patches, so that neither has no area.
_LEAST = 1e-10


def area_shares(pieces: list[Piece], ranks: Ranks) -> dict[tuple[int, str], np.ndarray]:
    """Collective: the share of each face's area that counts, by piece number and patch name."""
    patches = [p for p in pieces[0].mesh.patches if p.type == "cyclicACMI"]
    shares = {}
    for patch in patches:
        opposite = [_faces(piece, patch.entries.word("neighbourPatch")) for piece in pieces]
        across = Faces.join([part for parts in ranks.gather_all(opposite) for part in parts])
        for number, piece in enumerate(pieces):
            covered = np.clip(covered_shares(_faces(piece, patch.name), across), _LEAST, 1 - _LEAST)
            shares[number, patch.name] = covered
            shares[number, patch.entries.word("nonOverlapPatch")] = 1 - covered
    return shares


def _faces(piece: Piece, name: str) -> Faces:
    patch = next(patch for patch in piece.mesh.patches if patch.name == name)
    return piece.mesh.faces.select(piece.mesh.patch_faces(patch)[0])
