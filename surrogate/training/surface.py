"""Whether a new model learns on the walls of its cases."""

from collections.abc import Sequence
from dataclasses import asdict

from adapters import Case, InputError
from adapters.surface import is_wall_file, surface_setup
from surrogate.inputs.location import SURFACE, Location
from surrogate.training.job import Job


def surface_location(job: Job, first: Case, asked: bool, patches: Sequence[str] | None) -> Location:
    """Collective: a surface if that is `asked` for or the `first` case is a wall; else the job's.

    Raises `InputError` for options that do not go together.
    """
    if job.base:
        kept = job.base.location
        has_other_patches = patches and list(patches) != kept.surface.get("patches")
        if (asked and kept.kind != SURFACE) or has_other_patches:
            raise InputError(job.base.name, "learned on other cells or faces; train a new model")
        return kept
    if patches and not asked:
        raise InputError("--patches", "chooses the walls of a surface model, so add --surface")
    if job.architecture == "bcat":
        if asked:
            remedy = "add --architecture transolver++ to learn from the last time"
            raise InputError(first.path, f"surface models are steady; {remedy}")
        return job.location
    if not asked and not is_wall_file(first):
        return job.location
    first = first.at(first.solved_time(job.time))
    return Location(SURFACE, asdict(surface_setup(first, patches, job.cases, job.region)))
