"""Forces on faces, as OpenFOAM's `forces` works them out. Arrays have a row for each face."""

import numpy as np

from adapters.parallel import Ranks


def viscous_forces(areas: np.ndarray, grad_U: np.ndarray, mu: np.ndarray) -> np.ndarray:
    """In N, from outward area vectors, (3, 3) velocity gradients and the dynamic viscosity."""
    strain = np.einsum("fi,fij->fj", areas, grad_U + grad_U.swapaxes(1, 2))
    strain -= 2 / 3 * np.einsum("fii->f", grad_U)[:, None] * areas
    return -mu[:, None] * strain


def force_and_moment(forces: np.ndarray, arms: np.ndarray, ranks: Ranks) -> np.ndarray:
    """Collective: their totals as two rows. `arms` lead from the centre of rotation to them."""
    return ranks.sum([forces.sum(axis=0), np.cross(arms, forces).sum(axis=0)])
