"""What a predicted pressure must agree with: the velocity, and a gas's `p_rgh` and mass."""

import numpy as np

from adapters.case import PRESSURES, peak
from adapters.foam.flow.flow import Flow
from adapters.fv import geopotential
from openfoam_io import InputError


def has_floating_pressure(flow: Flow) -> bool:
    """Whether the fluid is a gas in a closed domain, whose mass sets the pressure's level."""
    is_closed = not any(patch.is_opening for patch in flow.case.mesh.poly_patches)
    return is_closed and bool(flow.fluid.gas_constant) and {"p", "T"} <= set(flow.fields)


def departures(flow: Flow) -> dict[str, np.ndarray]:
    """Collective: floating pressures less their means, which would swamp all else in them."""
    case, names = flow.case, [name for name in PRESSURES if name in flow.fields]
    if not has_floating_pressure(flow):
        return {}
    *sums, volume = case.ranks.sum(
        [*(case.volumes @ flow.fields[n] for n in names), case.volumes.sum()]
    )
    return {n: flow.fields[n] - total / volume for n, total in zip(names, sums, strict=True)}


def consistent_pressures(flow: Flow) -> dict[str, np.ndarray]:
    """Collective: a gas's `p` from `p_rgh`; if closed in, with the mass that is stored at its time.

    Raises `InputError` where the temperature or the pressure is not above 0.
    """
    case, fields, constant = flow.case, flow.fields, flow.fluid.gas_constant
    if not constant or not {"p", "T"} <= set(fields):
        return {}
    if (coldest := fields["T"].min(initial=np.inf)) <= 0:
        raise InputError(case.path, f"the predicted T falls to {coldest:.3g} K, which no gas has")
    RT, numbers = constant * fields["T"], flow.settings.numbers
    gh, offset = np.zeros(len(RT)), 0.0
    if "p_rgh" in fields:
        gh, offset = geopotential(case.centres, numbers), numbers.get("pRef", 0)
    reduced = fields.get("p_rgh", fields["p"]) + offset
    # The density is the reduced pressure times this.
    psi = 1 / (RT - gh)
    if has_floating_pressure(flow):
        density = case.field("p", flow.time) / (constant * case.field("T", flow.time))
        lacking, rate = case.ranks.sum(
            [case.volumes @ (density - reduced * psi), case.volumes @ psi]
        )
        reduced = reduced + lacking / rate
    if reduced.min(initial=np.inf) <= 0:
        raise InputError(case.path, "the predicted pressure falls below 0, which no gas has")
    pressures = {"p": reduced * psi * RT, "p_rgh": reduced - offset}
    return {name: values for name, values in pressures.items() if name in fields}


# A pressure of this many squared speeds must not ask for a change as large as the flow itself.
_SUSPECT_PRESSURE, _WILD_RESIDUAL = 5, 1.0


def wild_pressure(flow: Flow) -> str | None:
    """Collective: a kinematic pressure that neither the speed nor friction accounts for."""
    ranks, fields = flow.case.ranks, flow.fields
    if not flow.fluid.kinematic or not {"U", "p"} <= set(fields):
        return None
    level = ranks.sum(fields["p"].sum()) / flow.case.cell_count
    departure, speed = peak(fields["p"] - level, ranks), peak(fields["U"], ranks)
    if departure <= _SUSPECT_PRESSURE * speed**2 or (momentum := flow.momentum()) is None:
        return None
    if momentum.residual() <= _WILD_RESIDUAL:
        return None
    return f"p varies by {departure:.2g} m2/s2 in a flow of {speed:.2g} m/s"
