"""Holding a rollout to what a solver conserves: each phase's volume, and an enclosed gas's mass."""

from abc import ABC, abstractmethod
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy

from adapters import Case
from openfoam_io import CodedWarning, Time

Fields = dict[str, np.ndarray]

# What crosses the boundary is known from cells and whole frames, so only to this fraction.
_CROSSING_DOUBT = 0.1
# An amount that is off by these fractions, after any correction, is warned of or refused.
_NOTICED, _REFUSED = 0.001, 0.05
# With these, a phase may expand, boil, dissolve or be made.
_PHASE_SOURCES = ("thermo", "phaseChange", "D23", "fvOptions", "fvModels")


class Stock(NamedTuple):
    """An amount in the domain, and per second its net inflow and all that crosses the boundary."""

    amount: float
    inflow: float = 0.0
    crossing: float = 0.0


class Budget(ABC):
    """A quantity that the solver conserves on a case. Methods are collective.

    `history` has its stock in the solver's frames. It `is_exact` if no source adds to it.
    """

    title: str
    is_exact: bool
    # Departures count against the amount, or against this if there is next to none.
    least = 0.0

    def __init__(self, case: Case) -> None:
        self.case, self.history = case, dict[Time, Stock]()

    @abstractmethod
    def measure(self, fields: Fields) -> Stock:
        """The stock in one frame."""

    @abstractmethod
    def corrected(self, fields: Fields, amount: float) -> Fields:
        """The fields that have to change so as to hold this amount, or as near to it as can be."""

    def slack(self) -> float:
        """The change allowed in one frame: twice the most that the solver's leave unexplained."""
        unexplained = [0.0]
        for (start, before), (end, after) in pairwise(self.history.items()):
            gain, doubt = _crossed(before, after, end - start)
            unexplained.append(abs(after.amount - before.amount - gain) - doubt)
        return 2 * max(unexplained)


class PhaseVolume(Budget):
    """The volume in m3 of the phase whose fraction is the field `name`."""

    def __init__(self, case: Case, name: str, fields: Fields, time: Time) -> None:
        super().__init__(case)
        self.name, self.title = name, f"the volume of {name}"
        self.least = 0.01 * float(case.ranks.sum(case.volumes.sum()))
        self.openings, self.is_exact = [], False
        if case.has_setup:
            openings = [patch for patch in case.patches if patch.is_opening]
            settings = " ".join(case.conditions([]).settings)
            has_sources = any(word in settings for word in _PHASE_SOURCES)
            self.is_exact = not has_sources and ("U" in fields or not openings)
            self.openings = openings if "U" in fields else []
            self.entering = case.patch_values(name, fields[name], time, predicted=False)

    def measure(self, fields: Fields) -> Stock:
        fraction, totals = fields[self.name], np.zeros(3)
        totals[0] = self.case.volumes @ fraction
        for patch in self.openings:
            flux = np.sum(fields["U"][patch.cells] * patch.faces.geometry[1], axis=1)
            leaving = fraction[patch.cells]
            carried = flux * np.where(flux > 0, leaving, self.entering.get(patch.name, leaving))
            totals[1:] += -carried.sum(), np.abs(carried).sum()
        return Stock(*self.case.ranks.sum(totals))

    def corrected(self, fields: Fields, amount: float) -> Fields:
        """Multiplies the odds of the phase in every cell, so full and empty ones stay so."""
        logits = scipy.special.logit(fields[self.name].clip(1e-12, 1 - 1e-12))

        def excess(shift: float) -> float:
            volume = self.case.volumes @ scipy.special.expit(logits + shift)
            return float(self.case.ranks.sum(volume)) - amount

        if not excess(-50) < 0 < excess(50):
            return {}
        shift = scipy.optimize.brentq(excess, -50, 50, xtol=1e-9)
        return {self.name: scipy.special.expit(logits + shift)}


class GasMass(Budget):
    """The mass of a perfect gas in a closed domain, times its gas constant."""

    title, is_exact = "the mass of the gas", True

    def measure(self, fields: Fields) -> Stock:
        return Stock(float(self.case.ranks.sum(self.case.volumes @ (fields["p"] / fields["T"]))))

    def corrected(self, fields: Fields, amount: float) -> Fields:
        """Raises the pressure's level, which leaves its gradients alone."""
        rate = self.case.ranks.sum(self.case.volumes @ (1 / fields["T"]))
        rise = (amount - self.measure(fields).amount) / rate
        return {name: fields[name] + rise for name in ("p", "p_rgh") if name in fields}


def budgets_of(case: Case, fields: Fields, time: Time) -> list[Budget]:
    """Collective: what a rollout must conserve, judged from the solver's fields at `time`."""
    budgets: list[Budget] = [
        PhaseVolume(case, name, fields, time)
        for name, values in fields.items()
        if name.partition(".")[0] == "alpha" and values.ndim == 1
    ]
    if case.physics.has_floating_pressure(fields, time):
        budgets.append(GasMass(case))
    return budgets


class Account:
    """A budget along one rollout: the range in which its amount may lie."""

    def __init__(self, budget: Budget, time: Time) -> None:
        self.budget, self.time, self.last = budget, float(time), budget.history[time]
        self.expected, self.doubt, self.slack = self.last.amount, 0.0, budget.slack()
        # Where sources or unknown openings are seen at work, a departure proves nothing.
        self.is_known = budget.is_exact or self.slack < _NOTICED * self.last.amount

    def advance(self, fields: Fields, time: float, hold: bool) -> float:
        """Collective: the fraction by which the frame is off, after `hold` corrects `fields`."""
        stock = self.budget.measure(fields)
        gain, doubt = _crossed(self.last, stock, time - self.time)
        self.expected, self.doubt = self.expected + gain, self.doubt + doubt + self.slack
        allowed = np.clip(stock.amount, self.expected - self.doubt, self.expected + self.doubt)
        if hold and self.budget.is_exact and allowed != stock.amount:
            fields |= self.budget.corrected(fields, allowed)
            stock = self.budget.measure(fields)
        self.time, self.last = time, stock
        return float((stock.amount - allowed) / max(abs(allowed), self.budget.least))


def balance(
    accounts: list[Account], fields: Fields, time: Time, hold: bool
) -> tuple[list[str], list[str]]:
    """Collective: advance the accounts to a predicted frame. `hold` corrects `fields` in place.

    Returns what the frame has gained or lost: severe causes for refusal, and mild warnings.
    """
    severe, mild = list[str](), list[str]()
    for account in accounts:
        if abs(fraction := account.advance(fields, time, hold)) > _NOTICED:
            cause = f"{account.budget.title} is off by {fraction:+.1%} at time {time}"
            is_severe = abs(fraction) > _REFUSED and account.is_known
            (severe if is_severe else mild).append(CodedWarning("not-conserved", cause))
    return severe, mild


def _crossed(before: Stock, after: Stock, seconds: float) -> tuple[float, float]:
    """What came in between two frames, and the doubt in that."""
    doubt = _CROSSING_DOUBT * (before.crossing + after.crossing) + abs(after.inflow - before.inflow)
    return seconds * (before.inflow + after.inflow) / 2, seconds * doubt / 2
