"""Writing the predictions for one case, and the row that `predict` reports for it."""

from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from adapters import Case, open_series
from openfoam_io import Progress, ProgressCallback, unchanging_files
from surrogate.models.prediction import Prediction

_LONG_ROLLOUT = 20  # frames


def write_predictions(
    case: Case,
    frames: Iterator[Prediction],
    count: int,
    output: Path | None,
    openfoam: Path | None,
    reference: dict[str, Any],
    progress: ProgressCallback,
) -> dict[str, Any]:
    """Collective: write the `count` frames to `output`, and the last as the case `openfoam`.

    Returns the times, the paths, the warnings, and the last frame's summary for `reference`.
    """
    row: dict[str, Any] = {"times": []}
    if output:
        row["output"] = str(output)
    with open_series(output, case.ranks) if output else nullcontext() as series, unchanging_files():
        for done, frame in enumerate(frames, 1):
            row["times"].append(frame.time)
            if series:
                series.add(frame.as_step())
            if count > _LONG_ROLLOUT:
                text = f"frame {done:,} of {count:,}, at time {frame.time}"
                progress(Progress(text, "predicting", done / count))
        if frame.has_patches or any(value is not None for value in reference.values()):
            row |= frame.summary(**reference)
    row |= {"outside_range": frame.outside_range, "warnings": frame.warnings}
    if openfoam:
        row["openfoam"] = str(openfoam)
        row["warnings"] = frame.warnings + frame.write_openfoam(openfoam)
    return row
