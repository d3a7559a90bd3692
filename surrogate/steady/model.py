"""A steady surrogate: a network, with all that it takes to apply it to a case."""

from __future__ import annotations

import os
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from adapters import Case, InputError, Ranks
from surrogate import storage
from surrogate.coverage import Coverage, check_conditions, check_fields
from surrogate.encoding import Encoding
from surrogate.features.cells import cell_features
from surrogate.features.shape import case_conditions
from surrogate.networks.transolver import Transolver, TransolverConfig
from surrogate.prediction import Prediction
from surrogate.sharded import ShardedTransolver


@dataclass
class SteadyModel:
    """`training` records how it was trained, with its errors on the cases that were held back."""

    network: ShardedTransolver
    encoding: Encoding
    coverage: Coverage = field(default_factory=Coverage)
    noise: bool = False
    training: dict[str, Any] = field(default_factory=dict)
    name: str = "the model"

    @property
    def architecture(self) -> str:
        return "transolver++" if self.network.module.config.plus else "transolver"

    @property
    def fields(self) -> list[str]:
        return self.encoding.fields

    def predict(
        self, case: Case, time: float | str | None = None, force: bool = False
    ) -> Prediction:
        """Collective: the fields on this rank's cells.

        The boundary conditions are those of `time`, by default the case's initial ones. A case far
        outside the training range is refused unless `force` is set.
        """
        with case.ranks.together():
            time = case.setup_time(self.fields) if time is None else case.find_time(time)
            # Only an OpenFOAM case has its fields before it is solved.
            required = case.knows_walls and bool(self.coverage.ranges)
            present = check_fields(self.encoding, case, time, self.name, required)
            conditions = case_conditions(case, present, time)
            warnings = self.coverage.check(case, conditions, force)
            check_conditions(self.encoding, case, conditions, self.name)
            features = cell_features(case, wanted=[item.name for item in self.encoding.inputs])
            fields = self.apply(features, conditions.numbers, case.cell_ids, case.ranks)
            for name, values in fields.items():
                if not np.isfinite(values).all():
                    raise InputError(case.path, f"{self.name} gives {name} that is not finite here")
            return Prediction(case, time, fields, warnings)

    def apply(
        self,
        features: dict[str, np.ndarray],
        conditions: dict[str, float],
        cell_ids: np.ndarray,
        ranks: Ranks,
    ) -> dict[str, np.ndarray]:
        """Collective: from features and conditions to fields in SI units."""
        x = self.encoding.encode_inputs(features, conditions, len(cell_ids))
        embedded = [float(item.encode(conditions[item.name])) for item in self.encoding.conditions]
        y = self.network.predict(x, embedded or None, ranks, self.noise, cell_ids=cell_ids)
        return self.encoding.decode(y.numpy(), conditions)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Rank-local. An existing file is replaced only once the new one is complete."""
        description = {
            "architecture": self.architecture,
            "network": asdict(self.network.module.config),
            "encoding": asdict(self.encoding),
            "coverage": asdict(self.coverage),
            "noise": self.noise,
            "training": self.training,
        }
        storage.write_model(path, self.network.module.state_dict(), description)

    @staticmethod
    def from_stored(tensors: dict[str, Any], description: dict[str, Any], name: str) -> SteadyModel:
        module = Transolver(TransolverConfig(**description["network"]))
        module.load_state_dict(tensors)
        return SteadyModel(
            ShardedTransolver(module),
            Encoding.from_json(description["encoding"]),
            Coverage(**description["coverage"]),
            description["noise"],
            description["training"],
            name,
        )
