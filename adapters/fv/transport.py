"""The steady transport of a scalar by upwind convection and by diffusion."""

import numpy as np
from scipy import sparse

from adapters.fv.mesh import FvMesh
from adapters.fv.multigrid import Multigrid


def weak_sink(mesh: FvMesh, size: float) -> np.ndarray:
    """A sink that fixes x where no boundary does, and hardly changes it elsewhere.

    It is for a diffusivity of 1, and acts over a thousand times the domain's `size`.
    """
    return mesh.volumes / (1e3 * size) ** 2


class Transport:
    """div(flux x) - x div(flux) - laplacian(x) + sink x = source. All is collective.

    `conductance` is the diffusivity times `magsf_delta` on each face. On a boundary face where it
    is 0 and no `flux` enters, x has no gradient. `sink` and sources are integrals over each cell.
    """

    def __init__(
        self, mesh: FvMesh, conductance: np.ndarray, flux: np.ndarray | float, sink: np.ndarray
    ) -> None:
        self.mesh, cells = mesh, np.arange(mesh.n_cells)
        inner, coupled = slice(mesh.halo_faces.start), slice(mesh.halo_faces.stop)
        # How much the owner of each face depends on its neighbour, and the reverse.
        upper = conductance + np.maximum(-flux, 0)
        lower = (conductance + np.maximum(flux, 0))[inner]
        self.on_boundary = upper[mesh.boundary_faces]
        rows = np.concatenate([mesh.owner, mesh.neighbour[inner]], dtype=np.int32, casting="unsafe")
        diagonal = sink + np.bincount(rows, np.concatenate([upper, lower]), mesh.n_cells)
        rows = np.concatenate([mesh.owner[coupled], mesh.neighbour[inner], cells])
        columns = np.concatenate([mesh.neighbour[coupled], mesh.owner[inner], cells])
        values = np.concatenate([-upper[coupled], -lower, diagonal])
        places = rows.astype(np.int32), columns.astype(np.int32)
        matrix = sparse.csr_array((values, places), (mesh.n_cells, mesh.halo_rows.stop))
        self.matrix = Multigrid(
            matrix, mesh.halo, is_symmetric=not mesh.ranks.sum(np.count_nonzero(flux))
        )

    def solve(self, source: np.ndarray | float, boundary_values: np.ndarray | float) -> np.ndarray:
        """x with ghost cells. `boundary_values` count on the faces that fix a value."""
        mesh = self.mesh
        entering = np.bincount(
            mesh.boundary_cells, self.on_boundary * boundary_values, mesh.n_cells
        )
        x = mesh.with_ghosts(self.matrix.solve(source + entering.astype(float)))
        np.copyto(x[mesh.boundary_rows], boundary_values, where=self.on_boundary > 0)
        return x
