"""Reads a file of any supported format."""

from __future__ import annotations

import sys
from itertools import chain
from typing import BinaryIO

from ..model import ClusterCheck, ReportError, Results, Run, Status
from .documents import read_documents, starts_json
from .stream import LineStream
from .text import read_text

STANDARD_INPUT = "-"


def read_file(path: str) -> Results:
    name = "stdin" if path == STANDARD_INPUT else path
    try:
        if path == STANDARD_INPUT:
            return read_stream(sys.stdin.buffer, name)
        with open(path, "rb") as source:
            return read_stream(source, name)
    except OSError as error:
        raise ReportError(f"{name}: {error.strerror or error}") from None
    except ReportError as error:
        raise ReportError(f"{name}: {error}") from None


def read_stream(source: BinaryIO, name: str) -> Results:
    stream = LineStream(source)
    lines = iter(stream)
    blank_lines, first = next(((index, line) for index, line in enumerate(lines) if line.strip()), (0, ""))
    if not first:
        raise ReportError(stream.damage or "is empty")
    # Blank lines go back in, to keep line numbers true.
    everything = chain("\n" * blank_lines, [first], lines)
    found = list(read_documents("".join(everything)) if starts_json(first) else read_text(everything))
    if not found:
        raise ReportError(stream.damage or "holds no benchmark table, and is neither a -J file nor a --record file")

    runs = [item.run if isinstance(item, ClusterCheck) else item for item in found]
    for number, run in enumerate(runs, 1):
        run.name = name if len(runs) == 1 else f"{name}#{number}"
    if stream.damage:
        runs[-1].flag(Status.TRUNCATED, stream.damage)
    return Results(
        benchmarks=[item for item in found if isinstance(item, Run)],
        cluster_checks=[item for item in found if isinstance(item, ClusterCheck)],
    )
