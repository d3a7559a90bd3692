"""Finding a file, getting its bytes, and reading its header. Collated files give one block."""

import gzip
import mmap
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from openfoam_io.runtime.errors import InputError
from openfoam_io.syntax.lists import read_count
from openfoam_io.syntax.scanner import COMMENT, Encoding, Scanner

_GZIP_ALWAYS_ALLOWED = 256 * 2**20
_GZIP_MAX_RATIO = 200
COLLATED = "decomposedBlockData"
# Smaller files are copied, since each mapping keeps a file descriptor open.
_MAP_FROM = 4 * 2**20
_HEADER_BYTES = 16384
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
    limit = max(_GZIP_ALWAYS_ALLOWED, _GZIP_MAX_RATIO * size)
    content = bytearray()
    while chunk := stream.read(2**24):
        content += chunk
        if len(content) > limit:
            cause = f"expands to over {limit // 2**20} MiB; if that is right, unpack it with gunzip"
            raise InputError(path, cause)
    return memoryview(content).toreadonly()


@dataclass
class FoamFile:
    """The bytes of a file, or of one rank's block of a collated file.

    `header` holds the entries of `FoamFile { }`, and `body` is the first byte after that.
    """

    path: Path
    data: memoryview
    header: dict[str, str]
    body: int

    @property
    def kind(self) -> str:
        """The header's class, such as volScalarField, or "" if it states none."""
        return self.header.get("class", "")

    def parse[Result](self, read: Callable[[Scanner], Result]) -> Result:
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
    """Open the file that `locate` finds for `path`, and read its header.

    `block` chooses a rank's part, if the file is collated. Raises `InputError` if the file is
    missing or cut off.
    """
    if (located := locate(path)) is None:
        raise InputError(path, "the file is missing")
    file = _with_header(located, read_bytes(located))
    if file.kind != COLLATED or block is None:
        return file
    blocks = collated_blocks(file, block + 1)
    if len(blocks) <= block:
        raise InputError(located, f"the file is cut off: it has no block {block}")
    part = _with_header(located, blocks[block])
    # Only the first block has to say what all of them hold.
    part.header = part.header or _with_header(located, blocks[0]).header
    return part


def first_bytes(path: Path) -> bytes:
    """Enough of a file for its header, without unpacking the rest."""
    with _reading(path), (gzip.open if path.suffix == ".gz" else open)(path, "rb") as stream:
        return stream.read(_HEADER_BYTES)


def stated_class(path: Path) -> str | None:
    """The class in a file's header, or in its first block's.

    It is "" for a file that has no header, and None for one that is cut off before its class.
    """
    start = first_bytes(path)
    for name in re.findall(rb"(?<![.\w])class\s+\"?([\w:]+)\"?\s*;", COMMENT.sub(b"", start)):
        if name.decode() != COLLATED:
            return name.decode()
    is_cut_off = len(start) < _HEADER_BYTES and re.match(rb"\s*(/\*|FoamFile|$)", start)
    return None if is_cut_off else ""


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
