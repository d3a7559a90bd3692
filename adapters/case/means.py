"""The names that OpenFOAM's fieldAverage gives to the statistics of a field."""

import re

# It appends the name of an averaging window, if there is one.
_STATISTIC = re.compile(r"(?P<field>.+?)(Prime2)?Mean(_.+)?")


def mean_name(name: str) -> str:
    """The name of a field's mean."""
    return f"{name}Mean"


def without_statistics(names: list[str]) -> list[str]:
    """The names that are not the mean or the variance of another one of them."""
    matches = {name: _STATISTIC.fullmatch(name) for name in names}
    return [name for name, match in matches.items() if not (match and match["field"] in names)]
