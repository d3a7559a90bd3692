"""This rank's faces as pairs of rows, so that one loop serves inner, halo and boundary faces."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Final, NamedTuple

import numpy as np

from adapters.fv.halo import Halo
from openfoam_io import OPENING_TYPES, WALL_TYPES, kernel, unit_vectors


@dataclass(frozen=True)
class FvPatch:
    """A run of boundary faces. `faces` counts from the first of all boundary faces."""

    name: str
    type: str
    faces: slice


class FaceGeometry(NamedTuple):
    """The arrays of an `FvMesh`, for the compiled loops that need most of them.

    Passing it costs a microsecond more than passing arrays, so the short loops do not take it.
    """

    addressing: np.ndarray
    weights: np.ndarray
    magsf_delta: np.ndarray
    areas: np.ndarray
    centres: np.ndarray
    positions: np.ndarray
    first_boundary: int


class FvMesh:
    """Face f joins row `owner[f]`, which is a cell, to row `neighbour[f]`. It never changes.

    A field with ghost cells has a row for each cell, then one for the cell across each halo face,
    and then one for each boundary face. Faces come in the same order: inner, halo, boundary. Those
    of empty patches are left out. Lengths are in metres, and area vectors point out of the owner.
    """

    def __init__(
        self,
        owner: np.ndarray,
        inner_neighbour: np.ndarray,
        face_centres: np.ndarray,
        face_areas: np.ndarray,
        centres: np.ndarray,
        volumes: np.ndarray,
        halo: Halo,
        patches: Sequence[FvPatch],
    ) -> None:
        """Collective. `owner` has an entry for every face, and `inner_neighbour` for inner ones.

        Several `patches` may have one name, where this rank's cells come from several partitions.
        """
        self.face_centres: Final = face_centres
        self.face_areas: Final = face_areas
        self.volumes: Final = volumes
        self.halo: Final = halo
        self.patches: Final = patches
        self.ranks: Final = halo.ranks
        self.n_cells: Final = len(volumes)
        # The length of a field with ghost cells.
        self.n_rows: Final = len(volumes) + len(owner) - len(inner_neighbour)
        self.halo_faces: Final = slice(len(inner_neighbour), len(inner_neighbour) + len(halo.cells))
        self.boundary_faces: Final = slice(self.halo_faces.stop, len(owner))
        self.halo_rows: Final = slice(self.n_cells, self.n_cells + len(halo.cells))
        self.boundary_rows: Final = slice(self.halo_rows.stop, self.n_rows)

        # The owners and the neighbours, as two rows. Unsigned labels spare the compiled loops a
        # test for negative indices.
        labels = [owner, inner_neighbour, np.arange(self.n_cells, self.n_rows)]
        addressing = np.concatenate(labels, dtype=np.uint32, casting="unsafe").reshape(2, -1)
        self.addressing: Final = addressing
        self.owner: Final = addressing[0]
        self.neighbour: Final = addressing[1]
        # The owner of each boundary face: OpenFOAM's faceCells.
        self.boundary_cells: Final = self.owner[self.boundary_faces]
        # For each boundary face too: its unit normal, its area in m2, and two masks.
        self.boundary_normals: Final = unit_vectors(face_areas[self.boundary_faces])
        self.boundary_magsf: Final = np.linalg.norm(face_areas[self.boundary_faces], axis=1)
        self.is_wall: Final = self.on_types(WALL_TYPES)
        self.is_opening: Final = self.on_types(OPENING_TYPES)

        on_halo, first_boundary = face_centres[self.halo_faces], self.boundary_faces.start
        across = on_halo + halo.exchange(centres[halo.cells] - on_halo)
        # The position of each row.
        self.positions: Final = np.concatenate([centres, across, face_centres[first_boundary:]])
        # The owner's weight in linear interpolation, and OpenFOAM's magSf x deltaCoeffs.
        self.weights: Final = np.empty(len(owner))
        self.magsf_delta: Final = np.empty(len(owner))
        of_faces = addressing, self.weights, self.magsf_delta, face_areas, face_centres
        self.geometry: Final = FaceGeometry(*of_faces, self.positions, first_boundary)
        _fill_coefficients(self.geometry)

    def on_types(self, types: Collection[str]) -> np.ndarray:
        """Which boundary faces belong to patches of these types."""
        return self.on_patches({patch.name for patch in self.patches if patch.type in types})

    def on_patches(self, names: Collection[str]) -> np.ndarray:
        """Which boundary faces belong to the patches of these names."""
        chosen = np.zeros(len(self.boundary_cells), bool)
        for patch in self.patches:
            chosen[patch.faces] = patch.name in names
        return chosen

    def with_ghosts(self, values: np.ndarray) -> np.ndarray:
        """Collective: cell values as a field with ghost cells. Boundary rows repeat their cells."""
        field = np.empty((self.n_rows, *values.shape[1:]))
        field[: self.n_cells] = values
        return self.update_ghosts(field)

    def update_ghosts(self, field: np.ndarray) -> np.ndarray:
        """Collective: the same in place, after the cells' rows have changed."""
        field[self.boundary_rows] = field[self.boundary_cells]
        return self.exchange_halo(field)

    def exchange_halo(self, field: np.ndarray) -> np.ndarray:
        """Collective: bring only the halo's rows up to date, in place."""
        if self.ranks.size > 1 or len(self.halo.cells):
            field[self.halo_rows] = self.halo.exchange(field[self.halo.cells])
        return field

    def flux(self, vectors: np.ndarray) -> np.ndarray:
        """A vector field with ghost cells, interpolated to the faces, times their area vectors."""
        return _flux(self.addressing, self.weights, self.face_areas, vectors)

    def interpolate(self, scalars: np.ndarray) -> np.ndarray:
        """A scalar field with ghost cells, interpolated linearly to the faces."""
        return _interpolate(self.addressing, self.weights, scalars)

    def net_outflow(self, flux: np.ndarray) -> np.ndarray:
        """For each cell, what a face flux takes out of it."""
        return _sum_faces(self.addressing, flux, -1.0, self.n_rows)[: self.n_cells]

    def surface_sum(self, on_faces: np.ndarray) -> np.ndarray:
        """For each cell, the sum of a value over its faces, whichever way they point."""
        return _sum_faces(self.addressing, on_faces, 1.0, self.n_rows)[: self.n_cells]

    def patch_sums(self, on_boundary: np.ndarray, names: list[str]) -> dict[str, np.ndarray]:
        """Collective: a value on each boundary face, summed over each of these patches."""
        sums = {name: np.zeros(on_boundary.shape[1:]) for name in names}
        for patch in self.patches:
            if patch.name in sums:
                sums[patch.name] += on_boundary[patch.faces].sum(axis=0)
        return dict(zip(names, self.ranks.sum(list(sums.values())), strict=True))

    def patch_means(self, field: np.ndarray, names: list[str]) -> dict[str, np.ndarray]:
        """Collective: the area-weighted means of a field with ghost cells over these patches."""
        sums = self.patch_sums((field[self.boundary_rows].T * self.boundary_magsf).T, names)
        areas = self.patch_sums(self.boundary_magsf, names)
        return {name: sums[name] / areas[name] for name in names}


