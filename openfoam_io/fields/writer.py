"""Writing lists and new field files."""

from collections.abc import Iterator

import numpy as np

from openfoam_io.fields.field import field_class
from openfoam_io.fields.units import Dimensions, format_dimensions
from openfoam_io.syntax.lists import COMPONENTS
from openfoam_io.syntax.scanner import Encoding, encode

_ROWS_AT_ONCE = 65536


def item_of(values: np.ndarray) -> str:
    """OpenFOAM's name for what the rows of an array are."""
    width = int(np.prod(values.shape[1:]))
    return next((item for item, size in COMPONENTS.items() if size == width), f"{width}-tuple")


def encode_rows(values: np.ndarray, item: str, encoding: Encoding) -> Iterator[bytes]:
    """The inside of a list, without loss. The results of successive calls may be joined."""
    if encoding.binary:
        dtype = encoding.label if item == "label" else encoding.scalar
        yield np.ascontiguousarray(values, dtype).tobytes()
        return
    # The shortest digits that read back exactly, without a Python call for each number.
    import orjson

    for start in range(0, len(values), _ROWS_AT_ONCE):
        rows = np.ascontiguousarray(values[start : start + _ROWS_AT_ONCE])
        rows = rows if item in ("scalar", "label") else rows.reshape(len(rows), -1)
        text = orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1] + b"\n"
        text = text.replace(b",", b"\n") if rows.ndim == 1 else text.replace(b"],", b"]\n")
        yield text.translate(bytes.maketrans(b"[],", b"() "))


def list_brackets(size: int, encoding: Encoding) -> tuple[bytes, bytes]:
    """What stands before and after the rows of a list."""
    if encoding.binary:
        return (b"\n%d\n(" % size, b")") if size else (b"\n0", b"")
    return b"\n%d\n(\n" % size, b")\n"


def nonuniform_brackets(size: int, item: str, encoding: Encoding) -> tuple[bytes, bytes]:
    """What stands before and after the rows of a `nonuniform` value."""
    opening, closing = list_brackets(size, encoding)
    return f"nonuniform List<{item}> ".encode() + opening, closing


def nonuniform(values: np.ndarray, item: str, encoding: Encoding) -> bytes:
    """The text of a `nonuniform` value, without its keyword and semicolon."""
    opening, closing = nonuniform_brackets(len(values), item, encoding)
    return b"".join([opening, *encode_rows(values, item, encoding), closing])


def header(kind: str, name: str, encoding: Encoding) -> bytes:
    """The `FoamFile { }` header of a file of class `kind` that holds the object `name`."""
    label, scalar = (8 * np.dtype(dtype).itemsize for dtype in (encoding.label, encoding.scalar))
    return encode(
        "FoamFile\n{\n    version     2.0;\n"
        f"    format      {'binary' if encoding.binary else 'ascii'};\n"
        f'    arch        "LSB;label={label};scalar={scalar}";\n'
        f"    class       {kind};\n    object      {name};\n}}\n\n"
    )


def around_new_field(
    kind: str,
    name: str,
    dimensions: Dimensions,
    size: int,
    patches: dict[str, tuple[str, np.ndarray | None]],
    encoding: Encoding,
) -> tuple[bytes, bytes]:
    """The text before and after the `size` rows of a new field of class `kind`.

    `patches` gives each patch's condition type and, if it has any, its values.
    """
    location, item = field_class(kind) or ("", "")
    opening, closing = nonuniform_brackets(size, item, encoding)
    # openfoam.com marks a flux, whose sign follows the face; openfoam.org ignores the entry.
    oriented = "oriented        oriented;\n" if (location, item) == ("surface", "scalar") else ""
    entries = f"dimensions      {format_dimensions(dimensions)};\n{oriented}\ninternalField   "
    after = [closing, b";\n\nboundaryField\n{\n"]
    for patch, (condition, values) in patches.items():
        lists = {} if values is None else {"value": values}
        after += [b"    %b\n" % condition_text(patch, type_entry(condition), lists, item, encoding)]
    return header(kind, name, encoding) + entries.encode() + opening, b"".join([*after, b"}\n"])


def condition_text(
    patch: str, entries: bytes, lists: dict[str, np.ndarray], item: str, encoding: Encoding
) -> bytes:
    """A patch's dictionary: the given entries, and then the lists of values by their keys."""
    text = encode(f"{patch}\n    {{\n        ") + entries + b"\n"
    for key, values in lists.items():
        text += encode(f"        {key:16}") + nonuniform(values, item, encoding) + b";\n"
    return text + b"    }"


def type_entry(kind: str) -> bytes:
    """The `type` entry of a boundary condition."""
    return encode(f"type            {kind};")
