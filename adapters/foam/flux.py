"""A face flux that fits a velocity field and conserves mass.

The solver would interpolate one itself, but that leaks where the flow turns sharply, and flushing
out the disturbance takes dozens of iterations even from an exact solution.
"""

import numpy as np
from scipy import sparse

from adapters.case import PRESSURES
from adapters.foam.case import FoamCase
from adapters.foam.links import LINKED_TYPES
from adapters.foam.pieces import unit_vectors
from openfoam_io import Field, Time

_KINEMATIC = (0, 2, -2, 0, 0, 0, 0)
_CLOSED = ("wall", "mappedWall", "empty", "wedge", "symmetry", "symmetryPlane")
_CHANGING_FACES = ("nonConformal", "cyclicACMI", "overset")
# Local leaks go first, and only they matter, so a fixed number of sweeps serves any mesh.
SWEEPS = 50


def conservative_flux(case: FoamCase, velocity: np.ndarray, time: Time) -> list[np.ndarray] | None:
    """Collective: the volume flux through each face of each piece, from owner to neighbour.

    None where the solver's flux is something else: a mass flux, or relative to a moving frame.
    """
    others = ("MRF", "SRF", "dynamicMesh", "phaseProperties")
    moving = any(name.startswith(others) for name in case.layout.whole.file_names("constant"))
    if moving or any(patch.type.startswith(_CHANGING_FACES) for patch in case.patches):
        return None
    pressures = [name for name in case.field_names(time) if name in PRESSURES]
    if not pressures or case.dimensions(pressures[0], time) != _KINEMATIC:
        return None
    fields = [field for _, field in case.open_field("U", time)]
    return _Projection(case, velocity, fields).fluxes()


class _Projection:
    """Every face joins cell `near` to cell `far`. Past this rank's cells, `far` counts on through
    the cells across linked faces, and then one cell of potential 0 beyond all open boundaries."""

    def __init__(self, case: FoamCase, velocity: np.ndarray, fields: list[Field]) -> None:
        self.case, links, count = case, case.links, len(velocity)
        outside = count + len(links.cells)
        columns: list[list[np.ndarray]] = []
        for piece, field, linked, rows in zip(
            case.pieces, fields, links.faces, links.rows, strict=True
        ):
            mesh = piece.mesh
            centres, areas = mesh.faces.geometry
            near, far = mesh.owner + piece.rows.start, np.full(len(areas), outside)
            far[: len(mesh.neighbour)] = mesh.neighbour + piece.rows.start
            sign = np.where(mesh.owner < 0, -1.0, 1.0)
            near[linked], far[linked] = links.cells[rows], count + np.arange(rows.start, rows.stop)
            areas = areas * sign[:, None]
            # NaN marks a flux that is interpolated, and may then be corrected.
            given = np.full(len(areas), np.nan)
            for patch in (patch for patch in mesh.patches if patch.type not in LINKED_TYPES):
                faces, patch_rows = mesh.patch_faces(patch)
                kind = field.condition(patch).word("type")
                stored = field.stored_values(patch, patch_rows) if kind == "fixedValue" else None
                if stored is not None:
                    given[faces] = np.sum(stored * areas[faces], axis=1)
                elif patch.type in _CLOSED or kind in ("noSlip", "slip"):
                    given[faces] = 0
            columns.append([near, far, sign, given, centres, areas])
        self.stops = np.cumsum([len(column[0]) for column in columns])
        self.near, self.far, self.sign, given, centres, areas = map(
            np.concatenate, zip(*columns, strict=True)
        )

        def seen_from(cells: np.ndarray, faces: np.ndarray | slice) -> np.ndarray:
            """The flux that a cell's velocity gives a face, and the cell's distance to it."""
            offset = np.sum((centres[faces] - case.centres[cells]) * unit_vectors(areas[faces]), 1)
            return np.c_[np.sum(velocity[cells] * areas[faces], 1), np.abs(offset)]

        own = seen_from(self.near, slice(None))
        other = own * [1, 0]
        inner = np.flatnonzero(self.far < count)
        other[inner] = seen_from(self.far[inner], inner)
        linked = np.flatnonzero((self.far >= count) & (self.far < outside))
        other[linked] = links.swap(own[linked]) * [-1, 1]
        span = np.maximum(own[:, 1] + other[:, 1], 1e-300)
        weight = np.where(self.far == outside, 1, other[:, 1] / span)
        is_free = np.isnan(given)
        self.flux = np.where(is_free, weight * own[:, 0] + (1 - weight) * other[:, 0], given)
        self.conductance = is_free * np.linalg.norm(areas, axis=1) / span
        faces = np.arange(len(self.flux))
        entries = np.r_[np.ones(len(faces)), -np.ones(len(faces))]
        where = (np.r_[faces, faces], np.r_[self.near, self.far])
        self.difference = sparse.csr_array((entries, where), (len(faces), outside + 1))

    def fluxes(self) -> list[np.ndarray]:
        flux = self.flux + self.conductance * (self.difference @ self._extended(self._potential()))
        return np.split(flux * self.sign, self.stops[:-1])

    def _extended(self, potential: np.ndarray) -> np.ndarray:
        links = self.case.links
        return np.concatenate([potential, links.swap(potential[links.cells]), [0]])

    def _potential(self) -> np.ndarray:
        """Conjugate residuals, since unlike conjugate gradients each sweep lessens the leak."""
        ranks, count = self.case.ranks, len(self.case.volumes)
        outflow = self.difference.T.tocsr()[:count]
        laplacian = outflow @ sparse.diags_array(self.conductance) @ self.difference
        inverse = 1 / np.maximum(laplacian.diagonal(), 1e-300)

        potential, residual = np.zeros(count), -inverse * (outflow @ self.flux)
        direction, image, previous, first = 0 * residual, 0 * residual, 1.0, None
        for _ in range(SWEEPS):
            applied = laplacian @ self._extended(residual)
            size = float(ranks.sum(residual @ applied))
            first = size if first is None else first
            if size <= 1e-20 * first:
                break
            direction = residual + size / previous * direction
            image = applied + size / previous * image
            step = size / float(ranks.sum(image @ (inverse * image)))
            potential += step * direction
            residual = residual - step * inverse * image
            previous = size
        return potential
