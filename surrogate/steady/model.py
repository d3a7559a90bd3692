"""A steady surrogate: a network, with all that it takes to apply it to a case."""

from __future__ import annotations

import os
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from adapters import Case, Conditions, InputError, Ranks
from adapters.case import SPEED
from openfoam_io.fields.units import format_dimensions
from surrogate import storage
from surrogate.features.cells import FEATURES, cell_features
from surrogate.features.shape import PREFIX, case_conditions
from surrogate.networks.transolver import Transolver, TransolverConfig
from surrogate.prediction import Prediction
from surrogate.sharded import ShardedTransolver
from surrogate.steady.coverage import Coverage
from surrogate.steady.encoding import Encoding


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
            present = self._check_fields(case, time)
            conditions = case_conditions(case, present, time)
            warnings = self.coverage.check(case, conditions, force)
            self._check_conditions(case, conditions)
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

    def _check_fields(self, case: Case, time: float) -> list[str]:
        """The model's fields that the case has. Those it was trained on must all be there."""
        names = case.field_names(time)
        present = []
        for output in self.encoding.outputs:
            if output.name not in names and not (case.knows_walls and self.coverage.ranges):
                continue
            try:
                found = case.dimensions(output.name, time)
            except InputError as error:
                if output.name in names:
                    raise
                raise InputError(error.source, f"{error.cause}, and {self.name} needs it") from None
            if found and output.dimensions and list(found) != output.dimensions:
                cause = (
                    f"{output.name} has dimensions {format_dimensions(found)}, but {self.name}"
                    f" predicts it in {format_dimensions(tuple(output.dimensions))}"
                )
                raise InputError(case.path, cause)
            present.append(output.name)
        return present

    def _check_conditions(self, case: Case, conditions: Conditions) -> None:
        encoding = self.encoding
        needed = [item.name for item in encoding.inputs + encoding.conditions]
        needed += [name for output in encoding.outputs for name in output.needs()]
        for name in needed:
            if name in FEATURES or name in conditions.numbers:
                continue
            if error := conditions.why_unknown(name):
                raise error
            if name.startswith(PREFIX):
                patch = name.removeprefix(PREFIX).rsplit(".", 1 if name.endswith("size") else 2)[0]
                raise InputError(case.path, f"has no patch {patch}, which {self.name} needs")
            what = "a speed on some boundary" if name == SPEED else f"the condition {name}"
            cause = f"{self.name} needs {what}; set it in the case or with --condition {name}=VALUE"
            raise InputError(case.path, cause)
