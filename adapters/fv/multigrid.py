"""Solving a sparse M-matrix whose rows are spread over the ranks, in a time linear in its size.

This is aggregation multigrid with K-cycles (Notay, ETNA 37, 2010), which suits diffusion and upwind
convection alike. The libraries that span ranks, such as PETSc and hypre, have no wheels.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from adapters.fv.halo import Halo
from openfoam_io import InputError, kernel

# With this many rows or fewer on all ranks together, each rank solves the whole system directly.
_DIRECT_ROWS = 1500
# Tight, since the result must not depend on the partition, as the iterates do.
_TOLERANCE = 3e-8
# Over the source. A method that stalls takes small steps too.
_LARGEST_RESIDUAL = 1e-4
_RESTARTS, _DIRECTIONS = 30, 10


class Multigrid:
    """A matrix with its coarser versions. Making one is collective, and so are the methods.

    `matrix` has a row for each cell. Its columns are the cells, and then the faces of `halo`.
    """

    def __init__(self, matrix: sparse.csr_array, halo: Halo, is_symmetric: bool) -> None:
        self.matrix, self.halo, self.ranks = matrix, halo, halo.ranks
        self.is_symmetric = is_symmetric
        self.size, self.diagonal = matrix.shape[0], matrix.diagonal()
        self.coarse: Multigrid | None = None
        self.groups = np.arange(self.size)
        for _ in range(2):
            # Both ways, or cells that are numbered along a flow would find their partners taken.
            own = matrix[:, : matrix.shape[0]]
            links = own + own.T
            pairs = _pairs(links.indptr, links.indices, links.data)
            matrix, self.groups = _merged(matrix, pairs), pairs[self.groups]
        rows, fewer = self.ranks.sum([self.size, matrix.shape[0]])
        if rows > _DIRECT_ROWS and fewer < 0.9 * rows:
            self.coarse = Multigrid(
                matrix, replace(halo, cells=self.groups[halo.cells]), is_symmetric
            )
        else:
            self._factorise()

    def solve(self, source: np.ndarray) -> np.ndarray:
        """The x for which the matrix times x is `source`. Raises `InputError` if none is found."""
        x, residual = np.zeros(self.size), source.copy()
        last, allowed = x.copy(), _LARGEST_RESIDUAL**2 * self.ranks.sum(source @ source)

        def has_converged() -> bool:
            # A step removes most of the error, and so measures it, which the residual does not.
            sums = [np.square(x - last).sum(), x @ x, residual @ residual]
            (step, size, left), last[:] = self.ranks.sum(sums), x
            return bool(step <= _TOLERANCE**2 * size and left <= allowed)

        for _ in range(_RESTARTS):
            if self._improve(x, residual, _DIRECTIONS, has_converged):
                break
        if not self.ranks.sum(residual @ residual) <= allowed:
            raise InputError(
                "mesh", "a linear solve for the inputs failed; run checkMesh on the case"
            )
        return x

    def _improve(
        self, x: np.ndarray, residual: np.ndarray, steps: int, is_done: Callable[[], bool]
    ) -> bool:
        """Steps of a Krylov method, in place. Returns `is_done()`.

        It is flexible conjugate gradients for a symmetric matrix, on which the other one, the
        generalised conjugate residual method, can stall.
        """
        directions, effects, tests = np.empty((3, steps, self.size))
        for step in range(steps):
            direction = self._cycle(residual)
            effect = self._times(direction)
            if step:
                overlaps = self.ranks.sum(tests[:step] @ effect)
                direction -= overlaps @ directions[:step]
                effect -= overlaps @ effects[:step]
            test = direction if self.is_symmetric else effect / self.diagonal
            square, gain = self.ranks.sum([test @ effect, test @ residual])
            if not square > 0:
                return True
            directions[step], effects[step], tests[step] = direction, effect, test / square
            x += gain / square * direction
            residual -= gain / square * effect
            if is_done():
                return True
        return False

    def _cycle(self, source: np.ndarray) -> np.ndarray:
        """An approximate solution: Gauss-Seidel around a correction from the coarser matrix."""
        if self.coarse is None:
            whole = self.factors.solve(np.concatenate(self.ranks.gather_all(source)))
            return whole[self.first : self.first + self.size]
        arrays = self.matrix.indptr, self.matrix.indices, self.matrix.data, self.diagonal
        x, coarse = np.zeros(self.matrix.shape[1]), self.coarse
        _relax(*arrays, source, x, False)
        residual = source - self.matrix @ self._exchange(x)
        residual = np.bincount(self.groups, residual, coarse.size).astype(float)
        correction = np.zeros(coarse.size)
        coarse._improve(correction, residual, 2 if coarse.coarse else 1, lambda: False)
        x[: self.size] += correction[self.groups]
        _relax(*arrays, source, self._exchange(x), True)
        return x[: self.size]

    def _exchange(self, x: np.ndarray) -> np.ndarray:
        x[self.size :] = self.halo.exchange(x[self.halo.cells])
        return x

    def _times(self, x: np.ndarray) -> np.ndarray:
        return self.matrix @ np.concatenate([x, self.halo.exchange(x[self.halo.cells])])

    def _factorise(self) -> None:
        self.first, entries = self.ranks.offset(self.size), self.matrix.tocoo()
        numbers = self.first + np.arange(self.size)
        numbers = np.concatenate([numbers, self.halo.exchange(numbers[self.halo.cells])])
        parts = self.ranks.gather_all((entries.data, numbers[entries.row], numbers[entries.col]))
        values, rows, columns = map(np.concatenate, zip(*parts, strict=True))
        self.factors = splu(sparse.csc_array((values, (rows, columns))), "MMD_AT_PLUS_A")


def _merged(matrix: sparse.csr_array, groups: np.ndarray) -> sparse.csr_array:
    """The matrix with the rows and the columns of each group of cells added together."""
    count, faces = groups.max(initial=-1) + 1, matrix.shape[1] - matrix.shape[0]
    columns = np.concatenate([groups, count + np.arange(faces)]).astype(matrix.indices.dtype)
    renamed = (matrix.data, columns[matrix.indices], matrix.indptr)
    adding = (np.ones(len(groups)), groups, np.arange(len(groups) + 1, dtype=groups.dtype))
    rows = sparse.csc_array(adding, (count, len(groups))).tocsr()
    return rows @ sparse.csr_array(renamed, (len(groups), count + faces))


@kernel
def _pairs(starts: np.ndarray, columns: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A group for each cell: with the free neighbour that it is linked to most, if it has one."""
    size, count = len(starts) - 1, 0
    groups = np.full(size, -1, np.int32)
    for cell in range(size):
        if groups[cell] < 0:
            partner, pull, strongest = cell, 0.0, 0.0
            for entry in range(starts[cell], starts[cell + 1]):
                other = columns[entry]
                if other != cell:
                    strongest = max(strongest, -values[entry])
                    if groups[other] < 0 and -values[entry] > pull:
                        partner, pull = other, -values[entry]
            groups[cell] = groups[partner if pull > strongest / 4 else cell] = count
            count += 1
    return groups


@kernel
def _relax(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    diagonal: np.ndarray,
    source: np.ndarray,
    x: np.ndarray,
    backwards: bool,
) -> None:
    for turn in range(len(source)):
        cell = np.uint64(len(source) - 1 - turn if backwards else turn)
        residual = source[cell]
        for entry in range(np.uint64(starts[cell]), np.uint64(starts[cell + np.uint64(1)])):
            residual -= values[entry] * x[np.uint64(columns[entry])]
        x[cell] += residual / diagonal[cell]
