"""What the training cases covered, and whether a model can serve a new case."""

from dataclasses import dataclass, field, replace

from adapters import Case, Conditions, InputError
from adapters.case import SPEED, OtherFields, Pattern, entry_of, patterns_agree
from adapters.foam import FINGERPRINT
from openfoam_io import CodedWarning
from surrogate.inputs.input_range import NEAR, InputRange
from surrogate.inputs.shape import resolution, typical_size


class _Implied(str):
    """A cause that follows from another in its list, so that a sentence need not repeat it."""


@dataclass(frozen=True)
class TrainingRange:
    """The lowest and highest value of each condition, and each choice that was seen."""

    ranges: dict[str, list[float]] = field(default_factory=dict)
    choices: dict[str, list[str]] = field(default_factory=dict)
    # The physical settings that the cases had, or None for files that record none.
    settings: list[str] | None = None
    # The patches that the cases had, each with whether all of them did.
    patches: dict[str, bool] | None = None
    # The ranges with those before fine-tuning, which may be half forgotten: warned of, not refused.
    earlier: dict[str, list[float]] = field(default_factory=dict)
    # The cases' fields that are not predicted. None where they were not recorded, as for mesh files
    # and imported weights; a case's other fields and profiles are then neither read nor compared.
    others: OtherFields | None = None
    # The boundary profiles and given fields that all cases shared.
    patterns: dict[str, Pattern] = field(default_factory=dict)
    # The profiles, fields and code that differed, and that the user's conditions stand for.
    described: list[str] = field(default_factory=list)
    # Whether a patch's spread is integrated over its faces, and not taken from their centres.
    exact_shapes: bool = False
    # The fields and boundary profiles that the model reads cell by cell.
    inputs: dict[str, InputRange] = field(default_factory=dict)

    @staticmethod
    def from_json(stored: dict) -> "TrainingRange":
        """The inverse of `dataclasses.asdict`."""
        others = stored["others"] and OtherFields(**stored["others"])
        patterns = {name: Pattern(**item) for name, item in stored["patterns"].items()}
        inputs = {name: InputRange(**item) for name, item in stored["inputs"].items()}
        return replace(TrainingRange(**stored), others=others, patterns=patterns, inputs=inputs)

    def after(self, base: "TrainingRange") -> "TrainingRange":
        """The range of a model that was fine-tuned from one that covered `base`."""
        before = base.ranges | base.earlier
        both = {name: ends + before.get(name, []) for name, ends in self.ranges.items()}
        return replace(self, earlier={name: [min(ends), max(ends)] for name, ends in both.items()})

    def varies(self, name: str) -> bool:
        """Whether a condition differs between the training cases by more than noise."""
        largest = {other: max(map(abs, pair)) for other, pair in self.ranges.items()}
        low, high = self.ranges[name]
        return high - low > resolution(name, largest)

    def nears_zero(self, name: str) -> bool:
        """Whether it is a component that may well be zero, as at no angle of attack."""
        low, high = self.ranges.get(name, (1, 1))
        return name.endswith((".x", ".y", ".z")) and low < high / 10

    def varying(self) -> list[str]:
        """The names of the conditions that differ between the training cases."""
        return [name for name in self.ranges if self.varies(name)]

    def floors(self, logarithms: list[str]) -> dict[str, float]:
        """`Encoding.floors` for these logarithmic inputs: the lowest value of those near zero."""
        return {name: self.ranges[name][0] for name in logarithms if self.nears_zero(name)}

    def describe(self, name: str) -> str:
        """A condition's range in words: "10 to 25", or "always 10"."""
        low, high = self.ranges[name]
        return f"{low:.4g} to {high:.4g}" if self.varies(name) else f"always {low:.4g}"

    def check(self, case: Case, conditions: Conditions, force: bool) -> list[str]:
        """Rank-local: a sentence for each way in which a case lies outside the training range.

        Raises `InputError` for a case that is far outside it, unless `force` is set.
        """
        far = self._unseen(conditions) if case.has_setup else []
        for name, seen in self.choices.items():
            if (word := conditions.words.get(name, seen[0])) not in seen:
                far.append(f"{name} is {word}, but was {' or '.join(seen)} in training")
        if case.has_setup:
            far += self._other_patches(conditions.patches) + self._other_settings(conditions)
        near_numbers, far_numbers = dict[str, str](), dict[str, str]()
        for name, (low, high) in self.ranges.items():
            value = conditions.numbers.get(name, low)
            beyond = max(low - value, value - high)
            if beyond <= 0 or beyond <= resolution(name, conditions.numbers):
                continue
            scale = typical_size(name, conditions.numbers)
            message = f"{name} is {value:.4g}, but was {self.describe(name)} in training"
            low, high = self.earlier.get(name, (low, high))
            is_far = max(low - value, value - high) > max(high - low, NEAR * scale)
            (far_numbers if is_far else near_numbers)[name] = message
        far += _listed(far_numbers)
        refuse_unless_forced(case, far, force)
        return far + _listed(near_numbers)

    def _other_patches(self, patches: set[str]) -> list[str]:
        if self.patches is None:
            return []
        extra = sorted(patches - set(self.patches))
        lacking = [name for name, always in self.patches.items() if always and name not in patches]
        causes = [f"it has a patch {name}, which no training case had" for name in extra]
        return causes + [f"it lacks the patch {name}" for name in lacking]

    def _other_settings(self, conditions: Conditions) -> list[str]:
        if self.settings is None:
            return []
        new = sorted(conditions.settings - set(self.settings))
        causes = [f"{name} is set, but was not in training" for name in new]
        for name in (name for name in (*self.ranges, *self.choices) if name in self.settings):
            if error := conditions.why_unknown(name):
                causes.append(str(error))
            elif name not in conditions.settings:
                causes.append(f"{name} is not set, but was in training")
        return causes

    def _unseen(self, conditions: Conditions) -> list[str]:
        """Differences from training in what no input of the network stands for."""
        if self.others is None:
            return []
        given, trained = conditions.given_fields, self.others.given
        causes = {
            name: f"the {'field' if name in (*given, *trained) else 'profile of'} {name} differs"
            " from training, and is not an input"
            for name in (*self.patterns, *conditions.patterns)
            if not patterns_agree(self.patterns.get(name), conditions.patterns.get(name))
        }
        for name in sorted(set(given) ^ set(trained)):
            where = "here, but was not" if name in given else "not here, but was"
            causes[name] = f"the field {name} is given {where} in training"
        for name, word in conditions.words.items():
            if word.startswith(FINGERPRINT) and name not in (*self.choices, *conditions.settings):
                causes[name] = f"{name} is code or a table, but was not in training"
        # `_other_settings` looks after the settings.
        for name in self.ranges.keys() - conditions.numbers.keys() - set(self.settings or ()):
            if error := conditions.why_unknown(name):
                causes[entry_of(name)] = str(error)
            elif conditions.has_other_form(name):
                causes[entry_of(name)] = f"{entry_of(name)} has another form than in training"
        seen = (*self.described, *self.inputs)
        return [causes[name] for name in sorted(causes) if name not in seen]


def refuse_unless_forced(case: Case, causes: list[str], force: bool) -> None:
    """Raise `InputError` if there are `causes` to distrust a prediction, unless `force` is set."""
    if causes and not force:
        cause = f"the model does not cover this case: {_sentence(causes)}; --force predicts anyway"
        raise InputError(case.path, cause)


def range_warnings(outside: list[str]) -> list[str]:
    """One warning for all that lies outside the training range, or none."""
    text = f"outside the training range: {_sentence(outside)}"
    return [CodedWarning("outside-range", text)] if outside else []


def _listed(causes: dict[str, str]) -> list[str]:
    """From causes by the name of the condition. The speed follows from a patch's velocity."""
    if SPEED in causes and any(".U." in name for name in causes):
        causes[SPEED] = _Implied(causes[SPEED])
    return list(causes.values())


def _sentence(causes: list[str]) -> str:
    return first_few([cause for cause in causes if not isinstance(cause, _Implied)])


def first_few(items: list[str], most: int = 3, separator: str = "; ") -> str:
    """The first items as one text, with a count of the rest."""
    more = [f"and {len(items) - most} more"] if len(items) > most else []
    return separator.join(items[:most] + more)
