"""Walks through JSON text a value at a time, in any layout: a record of --all-pairs would not fit in memory."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator

_DECODER = json.JSONDecoder(strict=False)
_BLANKS = re.compile(r"[\s\ufeff]*")
_FEWEST_CHARACTERS_READ = 1 << 16
# This near to the end of the buffer, a number, an escape or a word such as `false` may go on in the next piece.
_LONGEST_TOKEN = 32


class JsonError(ValueError):
    pass


class JsonStream:
    def __init__(self, pieces: Iterable[str]) -> None:
        self._pieces = iter(pieces)
        self._text = ""
        self._position = 0
        self._lines_dropped = 0

    def peek(self) -> str:
        """The next character that is no blank; empty at the end."""
        while True:
            blanks = _BLANKS.match(self._text, self._position)
            self._position = blanks.end() if blanks else self._position
            if self._position < len(self._text) or not self._read_more():
                return self._text[self._position : self._position + 1]

    def value(self) -> object:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                may_go_on = error.msg.startswith("Unterminated") or self._is_near_end(error.pos)
                if not (may_go_on and self._read_more()):
                    raise self._error(error.msg, error.pos) from None
            except (ValueError, RecursionError) as error:
                raise self._error(str(error), self._position) from None
            else:
                if not (self._is_near_end(end) and self._read_more()):
                    self._position = end
                    return value

    def object_keys(self) -> Iterator[str]:
        """Of the object that comes next. The caller takes each key's value before it asks for another key."""
        for _ in self._members("{", "}"):
            if self.peek() != '"':
                raise self._error("Expecting a key in double quotes", self._position)
            key = str(self.value())
            self._take(":")
            yield key

    def items(self) -> Iterator[object]:
        """Of the list that comes next."""
        for _ in self._members("[", "]"):
            yield self.value()

    def rest_holds(self, word: str) -> bool:
        """Reads on to find out, so nothing can be taken afterwards."""
        while self._text.find(word, self._position) < 0:
            self._position = max(self._position, len(self._text) - len(word))
            if not self._read_more():
                return False
        return True

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        if self.peek() != closing:
            yield
            while self.peek() == ",":
                self._position += 1
                yield
        self._take(closing)

    def _take(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._error(f"Expecting '{mark}'", self._position)
        self._position += 1

    def _is_near_end(self, position: int) -> bool:
        return position + _LONGEST_TOKEN > len(self._text)

    def _read_more(self) -> bool:
        """At least doubles what is unread, so that a long value is decoded only a few times."""
        wanted = max(_FEWEST_CHARACTERS_READ, len(self._text) - self._position)
        pieces = []
        for piece in self._pieces:
            pieces.append(piece)
            wanted -= len(piece)
            if wanted <= 0:
                break
        if pieces:
            self._lines_dropped += self._text.count("\n", 0, self._position)
            self._text, self._position = "".join([self._text[self._position :], *pieces]), 0
        return bool(pieces)

    def _error(self, message: str, position: int) -> JsonError:
        line = self._lines_dropped + self._text.count("\n", 0, position) + 1
        return JsonError(f"{message}: line {line}")
