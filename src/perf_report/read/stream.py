"""Lines of text from bytes that may be gzipped or in UTF-16, in constant memory."""

from __future__ import annotations

import codecs
import gzip
import io
import json
import statistics
import zlib
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from ..model import ForeignFileError

_CHUNK_BYTES = 1 << 18
_LONGEST_LINE = 1 << 20
_BYTES_THAT_SHOW_THE_ENCODING = 512
_MARKED_ENCODINGS = ("utf-8-sig", "utf-16", "utf-32")
_GZIP_MAGIC = b"\x1f\x8b"
_OTHER_ARCHIVES = {b"BZh9": "bzip2", b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zstd", b"PK\x03\x04": "zip"}


class LineStream:
    """Yields lines with their newline. `damage` says afterwards why the data ended early, if it did."""

    def __init__(self, source: BinaryIO) -> None:
        # It fills its whole buffer, also from a slow pipe, so that its first bytes can be looked at.
        self._source = io.BufferedReader(source, _CHUNK_BYTES)  # type: ignore[type-var]
        self.damage: str | None = None

    def __iter__(self) -> Iterator[str]:
        chunks = self._chunks()
        head = next(chunks, b"")
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(_encoding(head))("replace"), True)
        rest = ""
        for chunk in chain([head], chunks):
            *lines, rest = (rest + decoder.decode(chunk)).split("\n")
            for line in lines:
                yield line + "\n"
            if len(rest) > _LONGEST_LINE:
                yield rest
                rest = ""
        yield from (rest + decoder.decode(b"", final=True)).splitlines(keepends=True)

    def _chunks(self) -> Iterator[bytes]:
        head = self._source.peek()
        for magic, name in _OTHER_ARCHIVES.items():
            if head.startswith(magic):
                raise ForeignFileError(f"is compressed with {name}; unpack it first, or use gzip")
        data = gzip.GzipFile(fileobj=self._source) if head.startswith(_GZIP_MAGIC) else self._source
        try:
            # Unlike read(), this gives what came before the damage.
            yield from iter(lambda: data.read1(_CHUNK_BYTES), b"")
        except EOFError:
            self.damage = "the gzip data ends early"
        except (zlib.error, gzip.BadGzipFile) as error:
            self.damage = f"the gzip data is damaged ({error})"


def _encoding(head: bytes) -> str:
    """json tells it from four bytes, if they hold a mark or ASCII. A title may be neither, so most of them count."""
    sample = head[:_BYTES_THAT_SHOW_THE_ENCODING]
    words = [sample[start : start + 4] for start in range(0, len(sample) + 1, 4)]
    # A log that was truncated while it was being written begins with zeros, which are no encoding's.
    guesses = [json.detect_encoding(word) if any(word) else "utf-8" for word in words]
    return guesses[0] if guesses[0] in _MARKED_ENCODINGS else statistics.mode(guesses)
