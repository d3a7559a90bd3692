"""The compiled loop that turns a long ASCII list into numbers."""

import numpy as np
from numba import types

from openfoam_io.runtime.kernels import helper, kernel

DONE, CUT_OFF, NOT_A_NUMBER, TOO_LONG = range(4)

_ZERO, _NINE, _DOT, _MINUS, _PLUS, _SMALL_E, _CAPITAL_E = b"09.-+eE"
_OPEN, _CLOSE, _SLASH, _STAR, _SPACE, _TAB, _NEWLINE, _RETURN = b"()/* \t\n\r"
_POWERS = np.array([float(f"1e{power}") for power in range(23)])
_MAX_DIGITS = 40
_strtod = types.ExternalFunction("strtod", types.float64(types.uintp, types.uintp))


@helper
def _round_exactly(
    data: np.ndarray, start: int, stop: int, exponent: int, scratch: np.ndarray
) -> float:
    """The digits in data[start:stop] times a power of ten, through C's strtod.

    The text passed on has no decimal point, so that the locale cannot change the result.
    """
    size = 0
    for index in range(start, stop):
        if data[index] == _DOT or (size == 0 and data[index] == _ZERO):
            continue
        if size < _MAX_DIGITS:
            scratch[size] = data[index]
            size += 1
        else:
            exponent += 1
    if size == 0:
        return 0.0
    scratch[size] = _SMALL_E
    scratch[size + 1] = _MINUS if exponent < 0 else _PLUS
    remaining = min(abs(exponent), 9999)
    for place in range(4):
        scratch[size + 5 - place] = _ZERO + remaining % 10
        remaining //= 10
    scratch[size + 6] = 0
    return _strtod(scratch.ctypes.data, np.uintp(0))  # type: ignore[operator]


@helper
def _skip_comment(data: np.ndarray, at: int) -> int:
    end = len(data)
    if data[at + 1] == _SLASH:
        while at < end and data[at] != _NEWLINE:
            at += 1
        return at
    at += 3
    while at < end and not (data[at - 1] == _STAR and data[at] == _SLASH):
        at += 1
    return at + 1


@kernel
def parse_numbers(
    data: np.ndarray, at: int, values: np.ndarray, group_ends: np.ndarray, labels: bool
) -> tuple[int, int, int, int]:
    """Read from just inside a list's "(" up to its ")".

    Numbers go to `values`, and the count so far goes to `group_ends` at each inner ")". Where
    there is room for groups, numbers between them are their lengths, as in 4(0 1 2 3), and are
    dropped. Returns the status, the position, and the counts of values and of groups.
    """
    end = len(data)
    scratch = np.empty(_MAX_DIGITS + 8, np.uint8)
    grouped = len(group_ends) > 0
    count = groups = 0
    inside = False
    while at < end:
        byte = data[at]
        if byte == _SPACE or _TAB <= byte <= _RETURN:
            at += 1
            continue
        if byte == _OPEN and grouped and not inside:
            inside = True
            at += 1
            continue
        if byte == _CLOSE:
            at += 1
            if not inside:
                return DONE, at, count, groups
            if groups == len(group_ends):
                return TOO_LONG, at, count, groups
            group_ends[groups] = count
            groups += 1
            inside = False
            continue
        if byte == _SLASH and at + 1 < end and (data[at + 1] == _SLASH or data[at + 1] == _STAR):
            at = _skip_comment(data, at)
            continue

        token = at
        negative = byte == _MINUS
        if negative or byte == _PLUS:
            at += 1
        first = at
        mantissa = exponent = 0
        while at < end and _ZERO <= data[at] <= _NINE:
            mantissa = mantissa * 10 + (data[at] - _ZERO)
            at += 1
        digits = at - first
        if not labels and at < end and data[at] == _DOT:
            at += 1
            while at < end and _ZERO <= data[at] <= _NINE:
                mantissa = mantissa * 10 + (data[at] - _ZERO)
                exponent -= 1
                at += 1
            digits -= exponent
        last = at
        if not labels and at + 1 < end and (data[at] == _SMALL_E or data[at] == _CAPITAL_E):
            sign = -1 if data[at + 1] == _MINUS else 1
            at += 2 if data[at + 1] == _MINUS or data[at + 1] == _PLUS else 1
            power = 0
            if at < end and not _ZERO <= data[at] <= _NINE:
                digits = 0
            while at < end and _ZERO <= data[at] <= _NINE:
                power = min(power * 10 + (data[at] - _ZERO), 99999)
                at += 1
            exponent += sign * power
        if at >= end:
            break
        # Blanks and the opening bracket come before the closing one in ASCII.
        if digits == 0 or (labels and digits > 15) or (data[at] > _CLOSE and data[at] != _SLASH):
            return NOT_A_NUMBER, token, count, groups
        if grouped and not inside:
            continue
        if count == len(values):
            return TOO_LONG, token, count, groups
        if exponent == 0 and digits <= 15:
            value = float(mantissa)
        elif digits <= 18 and mantissa < 2**53 and -22 <= exponent <= 22:
            # Both factors are exact, so the one rounding is the right one.
            value = mantissa / _POWERS[-exponent] if exponent < 0 else mantissa * _POWERS[exponent]
        else:
            value = _round_exactly(data, first, last, exponent, scratch)
        values[count] = -value if negative else value
        count += 1
    return CUT_OFF, end, count, groups
