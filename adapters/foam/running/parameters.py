"""Finding a number in a case by the name FILE:ENTRY, and changing it. Rank-local."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from openfoam_io import Dictionary, InputError, read_dictionary
from openfoam_io.case.layout import TEMPLATE_FOLDERS
from openfoam_io.fields.field import split_unit
from openfoam_io.syntax.dictionary import Entry

Value = float | list[float]

_COMPONENT = re.compile(r"(.+?)(?:\.([xyz])|\[(\d)\])", re.IGNORECASE)
# What stands around the number in `uniform 5`, `nu [0 2 -1 0 0] 5` and `5 [m/s]`.
_BEFORE, _AFTER = re.compile(rb"([A-Za-z]\w*\s+)?(\[[^]]*\]\s*)?"), re.compile(rb"(\s*\[[^]]*\])?$")


@dataclass(frozen=True)
class Parameter:
    """`file` is within the case, `keys` lead to the entry, and `component` is one of a vector."""

    file: str
    keys: tuple[str, ...]
    component: int | None

    @property
    def name(self) -> str:
        """FILE:ENTRY in one spelling, as the journal and sweep.csv have it."""
        end = "" if self.component is None else f"[{self.component}]"
        return f"{self.file}:{'.'.join(self.keys)}{end}"

    @staticmethod
    def named(name: str, case: Path) -> "Parameter":
        """Look FILE:ENTRY up in a case, and raise `InputError` if it is not there.

        Letter case counts only where it tells two files or entries apart.
        """
        file, _, entry = (part.strip() for part in name.partition(":"))
        if not file or not entry:
            raise InputError(name, "is not FILE:ENTRY, as in constant/transportProperties:nu")
        path = _find_file(case, file)
        content, component = read_dictionary(path, case), None
        keys = _find_keys(content, entry)
        if keys is None and (match := _COMPONENT.fullmatch(entry)):
            keys = _find_keys(content, match[1])
            component = "xyz".index(match[2].lower()) if match[2] else int(match[3])
        if keys is None:
            raise InputError(path, f"has no entry {entry}; it has {', '.join(content)}")
        return Parameter(path.relative_to(case).as_posix(), keys, component)

    def edited(self, case: Path, value: Value) -> tuple[Path, bytes]:
        """The file that holds the entry, which may be an included one, and its new content.

        Nothing is written. Raises `InputError` if the entry cannot take this value.
        """
        section = read_dictionary(case / self.file, case)
        for key in self.keys[:-1]:
            section = section.section(key)
        key, entry = self.keys[-1], section.entries[self.keys[-1]]
        old = split_unit(section, key, section.tokens(key))[1][-1:]
        try:
            numbers = np.array(old[0], float)
            if numbers.ndim > 1:
                raise ValueError
            if self.component is not None:
                numbers[self.component] = value
            elif numbers.shape == np.shape(value):
                numbers = np.array(value, float)
            else:
                raise IndexError
        except (IndexError, TypeError):
            cause = "has more or fewer components; add .x, .y or .z to its name, or give (x y z)"
            raise section.error(key, cause) from None
        except ValueError:
            raise section.error(key, "is not a number or a vector") from None
        return entry.path, _with_value(entry, case, number_text(numbers).encode())


# The value of each parameter in one case of a sweep.
Design = Mapping[Parameter, Value]


def number_text(numbers: np.ndarray | np.floating) -> str:
    """A number or a vector, as a dictionary holds it."""
    words = [np.format_float_positional(x, trim="-") for x in np.ravel(numbers)]
    return f"({' '.join(words)})" if np.ndim(numbers) else words[0]


def _with_value(entry: Entry, case: Path, value: bytes) -> bytes:
    span, path = entry.value_span, entry.path
    if span is None or path.suffix == ".gz" or not path.resolve().is_relative_to(case.resolve()):
        cause = "comes from a macro, a zipped file or one outside the case; vary it at its source"
        raise InputError(path, f"{entry.key} {cause}")
    content = path.read_bytes()
    old, first = content[span], entry.value[0]  # type: ignore[index]
    before, after = (
        match[0] if match else b"" for match in (_BEFORE.match(old), _AFTER.search(old))
    )
    # A macro such as $internalField brings its own `uniform` along.
    if not before and isinstance(first, str):
        before = f"{first} ".encode()
    return content[: span.start] + before + value + after + content[span.stop :]


def _find_file(case: Path, name: str) -> Path:
    folder, *rest = name.replace("\\", "/").removeprefix("./").split("/")
    folders = [folder, *TEMPLATE_FOLDERS] if folder == "0" else [folder]
    files = []
    for first in folders:
        paths = [case]
        for part in (first, *rest):
            inside = [child for path in paths if path.is_dir() for child in sorted(path.iterdir())]
            exact = [path for path in inside if path.name == part]
            paths = exact or [path for path in inside if path.name.casefold() == part.casefold()]
        files += [path for path in paths if path.is_file() and len(paths) == 1]
    if not files:
        raise InputError(case, f"has no file {name}")
    # Scripts copy 0.orig over 0, so that is the one to change.
    return files[-1]


def _find_keys(content: Dictionary, name: str) -> tuple[str, ...] | None:
    """Keys are joined by dots or slashes, and may have dots of their own."""
    for spelled in (str, str.casefold):
        matches: list[tuple[str, ...]] = []
        for key, entry in content.entries.items():
            head, rest = name[: len(key)], name[len(key) :]
            if spelled(head) != spelled(key):
                continue
            if not rest:
                matches.append((key,))
            elif rest[0] in "./" and isinstance(entry.value, Dictionary):
                inner = _find_keys(entry.value, rest[1:])
                if inner:
                    matches.append((key, *inner))
        if len(matches) == 1:
            return matches[0]
    return None
