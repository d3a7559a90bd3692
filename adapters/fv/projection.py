"""Removing the local leaks of a face flux."""

import numpy as np

from adapters.foam.reading.fv_mesh import FvMesh
from openfoam_io.runtime.kernels import kernel


def project(
    stencil: FvMesh,
    flux: np.ndarray,
    conductance: np.ndarray,
    sweeps: int,
    free: np.ndarray | float = 1.0,
) -> np.ndarray:
    """Collective: correct `flux` in place by the slope of a potential, which is returned.

    The potential is extended, and 0 on the boundary and where `free` is. A sweep carries a
    correction one cell further, so a fixed number of them serves any mesh and any partition. They
    are Chebyshev's of the fourth kind, which need no sums across ranks.
    """
    s = stencil
    inverse = free / np.maximum(s.outflow(conductance, 1.0), 1e-300)
    residual, (potential, step) = np.zeros(s.size), np.zeros((2, s.size))
    residual[: s.cells] = -s.outflow(flux)
    for sweep in range(sweeps):
        kept, taken = (2 * sweep - 1) / (2 * sweep + 3), (4 * sweep + 2) / (2 * sweep + 3)
        _advance(potential, step, residual, inverse, kept, taken)
        if sweep + 1 < sweeps:
            _drain(s.near, s.far, conductance, s.share(step), residual)
    _correct(s.near, s.far, conductance, s.share(potential), flux)
    return potential


@kernel
def _advance(
    potential: np.ndarray,
    step: np.ndarray,
    residual: np.ndarray,
    inverse: np.ndarray,
    kept: float,
    taken: float,
) -> None:
    for cell in range(len(inverse)):
        step[cell] = kept * step[cell] + taken * inverse[cell] * residual[cell]
        potential[cell] += step[cell]


@kernel
def _drain(
    near: np.ndarray,
    far: np.ndarray,
    conductance: np.ndarray,
    step: np.ndarray,
    residual: np.ndarray,
) -> None:
    for face in range(len(near)):
        moved = conductance[face] * (step[near[face]] - step[far[face]])
        residual[near[face]] -= moved
        residual[far[face]] += moved


@kernel
def _correct(
    near: np.ndarray,
    far: np.ndarray,
    conductance: np.ndarray,
    potential: np.ndarray,
    flux: np.ndarray,
) -> None:
    for face in range(len(near)):
        flux[face] += conductance[face] * (potential[near[face]] - potential[far[face]])
