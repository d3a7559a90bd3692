"""What a case's set-up and equations say about its fields."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from adapters.case.conditions import Conditions
from adapters.case.divergence import absurd_value
from adapters.case.patterns import Profile
from adapters.parallel import Ranks
from openfoam_io import InputError, Time

# Cell values by field name, as (cells,) or (cells, components).
Fields = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class OtherFields:
    """A case's initial fields that a model does not predict.

    The solver changes the `solved` ones, and reads the `given` ones cell by cell.
    """

    solved: list[str] = field(default_factory=list)
    given: list[str] = field(default_factory=list)


class SetupChanges(NamedTuple):
    """The set-up is constant until the time `until`, when `entry` starts to change.

    `restarts` are signs that it was edited between the times that were asked about.
    """

    until: float
    entry: str
    restarts: list[str]


class Convergence(NamedTuple):
    """A sign that a steady run had not converged, and its momentum residual where that is known."""

    doubt: str | None = None
    residual: float | None = None


class Physics:
    """`case.physics`. Methods are collective, and `time` is that of the boundary conditions.

    This class serves a mesh file, which records no set-up, and so corrects and foresees nothing.
    A reader that knows more overrides it. Callers therefore never ask what kind of case they have.
    """

    def __init__(self, path: Path, ranks: Ranks) -> None:
        self.path, self.ranks = path, ranks

    def other_fields(self, predicted: list[str], time: Time) -> OtherFields:
        """The initial fields besides the `predicted` ones, in a case with results at `time`."""
        return OtherFields()

    def complete_conditions(
        self, conditions: Conditions, predicted: list[str], others: OtherFields, time: Time
    ) -> None:
        """Add the boundary profiles, boundary switches and given fields to `conditions`."""

    def given_values(self, name: str, time: Time) -> np.ndarray | None:
        """A field that the solver reads, from wherever the set-up holds it; None if nowhere."""
        return None

    def profiles(self, name: str, time: Time) -> dict[str, Profile]:
        """A field's prescribed values that vary over a patch, under names such as `inlet.U`."""
        return {}

    def is_conductivity(self, name: str, time: Time) -> bool:
        """Whether a given field has the dimensions of a conductivity or of a diffusivity."""
        return False

    def carried(self, name: str, medium: np.ndarray, patch: str | None = None) -> np.ndarray | None:
        """The boundary values of the scalar `name`, less their mean, as they spread to the cells.

        `medium` is a conductivity or a velocity for each cell. With `patch`, only the profile of
        that one counts. None where there is nothing to carry, or no set-up.
        """
        return None

    def linear_flows(self, wall_distance: Callable[[], np.ndarray]) -> Any:
        """The set-up's `LinearFlows`, or None without a velocity. `wall_distance` is by cell."""
        return None

    def source_regions(self, conditions: Conditions) -> dict[str, np.ndarray]:
        """Rank-local: a mask of cells for each zone or set that a source or a frame acts on."""
        return {}

    def setup_changes(
        self, predicted: list[str], times: list[Time], varying: list[str]
    ) -> SetupChanges:
        """Changes during and after the written `times`. `varying` conditions may be edited."""
        return SetupChanges(math.inf, "", [])

    def sign_of_divergence(self, fields: Fields, time: Time) -> str | None:
        """What shows that the run which wrote these fields blew up, if anything does."""
        return absurd_value(fields, self.ranks, in_si=False)

    def convergence(self, fields: Fields, time: Time) -> Convergence:
        """How well the steady run that wrote these fields had converged."""
        return Convergence()

    def implausibility(self, fields: Fields, usual_speed: float) -> str | None:
        """Why no solver would give these predicted fields. `usual_speed` is in m/s, or 0."""
        return absurd_value(fields, self.ranks, in_si=False)

    def implausible_pressure(self, fields: Fields, time: Time) -> str | None:
        """Why the predicted pressure cannot belong to the predicted velocity, if it cannot."""
        return None

    def has_floating_pressure(self, fields: Fields, time: Time) -> bool:
        """Whether the fluid is a gas in a closed domain, whose mass sets the pressure's level."""
        return False

    def pressure_departures(self, fields: Fields, time: Time) -> dict[str, np.ndarray]:
        """Floating pressures less their means, which would swamp all else in them."""
        return {}

    def consistent_pressures(self, fields: Fields, time: Time) -> dict[str, np.ndarray]:
        """A gas's `p` and `p_rgh`, made to agree with each other and a closed domain's mass."""
        return {}

    def smoothed(self, fields: Fields, time: Time, residual: float) -> dict[str, np.ndarray]:
        """U and p after smoothing down to this momentum residual; nothing where that fails."""
        return {}

    def summary(
        self, fields: Fields, time: Time, reference: Mapping[str, Any], solved: bool = False
    ) -> dict[str, Any]:
        """What `adapters.summarise` gives for these keywords. `solved` fields are stored ones."""
        raise self._no_patches()

    def mass_imbalance(self, fields: Fields, time: Time) -> dict[str, float]:
        """The continuity error of a predicted velocity, over the `boundary` and in the `cells`."""
        raise self._no_patches()

    def _no_patches(self) -> InputError:
        return InputError(self.path, "is not an OpenFOAM case, so it has no patches to sum over")
