"""`train`: from solved cases to a model, within a limit on wall time."""

import math
import os
import time as clock
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from adapters import InputError, Ranks
from adapters.api.distribution import SHARD_FROM
from surrogate.models.model import Model
from surrogate.steady.model import SteadyModel
from surrogate.steady.training import train_steady
from surrogate.training.job import Job
from surrogate.transient.model import TransientModel
from surrogate.transient.training import train_transient

ARCHITECTURES = ("transolver++", "transolver", "bcat")
SIZES = ("small", "published")


def train(
    cases: Sequence[Any],
    comm: Any = None,
    *,
    minutes: float = 10,
    architecture: str | None = None,
    size: str = "small",
    fields: Sequence[str] | None = None,
    time: float | str | None = None,
    region: str | None = None,
    decomposed: bool | None = None,
    conditions: Sequence[Mapping[str, float]] | None = None,
    base: Model | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    hold_back: bool = True,
    steps: int | None = None,
    seed: int = 0,
    shard_from: int = SHARD_FROM,
    started: float | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Model:
    """Collective: learn from solved cases, given as paths, PyVista meshes or opened cases.

    Transient cases get BCAT, and others Transolver++. `minutes` bounds the wall time, reading
    included, from the `time.monotonic()` reading `started`. With `steps`, the run ends after that
    many if it can, and is repeatable. `conditions` adds to each case's own. Cases of about
    `shard_from` cells or more are shared among all ranks. A copy of `base` is fine-tuned, with
    its own fields and size. The run keeps its state in the file `checkpoint`, and resumes from it.
    Without `hold_back`, it learns from every case, and so reports no errors.
    """
    ranks = Ranks.of(comm)
    with ranks.together():
        if isinstance(cases, str | os.PathLike) or not cases:
            raise InputError("cases", "give a list of at least one solved case")
        if conditions and len(conditions) != len(cases):
            raise InputError("conditions", f"are given for {len(conditions)} of {len(cases)} cases")
        if not 0 < minutes < math.inf:
            raise InputError("minutes", f"must be more than 0, not {minutes}")
        for name, value, known in (
            ("architecture", architecture, ARCHITECTURES),
            ("size", size, SIZES),
        ):
            if value is not None and value not in known:
                raise InputError(name, f"is {value}; choose one of {', '.join(known)}")
        job = Job(
            cases=cases,
            ranks=ranks,
            minutes=minutes,
            started=clock.monotonic() if started is None else started,
            fields=base.fields if base else fields,
            time=time,
            region=region,
            decomposed=decomposed,
            conditions=conditions,
            hold_back=hold_back,
            steps=steps,
            seed=seed,
            shard_from=shard_from,
            progress=progress,
            checkpoint=None if checkpoint is None else Path(checkpoint),
        )
        if base is not None:
            same_fields = set(fields or base.fields) == set(base.fields)
            if architecture not in (None, base.architecture) or not same_fields:
                kind = f"{base.architecture} for {', '.join(base.fields)}"
                cause = f"is {kind}, and fine-tuning keeps that"
                raise InputError(base.name, cause)
            if isinstance(base, SteadyModel):
                return train_steady(job, base=base)
            return train_transient(job, base=TransientModel.of(base, "it cannot be fine-tuned"))
        if architecture == "bcat" or (architecture is None and job.open(0, ranks).is_transient()):
            return train_transient(job, published=size == "published")
        return train_steady(job, architecture != "transolver", published=size == "published")
