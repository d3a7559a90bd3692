"""What a steady model's training cases predict without the model, to put its errors in context."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import scipy

from adapters import Case, InputError, SolverCase, open_case
from adapters.case import Fields, relative_errors
from adapters.parallel import Ranks
from openfoam_io import unchanging_files
from surrogate.inputs.probes import PROBES, at_probes, probe_ids, topology
from surrogate.models.model import Score
from surrogate.models.wording import counted
from surrogate.steady.interpolation.interpolant import MESH, Design, Interpolant
from surrogate.steady.interpolation.model import InterpolationModel, given_names, given_values
from surrogate.steady.model import SteadyModel
from surrogate.workflows.evaluate.nearest import find_case, is_same_file, nearest_source

# Training cases are read until there are this many, or until they have this many rows together.
_MOST_CASES, _MOST_ROWS, _LEAST_CASES = 64, 2_000_000, 3
# Errors are measured on at most this many rows. Where they must be searched for, on `PROBES`.
_SCORED_ROWS = 20_000


@dataclass
class _Source:
    """A training case: this rank's rows, and what interpolation needs of it on the scored rows."""

    path: Path
    topology: str
    rows: int
    centres: np.ndarray
    fields: dict[str, np.ndarray]
    design: Design
    scored: dict[str, np.ndarray]

    @cached_property
    def _tree(self) -> scipy.spatial.KDTree:
        return scipy.spatial.KDTree(self.centres, balanced_tree=False)

    def at(self, positions: np.ndarray, ranks: Ranks) -> dict[str, np.ndarray]:
        """Collective: the fields in the rows that are nearest to these positions."""
        distances, rows = self._tree.query(positions)
        is_mine = np.argmin(ranks.gather_all(distances), axis=0) == ranks.rank
        found = {name: np.zeros((len(rows), *x.shape[1:])) for name, x in self.fields.items()}
        for name, values in self.fields.items():
            found[name][is_mine] = values[rows[is_mine]]
        return {name: ranks.sum(values) for name, values in found.items()}


def _distance(one: Design, other: Design) -> float:
    return sum(float(np.sum((x - other.given[name]) ** 2)) for name, x in one.given.items())


