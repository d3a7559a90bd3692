"""The function objects that a case's solver runs. Rank-local."""

from itertools import pairwise
from typing import Any

from openfoam_io.case.layout import Layout
from openfoam_io.runtime.errors import InputError
from openfoam_io.syntax.dictionary import Dictionary
from openfoam_io.syntax.files import locate
from openfoam_io.syntax.parser import read_dictionary


def function_objects(layout: Layout, kind: str) -> list[Dictionary]:
    """The enabled objects of one type, for whichever region, in the order of the file."""
    items = functions_of(layout).sections()
    return [item for item in items if type_of(item) == kind and item.switch("enabled", True)]


def type_of(item: Dictionary) -> str | None:
    """A function object's type, or None if it cannot be read, as under an unknown #if."""
    try:
        return item.word("type")
    except InputError:
        return None


def functions_of(layout: Layout) -> Dictionary:
    """All the case's function objects, as the sub-dictionaries of one dictionary.

    openfoam.org prefers the file system/functions to controlDict's entry; openfoam.com ignores it.
    """
    path = layout.root / "system" / "functions"
    if locate(path) and is_openfoam_org(layout):
        return read_dictionary(path, layout.root)
    controls = layout.dictionary("system", "controlDict")
    if controls is None or "functions" not in controls:
        return Dictionary(path)
    functions = controls.entries["functions"].value
    if isinstance(functions, Dictionary):
        return functions
    is_list = functions and isinstance(functions[-1], list)
    listed = functions[-1] if is_list else controls["functions"]
    return listed_sections(listed, Dictionary(controls.path, "functions", controls))


def listed_sections(tokens: list[Any], sections: Dictionary) -> Dictionary:
    """Add to `sections` those of a list: `(a {...} b {...})`."""
    for name, content in pairwise(tokens):
        if isinstance(content, Dictionary):
            section = sections.open_section(str(name), content.path)
            section.entries, section.gap = content.entries, content.gap
    return sections


def is_openfoam_org(layout: Layout) -> bool:
    """Whether the case is written for openfoam.org's solvers, by the names that only they use."""
    controls = layout.dictionary("system", "controlDict") or Dictionary(layout.root)
    files = {name.partition(".")[0] for name in layout.whole.file_names("constant")}
    if {"solver", "regionSolvers"} & set(controls):
        return True
    has_files = bool(files & {"momentumTransport", "physicalProperties"})
    return controls.get("application") in ("foamRun", "foamMultiRun") or has_files
