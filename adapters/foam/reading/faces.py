"""From the faces of this rank's pieces to those of its `FvMesh`, and back."""

from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from adapters.foam.reading.halo import HALO_TYPES, find_halo
from adapters.foam.reading.pieces import Piece, join
from adapters.fv import FvMesh, FvPatch
from adapters.geometry import covered_fractions
from adapters.parallel import Ranks
from openfoam_io import Faces, Patch

# OpenFOAM leaves this fraction of an ACMI face to both of its patches, so that neither has no area.
_ACMI_TOLERANCE = 1e-10


@dataclass(frozen=True, eq=False)
class PatchPart:
    """One piece's faces of a patch.

    `rows` are their numbers within the patch, and `faces` their place among the boundary faces of
    the `FvMesh`.
    """

    piece: Piece
    patch: Patch
    rows: np.ndarray
    faces: slice


class FaceOrder:
    """Orders the faces of the pieces as an `FvMesh` needs them: inner, halo, then boundary faces.

    `halo_faces` holds each piece's face numbers in the `halo`, and `parts` lists the boundary in
    order. Making one is collective, and raises `InputError`, naming the folder `case`, where
    processor or cyclic faces do not pair up.
    """

    def __init__(self, pieces: list[Piece], ranks: Ranks, case: Path) -> None:
        self.pieces, self.parts = pieces, list[PatchPart]()
        self.halo, self.halo_faces = find_halo(pieces, ranks, case)
        # Runs of faces, each from one piece.
        self._runs = [(piece, _inner_faces(piece)) for piece in pieces]
        self._runs += zip(pieces, self.halo_faces, strict=True)
        count = 0
        for piece in pieces:
            for patch in (p for p in piece.mesh.patches if p.type not in (*HALO_TYPES, "empty")):
                faces, rows = piece.mesh.patch_faces(patch)
                self.parts.append(PatchPart(piece, patch, rows, slice(count, count + len(rows))))
                self._runs.append((piece, faces))
                count += len(rows)
        stops = np.cumsum([0, *(len(faces) for _, faces in self._runs)]).tolist()
        self._spans = [slice(*pair) for pair in pairwise(stops)]

    def fv_mesh(self, centres: np.ndarray, volumes: np.ndarray) -> FvMesh:
        """Collective: the `FvMesh`, given the centres and volumes of this rank's cells."""
        total, inner = self._spans[-1].stop, self._runs[: len(self.pieces)]
        owner, (face_centres, areas) = np.empty(total, np.uint32), np.empty((2, total, 3))
        for number, ((piece, faces), span) in enumerate(zip(self._runs, self._spans, strict=True)):
            face_centres[span], areas[span] = piece.mesh.faces.select(faces, True).geometry
            owner[span] = piece.cells_at(faces)
            if number >= len(inner):
                areas[span] *= _signs(piece, faces)[:, None]
        neighbour = join([piece.mesh.neighbour[faces] + piece.rows.start for piece, faces in inner])
        self._scale_overlaps(areas[len(neighbour) + len(self.halo.cells) :])
        patches = [FvPatch(part.patch.name, part.patch.type, part.faces) for part in self.parts]
        return FvMesh(owner, neighbour, face_centres, areas, centres, volumes, self.halo, patches)

    def by_piece(self, flux: np.ndarray) -> list[np.ndarray]:
        """Rank-local: a flux on the `FvMesh`'s faces, in each piece's face order and signs."""
        fluxes = {piece: np.zeros(len(piece.mesh.faces)) for piece in self.pieces}
        for (piece, faces), span in zip(self._runs, self._spans, strict=True):
            fluxes[piece][faces] = flux[span] * _signs(piece, faces)
        return list(fluxes.values())

    def _scale_overlaps(self, boundary_areas: np.ndarray) -> None:
        """A cyclicACMI face is an interface where a face lies across it, and elsewhere a wall."""
        parts = {(part.piece, part.patch.name): part for part in self.parts}
        for patch in (p for p in self.pieces[0].mesh.patches if p.type == "cyclicACMI"):
            other, wall = (patch.entries.word(key) for key in ("neighbourPatch", "nonOverlapPatch"))
            local = [piece.polygons(parts[piece, other].patch) for piece in self.pieces]
            across = Faces.join(list(chain(*self.halo.ranks.gather_all(local))))
            for piece in self.pieces:
                covered = covered_fractions(piece.polygons(parts[piece, patch.name].patch), across)
                covered = np.clip(covered, _ACMI_TOLERANCE, 1 - _ACMI_TOLERANCE)[:, None]
                boundary_areas[parts[piece, patch.name].faces] *= covered
                boundary_areas[parts[piece, wall].faces] *= 1 - covered


def _inner_faces(piece: Piece) -> np.ndarray:
    mesh = piece.mesh
    return np.flatnonzero((mesh.owner[: len(mesh.neighbour)] >= 0) & (mesh.neighbour >= 0))


def _signs(piece: Piece, faces: np.ndarray) -> np.ndarray:
    """-1 where the cell here is the face's neighbour."""
    return np.where(piece.mesh.owner[faces] < 0, -1.0, 1.0)
