"""This rank's faces as pairs of rows, so that one loop serves inner, halo and boundary faces."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from adapters.fv.halo import Halo
from adapters.parallel import Ranks
from openfoam_io import OPENING_TYPES, WALL_TYPES, kernel, unit_vectors


@dataclass(frozen=True)
class FvPatch:
    """A run of boundary faces. `faces` counts from the first of all boundary faces."""

    name: str
    type: str
    faces: slice


@dataclass(frozen=True)
class FvMesh:
    """Made by `FvMesh.build`. Face f joins row `owner[f]`, which is a cell, to row `neighbour[f]`.

    A field with ghost cells has a row for each cell, then one for the cell across each halo face,
    and then one for each boundary face. Faces come in the same order: inner, halo, boundary. Those
    of empty patches are left out. Lengths are in metres, and area vectors point out of the owner.
    """

    owner: np.ndarray
    neighbour: np.ndarray
    face_centres: np.ndarray
    face_areas: np.ndarray
    volumes: np.ndarray
    # The position of each row.
    positions: np.ndarray
    # The owner's weight in linear interpolation, and OpenFOAM's magSf x deltaCoeffs.
    weights: np.ndarray
    magsf_delta: np.ndarray
    halo: Halo
    # Several may have one name, where this rank's cells come from several partitions.
    patches: Sequence[FvPatch]
    halo_faces: slice
    boundary_faces: slice
    halo_rows: slice
    boundary_rows: slice

    @staticmethod
    def build(
        owner: np.ndarray,
        inner_neighbour: np.ndarray,
        face_centres: np.ndarray,
        face_areas: np.ndarray,
        centres: np.ndarray,
        volumes: np.ndarray,
        halo: Halo,
        patches: Sequence[FvPatch],
    ) -> "FvMesh":
        """Collective. `owner` has an entry for every face, and `inner_neighbour` for inner ones."""
        halo_faces = slice(len(inner_neighbour), len(inner_neighbour) + len(halo.cells))
        boundary_faces = slice(halo_faces.stop, len(owner))
        halo_rows = slice(len(volumes), len(volumes) + len(halo.cells))
        boundary_rows = slice(halo_rows.stop, len(volumes) + len(owner) - halo_faces.start)
        ghosts = np.arange(len(volumes), boundary_rows.stop)
        # Unsigned labels spare the compiled loops a test for negative indices.
        owner = owner.astype(np.uint32, copy=False)
        neighbour = np.concatenate([inner_neighbour, ghosts], dtype=np.uint32, casting="unsafe")
        to_neighbour = halo.exchange(centres[halo.cells] - face_centres[halo_faces])
        across = face_centres[halo_faces] + to_neighbour
        positions = np.concatenate([centres, across, face_centres[boundary_faces]])
        weights, magsf_delta = _coefficients(
            owner, neighbour, face_centres, face_areas, positions, boundary_faces.start
        )
        arrays = (
            owner,
            neighbour,
            face_centres,
            face_areas,
            volumes,
            positions,
            weights,
            magsf_delta,
        )
        return FvMesh(*arrays, halo, patches, halo_faces, boundary_faces, halo_rows, boundary_rows)

    @property
    def ranks(self) -> Ranks:
        return self.halo.ranks

    @property
    def n_cells(self) -> int:
        return len(self.volumes)

    @property
    def n_rows(self) -> int:
        """The length of a field with ghost cells."""
        return len(self.positions)

    @cached_property
    def boundary_cells(self) -> np.ndarray:
        """The owner of each boundary face: OpenFOAM's faceCells."""
        return self.owner[self.boundary_faces]

    @cached_property
    def boundary_normals(self) -> np.ndarray:
        return unit_vectors(self.face_areas[self.boundary_faces])

    @cached_property
    def boundary_magsf(self) -> np.ndarray:
        """The area of each boundary face, in m2."""
        return np.linalg.norm(self.face_areas[self.boundary_faces], axis=1)

    @cached_property
    def is_wall(self) -> np.ndarray:
        """A mask of the boundary faces, as is `is_opening`."""
        return self.on_types(WALL_TYPES)

    @cached_property
    def is_opening(self) -> np.ndarray:
        return self.on_types(OPENING_TYPES)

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
        return _flux(self.owner, self.neighbour, self.weights, self.face_areas, vectors)

    def interpolate(self, scalars: np.ndarray) -> np.ndarray:
        """A scalar field with ghost cells, interpolated linearly to the faces."""
        return _interpolate(self.owner, self.neighbour, self.weights, scalars)

    def net_outflow(self, flux: np.ndarray) -> np.ndarray:
        """For each cell, what a face flux takes out of it."""
        return _sum_faces(self.owner, self.neighbour, flux, -1.0, self.n_rows)[: self.n_cells]

    def surface_sum(self, on_faces: np.ndarray) -> np.ndarray:
        """For each cell, the sum of a value over its faces, whichever way they point."""
        return _sum_faces(self.owner, self.neighbour, on_faces, 1.0, self.n_rows)[: self.n_cells]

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
def _coefficients(
    owner: np.ndarray,
    neighbour: np.ndarray,
    centres: np.ndarray,
    areas: np.ndarray,
    positions: np.ndarray,
    first_boundary: int,
) -> tuple[np.ndarray, np.ndarray]:
    weights, magsf_delta = np.empty(len(owner)), np.empty(len(owner))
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
    return weights, magsf_delta


@kernel
def _flux(
    owner: np.ndarray,
    neighbour: np.ndarray,
    weights: np.ndarray,
    areas: np.ndarray,
    vectors: np.ndarray,
) -> np.ndarray:
    flux = np.empty(len(owner))
    for face in range(len(owner)):
        P, N, weight, total = owner[face], neighbour[face], weights[face], 0.0
        for axis in range(3):
            value = weight * vectors[P, axis] + (1 - weight) * vectors[N, axis]
            total += value * areas[face, axis]
        flux[face] = total
    return flux


@kernel
def _interpolate(
    owner: np.ndarray, neighbour: np.ndarray, weights: np.ndarray, scalars: np.ndarray
) -> np.ndarray:
    values = np.empty(len(owner))
    for face in range(len(owner)):
        weight = weights[face]
        values[face] = weight * scalars[owner[face]] + (1 - weight) * scalars[neighbour[face]]
    return values


@kernel
def _sum_faces(
    owner: np.ndarray, neighbour: np.ndarray, values: np.ndarray, neighbour_sign: float, size: int
) -> np.ndarray:
    total = np.zeros(size)
    for face in range(len(owner)):
        total[owner[face]] += values[face]
        total[neighbour[face]] += neighbour_sign * values[face]
    return total
