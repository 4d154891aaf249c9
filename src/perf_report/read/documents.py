"""Tells JSON from a text log, and hands each JSON document to its reader."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ..cluster.check import ClusterCheck, Measurement
from ..model import ForeignFileError, ReportError, Run
from .cluster_record import read_measurement
from .fields import Fields
from .json_stream import JsonError, JsonStream
from .nccl_json import read_nccl_json
from .record import FORMAT, read_record


@dataclass
class _Document:
    """As far as it has been read."""

    values: dict[str, object] = field(default_factory=dict)
    # Kept apart in their compact form, as there may be millions.
    measurements: list[Measurement] = field(default_factory=list)
    # It counts only if the document turns out to be ours.
    bad_measurement: ReportError | None = None


def starts_json(first_line: str) -> bool:
    """A log may open with a line of JSON from some other program; that does not count."""
    if not re.match(r'\s*\{\s*(?:"|$)', first_line):
        return False
    try:
        return _is_ours(Fields(json.loads(first_line, strict=False)))
    except (ValueError, RecursionError, ReportError):
        return True


def read_documents(lines: Iterable[str]) -> Iterator[Run | ClusterCheck]:
    stream = JsonStream(lines)
    foreign: type[ReportError] = ForeignFileError
    while stream.peek():
        document = _Document()
        try:
            _fill(document, stream)
        except JsonError as error:
            yield _read_cut_document(document, stream, error)
            return
        fields = Fields(document.values)
        if not _is_ours(fields):
            raise foreign("is JSON, but neither a -J file nor a --record file")
        if document.bad_measurement:
            raise document.bad_measurement
        yield read_record(fields, document.measurements) if fields.has("format") else read_nccl_json(fields)
        # Behind a document of ours it is damage, and must not make a folder skip the whole file.
        foreign = ReportError


def _fill(document: _Document, stream: JsonStream) -> None:
    for key in stream.object_keys():
        is_list = stream.peek() == "["
        if is_list and key == "measurements":
            _take_measurements(document, stream)
        elif is_list and key == "results":
            # One by one, so that those before a cut are kept.
            results: list[object] = []
            document.values[key] = results
            for result in stream.items():
                results.append(result)
        else:
            document.values[key] = stream.value()


def _take_measurements(document: _Document, stream: JsonStream) -> None:
    for index, item in enumerate(stream.items()):
        try:
            document.measurements.append(read_measurement(Fields(item, f"measurements[{index}]")))
        except ReportError as error:
            document.bad_measurement = document.bad_measurement or error


def _is_ours(document: Fields) -> bool:
    return document.text("format") == FORMAT if document.has("format") else {"config", "args"} <= {*document.names()}


def _read_cut_document(document: _Document, stream: JsonStream, error: JsonError) -> Run:
    """nccl-tests leaves its -J file unclosed when it fails. The whole rows in it are still of use."""
    fields = Fields(document.values)
    is_j_file = fields.has("results") and not fields.has("format") and _is_ours(fields)
    # With the last key in place the file was not cut; it is malformed.
    if not is_j_file or fields.has("end_time") or stream.rest_holds('"end_time"'):
        raise ReportError(f"is not valid JSON: {error}")
    run = read_nccl_json(fields)
    run.break_off(f"the JSON breaks off: {error}")
    return run
