"""A steady surrogate: a network, with all that it takes to apply it to a case."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from adapters import Case, Ranks
from adapters.vtk.reading.field_data import NORMALS
from openfoam_io import Time
from openfoam_io.mesh.polymesh import OPENING_TYPES
from openfoam_io.runtime.parse_cache import unchanging_files
from surrogate.inputs.conditions import all_conditions
from surrogate.inputs.encoding import Encoding
from surrogate.inputs.features import cell_features
from surrogate.inputs.training_range import (
    TrainingRange,
    check_conditions,
    check_fields,
    check_supplied,
)
from surrogate.models import sources
from surrogate.models.model_file import write_model
from surrogate.models.prediction import Prediction, check_plausible, refuse_implausible
from surrogate.networks.transolver.network import Transolver, TransolverConfig
from surrogate.steady.sharded import ShardedTransolver


@dataclass
class SteadyModel:
    """`training` records how it was trained, with its errors on the cases that were held back."""

    network: ShardedTransolver
    encoding: Encoding
    training_range: TrainingRange = field(default_factory=TrainingRange)
    noise: bool = False
    training: dict[str, Any] = field(default_factory=dict)
    name: str = "the model"
    # The momentum residual of the training cases, at which smoothing stops.
    residual: float | None = None
    # Whether predictions are smoothed. A warm start always is.
    smooths: bool = False
    # The types of patch that `opening_distance` is measured to.
    openings: Sequence[str] = OPENING_TYPES

    @property
    def architecture(self) -> str:
        return "transolver++" if self.network.module.config.plus else "transolver"

    @property
    def fields(self) -> list[str]:
        return self.encoding.fields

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

    def save(self, path: str | os.PathLike[str]) -> None:
        """Rank-local. An existing file is replaced only once the new one is complete."""
        description = {
            "architecture": self.architecture,
            "network": asdict(self.network.module.config),
            "encoding": asdict(self.encoding),
            "coverage": asdict(self.training_range),
            "noise": self.noise,
            "training": sources.for_file(self.training, path),
            "residual": self.residual,
            "smooths": self.smooths,
            "openings": list(self.openings),
        }
        write_model(path, self.network.module.state_dict(), description)

    @staticmethod
    def from_stored(tensors: dict[str, Any], description: dict[str, Any], name: str) -> SteadyModel:
        module = Transolver(TransolverConfig(**description["network"]))
        module.load_state_dict(tensors)
        return SteadyModel(
            ShardedTransolver(module),
            Encoding.from_json(description["encoding"]),
            TrainingRange.from_json(description["coverage"]),
            description["noise"],
            description["training"],
            name,
            description["residual"],
            description["smooths"],
            description["openings"],
        )
