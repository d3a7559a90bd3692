"""Lists of numbers in every form: long, short, repeated, uncounted, empty and binary."""

import numpy as np

from openfoam_io.syntax import numbers
from openfoam_io.syntax.scanner import Scanner, decode

COMPONENTS = {"scalar": 1, "vector": 3, "sphericalTensor": 1, "symmTensor": 6, "tensor": 9}
ITEMS = {**COMPONENTS, "label": 1, "bool": 1, "vector2D": 2}
_MAX_REPEATS = 2**40


def read_count(scanner: Scanner) -> int | None:
    """The length in front of a list, if it is given."""
    token = scanner.peek()
    if token.is_mark("("):
        return None
    if token.kind != "number" or not token.text.isdigit() or len(token.text) > 18:
        raise scanner.unexpected(token, "the length of a list")
    return int(scanner.next().text)


def read_list(scanner: Scanner, item: str) -> np.ndarray:
    """Read a list of one of the `ITEMS`, as (count,) or (count, components).

    Binary and repeated lists are read-only views that cost nothing. Raises `InputError` if the list
    is cut off, or holds other items or another number of them than it states.
    """
    width = ITEMS[item]
    count = read_count(scanner)
    opening = scanner.peek()
    if count is not None and opening.is_mark("{"):
        values = _repeated(scanner, item, count)
    elif count == 0 and not opening.is_mark("("):
        values = np.empty(0, np.int64 if item == "label" else np.float64)
    elif count is not None and scanner.encoding.binary:
        values = _binary(scanner, item, count * width)
    else:
        values = _ascii(scanner, item, count)
    return values.reshape(-1, width) if width > 1 else values


def read_face_list(scanner: Scanner) -> tuple[np.ndarray, np.ndarray]:
    """Read a faceList as offsets and labels: face i is `labels[offsets[i]:offsets[i + 1]]`."""
    count = read_count(scanner)
    if count == 0 and not scanner.peek().is_mark("("):
        return np.zeros(1, np.int64), np.empty(0, np.int64)
    scanner.expect("(")
    room = _room(scanner, count)
    if scanner.encoding.binary and count:
        faces = [read_list(scanner, "label") for _ in range(count)]
        scanner.expect(")")
        return np.cumsum([0, *map(len, faces)]), np.concatenate(faces)
    labels, ends = _parse(scanner, _room(scanner, None), room + 1, labels=True)
    _check_length(scanner, count, len(ends))
    return np.concatenate([[0], ends]), labels


def _repeated(scanner: Scanner, item: str, count: int) -> np.ndarray:
    text = scanner.enclosed(b"{").strip().removeprefix("(").removesuffix(")")
    try:
        row = np.array(text.split(), np.int64 if item == "label" else np.float64)
    except (ValueError, OverflowError):
        row = np.empty(0)
    if len(row) != ITEMS[item] or count > _MAX_REPEATS:
        raise scanner.error(f"{count}{{{text[:40]}}} is not a list of {item}s")
    return np.broadcast_to(row, (count, len(row)) if len(row) > 1 else count)


def _binary(scanner: Scanner, item: str, size: int) -> np.ndarray:
    scanner.expect("(")
    encoding = scanner.encoding
    dtype = np.dtype({"label": encoding.label, "bool": "u1"}.get(item, encoding.scalar))
    start, needed = scanner.position, size * dtype.itemsize
    left = len(scanner.data) - start
    if needed >= left:
        raise scanner.error(f"the file is cut off: a list needs {needed} bytes and {left} are left")
    scanner.position += needed
    if not scanner.follows(b")"):
        raise scanner.error("the file is damaged: a binary list does not end at its stated length")
    scanner.position += 1
    return np.frombuffer(scanner.data, dtype, size, start)


def _ascii(scanner: Scanner, item: str, count: int | None) -> np.ndarray:
    scanner.expect("(")
    width = ITEMS[item]
    size = _room(scanner, None if count is None else count * width)
    grouped = width > 1 or item == "sphericalTensor"
    values, ends = _parse(scanner, size, size // width + 1 if grouped else 0, item == "label")
    if grouped and np.any(np.diff(ends, prepend=0) != width):
        raise scanner.error(f"an item of the list that ends here is not a {item}")
    _check_length(scanner, count, len(values) // width)
    return values


def _room(scanner: Scanner, count: int | None) -> int:
    """How many numbers to make room for. Each takes at least two bytes of the file."""
    most = (len(scanner.data) - scanner.position) // 2
    if count is not None and count > most:
        raise scanner.error(f"the file is cut off: it is too short for a list of {count} numbers")
    return most if count is None else count


def _check_length(scanner: Scanner, stated: int | None, actual: int) -> None:
    if stated is not None and actual != stated:
        raise scanner.error(f"the list that ends here has {actual} items, not the stated {stated}")


def _parse(scanner: Scanner, size: int, groups: int, labels: bool) -> tuple[np.ndarray, np.ndarray]:
    values = np.empty(size, np.int64 if labels else np.float64)
    ends = np.empty(groups, np.int64)
    status, scanner.position, size, groups = numbers.parse_numbers(
        np.frombuffer(scanner.data, np.uint8), scanner.position, values, ends, labels
    )
    if status == numbers.CUT_OFF:
        raise scanner.error("the file is cut off in the middle of a list")
    if status == numbers.TOO_LONG:
        raise scanner.error("a list has more items than its stated length")
    if status == numbers.NOT_A_NUMBER:
        word = decode(scanner.data[scanner.position : scanner.position + 20]).partition("\n")[0]
        raise scanner.error(f"expected a {'label' if labels else 'number'}, found {word!r}")
    return values[:size], ends[:groups]
