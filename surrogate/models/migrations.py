"""Bringing the description in an older model file up to date. No other file knows old formats."""

from typing import Any

from adapters.foam import without_folder
from adapters.vtk import NORMALS
from surrogate.inputs.training_range import TrainingRange


def bring_up_to_date(description: dict[str, Any]) -> None:
    """Add what the file lacks, so that the model predicts as in the release that wrote it."""
    encoding, coverage = description["encoding"], description["coverage"]
    if description["format"] < 2:
        description["residual"] = None
    if description["format"] < 3:
        for name, seen in coverage["choices"].items():
            coverage["choices"][name] = sorted({without_folder(word) for word in seen})
        coverage.update(others=None, patterns={})
        description.update(openings=["patch"], smooths=True, conserves=False)
    if description["format"] < 4:
        description["location"] = {"kind": "cells"}
        coverage.update(exact_shapes=False, inputs={})
        description.update(members=1, reach=None)
    # These two keys are optional in format 3, which may hold an older model that was saved again.
    if "floors" not in encoding:
        # Format 1 took the logarithm even of a vector's component that comes close to zero.
        logarithms = [item["name"] for item in encoding["inputs"] if item["log"]]
        encoding["floors"] = TrainingRange(coverage["ranges"]).floors(logarithms)
    # A model that does not record its normals learned them from the files' winding.
    description.setdefault("follows_winding", NORMALS not in coverage["choices"])
