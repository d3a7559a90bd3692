"""The training case that is most like a new one: the best start that there is without a model."""

from pathlib import Path

import numpy as np

from adapters import Case
from surrogate.inputs.shape import PREFIX
from surrogate.models.sources import places
from surrogate.steady.model import SteadyModel


def nearest_solved(model: SteadyModel, case: Case, folder: Path | None) -> Path | None:
    """Collective: the folder of the nearest one that still exists, other than `case` itself.

    Cases are looked for in `folder`, or else where `train` found them.
    """
    names, sources = model.training.get("varying", []), model.training.get("sources", {})
    numbers = model.conditions(case)
    widths = np.array([np.ptp(model.training_range.ranges[name]) for name in names])
    # A shape has many numbers, which together count as much as the conditions do.
    is_shape = np.array([name.startswith(PREFIX) for name in names], bool)
    weights = 1 / np.where(is_shape, is_shape.sum(), (~is_shape).sum())

    def distance(path: str) -> float:
        offsets = [numbers.get(n, x) - x for n, x in zip(names, sources[path], strict=True)]
        return float(weights @ (offsets / widths) ** 2)

    def search() -> Path | None:
        for path in sorted(sources, key=distance):
            candidates = [folder / Path(path).name] if folder else places(path, case.path)
            for place in candidates:
                if place.exists() and not place.samefile(case.path):
                    return place
        return None

    return case.ranks.on_root(search)
