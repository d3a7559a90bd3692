"""Features from a few linear solves, which carry the whole shape of the domain to each cell."""

import numpy as np

from adapters import Case
from surrogate.inputs.feature import Cells, Feature, vector
from surrogate.inputs.geometry_features import to_walls
from surrogate.inputs.neighbourhoods import RADII, blurred, domain_length

_SCALARS = ("potential_speed", "wake_speed", "wake_tracer", "approach_tracer", "wake_potential")
_NAMES = (*_SCALARS, *vector("potential_velocity"), *vector("wake_velocity"))
_BLURS = [
    name
    for n, _ in enumerate(RADII, 1)
    for name in (f"wake_speed_blur{n}", *vector(f"wake_speed_gradient{n}"))
]


def _on_every_cell(cells: Cells) -> np.ndarray:
    whole = cells if isinstance(cells.rows, slice) else Cells(cells.case, slice(None), (), ())
    flows = cells.case.physics.linear_flows(lambda: whole.once(to_walls)[:, 0])
    if flows is None:
        return np.zeros((len(cells.case.centres), len(_NAMES)))
    velocities = [flows.potential_velocity, flows.wake_velocity]
    speeds = [np.linalg.norm(velocity, axis=1) for velocity in velocities]
    scalars = [flows.wake_tracer, flows.approach_tracer, flows.wake_potential]
    return np.column_stack(speeds + scalars + velocities)


def _flows(cells: Cells) -> np.ndarray:
    return cells.once(_on_every_cell)[cells.rows].astype(np.float32)


def _blurs(cells: Cells) -> np.ndarray:
    """Each blur of the speed less the finer one, and its gradient."""
    case, speed = cells.case, cells.once(_on_every_cell)[:, _NAMES.index("wake_speed")]
    blurs = [blurred(case, speed, cells.rows, radius * domain_length(case)) for radius in RADII]
    finer = [speed[cells.rows], *(blur[:, 0].copy() for blur in blurs[:-1])]
    for blur, before in zip(blurs, finer, strict=True):
        blur[:, 0] -= before
    return np.hstack(blurs, dtype=np.float32)


def _has_volume_setup(case: Case) -> bool:
    return case.has_setup and case.normals is None


TABLE = (
    Feature(_NAMES, _flows, applies=_has_volume_setup),
    Feature(_BLURS, _blurs, applies=_has_volume_setup),
)
