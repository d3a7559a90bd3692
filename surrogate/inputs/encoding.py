"""The scalings between a case's quantities and a network's numbers. All of it is stored as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from adapters.case import SPEED
from openfoam_io import Dimensions


@dataclass(frozen=True)
class Input:
    """A cell feature or a condition, as (value - shift) / scale, of its logarithm if `log`.

    Before that, it is divided by a power of the speed, and kept within any `bounds`.
    """

    name: str
    shift: float = 0.0
    scale: float = 1.0
    log: bool = False
    speed_power: float = 0.0
    bounds: list[float] | None = None

    def value_in(self, known: Mapping[str, Any]) -> Any:
        """Its value among these features and conditions, over its power of the speed."""
        value = known[self.name]
        return value / known[SPEED] ** self.speed_power if self.speed_power else value

    def encode(self, value: np.ndarray | float) -> np.ndarray:
        """From what `value_in` gives to the network's number."""
        value = np.clip(value, self.bounds[0], self.bounds[1]) if self.bounds else value
        value = np.log(np.maximum(value, 1e-300)) if self.log else np.asarray(value)
        return (value - self.shift) / self.scale


@dataclass(frozen=True)
class Output:
    """A field. In turn: less its level, over a power of the speed, as a logarithm, standardised.

    `shift` and `scale` have a number for each component. A component of scale 0 is not learned.
    """

    name: str
    shift: list[float]
    scale: list[float]
    dimensions: list[float] | None = None
    # The condition that holds the field's level, such as the pressure at an outlet.
    level: str | None = None
    speed_power: float = 0.0
    # The logarithm is taken where this is set, of values no lower than it.
    floor: float | None = None
    bounds: list[float] | None = None

    @property
    def learned(self) -> np.ndarray:
        """The numbers of the components that the network predicts. The others are constant."""
        return np.flatnonzero(self.scale)

    def has_dimensions(self, dimensions: Dimensions | None) -> bool:
        """Whether a case's field has this one's SI exponents, as far as both record them."""
        return not dimensions or not self.dimensions or list(dimensions) == self.dimensions

    def needs(self) -> list[str]:
        """The conditions that this field's scaling reads."""
        return [name for name in (self.level, SPEED if self.speed_power else None) if name]

    def transform(self, values: np.ndarray, conditions: dict[str, float]) -> np.ndarray:
        """The field as (cells, components), scaled but not yet standardised."""
        level, unit = self._level_and_unit(conditions)
        values = (values.reshape(len(values), len(self.scale)) - level) / unit
        return values if self.floor is None else np.log(np.maximum(values, self.floor))

    def encode(self, values: np.ndarray, conditions: dict[str, float]) -> np.ndarray:
        """From SI units to the network's numbers, as (cells, learned components)."""
        centred = self.transform(values, conditions) - self.shift
        return centred[:, self.learned] / np.array(self.scale)[self.learned]

    def decode(self, encoded: np.ndarray, conditions: dict[str, float]) -> np.ndarray:
        """The inverse of `encode`, in float64 so that a large level does not round it away."""
        values = np.zeros((len(encoded), len(self.scale)))
        values[:, self.learned] = encoded
        values = values * self.scale + self.shift
        level, unit = self._level_and_unit(conditions)
        with np.errstate(over="ignore"):
            values = (values if self.floor is None else np.exp(values)) * unit + level
        if self.bounds is not None:
            values = values.clip(self.bounds[0], self.bounds[1])
        return values[:, 0] if len(self.scale) == 1 else values

    def _level_and_unit(self, conditions: dict[str, float]) -> tuple[float, float]:
        level = conditions[self.level] if self.level else 0.0
        return level, conditions[SPEED] ** self.speed_power if self.speed_power else 1.0


@dataclass(frozen=True)
class Encoding:
    """What a network reads and predicts, in the order of its columns.

    `inputs` are given for each cell, and `conditions` once, to Transolver++'s embedding. A
    condition in `floors` that lies between 0 and its floor is raised to it before it is encoded.
    In the methods, `conditions` are a case's numbers by name.
    """

    inputs: list[Input]
    outputs: list[Output]
    conditions: list[Input]
    floors: dict[str, float] = field(default_factory=dict)

    @staticmethod
    def from_json(stored: dict) -> "Encoding":
        """The inverse of `dataclasses.asdict`."""
        return Encoding(
            [Input(**item) for item in stored["inputs"]],
            [Output(**item) for item in stored["outputs"]],
            [Input(**item) for item in stored["conditions"]],
            stored["floors"],
        )

    @property
    def fields(self) -> list[str]:
        """The names of the predicted fields."""
        return [output.name for output in self.outputs]

    @property
    def output_columns(self) -> int:
        """How many numbers the network predicts for a cell."""
        return sum(len(output.learned) for output in self.outputs)

    def needs(self) -> list[str]:
        """The features and conditions that are read."""
        names = [item.name for item in self.inputs + self.conditions]
        names += [SPEED] if any(item.speed_power for item in self.inputs) else []
        return names + [name for output in self.outputs for name in output.needs()]

    def encode_inputs(
        self, features: dict[str, np.ndarray], conditions: dict[str, float], rows: int
    ) -> np.ndarray:
        """The network's input as float32 (rows, inputs). A condition is repeated in every row."""
        known: dict[str, np.ndarray | float] = {**conditions, **features}
        x = np.empty((rows, len(self.inputs)), np.float32)
        for column, item in enumerate(self.inputs):
            x[:, column] = item.encode(item.value_in(known))
        return x

    def encode_conditions(self, conditions: dict[str, float]) -> list[float]:
        """The numbers for the embedding."""
        return [float(item.encode(conditions[item.name])) for item in self.conditions]

    def encode_outputs(
        self, fields: dict[str, np.ndarray], conditions: dict[str, float]
    ) -> np.ndarray:
        """From fields in SI units to float32 (cells, output columns)."""
        columns = [output.encode(fields[output.name], conditions) for output in self.outputs]
        return np.concatenate(columns, axis=1, dtype=np.float32)

    def decode(self, y: np.ndarray, conditions: dict[str, float]) -> dict[str, np.ndarray]:
        """From (cells, output columns) to fields in SI units, as float64."""
        stops = np.cumsum([len(output.learned) for output in self.outputs])
        columns = zip(self.outputs, np.split(y, stops[:-1], axis=1), strict=True)
        return {output.name: output.decode(part, conditions) for output, part in columns}
