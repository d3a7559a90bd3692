"""The scalings between a case's quantities and a network's numbers. All of it is stored as JSON."""

from dataclasses import dataclass

import numpy as np

from adapters.case.case import SPEED


@dataclass(frozen=True)
class Input:
    """A cell feature or a condition, as (value - shift) / scale, of its logarithm if `log`."""

    name: str
    shift: float = 0.0
    scale: float = 1.0
    log: bool = False

    def encode(self, value: np.ndarray | float) -> np.ndarray:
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
        return np.flatnonzero(self.scale)

    def needs(self) -> list[str]:
        """The conditions that this field's scaling reads."""
        return [name for name in (self.level, SPEED if self.speed_power else None) if name]

    def transform(self, values: np.ndarray, conditions: dict[str, float]) -> np.ndarray:
        """All steps but the last, as (cells, components)."""
        level, unit = self._level_and_unit(conditions)
        values = (values.reshape(len(values), len(self.scale)) - level) / unit
        return values if self.floor is None else np.log(np.maximum(values, self.floor))

    def encode(self, values: np.ndarray, conditions: dict[str, float]) -> np.ndarray:
        centred = self.transform(values, conditions) - self.shift
        return centred[:, self.learned] / np.array(self.scale)[self.learned]

    def decode(self, encoded: np.ndarray, conditions: dict[str, float]) -> np.ndarray:
        """In float64, so that a small departure from a large level is not rounded away."""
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
    """`inputs` are the columns of each point. `conditions` go to Transolver++'s embedding."""

    inputs: list[Input]
    outputs: list[Output]
    conditions: list[Input]

    @staticmethod
    def from_json(stored: dict) -> "Encoding":
        return Encoding(
            [Input(**item) for item in stored["inputs"]],
            [Output(**item) for item in stored["outputs"]],
            [Input(**item) for item in stored["conditions"]],
        )

    @property
    def fields(self) -> list[str]:
        return [output.name for output in self.outputs]

    @property
    def output_columns(self) -> int:
        return sum(len(output.learned) for output in self.outputs)

    def needs(self) -> list[str]:
        """The features and conditions that are read."""
        names = [item.name for item in self.inputs + self.conditions]
        return names + [name for output in self.outputs for name in output.needs()]

    def encode_inputs(
        self, features: dict[str, np.ndarray], conditions: dict[str, float], rows: int
    ) -> np.ndarray:
        known: dict[str, np.ndarray | float] = {**conditions, **features}
        x = np.empty((rows, len(self.inputs)), np.float32)
        for column, item in enumerate(self.inputs):
            x[:, column] = item.encode(known[item.name])
        return x

    def encode_conditions(self, conditions: dict[str, float]) -> list[float]:
        return [float(item.encode(conditions[item.name])) for item in self.conditions]

    def encode_outputs(
        self, fields: dict[str, np.ndarray], conditions: dict[str, float]
    ) -> np.ndarray:
        columns = [output.encode(fields[output.name], conditions) for output in self.outputs]
        return np.concatenate(columns, axis=1, dtype=np.float32)

    def decode(self, y: np.ndarray, conditions: dict[str, float]) -> dict[str, np.ndarray]:
        stops = np.cumsum([len(output.learned) for output in self.outputs])
        columns = zip(self.outputs, np.split(y, stops[:-1], axis=1), strict=True)
        return {output.name: output.decode(own, conditions) for output, own in columns}