@kernel
def _fill_coefficients(faces: FaceGeometry) -> None:
    (owner, neighbour), weights, magsf_delta, areas, centres, positions, first_boundary = faces
    for face in range(len(owner)):
        before = after = area = length = 0.0
        for axis in range(3):
            start, end = positions[owner[face], axis], positions[neighbour[face], axis]
            before += areas[face, axis] * (centres[face, axis] - start)
            after += areas[face, axis] * (end - centres[face, axis])
            area += areas[face, axis] ** 2
            length += (end - start) ** 2
        weights[face] = abs(after) / (abs(before) + abs(after) + 1e-300)
        # OpenFOAM bounds the distance on faces that are far from orthogonal.
        least = 0.05 * np.sqrt(area * length) if face < first_boundary else 0.0
        magsf_delta[face] = area / max(abs(before + after), least, 1e-300)


@kernel
def _flux(
    addressing: np.ndarray, weights: np.ndarray, areas: np.ndarray, vectors: np.ndarray
) -> np.ndarray:
    owner, neighbour = addressing
    flux = np.empty(len(owner))
    for face in range(len(owner)):
        P, N, weight, total = owner[face], neighbour[face], weights[face], 0.0
        for axis in range(3):
            value = weight * vectors[P, axis] + (1 - weight) * vectors[N, axis]
            total += value * areas[face, axis]
        flux[face] = total
    return flux


@kernel
def _interpolate(addressing: np.ndarray, weights: np.ndarray, scalars: np.ndarray) -> np.ndarray:
    owner, neighbour = addressing
    values = np.empty(len(owner))
    for face in range(len(owner)):
        weight = weights[face]
        values[face] = weight * scalars[owner[face]] + (1 - weight) * scalars[neighbour[face]]
    return values


@kernel
def _sum_faces(
    addressing: np.ndarray, values: np.ndarray, neighbour_sign: float, size: int
) -> np.ndarray:
    owner, neighbour = addressing
    total = np.zeros(size)
    for face in range(len(owner)):
        total[owner[face]] += values[face]
        total[neighbour[face]] += neighbour_sign * values[face]
    return total
