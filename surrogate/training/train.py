"""`train`: from solved cases to a model, within a limit on wall time."""

import math
import os
import time as clock
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from adapters import InputError, Ranks
from surrogate.loading import Model
from surrogate.training.job import Job
from surrogate.training.steady import train_steady
from surrogate.training.transient import train_transient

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
    steps: int | None = None,
    seed: int = 0,
    shard_from: int = 500_000,
    started: float | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Model:
    """Collective: learn from solved cases, given as paths, PyVista meshes or opened cases.

    Transient cases get BCAT, and others Transolver++. `minutes` bounds the wall time, reading
    included, from the `time.monotonic()` reading `started`. With `steps`, the run ends after that
    many if it can, and is repeatable. `conditions` adds to each case's own. Cases of about
    `shard_from` cells or more are shared among all ranks.
    """
    ranks = Ranks.of(comm)
    with ranks.together():
        if isinstance(cases, str | os.PathLike) or not cases:
            raise InputError("cases", "give a list of at least one solved case")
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
            fields=fields,
            time=time,
            region=region,
            decomposed=decomposed,
            conditions=conditions,
            steps=steps,
            seed=seed,
            shard_from=shard_from,
            progress=progress,
        )
        if architecture == "bcat" or (architecture is None and job.open(0, ranks).is_transient()):
            return train_transient(job, published=size == "published")
        return train_steady(job, architecture != "transolver", published=size == "published")
