"""The physical settings of a case, and the boundary values of its other regions. Rank-local."""

import os
from collections.abc import Iterator

from adapters.case import Conditions
from adapters.foam.setup.entries import (
    SWITCHES,
    fingerprint,
    is_prescribed,
    numbers_of,
    opaque_parts,
)
from openfoam_io import Dictionary, Field, InputError, Layout, Time, open_file
from openfoam_io.case.field_files import cell_fields, template_folder
from openfoam_io.fields.field import is_nonuniform

_FILES = ("Properties", "Transport", "fvOptions", "fvModels", "Constraints")
# Different spellings of the same thing, such as those of openfoam.com and openfoam.org.
_SAME_WORDS = SWITCHES | {"constant": "Newtonian"}
_SAME_KEYS = {"RASModel": "model", "LESModel": "model", "viscosityModel": "transportModel"}
_SAME_FILES = {"momentumTransport": "turbulenceProperties"}
_DEFAULTS = {"turbulence": "on", "active": "on", "transportModel": "Newtonian"}
_NO_EFFECT = ("printCoeffs", "dimensions", "log", "verbose", "libs")


def settings(layout: Layout) -> Conditions:
    """The entries of the physical settings files, under names such as `transportProperties.nu`.

    In a multi-region case, the settings and uniform boundary values of the other regions are
    included, with the region's name in front.
    """
    conditions = Conditions()
    _add_files(conditions, "", layout)
    if layout.region:
        for region in (region for region in layout.regions() if region != layout.region):
            other = Layout(layout.root, region, layout.decomposed)
            _add_files(conditions, f"{region}.", other)
            _add_uniform_boundaries(conditions, f"{region}.", other)
    return conditions


def without_folder(word: str) -> str:
    """The file name of an absolute path, so that moving a case does not change its settings."""
    return os.path.basename(word) if os.path.isabs(word) else word


def settings_files(layout: Layout) -> Iterator[tuple[str, Dictionary]]:
    """Each file of physical settings, under the name that openfoam.com gives it."""
    for folder in ("constant", "system"):
        for name in layout.whole.file_names(folder):
            stem, dot, phase = name.partition(".")
            wanted = stem.endswith(_FILES) or name in ("g", "hRef", "pRef")
            if not wanted or "Injection" in name or phase == "template":
                continue
            if (content := layout.dictionary(folder, name)) is None:
                continue
            if stem == "physicalProperties":
                is_thermal = "thermoType" in content
                stem = "thermophysicalProperties" if is_thermal else "transportProperties"
            yield _SAME_FILES.get(stem, stem) + dot + phase, content


def _add_files(conditions: Conditions, prefix: str, layout: Layout) -> None:
    entries, texts = Conditions(), Conditions()
    for title, content in settings_files(layout):
        _add_entries(entries, prefix + title, content, texts.words)
        if parts := list(opaque_parts(content, layout.root)):
            entries.words[f"{prefix}{title}.definition"] = fingerprint(parts)
    entries.settings = {*entries.numbers, *entries.words, *entries.unknown}
    conditions.update(entries)
    # Older models lack these, so they are not among the `settings` that both sides must have.
    conditions.update(texts)


def _add_entries(
    conditions: Conditions, prefix: str, content: Dictionary, texts: dict[str, str]
) -> None:
    """`texts` takes lists of words, and the text of what cannot be evaluated."""
    for key, entry in content.entries.items():
        spelled = _SAME_KEYS.get(key, key)
        name = prefix if key == "value" else f"{prefix}.{spelled}"
        if key in _NO_EFFECT or key.startswith("code"):
            continue
        if isinstance(entry.value, Dictionary):
            _add_entries(conditions, name, entry.value, texts)
            continue
        try:
            if (numbers := numbers_of(content, key)) is not None:
                conditions.add(name, numbers)
            elif isinstance(word := content[key], str):
                word = _SAME_WORDS.get(word, without_folder(word))
                if word != _DEFAULTS.get(spelled):
                    conditions.words[name] = word
            elif isinstance(word, list) and word and all(isinstance(x, str) for x in word):
                texts[name] = f"({' '.join(word)})"
        except InputError as error:
            conditions.unknown[name] = error
            if entry.value_span:
                text = bytes(open_file(entry.path).data[entry.value_span])
                texts[f"{name}.text"] = fingerprint([b"".join(text.split())])


def _add_uniform_boundaries(conditions: Conditions, prefix: str, layout: Layout) -> None:
    """Uniform values need no mesh, so another region's need not be read."""
    template = template_folder(layout)
    partition = layout.whole if template else layout.partitions[0]
    instance = template or min(layout.times, default=Time("0")).name
    for name in cell_fields(partition, instance):
        file = partition.open(instance, name)
        try:
            patches = Field(file, layout.root).entries.section("boundaryField")
            for patch in patches:
                _add_uniform_values(conditions, f"{prefix}{patch}.{name}", patches.section(patch))
        except InputError:
            # A file that cannot be read is compared by its bytes.
            conditions.words[f"{prefix}{name}.text"] = fingerprint([bytes(file.data)])


def _add_uniform_values(conditions: Conditions, name: str, condition: Dictionary) -> None:
    for key in (key for key in condition if is_prescribed(condition, key)):
        tokens = condition.entries[key].value
        is_list = isinstance(tokens, list) and is_nonuniform(tokens)
        if not is_list and (numbers := numbers_of(condition, key)) is not None:
            conditions.add(name if key == "value" else f"{name}.{key}", numbers)
