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
    found = nearest_source(model, case, model.conditions(case), folder)
    return found[1] if found else None


def nearest_source(
    model: SteadyModel, case: Case, numbers: dict[str, float], folder: Path | None
) -> tuple[str, Path] | None:
    """Collective: the recorded path of `nearest_solved`, and that. `numbers` describe `case`."""
    names, sources = model.training.get("varying", []), model.training.get("sources", {})
    widths = np.array([np.ptp(model.training_range.ranges[name]) for name in names])
    # A shape has many numbers, which together count as much as the conditions do.
    is_shape = np.array([name.startswith(PREFIX) for name in names], bool)
    weights = 1 / np.where(is_shape, is_shape.sum(), (~is_shape).sum())

    def distance(path: str) -> float:
        offsets = [numbers.get(n, x) - x for n, x in zip(names, sources[path], strict=True)]
        return float(weights @ (offsets / widths) ** 2)

    def search() -> tuple[str, Path] | None:
        for path in sorted(sources, key=distance):
            if (place := find_case(path, case, folder)) and not is_same_file(place, case.path):
                return path, place
        return None

    return case.ranks.on_root(search)


def find_case(recorded: str, near: Case, folder: Path | None) -> Path | None:
    """Rank-local: where the training case with this path in the model's record is now."""
    candidates = [folder / Path(recorded).name] if folder else places(recorded, near.path)
    return next((place for place in candidates if place.exists()), None)


def is_same_file(place: Path, other: Path) -> bool:
    """Rank-local. `other` need not exist, as the path of a mesh in memory does not."""
    return other.exists() and place.samefile(other)
