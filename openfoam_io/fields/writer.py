"""Writing fields: new files, and new values inside a user's own file."""

from collections.abc import Iterator

import numpy as np

from openfoam_io.fields.field import Field, field_class
from openfoam_io.fields.units import Dimensions, format_dimensions
from openfoam_io.syntax.dictionary import Entry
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
        yield np.ascontiguousarray(
            values, encoding.label if item == "label" else encoding.scalar
        ).tobytes()
        return
    numbers = " ".join(["%r"] * int(np.prod(values.shape[1:])))
    row = f"{numbers}\n" if item in ("scalar", "label") else f"({numbers})\n"
    for start in range(0, len(values), _ROWS_AT_ONCE):
        rows = values[start : start + _ROWS_AT_ONCE]
        yield ((row * len(rows)) % tuple(rows.ravel().tolist())).encode()


def list_brackets(size: int, encoding: Encoding) -> tuple[bytes, bytes]:
    """What stands before and after the rows of a list."""
    if encoding.binary:
        return (b"\n%d\n(" % size, b")") if size else (b"\n0", b"")
    return b"\n%d\n(\n" % size, b")\n"


def nonuniform(values: np.ndarray, item: str, encoding: Encoding) -> bytes:
    opening, closing = list_brackets(len(values), encoding)
    rows = b"".join(encode_rows(values, item, encoding))
    return f"nonuniform List<{item}> ".encode() + opening + rows + closing


def header(kind: str, name: str, encoding: Encoding) -> bytes:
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
    opening, closing = list_brackets(size, encoding)
    # openfoam.com marks a flux, whose sign follows the face; openfoam.org ignores the entry.
    oriented = "oriented        oriented;\n" * (location == "surface" and item == "scalar")
    entries = f"dimensions      {format_dimensions(dimensions)};\n{oriented}\n"
    conditions = (_condition(patch, *entry, item, encoding) for patch, entry in patches.items())
    boundary = b"".join(b"    " + condition + b"\n" for condition in conditions)
    head = f"{entries}internalField   nonuniform List<{item}> ".encode() + opening
    return header(
        kind, name, encoding
    ) + head, closing + b";\n\nboundaryField\n{\n" + boundary + b"}\n"


def around_new_values(
    field: Field, size: int, processors: dict[str, tuple[str, np.ndarray]]
) -> tuple[bytes, bytes]:
    """The text before and after the rows of a new internal field of `size` cells.

    All else in the file stays as the user wrote it, but for `$internalField`, which must go on
    meaning the old value, and for the processor patches given with their types and new values.
    """
    data, path = field.file.data, field.file.path
    internal = field.entries.entries[field.internal_key]
    opening, closing = list_brackets(size, field.encoding)
    opening = f"nonuniform List<{field.item}> ".encode() + opening
    uses = [reference for reference in field.references if reference.entry is internal]

    def in_this_file(entry: Entry | None) -> bool:
        return entry is not None and entry.path == path and entry.span is not None

    # None marks the place of the new rows.
    edits: list[tuple[slice, bytes | None]] = []
    end = slice(len(data), len(data))
    if processors:
        boundary = field.entries.entries["boundaryField"]
        existing = field.entries.section("boundaryField").entries
        added = b""
        for name, (kind, values) in processors.items():
            text = _condition(name, kind, values, field.item, field.encoding)
            if in_this_file(entry := existing.get(name)) and entry and entry.span:
                edits.append((entry.span, text))
            else:
                added += b"    " + text + b"\n"
        # A repeated dictionary is merged into the first, wherever that one came from.
        if (
            added
            and in_this_file(boundary)
            and (span := boundary.span)
            and data[span.stop - 1] == ord("}")
        ):
            edits.append((slice(span.stop - 1, span.stop - 1), added))
        elif added:
            edits.append((end, b"\nboundaryField\n{\n" + added + b"}\n"))

    replaceable = all(use.path == path and use.span for use in uses)
    if replaceable and in_this_file(internal) and internal.value_span:
        original = bytes(data[internal.value_span])
        replaced = [span for span, _ in edits]
        for span in (use.span for use in uses if use.span):
            if not any(other.start <= span.start < other.stop for other in replaced):
                edits.append((span, original))
        edits.append((internal.value_span, None))
    else:
        # An included file needs the old value, so that stays, and a later entry overrides it.
        note = "\n// This overrides the entry above, which included files refer to.\n"
        opening = f"{note}{field.internal_key}   ".encode() + opening
        closing += b";\n"
        edits.append((end, None))

    halves: list[list[bytes | memoryview]] = [[]]
    position = 0
    for span, replacement in sorted(edits, key=lambda edit: edit[0].start):
        halves[-1] += [data[position : span.start], opening if replacement is None else replacement]
        if replacement is None:
            halves.append([closing])
        position = span.stop
    return b"".join(halves[0]), b"".join([*halves[1], data[position:]])


def _condition(
    patch: str, kind: str, values: np.ndarray | None, item: str, encoding: Encoding
) -> bytes:
    text = encode(f"{patch}\n    {{\n        type            {kind};\n")
    if values is not None:
        text += b"        value           " + nonuniform(values, item, encoding) + b";\n"
    return text + b"    }"
