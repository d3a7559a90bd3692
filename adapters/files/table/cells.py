"""What the text of a cell is: a number, something meant as one, a unit, or a name."""

import math
import re

_CASE_COLUMNS = ("case", "file", "name", "path", "casename", "filename")
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,'\u2019\s])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
_DATE_OR_TIME = re.compile(r"\d{1,4}([-/.]) ?\d\d?\1 ?\d{1,4}\b.*|\d\d?:\d\d.*|\d{4}-\d\d")
# Digits among signs, perhaps with a unit: 5 m/s, (17), 3%, 1-2 or (1 0 0), but not 2nd or 3D.
_MEANT_AS_NUMBER = re.compile(r"\W*\d(?>(?:[\W\d]|(?<=\d)[eE])*)(?!(st|nd|rd|th|[dD])$)\S*")
_SYMBOL = r"[nµμumcdhkMG]?(m|s|g|K|Pa|N|W|J|Hz|bar|[lL]|mol|rad|St|P)|deg[CF]?|°[CF]?|C|%"
_WORD = r"rpm|min|h|in|ft|mph|psi|atm|kn|degrees?"
_UNIT = re.compile(rf"\[.*\]|\(\D.*\)|-|(1/)?(?>(({_SYMBOL}|{_WORD})(\^?-?\d|[²³])?[ /*.·]?)+)")


def is_case_column(heading: str) -> bool:
    """Whether the column with this heading names the cases."""
    return re.sub(r"[\s_]", "", heading).casefold() in _CASE_COLUMNS


def number(text: str) -> float | None:
    """The finite number that a cell spells. The mark in 1,234 counts as a decimal one."""
    try:
        value = float(_ungrouped(text).replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def may_be_thousands(text: str) -> bool:
    """Whether a number's one mark could be decimal or could group thousands, as in 1,234."""
    return _MAYBE_THOUSANDS.fullmatch(text.replace("\N{MINUS SIGN}", "-")) is not None


def decimal_mark(text: str) -> str | None:
    """The mark that a number shows its table to use for decimals, if it shows any."""
    if number(text) is None or may_be_thousands(text):
        return None
    for mark, other in (".,", ",."):
        if mark in _ungrouped(text) or text.count(other) > 1:
            return mark
    return None


def is_meant_as_number(text: str) -> bool:
    """Whether a cell is a number or an attempt at one, as `5 m/s` is and a date is not."""
    if number(text) is not None:
        return True
    return bool(_MEANT_AS_NUMBER.fullmatch(text)) and not _DATE_OR_TIME.fullmatch(text)


def is_unit(text: str) -> bool:
    """Whether a cell is a unit alone, such as `m/s` or `[K]`."""
    return _UNIT.fullmatch(text) is not None


def _ungrouped(text: str) -> str:
    text = text.replace("\N{MINUS SIGN}", "-")
    grouped = _THOUSANDS.fullmatch(text)
    return text.replace(grouped[1], "") if grouped and not may_be_thousands(text) else text


def is_counter(heading: str) -> bool:
    """Whether a column only numbers the rows, and so describes nothing."""
    return re.fullmatch(r"#|id|index|n[or]\.?|number|row|run", heading, re.IGNORECASE) is not None
