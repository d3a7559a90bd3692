"""`Model`: what every kind of surrogate offers, so that a workflow need not ask which it has."""

import os
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from torch import Tensor

from adapters import Case, Conditions, InputError, Ranks, open_case
from openfoam_io import Time
from surrogate.inputs.conditions import all_conditions
from surrogate.inputs.encoding import Encoding
from surrogate.inputs.feature import INPUT
from surrogate.inputs.features import feature_named
from surrogate.inputs.location import Location
from surrogate.inputs.shape import PREFIX
from surrogate.inputs.training_range import TrainingRange, first_few
from surrogate.models import sources
from surrogate.models.averaging import averaging_warnings
from surrogate.models.checks import check_conditions, check_fields, check_supplied
from surrogate.models.model_file import write_model
from surrogate.models.prediction import Prediction
from surrogate.models.wording import counted, percentages


@dataclass(frozen=True)
class Score:
    """A model against the solver on one case. Errors are relative L2 errors, by field name."""

    errors: dict[str, float]
    warnings: list[str]
    # The last prediction, and the solver's fields for the same time on the same cells.
    prediction: Prediction
    solved: dict[str, np.ndarray]
    # Only for a rollout: the errors of simple forecasts from the same frames, under the keys
    # `last_frame`, `dmd` and `transfer`; the time of the last input frame; the frames after it.
    forecasts: dict[str, dict[str, float]] = field(default_factory=dict)
    time: Time | None = None
    steps: int | None = None
    # The fields that were compared with the run's mean, and not with its last iteration.
    averaged: list[str] = field(default_factory=list)


