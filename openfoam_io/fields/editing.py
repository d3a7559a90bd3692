"""New values inside a user's own field file. All else in it stays as the user wrote it."""

import numpy as np

from openfoam_io.fields.field import Field
from openfoam_io.fields.writer import condition_text, nonuniform, nonuniform_brackets, type_entry
from openfoam_io.mesh.polymesh import Patch
from openfoam_io.syntax.dictionary import Entry
from openfoam_io.syntax.files import open_file

# A stretch of the file and its replacement. None marks the place of the new rows.
Edit = tuple[slice, bytes | None]
# For each patch, lists of values by their keys: `value`, and perhaps others such as `gradient`.
PatchLists = dict[Patch, dict[str, np.ndarray]]


def around_new_values(field: Field, size: int, patches: PatchLists) -> tuple[bytes, bytes]:
    """The text before and after the rows of a new internal field of `size` cells.

    `$internalField` goes on meaning the old value. `patches` get new values too.
    """
    data, internal = field.file.data, field.entries.entries[field.internal_key]
    opening, closing = nonuniform_brackets(size, field.item, field.encoding)
    in_place = {patch: _edits_in_place(field, patch, lists) for patch, lists in patches.items()}
    rewritten = {patch: lists for patch, lists in patches.items() if not in_place[patch]}
    edits = _patch_edits(field, rewritten) + [edit for some in in_place.values() for edit in some]

    uses = [reference for reference in field.references if reference.entry is internal]
    replaceable = all(use.path == field.file.path and use.span for use in uses)
    repeats_text = not all(patch.is_processor for patch in rewritten)
    if replaceable and not repeats_text and _span(field, internal) and internal.value_span:
        replaced = [span for span, _ in edits]
        for span in (use.span for use in uses):
            if span and not any(other.start <= span.start < other.stop for other in replaced):
                edits.append((span, bytes(data[internal.value_span])))
        edits.append((internal.value_span, None))
    else:
        # Text that cannot be edited needs the old value, so that stays and is then overridden.
        note = "\n// This overrides the entry above, which boundary conditions refer to.\n"
        opening = f"{note}{field.internal_key}   ".encode() + opening
        closing += b";\n"
        edits.append((slice(len(data), len(data)), None))

    halves: list[list[bytes | memoryview]] = [[]]
    position = 0
    for span, replacement in sorted(edits, key=lambda edit: edit[0].start):
        halves[-1] += [data[position : span.start], opening if replacement is None else replacement]
        if replacement is None:
            halves.append([closing])
        position = span.stop
    return b"".join(halves[0]), b"".join([*halves[1], data[position:]])


def _span(field: Field, entry: Entry | None) -> slice | None:
    """Where an entry stands, if that is in the field's own file."""
    return entry.span if entry and entry.path == field.file.path else None


def _edits_in_place(field: Field, patch: Patch, lists: dict[str, np.ndarray]) -> list[Edit]:
    """No edits unless the patch's entries stand in this file, and serve this patch alone."""
    if patch.is_processor or not (value_span := _unshared_span(field, patch, "value")):
        return []
    edits: list[Edit] = []
    for key, values in lists.items():
        text = nonuniform(values, field.item, field.encoding)
        if key not in field.condition(patch):
            after_value = slice(value_span.stop, value_span.stop)
            edits.append((after_value, f";\n        {key:16}".encode() + text))
        elif span := _unshared_span(field, patch, key):
            edits.append((span, text))
        else:
            return []
    return edits


def _unshared_span(field: Field, patch: Patch, key: str) -> slice | None:
    """Where the value of a patch's entry stands, if it has one that nothing else shares."""
    boundary = field.entries.entries["boundaryField"]
    named = field.entries.section("boundaryField").entries.get(patch.name)
    value = field.condition(patch).entries.get(key)
    around, inner = _span(field, named), _span(field, value)
    if not (value and around and inner and around.start <= inner.start < around.stop):
        return None
    is_shared = any(use.entry is e for use in field.references for e in (boundary, named, value))
    return None if is_shared else value.value_span


def _patch_edits(field: Field, patches: PatchLists) -> list[Edit]:
    if not patches:
        return []
    existing = field.entries.section("boundaryField").entries
    edits: list[Edit] = []
    added = b""
    for patch, lists in patches.items():
        entries = type_entry(patch.type) if patch.is_processor else _inherited(field, patch)
        text = condition_text(patch.name, entries, lists, field.item, field.encoding)
        if patch.is_processor and (span := _span(field, existing.get(patch.name))):
            edits.append((span, text))
        else:
            # A repeated dictionary is merged into the first.
            added += b"    " + text + b"\n"
    data, span = field.file.data, _span(field, field.entries.entries["boundaryField"])
    if span and data[span.stop - 1] == ord("}"):
        return [*edits, (slice(span.stop - 1, span.stop - 1), added)]
    return [*edits, (slice(len(data), len(data)), b"\nboundaryField\n{\n" + added + b"}\n")]


def _inherited(field: Field, patch: Patch) -> bytes:
    """The entries that a patch had through a group or a pattern, which its own name will hide."""
    condition = field.condition(patch)
    entry = field.entries.section("boundaryField").entries.get(condition.name)
    if condition.name == patch.name:
        return b""
    if entry is None or entry.value_span is None:
        return type_entry(condition.word("type"))
    data = field.file.data if entry.path == field.file.path else open_file(entry.path).data
    text = bytes(data[entry.value_span])
    return text[1:] if text.startswith(b"{") else text + b";"
