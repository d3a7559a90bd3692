"""On which side of a surface file the fluid lies. Faces are to be wound out of the fluid."""

import numpy as np

from adapters.geometry import agreeing_signs, outward_signs, sum_by_group
from adapters.parallel import Ranks
from openfoam_io import Faces

# The first number of `facing` is above this for a body in a fluid, however thin.
ENCLOSING = 0.02
# Fractions of the area: what may be wound against its neighbours, and be open in a closed surface.
_STRAY, _GAP = 0.01, 1e-3
# In a stream, the net shear force is at least this share of the sum of its sizes.
_STREAM = 0.5


def facing(faces: Faces, axes: list[int], ranks: Ranks) -> np.ndarray:
    """Collective: four numbers that change sign when all faces are turned over.

    The first is 1 for a sphere in a fluid, -1 for one that holds a fluid, and 0 for a flat sheet.
    The others are the mean of the normal that points into the fluid.
    """
    centres, areas, vectors = faces.geometry[0], faces.areas, -faces.geometry[1]
    area = ranks.sum(areas.sum())
    offsets = (centres - ranks.sum(areas @ centres) / area)[:, axes]
    radius = np.sqrt(ranks.sum(areas @ np.sum(offsets**2, axis=1)) / area) or 1
    volume = np.sum(offsets * vectors[:, axes]) / radius
    return ranks.sum([volume, *vectors.sum(axis=0)]) / area


def solved_signs(faces: Faces, shear: np.ndarray | None) -> np.ndarray:
    """Rank-local: -1 for each face of a whole, solved surface that must be turned over, else 1.

    OpenFOAM's own winding is kept, since nothing else tells a duct from half a body. A surface with
    mixed winding is not as OpenFOAM wrote it, and is taken for a body. So is a closed one, unless
    its `shear` stress shows that no stream passes it.
    """
    (signs, parts), areas = agreeing_signs(faces), faces.areas
    agreement = np.abs(np.bincount(parts, signs * areas)).sum()
    gaps = np.linalg.norm(sum_by_group(parts, faces.geometry[1], parts.max() + 1), axis=1)
    is_body = gaps.sum() < _GAP * areas.sum() and _has_no_rim(faces)
    if is_body and shear is not None:
        is_body = np.linalg.norm(areas @ shear) > _STREAM * areas @ np.linalg.norm(shear, axis=1)
    if is_body or agreement < (1 - 2 * _STRAY) * areas.sum():
        return -outward_signs(faces)
    return np.ones(len(faces))


def _has_no_rim(faces: Faces) -> bool:
    """The area vectors of a straight pipe add up to nothing too, but it is open at its ends.

    A closed surface gives the same volume by the divergence theorem along each axis.
    """
    centres, vectors = faces.geometry
    volumes = np.linalg.eigvals(vectors.T @ (centres - centres.mean(axis=0))).real
    return bool(np.ptp(volumes) < 0.02 * np.abs(volumes).max())
