"""Features that tell a cell what lies around it, within several radii."""

import numpy as np

from adapters import Case
from adapters.geometry import gaussian_sums
from openfoam_io import Faces
from surrogate.inputs.feature import Cells, Feature, vector

# In `domain_length`.
RADII = (1 / 32, 1 / 16, 1 / 8)
# A thin domain counts as at least this fraction of its length, which bounds the grids of the sums.
_THINNEST = 1 / 6


def domain_length(case: Case) -> float:
    """Collective: the side of a square or a cube as large as the domain's box, in m."""
    extents = np.ptp(case.bounds, axis=0)[case.axes]
    return float(max(extents.prod() ** (1 / len(extents)), _THINNEST * extents.max()))


def blurred(case: Case, values: np.ndarray, rows: np.ndarray | slice, radius: float) -> np.ndarray:
    """Collective: the mean of cell `values` around each row, and then its gradient x radius."""
    weighted = np.column_stack([values * case.volumes, case.volumes])
    sums = gaussian_sums(case.centres, weighted, case.centres[rows], radius, case.axes, case.ranks)
    # A cell without a volume may have no other near it.
    total, weight = np.moveaxis(sums / np.maximum(sums[:, :1, 1:], 1e-300), 2, 0)
    total[:, 1:] -= total[:, :1] * weight[:, 1:]
    return total


def _walls_around(cells: Cells) -> np.ndarray:
    """For each radius: how much wall there is, how far it bulges, and which way it faces."""
    case, columns = cells.case, []
    centres, areas = Faces.join([patch.faces for patch in case.patches if patch.is_wall]).geometry
    values = np.column_stack([np.linalg.norm(areas, axis=1), areas])
    depth = np.delete(np.ptp(case.bounds, axis=0), case.axes).prod() or 1.0
    for radius in np.multiply(RADII, domain_length(case)):
        sums = gaussian_sums(
            centres, values, case.centres[cells.rows], radius, case.axes, case.ranks
        )
        sums /= depth * radius ** (len(case.axes) - 1)
        columns += [sums[:, 0, 0], np.trace(sums[:, 1:, 1:], axis1=1, axis2=2), sums[:, 0, 1:]]
    return np.column_stack(columns).astype(np.float32)


_NAMES = [
    name
    for n, _ in enumerate(RADII, 1)
    for name in (f"wall_area{n}", f"wall_bulge{n}", *vector(f"wall_facing{n}"))
]
TABLE = (Feature(_NAMES, _walls_around, applies=lambda case: case.normals is None),)
