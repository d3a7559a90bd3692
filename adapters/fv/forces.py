"""Forces on faces, as OpenFOAM's `forces` works them out, and the potential of gravity."""

from collections.abc import Mapping

import numpy as np

from adapters.parallel import Ranks


def viscous_forces(areas: np.ndarray, grad_U: np.ndarray, mu: np.ndarray) -> np.ndarray:
    """In N on each face, from its outward area vector, (3, 3) grad(U) and dynamic viscosity."""
    strain = np.einsum("fi,fij->fj", areas, grad_U + grad_U.swapaxes(1, 2))
    strain -= 2 / 3 * np.einsum("fii->f", grad_U)[:, None] * areas
    return -mu[:, None] * strain


def force_and_moment(forces: np.ndarray, arms: np.ndarray, ranks: Ranks) -> np.ndarray:
    """Collective: their totals as two rows. `arms` lead from the centre of rotation to them."""
    return ranks.sum([forces.sum(axis=0), np.cross(arms, forces).sum(axis=0)])


def geopotential(points: np.ndarray, settings: Mapping[str, float]) -> np.ndarray:
    """OpenFOAM's `gh` at each point, in m2/s2, from the case's `g` and `hRef`."""
    gravity = np.array([settings.get(f"g.{axis}", 0) for axis in "xyz"])
    datum = gravity @ np.abs(gravity) / (np.linalg.norm(gravity) or 1) * settings.get("hRef", 0)
    return points @ gravity - datum
