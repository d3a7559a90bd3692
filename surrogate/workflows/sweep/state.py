"""What a sweep has done so far, and the journal that keeps it between calls. Rank-local."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from adapters import InputError
from adapters.files import Journal
from adapters.foam.running import Baseline
from openfoam_io import CodedWarning

_FORMAT = 2


@dataclass
class CaseResult:
    """One design's outcome. The attributes are the columns of sweep.csv, in their order.

    A case that has no criteria is `finished`, and one that missed them but has a mean flow is
    `averaged`. `iterations` and `seconds` count all its runs.
    """

    status: Literal["converged", "finished", "averaged", "meshed", "unconverged", "failed"] = (
        "failed"
    )
    start: Literal["cold", "warm", "cold after warm"] = "cold"
    iterations: int = 0
    seconds: float = 0.0
    mesh_seconds: float = 0.0
    ranks: int = 1
    source: Literal["blend", "network"] | None = None
    warm_failure: str | None = None
    error: str | None = None
    # The time that `summary` is of, and the mesh's `connectivity`.
    time: float | None = None
    mesh: str | None = None
    # What `adapters.summarise` gives.
    summary: dict[str, Any] = field(default_factory=dict)
    # How many trainings came before its warm start, or 0 if it had none.
    model: int = 0

    def as_row(self) -> dict[str, Any]:
        """As the journal, sweep.csv and the result of `sweep` have it."""
        row = {key: value for key, value in vars(self).items() if value is not None}
        summary, model = row.pop("summary"), row.pop("model")
        return row | summary | {"model": model}

    @staticmethod
    def from_row(row: dict[str, Any]) -> "CaseResult":
        """The inverse of `as_row`."""
        known = {key: value for key, value in row.items() if key in CaseResult.__annotations__}
        return CaseResult(**known, summary={key: row[key] for key in row if key not in known})


class Round(NamedTuple):
    """One training: on so many `cases`, for so many `seconds`, with `left` cases still to solve."""

    cases: int
    left: int
    seconds: float


class SweepState:
    """What the journal at `path` holds. `task` and `outputs` are those of `Journal`."""

    def __init__(self, path: Path, task: dict[str, Any], outputs: list[Path]) -> None:
        self.journal = Journal(path, task, outputs, _may_change)
        stored = self.journal.state
        self.results = {n: CaseResult.from_row(row) for n, row in stored.get("rows", {}).items()}
        self.rounds = [Round(**entries) for entries in stored.get("rounds", [])]
        # Each case's latest time when it was recorded, which shows if the user has solved on.
        self.ends: dict[str, float] = stored.get("ends", {})
        self.baseline = Baseline(**stored["baseline"]) if "baseline" in stored else None
        # Warm cases are unconfirmed until one of them has been compared with a cold run.
        # The inconclusive ones among them are those whose cold run did not converge.
        self.unconfirmed: list[str] = stored.get("unconfirmed", [])
        self.inconclusive: list[str] = stored.get("inconclusive", [])
        self.is_checked = "disagreement" in stored
        self.disagreement: str | None = stored.get("disagreement")

    def save(self) -> None:
        """Write the journal, in the present format."""
        stored = self.journal.state
        stored["rows"] = {name: result.as_row() for name, result in self.results.items()}
        stored["rounds"] = [training._asdict() for training in self.rounds]
        stored |= {"unconfirmed": self.unconfirmed, "ends": self.ends, "format": _FORMAT}
        if self.baseline:
            stored["baseline"] = asdict(self.baseline)
        if self.inconclusive:
            stored["inconclusive"] = self.inconclusive
        if self.is_checked:
            stored["disagreement"] = self.disagreement
        self.journal.save()

    def migrate(self, read_again: Callable[[str, CaseResult], None]) -> list[CodedWarning]:
        """Bring the journal of an earlier release up to date. Returns warnings about its results.

        Format 1 had other default reference values, which must not share a table with ours.
        `read_again` gives the named case's result the numbers that a new case would get.
        """
        if not self.results or self.journal.state.get("format", 1) >= _FORMAT:
            return []
        warnings = []
        for name, result in self.results.items():
            try:
                if result.time is not None:
                    read_again(name, result)
            except InputError as error:
                text = f"{name} keeps the numbers of an earlier release: {error}"
                warnings.append(CodedWarning("earlier-results", text))
        if warm := [name for name, result in self.results.items() if result.start == "warm"]:
            text = f"an earlier release did not check that these had settled: {', '.join(warm)}"
            warnings.append(CodedWarning("earlier-warm-runs", text))
        self.save()
        return warnings


def _may_change(stored: dict[str, Any]) -> tuple[str, ...]:
    """Until a case has succeeded, its set-up can be mended."""
    rows = stored.get("rows", {}).values()
    has_results = any("error" not in row and "time" in row for row in rows)
    return () if has_results else ("template", "reference")
