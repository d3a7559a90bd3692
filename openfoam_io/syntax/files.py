"""Finding a file, getting its bytes, and reading its header. Collated files give one block."""

import gzip
import mmap
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from openfoam_io.runtime.errors import InputError
from openfoam_io.syntax.lists import read_count
from openfoam_io.syntax.scanner import Encoding, Scanner

Result = TypeVar("Result")

GZIP_ALWAYS_ALLOWED = 256 * 2**20
GZIP_MAX_RATIO = 200
COLLATED = "decomposedBlockData"
# Smaller files are copied, since each mapping keeps a file descriptor open.
_MAP_FROM = 4 * 2**20
_HEADER_BYTES = 16384
_COMMENT = re.compile(rb"//[^\n]*|/\*.*?\*/", re.DOTALL)
_WIDTHS = [(32, 64), (64, 64), (32, 32), (64, 32)]


def locate(path: Path) -> Path | None:
    """The file that OpenFOAM reads for this name: plain, else gzipped, else the .orig template."""
    for suffix in ("", ".gz", ".orig", ".orig.gz"):
        if (candidate := Path(f"{path}{suffix}")).is_file():
            return candidate
    return None


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(path, f"the gzip file is cut off or damaged ({error})") from None
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from None


def read_bytes(path: Path) -> memoryview:
    """A file's content. Large plain files are mapped, so that only the parts used are read."""
    with _reading(path), path.open("rb") as stream:
        size = path.stat().st_size
        if path.suffix == ".gz":
            return _gunzip(path, gzip.GzipFile(fileobj=stream), size)
        if size < _MAP_FROM:
            return memoryview(stream.read())
        return memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))


def _gunzip(path: Path, stream: gzip.GzipFile, size: int) -> memoryview:
    limit = max(GZIP_ALWAYS_ALLOWED, GZIP_MAX_RATIO * size)
    content = bytearray()
    while chunk := stream.read(2**24):
        content += chunk
        if len(content) > limit:
            raise InputError(
                path, f"expands to over {limit // 2**20} MiB; gunzip it if it is sound"
            )
    return memoryview(content).toreadonly()


@dataclass
class FoamFile:
    """The bytes of a file, or of one rank's block of a collated file, and what the header says."""

    path: Path
    data: memoryview
    header: dict[str, str]
    body: int

    @property
    def kind(self) -> str:
        return self.header.get("class", "")

    def parse(self, read: Callable[[Scanner], Result]) -> Result:
        """Apply `read` to the body. A binary file that states no widths is tried with each."""
        errors = []
        for encoding in self._encodings():
            try:
                return read(Scanner(self.path, self.data, self.body, encoding))
            except InputError as error:
                errors.append(error)
        raise errors[0]

    def _encodings(self) -> list[Encoding]:
        if self.header.get("format") != "binary":
            return [Encoding()]
        arch = self.header.get("arch", "")
        order = ">" if "MSB" in arch else "<"
        stated = dict(re.findall(r"(label|scalar)=(32|64)\b", arch))
        return [
            Encoding(True, f"{order}i{label // 8}", f"{order}f{scalar // 8}")
            for label, scalar in _WIDTHS
            if int(stated.get("label", label)) == label
            and int(stated.get("scalar", scalar)) == scalar
        ]


def open_file(path: Path, block: int | None = None) -> FoamFile:
    """Open `path` or its gzipped twin. `block` chooses a rank's part, if the file is collated."""
    found = locate(path)
    if found is None:
        raise InputError(path, "the file is missing")
    file = _with_header(found, read_bytes(found))
    if file.kind != COLLATED or block is None:
        return file
    blocks = collated_blocks(file, block + 1)
    if len(blocks) <= block:
        raise InputError(found, f"the file is cut off: it has no block {block}")
    own = _with_header(found, blocks[block])
    # Only the first block has to say what all of them hold.
    header = own.header or _with_header(found, blocks[0]).header
    return FoamFile(found, own.data, header, own.body)


def first_bytes(path: Path) -> bytes:
    """Enough of a file for its header, without unpacking the rest."""
    with _reading(path), (gzip.open if path.suffix == ".gz" else open)(path, "rb") as stream:
        return stream.read(_HEADER_BYTES)


def stated_class(path: Path) -> str | None:
    """The class in a file's header, or in its first block's. None if it is cut off before that."""
    start = first_bytes(path)
    classes = re.findall(rb"(?<![.\w])class\s+\"?([\w:]+)\"?\s*;", _COMMENT.sub(b"", start))
    own = [name.decode() for name in classes if name != COLLATED.encode()]
    is_cut_off = len(start) < _HEADER_BYTES and re.match(rb"\s*(/\*|FoamFile|$)", start)
    return own[0] if own else None if is_cut_off else ""


def collated_blocks(file: FoamFile, most: int | None = None) -> list[memoryview]:
    """The blocks of a collated file, up to `most`. Their content is skipped, not read."""
    scanner = Scanner(file.path, file.data, file.body, Encoding(binary=True))
    blocks: list[memoryview] = []
    while len(blocks) != most and (token := scanner.peek()).kind != "end":
        if token.kind == "word" or token.is_mark(";"):
            scanner.next()
            continue
        size = read_count(scanner) or 0
        if size == 0 and not scanner.peek().is_mark("("):
            blocks.append(file.data[:0])
            continue
        scanner.expect("(")
        blocks.append(file.data[scanner.position : scanner.position + size])
        scanner.position = min(scanner.position + size, len(file.data))
        scanner.expect(")")
    return blocks


def _with_header(path: Path, data: memoryview) -> FoamFile:
    scanner = Scanner(path, data)
    if scanner.next()[:2] != ("word", "FoamFile"):
        return FoamFile(path, data, {}, 0)
    scanner.expect("{")
    header: dict[str, str] = {}
    words: list[str] = []
    depth = 1
    while depth:
        if (token := scanner.next()).kind == "end":
            raise scanner.unexpected(token, "the rest of the header")
        if token.is_mark("{"):
            # Zone files list their names in a dictionary within the header.
            depth, words = depth + 1, []
        elif token.is_mark("}"):
            depth -= 1
        elif not token.is_mark(";"):
            words.append(token.text)
        elif words:
            header[words[0]] = " ".join(words[1:])
            words = []
    return FoamFile(path, data, header, scanner.position)
