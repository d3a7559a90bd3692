"""What the training cases covered, and whether a model can serve a new case."""

import difflib
from dataclasses import dataclass, field, replace

from adapters import Case, Conditions, InputError
from adapters.case.case import SPEED
from adapters.case.conditions import TableValue, entry_of
from adapters.case.patterns import Pattern, patterns_agree
from adapters.case.physics import OtherFields
from adapters.foam.setup.entries import FINGERPRINT
from openfoam_io.fields.units import format_dimensions
from surrogate.inputs.encoding import Encoding
from surrogate.inputs.features import is_feature
from surrogate.inputs.shape import PREFIX, resolution, typical_size

# How far past its range a condition may lie before the case is refused: by the range's own width,
# or by this share of its value if that is more.
_NEAR = 0.05
_MOST_NAMED = 12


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

    # From format 3, for OpenFOAM cases: the fields that are not predicted; the profiles and given
    # fields that all cases shared; and the names of what the user's own conditions stand for.
    others: OtherFields | None = None
    patterns: dict[str, Pattern] = field(default_factory=dict)
    described: list[str] = field(default_factory=list)

    @staticmethod
    def from_json(stored: dict) -> "TrainingRange":
        others = stored.get("others") and OtherFields(**stored["others"])
        patterns = {name: Pattern(**item) for name, item in stored.get("patterns", {}).items()}
        return replace(TrainingRange(**stored), others=others, patterns=patterns)

    def after(self, base: "TrainingRange") -> "TrainingRange":
        """Of a model that was fine-tuned from one that covered `base`."""
        before = base.ranges | base.earlier
        both = {name: own + before.get(name, []) for name, own in self.ranges.items()}
        return replace(self, earlier={name: [min(ends), max(ends)] for name, ends in both.items()})

    def varies(self, name: str) -> bool:
        largest = {other: max(map(abs, pair)) for other, pair in self.ranges.items()}
        low, high = self.ranges[name]
        return high - low > resolution(name, largest)

    def nears_zero(self, name: str) -> bool:
        """Whether it is a component that may well be zero, as at no angle of attack."""
        low, high = self.ranges.get(name, (1, 1))
        return name.endswith((".x", ".y", ".z")) and low < high / 10

    def varying(self) -> list[str]:
        return [name for name in self.ranges if self.varies(name)]

    def check(self, case: Case, conditions: Conditions, force: bool) -> list[str]:
        """What lies outside the training range. A case far outside it is refused unless forced."""
        near, far = list[str](), self._unseen(conditions) if case.has_setup else []
        for name, seen in self.choices.items():
            if (word := conditions.words.get(name, seen[0])) not in seen:
                far.append(f"{name} is {word}, but was {' or '.join(seen)} in training")
        if self.patches is not None and case.has_setup:
            extra = sorted(conditions.patches - set(self.patches))
            far += [f"it has a patch {name}, which no training case had" for name in extra]
            lacking = [
                n for n, always in self.patches.items() if always and n not in conditions.patches
            ]
            far += [f"it lacks the patch {name}" for name in lacking]
        if self.settings is not None and case.has_setup:
            new = sorted(conditions.settings - set(self.settings))
            far += [f"{name} is set, but was not in training" for name in new]
            for name in (name for name in (*self.ranges, *self.choices) if name in self.settings):
                if error := conditions.why_unknown(name):
                    far.append(str(error))
                elif name not in conditions.settings:
                    far.append(f"{name} is not set, but was in training")
        for name, (low, high) in self.ranges.items():
            value = conditions.numbers.get(name, low)
            beyond = max(low - value, value - high)
            if beyond <= 0 or beyond <= resolution(name, conditions.numbers):
                continue
            scale = typical_size(name, conditions.numbers)
            trained = f"{low:.4g} to {high:.4g}" if self.varies(name) else f"always {low:.4g}"
            message = f"{name} is {value:.4g}, but was {trained} in training"
            low, high = self.earlier.get(name, (low, high))
            is_far = max(low - value, value - high) > max(high - low, _NEAR * scale)
            (far if is_far else near).append(message)
        refuse_unless_forced(case, far, force)
        return far + near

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
        # `check` looks after the settings.
        for name in self.ranges.keys() - conditions.numbers.keys() - set(self.settings or ()):
            if error := conditions.why_unknown(name):
                causes[entry_of(name)] = str(error)
            elif conditions.has_other_form(name):
                causes[entry_of(name)] = f"{entry_of(name)} has another form than in training"
        return [causes[name] for name in sorted(causes) if name not in self.described]


def refuse_unless_forced(case: Case, causes: list[str], force: bool) -> None:
    if causes and not force:
        cause = f"the model does not cover this case: {_first_few(causes)}; --force predicts anyway"
        raise InputError(case.path, cause)


def check_supplied(
    encoding: Encoding, training_range: TrainingRange, case: Case, model: str
) -> None:
    """A condition that the model does not know would have no effect, and is likely misspelt."""
    names = dict.fromkeys([*encoding.needs(), *training_range.ranges])
    known = [name for name in names if not is_feature(name) and not name.startswith(PREFIX)]
    for name, value in case.supplied.items():
        if name not in known and not isinstance(value, TableValue):
            likely = list(dict.fromkeys(difflib.get_close_matches(name, known) + known))
            more = f" and {len(likely) - _MOST_NAMED} more" if len(likely) > _MOST_NAMED else ""
            listed = ", ".join(likely[:_MOST_NAMED]) or "none"
            raise InputError(model, f"has no condition {name}; it knows {listed}{more}")


def range_warnings(outside: list[str]) -> list[str]:
    return [f"outside the training range: {_first_few(outside)}"] if outside else []


def _first_few(messages: list[str]) -> str:
    more = f"; and {len(messages) - 3} more" if len(messages) > 3 else ""
    return "; ".join(messages[:3]) + more


def check_fields(
    encoding: Encoding, case: Case, time: float, model: str, required: bool
) -> list[str]:
    """Collective: those of a model's fields that the case has, with the right dimensions."""
    names = case.field_names(time)
    present = []
    for output in encoding.outputs:
        if output.name not in names and not required:
            continue
        try:
            found = case.dimensions(output.name, time)
        except InputError as error:
            if output.name in names:
                raise
            raise InputError(error.source, f"{error.cause}, and {model} needs it") from None
        if found and output.dimensions and list(found) != output.dimensions:
            cause = (
                f"{output.name} has dimensions {format_dimensions(found)}, but {model}"
                f" predicts it in {format_dimensions(tuple(output.dimensions))}"
            )
            raise InputError(case.path, cause)
        present.append(output.name)
    return present


def check_conditions(encoding: Encoding, case: Case, conditions: Conditions, model: str) -> None:
    for name in encoding.needs():
        if is_feature(name) or name in conditions.numbers:
            continue
        if error := conditions.why_unknown(name):
            raise error
        if name.startswith(PREFIX):
            patch = name.removeprefix(PREFIX).rsplit(".", 1 if name.endswith("size") else 2)[0]
            part = f"cell {patch.replace(':', ' ')}" if ":" in patch else f"patch {patch}"
            raise InputError(case.path, f"has no {part}, which {model} needs")
        what = "a speed on some boundary" if name == SPEED else f"the condition {name}"
        cause = f"{model} needs {what}; set it in the case or with --condition {name}=VALUE"
        raise InputError(case.path, cause)
    for item in encoding.inputs + encoding.conditions:
        if item.log and (value := conditions.numbers.get(item.name, 1)) <= 0:
            cause = f"{item.name} is {value:g}, but {model} knows only values above 0"
            raise InputError(case.path, f"{cause}; train on cases that reach this far")
