"""The spec file of `import`, which names and scales the inputs and outputs of bare weights."""

import json
import tomllib
from pathlib import Path
from typing import Any

import numpy as np

from adapters import InputError
from surrogate.inputs.encoding import Input, Output


def read_spec(path: Path) -> dict[str, Any]:
    """The content of a TOML file, or of a JSON file if its name ends so."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        return json.loads(text) if path.suffix.lower() == ".json" else tomllib.loads(text)
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from None
    except ValueError as error:
        raise InputError(path, f"is not valid TOML (or JSON, for a .json file): {error}") from None


def only_keys(item: dict[str, Any], *allowed: str) -> None:
    """Raise `ValueError` if a table of a spec file has any other key."""
    if unknown := [key for key in item if key not in allowed]:
        raise ValueError(f"{unknown[0]!r} is not one of {', '.join(allowed)}")


def _scaling(item: dict[str, Any], components: int) -> tuple[list[float], list[float]]:
    mean, std = (np.array(item.get(key, usual), float) for key, usual in (("mean", 0), ("std", 1)))
    has_sizes = {mean.size, std.size} <= {1, components}
    if not has_sizes or not np.isfinite(mean + std).all() or not std.all():
        raise ValueError(f"{item['name']} needs 1 or {components} means, and as many nonzero stds")
    return np.resize(mean, components).tolist(), np.resize(std, components).tolist()


def spec_input(item: str | dict[str, Any]) -> Input:
    """An entry of `inputs` or `conditions`: a name, or a table with its scaling."""
    item = {"name": item} if isinstance(item, str) else item
    only_keys(item, "name", "mean", "std", "log")
    (mean,), (std,) = _scaling(item, 1)
    return Input(str(item["name"]), mean, std, bool(item.get("log", False)))


def spec_output(item: str | dict[str, Any]) -> Output:
    """An entry of `outputs`: a field's name, or a table with its components and scaling."""
    item = {"name": item} if isinstance(item, str) else item
    only_keys(item, "name", "components", "mean", "std", "log", "dimensions", "speed_power")
    components = int(item.get("components", 3 if item["name"] == "U" else 1))
    if components not in (1, 2, 3, 6, 9):
        raise ValueError(f"{item['name']} has {components} components, not 1, 2, 3, 6 or 9")
    mean, std = _scaling(item, components)
    # A vector in the x-y plane gets a third component of zero.
    padding = [0.0] if components == 2 else []
    dimensions = [float(power) for power in item.get("dimensions", [])] or None
    return Output(
        str(item["name"]),
        mean + padding,
        std + padding,
        dimensions,
        speed_power=float(item.get("speed_power", 0)),
        floor=1e-300 if item.get("log") else None,
    )