@dataclass
class Baselines:
    """Collective. The training cases are looked for in `folder`, or else where `train` found them.

    They are read once, with the first case that is scored. `notes` say what was left out, and why.
    """

    model: SteadyModel
    folder: Path | None
    notes: list[str] = field(default_factory=list)
    _sources: dict[str, _Source] | None = None

    def errors(self, score: Score) -> dict[str, dict[str, float]]:
        """By field, under those of `mean_field`, `nearest_case` and `interpolation` that apply."""
        case = score.prediction.case
        if not case.input_features:
            # `--solver` gives the case as it was opened.
            case = self.model.with_inputs(case, score.prediction.source, force=True)[0]
        if self._sources is None:
            self._sources = self._read_some(case)
        sources = list(self._sources.values())
        # A case is never its own baseline.
        own = next((n for n, s in enumerate(sources) if is_same_file(s.path, case.path)), None)
        if not (others := [source for n, source in enumerate(sources) if n != own]):
            return {}
        mesh = topology(case)
        is_one_mesh = all(source.topology == mesh for source in sources)
        ids = probe_ids(case.cell_count, _SCORED_ROWS if is_one_mesh else PROBES)
        design = self._design(case, self.model.conditions(case), ids)

        def mapped(source: _Source) -> Fields:
            if is_one_mesh and source.topology == mesh:
                return source.scored
            return source.at(design.given[MESH], case.ranks)

        names, each = self.model.fields, [mapped(source) for source in others]
        guesses: dict[str, Fields] = {
            "mean_field": {name: np.mean([one[name] for one in each], axis=0) for name in names}
        }
        nearest = None
        if self.model.training["varying"]:
            nearest = self._nearest(case, design.numbers)
        elif is_one_mesh:
            nearest = min(others, key=lambda source: _distance(source.design, design))
        if nearest:
            guesses["nearest_case"] = mapped(nearest)
        if is_one_mesh and len(others) > 1 and not isinstance(self.model, InterpolationModel):
            fitted, encoded = self._interpolant
            guesses["interpolation"] = fitted.predict(design, encoded, without=own)
        solved = {name: at_probes(case, ids, values) for name, values in score.solved.items()}
        floating = score.prediction.has_floating_pressure
        return {
            # A frozen flow is known to every prediction.
            key: relative_errors(solved | dict(guess), solved, Ranks(), floating)
            for key, guess in guesses.items()
        }

    @cached_property
    def _interpolant(self) -> tuple[Interpolant, Sequence[Fields]]:
        sources = list((self._sources or {}).values())
        designs, fields = [s.design for s in sources], [s.scored for s in sources]
        outputs, varying = self.model.encoding.outputs, self.model.training["varying"]
        fitted = Interpolant.fit(designs, fields, outputs, varying)
        return fitted, [fitted.encoded(*pair) for pair in zip(designs, fields, strict=True)]

    def _nearest(self, case: Case, numbers: dict[str, float]) -> _Source | None:
        if not (found := nearest_source(self.model, case, numbers, self.folder)):
            return None
        return (self._sources or {}).get(found[0]) or self._read(*found, case)

    def _read_some(self, case: Case) -> dict[str, _Source]:
        """A random choice of the training cases, if there are too many or they are too large."""
        recorded = list(self.model.training.get("sources", {}))
        found = case.ranks.on_root(lambda: [find_case(p, case, self.folder) for p in recorded])
        sources: dict[str, _Source] = {}
        unusable = found.count(None)
        for number in np.random.default_rng(0).permutation(len(recorded)):
            rows = sum(source.rows for source in sources.values())
            if len(sources) >= (_LEAST_CASES if rows > _MOST_ROWS else _MOST_CASES):
                break
            if place := found[number]:
                if source := self._read(recorded[number], place, case):
                    sources[recorded[number]] = source
                else:
                    unusable += 1
        self._explain(len(recorded), len(sources), unusable)
        return sources

    def _explain(self, recorded: int, read: int, unusable: int) -> None:
        total, remedy = counted(recorded, "training case"), "give their folder with --training"
        if not recorded:
            self.notes.append("No baselines: the model does not record its training cases.")
        elif not read:
            cause = f"the model's {total} are no longer there, or have changed"
            self.notes.append(f"No baselines: {cause}; if they have moved, {remedy}.")
        elif unusable:
            cause = f"{unusable:,} of the {total} are no longer there, or have changed"
            self.notes.append(f"The baselines use {counted(read, 'case')}: {cause}.")
        elif read < recorded:
            used = f"the mean field and interpolation use {read} of the {total}"
            self.notes.append(f"To save time, {used}.")

    def _read(self, recorded: str, place: Path, like: Case) -> _Source | None:
        """None for a case that cannot be read, or is no longer the one that the model learned."""
        model, ranges = self.model, self.model.training_range.ranges
        varying = dict(
            zip(model.training["varying"], model.training["sources"][recorded], strict=True)
        )
        numbers = {name: low for name, (low, _) in ranges.items()} | varying
        supplied = {name: numbers[name] for name in like.supplied if name in numbers}
        region = like.layout.region if isinstance(like, SolverCase) else None
        try:
            with like.ranks.together(), unchanging_files():
                case = open_case(place, like.ranks, region=region, conditions=supplied)
                case = model.location.of(case.at(time := case.solved_time()))
                case.refuse_prediction(time)
                case = model.with_inputs(case, time, force=True)[0]
                now = case.conditions(model.fields, time).numbers
                if any(
                    abs(now.get(n, x) - x) > 0.01 * np.ptp(ranges[n]) for n, x in varying.items()
                ):
                    return None
                fields = case.finite_fields(model.fields, time)
                fields |= case.physics.pressure_departures(fields, time)
                ids = probe_ids(rows := case.cell_count, _SCORED_ROWS)
                scored = {name: at_probes(case, ids, values) for name, values in fields.items()}
                design = self._design(case, numbers, ids)
                return _Source(place, topology(case), rows, case.centres, fields, design, scored)
        except InputError:
            return None

    def _design(self, case: Case, numbers: dict[str, float], ids: np.ndarray) -> Design:
        return Design(numbers, given_values(case, ids, given_names(self.model.encoding.needs())))