@dataclass(kw_only=True, repr=False)
class Model(ABC):
    """A trained or imported surrogate, with all that it takes to apply it to a case.

    `encoding` names and scales its inputs and outputs, and `training_range` is what its training
    cases covered. `training` records the run, with the errors on the cases that were held back.
    `name` stands for the model in messages; it is the file's path once the model is loaded.
    `location` says where its fields lie.

    A subclass fills in the abstract methods, and gets a row in `surrogate.api.architectures`.
    """

    encoding: Encoding
    training_range: TrainingRange = field(default_factory=TrainingRange)
    training: dict[str, Any] = field(default_factory=dict)
    name: str = "the model"
    location: Location = field(default_factory=Location)
    # "steady" or "transient", for messages.
    kind: ClassVar[str]
    # The attributes of the subclass that the model file holds as they are.
    plain_entries: ClassVar[tuple[str, ...]]

    def __repr__(self) -> str:
        features = [name for name in dict.fromkeys(self.encoding.needs()) if feature_named(name)]
        features = [*self.training_range.inputs, *(n for n in features if not n.startswith(INPUT))]
        varying = sorted(self.training_range.varying(), key=lambda name: name.startswith(PREFIX))
        ranges = [f"{name} {self.training_range.describe(name)}" for name in varying]
        cases, steps = self.training.get("cases", []), self.training.get("steps", 0)
        work = counted(len(cases), "case") + (f", {counted(steps, 'step')}" if steps else "")
        rows = {
            "fields": ", ".join(self.fields),
            "cell inputs": first_few(features, 5, ", "),
            "conditions": first_few(ranges, 3, ", "),
            "training": work if cases else "imported weights",
            "validation errors": percentages(self.training.get("validation_errors", {})),
        }
        title = f"{self.kind.title()}Model ({self.architecture}): {self.name}"
        return "\n  ".join([title, *(f"{label}: {text}" for label, text in rows.items() if text)])

    @classmethod
    def of(cls, model: "Model", consequence: str) -> Self:
        """Rank-local: the one question that a workflow asks about its model, on entry.

        `SteadyModel.of(model, "--solver does not apply")` returns a steady model as it is. For
        another it raises `InputError`: "is a transient model, so --solver does not apply".
        """
        if not isinstance(model, cls):
            raise InputError(model.name, f"is a {model.kind} model, so {consequence}")
        return model

    @property
    @abstractmethod
    def architecture(self) -> str:
        """Its name in the table of architectures, such as "transolver++"."""

    @property
    def fields(self) -> list[str]:
        """The names of the fields that it predicts."""
        return self.encoding.fields

    @abstractmethod
    def check_options(self, steps: int | None = None, slices: bool = False) -> int:
        """Rank-local: how many predictions `predictions` gives with these options.

        Raises `InputError` for an option that does not apply to this kind of model.
        """

    @abstractmethod
    def predictions(
        self, case: Case, steps: int | None = None, slices: bool = False, **options: Any
    ) -> Iterator[Prediction]:
        """Collective: the one prediction of a steady model, or the frames of a rollout.

        `options` are `time`, `force` and `memory`; see `SteadyModel.predict` and
        `TransientModel.rollout`. A case that the model cannot serve raises `InputError` in this
        call, before any iteration.
        """

    def score(
        self, case: Case, *, time: float | str | None = None, steps: int = 10, force: bool = False
    ) -> Score:
        """Collective: predict what the solver has already computed, and compare the two.

        A steady model is compared with the results at `time`, by default the latest, and ignores
        `steps`. A transient one is compared over the `steps` frames after `time`, by default the
        last ones. `force` accepts a case far outside the training range.
        """
        with case.ranks.together():
            score = self._score(case, steps, time, force)
            lost = averaging_warnings(score.prediction.case, self.fields, score.prediction.source)
            return replace(score, warnings=[*score.warnings, *lost])

    def start_prediction(
        self,
        path: str | os.PathLike[str],
        comm: Any = None,
        *,
        region: str | None = None,
        decomposed: bool | None = None,
        conditions: Mapping[str, float] | None = None,
        steps: int | None = None,
        **options: Any,
    ) -> Prediction:
        """Collective: open an OpenFOAM case, and predict the fields for its solver to start from.

        That is a steady model's smoothed prediction for the start time, or a rollout's last frame.
        Its `case` is the opened case, and its `warm_start()` writes it. The arguments are those of
        `open_case` and `predictions`. A steady model refuses a start time that holds results
        before it reads the mesh.
        """
        ranks = Ranks.of(comm)
        self.check_options(steps)
        time = ranks.on_root(lambda: self._start_time(Path(path), region, decomposed))
        case = open_case(
            path, ranks, time=time, region=region, decomposed=decomposed, conditions=conditions
        )
        return deque(self.predictions(case, steps, time=time, **options), maxlen=1).pop().smoothed()

    def save(self, path: str | os.PathLike[str], half: bool = False) -> None:
        """Rank-local: write the model file. `half` stores the network's weights in 16 bits.

        An existing model file is replaced only once the new one is complete. Any other file is
        left alone, and raises `InputError`.
        """
        tensors, entries = self._stored(half)
        description = {
            "architecture": self.architecture,
            "encoding": asdict(self.encoding),
            "location": asdict(self.location),
            "coverage": asdict(self.training_range),
            "training": sources.for_file(self.training, path),
            **{name: getattr(self, name) for name in self.plain_entries},
        }
        write_model(path, tensors, description | entries)

    @classmethod
    def from_stored(
        cls, tensors: dict[str, Tensor], description: dict[str, Any], path: str | os.PathLike[str]
    ) -> Self:
        """Rank-local: the model that `save` wrote to `path`, from content in the present format."""
        return cls(
            encoding=Encoding.from_json(description["encoding"]),
            training_range=TrainingRange.from_json(description["coverage"]),
            training=sources.from_file(description["training"], path),
            name=str(path),
            location=Location(**description["location"]),
            **{name: description[name] for name in cls.plain_entries},
            **cls._restored(tensors, description),
        )

    def _checked_conditions(
        self, case: Case, time: Time, force: bool, needs_fields: bool
    ) -> tuple[dict[str, float], list[str]]:
        """Collective: the case's numbers at `time`, and what lies outside the training range.

        Raises `InputError` for a case that does not fit the model.
        """
        encoding, training_range = self.encoding, self.training_range
        present = check_fields(encoding, case, time, self.name, needs_fields)
        check_supplied([*encoding.needs(), *training_range.ranges], case, self.name)
        conditions = self._all_conditions(case, present, time)
        outside_range = training_range.check(case, conditions, force)
        for name, floor in encoding.floors.items():
            if 0 <= conditions.numbers.get(name, floor) < floor:
                conditions.numbers[name] = floor
        check_conditions(encoding, case, conditions, self.name)
        return conditions.numbers, outside_range

    def _all_conditions(self, case: Case, fields: list[str], time: Time) -> Conditions:
        covered = self.training_range
        return all_conditions(case, fields, time, covered.others, covered.exact_shapes)

    def _start_time(self, path: Path, region: str | None, decomposed: bool | None) -> Time | None:
        """Rank-local: the `time` that a warm start is predicted with. None is the latest."""
        return None

    @abstractmethod
    def _score(self, case: Case, steps: int, time: float | str | None, force: bool) -> Score:
        """`score`, with an error on one rank reaching all."""

    @abstractmethod
    def _stored(self, half: bool) -> tuple[dict[str, Tensor], dict[str, Any]]:
        """The tensors for the file, and the JSON entries for what is not in `plain_entries`."""

    @classmethod
    @abstractmethod
    def _restored(cls, tensors: dict[str, Tensor], description: dict[str, Any]) -> dict[str, Any]:
        """The other attributes of the subclass, from what `_stored` gave."""
