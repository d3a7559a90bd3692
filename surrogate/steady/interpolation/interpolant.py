"""From what sets a case apart to the weights of the solved cases. All of it is rank-local."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from adapters import Ranks
from adapters.case import Fields, relative_errors
from surrogate.inputs.conditions import repeats
from surrogate.inputs.encoding import Input, Output
from surrogate.inputs.shape import PREFIX
from surrogate.steady.interpolation.kriging import Kriging
from surrogate.steady.interpolation.modes import Modes

# The key of the rows' positions among the `given` values.
MESH = "the mesh"


@dataclass(frozen=True)
class Design:
    """What sets a case apart: its conditions, and values on the probes as (probes, components)."""

    numbers: dict[str, float]
    given: dict[str, np.ndarray]


@dataclass(frozen=True)
class Interpolant:
    """`parameters` scale the conditions and the modes' amplitudes. Each field has a kriging."""

    outputs: list[Output]
    modes: dict[str, Modes]
    parameters: list[Input]
    krigings: dict[str, Kriging]

    @staticmethod
    def fit(
        designs: Sequence[Design],
        fields: Sequence[Fields],
        outputs: Sequence[Output],
        varying: Sequence[str],
        unseen: Sequence[int] = (),
    ) -> "Interpolant":
        """From each case's design and its `fields` on the probes.

        `outputs` scale the fields as for a network, and `varying` names the conditions that differ.
        The fields of the `unseen` cases are kept out of the fit, so that they can measure it.
        """
        modes = {name: _modes(name, designs) for name in designs[0].given}
        # Where the mesh moves, its modes say all that the shape numbers do, but for those of zones.
        moves = len(modes[MESH].basis) > 0
        names = [n for n in varying if not (moves and n.startswith(PREFIX) and ":" not in n)]
        numbers = [_with_amplitudes(design, modes) for design in designs]
        names += [name for name in numbers[0] if name not in designs[0].numbers]
        parameters = _parameters({name: np.array([x[name] for x in numbers]) for name in names})
        points = np.array([[item.encode(x[item.name]) for item in parameters] for x in numbers])
        most_warps = [item.scale if item.log else 0 for item in parameters]

        seen = [number for number in range(len(designs)) if number not in unseen]
        outputs, krigings = [_adapted(output, designs, fields) for output in outputs], {}
        for output in outputs:
            scaled = [output.transform(fields[n][output.name], numbers[n]).ravel() for n in seen]
            kriging = Kriging.fit(points[seen], np.array(scaled), most_warps)
            krigings[output.name] = replace(kriging, points=points)
        return Interpolant(outputs, modes, parameters, krigings)

    def encoded(self, design: Design, fields: Fields) -> dict[str, np.ndarray]:
        """A solved case's fields, as `predict` takes them."""
        return {o.name: o.encode(fields[o.name], design.numbers) for o in self.outputs}

    def predict(
        self,
        design: Design,
        solved: Sequence[Fields],
        rows: np.ndarray | slice = slice(None),
        without: int | None = None,
    ) -> dict[str, np.ndarray]:
        """The fields on these `rows` of the `solved` cases, leaving out the case `without`."""
        numbers, fields = _with_amplitudes(design, self.modes), {}
        point = np.array([item.encode(numbers[item.name]) for item in self.parameters])
        used = [number for number in range(len(solved)) if number != without]
        for output in self.outputs:
            kriging = self.krigings[output.name]
            if without is not None:
                kriging = replace(kriging, points=kriging.points[used])
            terms = zip(kriging.weights(point), used, strict=True)
            total = sum(w * solved[n][output.name][rows].astype(float) for w, n in terms if w)
            fields[output.name] = output.decode(np.asarray(total), design.numbers)
        return fields

    def left_out_errors(
        self, design: Design, solved: Sequence[Fields], number: int
    ) -> dict[str, float]:
        """The errors on one of the `solved` cases, which has this design, from all the others."""
        exact = {o.name: o.decode(solved[number][o.name], design.numbers) for o in self.outputs}
        return relative_errors(self.predict(design, solved, without=number), exact, Ranks())


def _modes(name: str, designs: Sequence[Design]) -> Modes:
    values = np.array([design.given[name] for design in designs])
    if name == MESH:
        return Modes.of_positions(values)
    return Modes.fit(values, np.array([values.std() or np.abs(values).max() or 1.0]))


def _with_amplitudes(design: Design, modes: dict[str, Modes]) -> dict[str, float]:
    return design.numbers | {
        f"mode {number} of {name}": float(amplitude)
        for name in modes
        for number, amplitude in enumerate(modes[name].amplitudes(design.given[name]))
    }


def _parameters(columns: dict[str, np.ndarray]) -> list[Input]:
    """Each runs from -0.5 to 0.5. One that only repeats another is left out."""
    parameters: list[Input] = []
    for name, values in columns.items():
        if not np.ptp(values) or repeats(values, (columns[item.name] for item in parameters)):
            continue
        # A vector's component that comes close to zero may well reach it in a later case.
        least = values.max() / 10 if name.endswith((".x", ".y", ".z")) else 0
        item = Input(name, log=bool(values.min() > max(least, 0)) and not name.startswith(PREFIX))
        low, high = item.encode(np.array([values.min(), values.max()])).tolist()
        parameters.append(replace(item, shift=(low + high) / 2, scale=high - low))
    return parameters


def _adapted(output: Output, designs: Sequence[Design], fields: Sequence[Fields]) -> Output:
    """Without the logarithm for a field that reaches its floor, since that would leave a kink."""
    if output.floor is None:
        return output
    pairs = [(case[output.name], d.numbers) for case, d in zip(fields, designs, strict=True)]
    if all(output.transform(*pair).min() > np.log(output.floor) for pair in pairs):
        return output
    lowest = min(float(values.min()) for values, _ in pairs)
    bounds = [lowest / 10, np.finfo(float).max.item()] if lowest >= 0 else None
    return replace(output, shift=[0.0], scale=[1.0], floor=None, bounds=bounds)
