"""A steady surrogate: a network, with all that it takes to apply it to a case."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from adapters import Case, InputError, Ranks
from adapters.case.field_errors import relative_errors
from adapters.foam.warm_start.start_time import writable_start_time
from adapters.foam.writing.transaction import recover
from adapters.vtk.reading.field_data import NORMALS
from openfoam_io import Time
from openfoam_io.case.layout import Layout, case_folder
from openfoam_io.mesh.polymesh import OPENING_TYPES
from openfoam_io.runtime.parse_cache import unchanging_files
from surrogate.inputs.conditions import all_conditions
from surrogate.inputs.features import cell_features
from surrogate.inputs.training_range import (
    check_conditions,
    check_fields,
    check_supplied,
)
from surrogate.models.model import DEFAULT_STEPS, Model, Score
from surrogate.models.model_file import weights_of
from surrogate.models.prediction import Prediction, check_plausible, refuse_implausible
from surrogate.networks.transolver.network import Transolver, TransolverConfig
from surrogate.steady.sharded import ShardedTransolver

# The attributes that the model file holds as they are.
_PLAIN_ENTRIES = ("noise", "residual", "smooths", "openings")


@dataclass(kw_only=True, repr=False)
class SteadyModel(Model):
    """A model that predicts the converged flow of a case from its mesh and its set-up."""

    kind = "steady"
    network: ShardedTransolver
    # Whether Transolver++ predicts with Gumbel noise, as weights from the authors' code need.
    noise: bool = False
    # The momentum residual of the training cases, at which smoothing stops.
    residual: float | None = None
    # Whether predictions are smoothed. A warm start always is.
    smooths: bool = False
    # The types of patch that `opening_distance` is measured to.
    openings: Sequence[str] = OPENING_TYPES

    @property
    def architecture(self) -> str:
        return "transolver++" if self.network.module.config.plus else "transolver"

    def check_options(self, steps: int | None = None, slices: bool = False) -> int:
        if steps is not None:
            raise InputError(self.name, "is a steady model, so --steps does not apply")
        return 1

    def predictions(
        self,
        case: Case,
        *,
        steps: int | None = None,
        time: float | str | None = None,
        force: bool = False,
        slices: bool = False,
        memory: float | None = None,
    ) -> Iterator[Prediction]:
        self.check_options(steps, slices)
        return iter([self.predict(case, time, force, slices, memory)])

    def score(
        self,
        case: Case,
        *,
        time: float | str | None = None,
        steps: int = DEFAULT_STEPS,
        force: bool = False,
    ) -> Score:
        with case.ranks.together():
            time = case.solved_time(time)
            case = case.at(time)
            case.refuse_prediction(time)
            prediction = self.predict(case, time, force)
            solved = case.finite_fields(list(prediction), time)
            errors = relative_errors(prediction, solved, case.ranks)
            return Score(errors, prediction.warnings, prediction, solved)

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
        gets each cell's slice weights in the last layer. `memory` bounds the network's, in GB.
        """
        with case.ranks.together(), unchanging_files():
            time = case.setup_time(self.fields) if time is None else case.find_time(time)
            # Only an OpenFOAM case has its fields before it is solved.
            required = case.has_setup and bool(self.training_range.ranges)
            present = check_fields(self.encoding, case, time, self.name, required)
            check_supplied(self.encoding, self.training_range, case, self.name)
            conditions = all_conditions(case, present, time, self.training_range.others)
            outside = self.training_range.check(case, conditions, force)
            # Models of format 1 take the logarithm even of these, which has no lower end.
            for name in (item.name for item in self.encoding.inputs if item.log):
                if self.training_range.nears_zero(name) and conditions.numbers.get(name, -1) >= 0:
                    lowest = self.training_range.ranges[name][0]
                    conditions.numbers[name] = max(conditions.numbers[name], lowest)
            check_conditions(self.encoding, case, conditions, self.name)
            # A model that does not record its normals learned them from the files' winding.
            seen = case if NORMALS in self.training_range.choices else case.as_wound()
            features = cell_features(seen, wanted=self.encoding.needs(), openings=self.openings)
            weights: list[Tensor] | None = [] if slices else None
            fields = self.apply(
                features,
                conditions.numbers,
                case.cell_ids,
                case.ranks,
                weights=weights,
                memory=memory,
            )
            prediction = self.finished(case, time, fields, outside)
            if weights:
                by_head = torch.cat(weights).numpy()
                prediction.extras = {f"slices_{h}": by_head[:, h] for h in range(by_head.shape[1])}
                prediction.extras["strongest_slice"] = by_head[:, 0].argmax(axis=1)
            return prediction

    def conditions(self, case: Case) -> dict[str, float]:
        """Collective: the numbers that describe a case to this model, as it is set up."""
        time = case.setup_time(self.fields)
        return all_conditions(case, self.fields, time, self.training_range.others).numbers

    def finished(
        self, case: Case, time: Time, fields: dict[str, np.ndarray], outside: Sequence[str] = ()
    ) -> Prediction:
        """Collective: the fields as a prediction, after the physics-based corrections."""
        # A frozen flow is known exactly, and the solver must find it as it was.
        others = self.training_range.others
        given = [name for name in fields if others and name in others.given]
        fields |= {name: case.field(name, time) for name in given}
        speed = case.driving_speed if "U" in fields else 0.0
        check_plausible(fields, case, self.name, speed)
        fields |= case.physics.consistent_pressures(fields, time)
        refuse_implausible(case.physics.implausible_pressure(fields, time), case, self.name)
        prediction = Prediction(case, time, fields, [], None, outside, self.residual)
        prediction.given = given
        return prediction.smoothed() if self.smooths else prediction

    def apply(
        self,
        features: dict[str, np.ndarray],
        conditions: dict[str, float],
        cell_ids: np.ndarray,
        ranks: Ranks,
        **options: Any,
    ) -> dict[str, np.ndarray]:
        """Collective: from features and conditions to fields in SI units. Empties `features`."""
        x = self.encoding.encode_inputs(features, conditions, len(cell_ids))
        features.clear()
        embedded = self.encoding.encode_conditions(conditions) or None
        y = self.network.predict(x, embedded, ranks, self.noise, cell_ids=cell_ids, **options)
        return self.encoding.decode(y.numpy(), conditions)

    def _start_time(self, path: Path, region: str | None, decomposed: bool | None) -> Time:
        recover(case_folder(path))
        return writable_start_time(Layout(path, region, decomposed))

    def _stored(self, half: bool) -> tuple[dict[str, Tensor], dict[str, Any]]:
        entries = {name: getattr(self, name) for name in _PLAIN_ENTRIES}
        module = self.network.module
        return weights_of(module, half), entries | {"network": asdict(module.config)}

    @staticmethod
    def _restored(tensors: dict[str, Tensor], description: dict[str, Any]) -> dict[str, Any]:
        module = Transolver(TransolverConfig(**description["network"]))
        module.load_state_dict(tensors)
        entries = {name: description[name] for name in _PLAIN_ENTRIES}
        return entries | {"network": ShardedTransolver(module)}
