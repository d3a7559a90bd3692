"""`train`: from solved cases to a model."""

import math
import os
import time as clock
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from adapters import SHARD_FROM, InputError, Ranks
from surrogate.api.architectures import ARCHITECTURES, DEFAULT_STEADY, DEFAULT_TRANSIENT
from surrogate.models.model import Model
from surrogate.training.inputs import named_inputs
from surrogate.training.job import Job
from surrogate.training.location import choose_location
from surrogate.training.surface import surface_location

SIZES = ("auto", "small", "published")


def train(
    cases: Sequence[Any],
    comm: Any = None,
    *,
    minutes: float | None = None,
    architecture: str | None = None,
    size: str = "auto",
    fields: Sequence[str] | None = None,
    inputs: Sequence[str] | None = None,
    surface: bool = False,
    patches: Sequence[str] | None = None,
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

    The default `architecture` is BCAT for transient cases, and Transolver++ for others. `size` is
    "auto", "small" or "published". The model learns `fields`, by default all solved ones, at
    or up to `time`, by default the latest results. `region` and `decomposed` are as in `open_case`,
    and `conditions` has further conditions for each case. Cases of about `shard_from` cells or more
    are shared among all ranks. A tenth of the cases measures the errors, unless `hold_back` is off.

    With `surface`, the model learns the fields on the `patches`, by default the body's walls. It
    does so unasked for steady surface files that hold a pressure and a wall shear stress.

    A steady model also reads the fields `inputs` cell by cell, such as a permeability. In OpenFOAM
    cases it finds by itself the given fields and the boundary profiles that differ between cases.

    `minutes` bounds the wall time, reading included, from the `time.monotonic()` reading `started`.
    It is 10 by default, and unlimited with `steps`, which ends the run after that many steps. On a
    CPU, the same `steps`, `seed`, ranks and threads give exactly the same weights, unless the run
    is resumed or runs out of time, which its warnings then say.

    A copy of `base` is fine-tuned, keeping its fields and size. The run saves its state in the file
    `checkpoint`, and resumes from there. `progress` gets warnings and other lines for a person.
    Raises `InputError` for a bad argument, and for cases that cannot be learned together.
    """
    ranks = Ranks.of(comm)
    with ranks.together():
        if isinstance(cases, str | os.PathLike) or not cases:
            raise InputError("cases", "give a list of at least one solved case")
        if conditions and len(conditions) != len(cases):
            raise InputError("conditions", f"are given for {len(conditions)} of {len(cases)} cases")
        for name, limit in (("minutes", minutes), ("steps", steps)):
            if limit is not None and not 0 < limit < math.inf:
                raise InputError(name, f"must be more than 0, not {limit}")
        if architecture not in (None, *ARCHITECTURES):
            cause = f"is {architecture}; choose one of {', '.join(ARCHITECTURES)}"
            raise InputError("architecture", cause)
        if size not in SIZES:
            raise InputError("size", f"is {size}; choose one of {', '.join(SIZES)}")
        job = Job(
            cases=cases,
            ranks=ranks,
            minutes=minutes or (math.inf if steps else 10),
            started=clock.monotonic() if started is None else started,
            architecture=architecture or DEFAULT_STEADY,
            size=size,
            base=base,
            fields=fields,
            time=time,
            region=region,
            decomposed=decomposed,
            conditions=conditions,
            steps=steps,
            seed=seed,
            shard_from=shard_from,
            progress=progress,
            checkpoint=None if checkpoint is None else Path(checkpoint),
            hold_back=hold_back,
        )
        first = job.open(0, ranks)
        if base is not None:
            same_fields = set(fields or base.fields) == set(base.fields)
            if architecture not in (None, base.architecture) or not same_fields:
                kind = f"{base.architecture} for {', '.join(base.fields)}"
                raise InputError(base.name, f"is {kind}, and fine-tuning keeps that")
            job.architecture, job.fields = base.architecture, base.fields
        elif architecture is None and first.is_transient():
            job.architecture = DEFAULT_TRANSIENT
        job.location = surface_location(job, first, surface, patches)
        job.inputs = named_inputs(job, inputs)
        job.location = choose_location(job, first)
        del first
        return resolve_name(ARCHITECTURES[job.architecture].train)(job)
