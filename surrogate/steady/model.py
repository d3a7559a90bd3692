"""A steady surrogate: a network, with all that it takes to apply it to a case."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from adapters import Case, InputError
from adapters.case import relative_errors
from adapters.foam import recover, writable_start_time
from openfoam_io import OPENING_TYPES, Layout, Time, case_folder, unchanging_files
from surrogate.inputs.conditions import all_conditions
from surrogate.inputs.features import cell_features
from surrogate.models.model import Model, Score
from surrogate.models.model_file import weights_of
from surrogate.models.prediction import Prediction, check_plausible, refuse_implausible
from surrogate.networks.transolver.network import Transolver, TransolverConfig
from surrogate.steady.sharded import ShardedTransolver


@dataclass(kw_only=True, repr=False)
class SteadyModel(Model):
    """A model that predicts the converged flow of a case from its mesh and its set-up."""

    kind = "steady"
    plain_entries = ("noise", "residual", "smooths", "openings", "follows_winding")
    network: ShardedTransolver
    # Whether Transolver++ predicts with Gumbel noise, as weights from the authors' code need.
    noise: bool = False
    # The momentum residual of the training cases, at which smoothing stops.
    residual: float | None = None
    # Whether predictions are smoothed. A warm start always is.
    smooths: bool = False
    # The types of patch that `opening_distance` is measured to.
    openings: Sequence[str] = OPENING_TYPES
    # Whether a mesh file's normals are taken as its faces are wound, and not turned outward.
    follows_winding: bool = False

    @property
    def architecture(self) -> str:
        return "transolver++" if self.network.module.config.plus else "transolver"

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
            time = case.setup_time(self.fields) if time is None else case.find_time(time)
            # Only an OpenFOAM case has its fields before it is solved.
            needs_fields = case.has_setup and bool(self.training_range.ranges)
            conditions, outside_range = self._checked_conditions(case, time, force, needs_fields)
            x = self._inputs(case, conditions)
            embedded = self.encoding.encode_conditions(conditions) or None
            ranks, ids = case.ranks, case.cell_ids
            weights: list[Tensor] | None = [] if slices else None
            y = self.network.predict(
                x, embedded, ranks, self.noise, cell_ids=ids, weights=weights, memory=memory
            )
            fields = self.encoding.decode(y.numpy(), conditions)
            # Smoothing needs the memory.
            del x, y
            prediction = self.finished(case, time, fields, outside_range)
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
        """Collective: raw `fields` as a prediction, after the physics-based corrections.

        `outside` becomes its `outside_range`. Raises `InputError` if the fields are implausible.
        """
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

    def _inputs(self, case: Case, conditions: dict[str, float]) -> np.ndarray:
        """Collective: the network's input, as (cells, inputs)."""
        seen = case.as_wound() if self.follows_winding else case
        features = cell_features(seen, wanted=self.encoding.needs(), openings=self.openings)
        return self.encoding.encode_inputs(features, conditions, len(case.cell_ids))

    def _score(self, case: Case, steps: int, time: float | str | None, force: bool) -> Score:
        time = case.solved_time(time)
        case = case.at(time)
        case.refuse_prediction(time)
        prediction = self.predict(case, time, force)
        solved = case.finite_fields(list(prediction), time)
        errors = relative_errors(prediction, solved, case.ranks)
        return Score(errors, prediction.warnings, prediction, solved)

    def _start_time(self, path: Path, region: str | None, decomposed: bool | None) -> Time:
        recover(case_folder(path))
        return writable_start_time(Layout(path, region, decomposed))

    def _stored(self, half: bool) -> tuple[dict[str, Tensor], dict[str, Any]]:
        module = self.network.module
        return weights_of(module, half), {"network": asdict(module.config)}

    @staticmethod
    def _restored(tensors: dict[str, Tensor], description: dict[str, Any]) -> dict[str, Any]:
        module = Transolver(TransolverConfig(**description["network"]))
        module.load_state_dict(tensors)
        return {"network": ShardedTransolver(module)}
