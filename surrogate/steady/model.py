"""What all steady models do around their own prediction: checks before, and corrections after."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from torch import Tensor

from adapters import Case, InputError
from adapters.case import relative_errors
from adapters.foam import recover, writable_start_time
from openfoam_io import Layout, Time, case_folder, unchanging_files
from surrogate.inputs.input_fields import with_inputs
from surrogate.models.model import Model, Score
from surrogate.models.prediction import Prediction, check_plausible, refuse_implausible
from surrogate.steady.surfaces import refuse_surface_model, with_training_conditions


@dataclass(kw_only=True, repr=False)
class SteadyModel(Model):
    """A model that predicts the converged flow of a case from its mesh and its set-up."""

    kind = "steady"
    plain_entries: ClassVar[tuple[str, ...]] = ("residual", "smooths")
    # The momentum residual of the training cases, at which smoothing stops.
    residual: float | None = None
    # Whether predictions are smoothed. A warm start always is.
    smooths: bool = False

    def check_options(self, steps: int | None = None, slices: bool = False) -> int:
        if steps is not None:
            raise InputError(self.name, "is a steady model, so --steps does not apply")
        return 1

    def predictions(
        self, case: Case, steps: int | None = None, slices: bool = False, **options: Any
    ) -> Iterator[Prediction]:
        self.check_options(steps)
        return iter([self.predict(case, slices=slices, **options)])

    def predict(
        self,
        case: Case,
        time: float | str | None = None,
        force: bool = False,
        slices: bool = False,
        memory: float | None = None,
    ) -> Prediction:
        """Collective: the fields on this rank's cells.

        The boundary conditions are those of `time`, by default the case's initial ones. A case far
        outside the training range is refused unless `force` is set. With `slices`, VTK output also
        gets each cell's slice weights in the last layer. `memory` bounds the memory for the
        network's hidden state on each rank, in GB.
        """
        with case.ranks.together(), unchanging_files():
            case = with_training_conditions(self, self.location.of(case))
            time = case.setup_time(self.fields) if time is None else case.find_time(time)
            case, beyond = self.with_inputs(case, time, force)
            # Only an OpenFOAM case has its fields before it is solved.
            needs_fields = case.has_setup and bool(self.training_range.ranges)
            conditions, outside_range = self._checked_conditions(case, time, force, needs_fields)
            fields, extras = self._fields(case, conditions, slices, memory)
            prediction = self.finished(case, time, fields, outside_range + beyond)
            prediction.extras = extras
            return prediction

    def conditions(self, case: Case) -> dict[str, float]:
        """Collective: the numbers that describe a case to this model, as it is set up."""
        case = with_training_conditions(self, self.location.of(case))
        return self._all_conditions(case, self.fields, case.setup_time(self.fields)).numbers

    def with_inputs(self, case: Case, time: Time, force: bool) -> tuple[Case, list[str]]:
        """Collective: the case with its input fields read, and what of those is out of range."""
        return with_inputs(case, self.training_range.inputs, self.encoding, time, force, self.name)

    def finished(
        self, case: Case, time: Time, fields: dict[str, np.ndarray], outside: Sequence[str] = ()
    ) -> Prediction:
        """Collective: raw `fields` as a prediction, after the physics-based corrections.

        `outside` becomes its `outside_range`. Raises `InputError` if the fields are implausible.
        """
        # A frozen flow is known exactly, and the solver must find it as it was.
        others = self.training_range.others
        given = [name for name in others.given if name in (*fields, "U")] if others else []
        given = [name for name in given if name in case.field_names(time)]
        fields |= {name: case.field(name, time) for name in given}
        speed = case.driving_speed if "U" in fields else 0.0
        check_plausible(fields, case, self.name, speed)
        fields |= case.physics.consistent_pressures(fields, time)
        refuse_implausible(case.physics.implausible_pressure(fields, time), case, self.name)
        prediction = Prediction(case, time, fields, [], None, outside, self.residual)
        prediction.given = given
        return prediction.smoothed() if self.smooths else prediction

    @abstractmethod
    def _fields(
        self, case: Case, conditions: dict[str, float], slices: bool, memory: float | None
    ) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        """Collective: the fields before any correction, and `Prediction.extras`."""

    def _score(self, case: Case, steps: int, time: float | str | None, force: bool) -> Score:
        time = case.solved_time(time)
        case = self.location.of(case.at(time))
        case.refuse_prediction(time)
        prediction = self.predict(case, time, force)
        solved = case.finite_fields(list(prediction), time)
        errors = relative_errors(prediction, solved, case.ranks)
        averaged = [name for name in case.averaged_fields(time) if name in solved]
        return Score(errors, prediction.warnings, prediction, solved, averaged=averaged)

    def _start_time(self, path: Path, region: str | None, decomposed: bool | None) -> Time:
        refuse_surface_model(self, "a solver cannot start from it")
        recover(case_folder(path))
        return writable_start_time(Layout(path, region, decomposed))

    def _stored(self, half: bool) -> tuple[dict[str, Tensor], dict[str, Any]]:
        return {}, {}

    @classmethod
    def _restored(cls, tensors: dict[str, Tensor], description: dict[str, Any]) -> dict[str, Any]:
        return {}
