"""Bytes to tokens. Files are never decoded whole, since binary lists may hold any byte."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from openfoam_io.runtime.errors import InputError

Kind = Literal["number", "word", "string", "macro", "directive", "code", "bracket", "mark", "end"]

COMMENT = re.compile(rb"//[^\n]*|/\*.*?\*/", re.DOTALL)
_BLANK = re.compile(rb"(?>(?:\s+|//[^\n]*|/\*.*?\*/|\xef\xbb\xbf)*)", re.DOTALL)
_TOKEN = re.compile(
    rb"""(?P<mark>[;(){},])
      | (?P<number>[-+]?(?:\d++\.?\d*+|\.\d++)(?>(?:[eE][-+]?\d++)?))(?![A-Za-z_])
      | "(?P<string>(?>(?:[^"\\]+|\\.)*))"
      | \#\{(?P<code>.*?)\#\}
      | \#(?P<directive>[A-Za-z]\w*)
      | \[(?P<bracket>[^\[\];]{0,200})\]
      | (?P<macro>\$(?:(?>(?:[\w.:!-]|/(?![/*]))+)|(?=\{)))
      | (?P<word>[^\s"/;(){}\#\x00-\x1f]++|/(?!\*)|\#(?!\{))""",
    re.VERBOSE | re.DOTALL,
)
_WORD_TAIL = re.compile(rb'[^\s"/;{}]{0,1024}')
_PAIRS = {b"{": re.compile(rb"#\{.*?#\}|[{}]", re.DOTALL), b"(": re.compile(rb"[()]")}
DEPTH_CHANGE = {b"(": 1, b"{": 1, b")": -1, b"}": -1}


@dataclass(frozen=True)
class Encoding:
    """How a file stores its lists. `label` and `scalar` are NumPy's types for binary ones."""

    binary: bool = False
    label: str = "<i4"
    scalar: str = "<f8"


class Token(NamedTuple):
    """A token without its quotes, brackets or `#`. `start` is its first byte in the file."""

    kind: Kind
    text: str
    start: int

    def is_mark(self, mark: str) -> bool:
        """Whether this is the punctuation `mark`, and not a string with the same text."""
        return self.kind == "mark" and self.text == mark


def decode(raw: bytes | memoryview) -> str:
    """Names and comments as text; bytes that are not UTF-8 survive a round trip."""
    return bytes(raw).decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    """The reverse of `decode`."""
    return text.encode("utf-8", "surrogateescape")


class Scanner:
    """Reads the tokens of the file `path` from its bytes `data`, starting at `position`."""

    def __init__(
        self, path: Path, data: memoryview, position: int = 0, encoding: Encoding | None = None
    ) -> None:
        self.path = path
        self.data = data
        self.position = position
        self.encoding = encoding or Encoding()

    def error(self, cause: str, position: int | None = None) -> InputError:
        """An error to raise, with the line of `position`, or its byte in a binary file."""
        position = self.position if position is None else position
        if self.encoding.binary:
            return InputError(self.path, f"byte {position}: {cause}")
        newlines = np.count_nonzero(np.frombuffer(self.data, np.uint8)[:position] == ord("\n"))
        return InputError(self.path, f"line {newlines + 1}: {cause}")

    def unexpected(self, token: Token, wanted: str) -> InputError:
        """An error to raise where `token` stands in place of what `wanted` describes."""
        if token.kind == "end":
            return self.error(f"the file is cut off where {wanted} should follow")
        return self.error(f"expected {wanted}, found {token.text[:40]!r}", token.start)

    def next(self) -> Token:
        """Read a token, skipping blanks and comments. After the last, the kind is "end"."""
        start = self._match_end(_BLANK)
        if start >= len(self.data):
            self.position = len(self.data)
            return Token("end", "", self.position)
        match = _TOKEN.match(self.data, start)
        if match is None:
            raise self.error("a string or comment is unclosed, or the bytes are not text", start)
        kind: Kind = match.lastgroup  # type: ignore[assignment]
        text = decode(match.group(kind))
        self.position = match.end()
        if kind == "word" and self.follows(b"("):
            text += self._word_tail()
        elif text == "$" and kind == "macro":
            text = "${" + self.enclosed(b"{") + "}"
        return Token(kind, text, start)

    def peek(self) -> Token:
        """The token that `next` would read, without moving on."""
        position = self.position
        token = self.next()
        self.position = position
        return token

    def expect(self, mark: str) -> None:
        """Read the punctuation `mark`. Raises `InputError` if anything else comes next."""
        if not (token := self.next()).is_mark(mark):
            raise self.unexpected(token, repr(mark))

    def follows(self, byte: bytes) -> bool:
        """Whether the very next byte is this one."""
        return self.data[self.position : self.position + 1] == byte

    def enclosed(self, opening: bytes) -> str:
        """The raw text between the next opening bracket and its partner."""
        self.expect(opening.decode())
        start, depth = self.position, 1
        for match in _PAIRS[opening].finditer(self.data, start):
            depth += DEPTH_CHANGE.get(match[0], 0)
            if depth == 0:
                self.position = match.end()
                return decode(self.data[start : match.start()])
        raise self.error(f"the file is cut off: {opening.decode()!r} is never closed", start)

    def _match_end(self, pattern: re.Pattern[bytes]) -> int:
        match = pattern.match(self.data, self.position)
        return match.end() if match else self.position

    def _word_tail(self) -> str:
        """Words hold balanced parentheses, as in div(phi,U)."""
        tail = bytes(self.data[self.position : self._match_end(_WORD_TAIL)])
        depth = length = 0
        for index, byte in enumerate(tail):
            depth += (byte == ord("(")) - (byte == ord(")"))
            if depth < 0:
                break
            if depth == 0:
                length = index + 1
        self.position += length
        return decode(tail[:length])
