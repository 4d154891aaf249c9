"""Names the collective of each run. Old logs do not, so whatever tells two of them apart goes into a label."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from ..model import BANDWIDTH_ROUNDING, IN_PLACE, Row, Run
from .jobs import Job

_ALL_REDUCE = "all_reduce"
_UNNAMED = "unnamed"
_UNCHECKED = "unchecked"
# The share by which a printed time may be off.
_TOLERANCE = 0.01
_ELEMENT_BYTES = {
    **dict.fromkeys(("int8", "uint8", "f8e4m3", "f8e5m2"), 1),
    **dict.fromkeys(("half", "bfloat16"), 2),
    **dict.fromkeys(("int32", "uint32", "float"), 4),
    **dict.fromkeys(("int64", "uint64", "double"), 8),
}
# The first that fits counts, so a name comes before those that it contains.
_SPELLINGS = {
    _ALL_REDUCE: "all.?reduce",
    "all_gather": "all.?gather",
    "reduce_scatter": "reduce.?scatter",
    "alltoallv": "all.?(?:to|2).?allv|a2av",
    "alltoall": "all.?(?:to|2).?all|a2a",
    "sendrecv": "send.?recv",
    "broadcast": "broadcast|bcast",
    **{name: name for name in ("reduce", "gather", "scatter", "hypercube")},
}
_ANY_SPELLING = "|".join(f"(?P<{name}>{spelling})" for name, spelling in _SPELLINGS.items())
_NAME_IN_A_PATH = re.compile(f"(?<![a-z0-9])(?:{_ANY_SPELLING})(?:perf)?(?![a-z])", re.IGNORECASE)


def collectives_of(jobs: Sequence[Job]) -> list[str]:
    """For each job a name, or else a label. A file's name is no proof, so it only keeps runs apart."""
    labels = [job.run.collective or _label(job.like) for job in jobs]
    hints = [_hint(job, place) for job, place in zip(jobs, _places_among_twins(jobs, labels))]
    hints_per_label = Counter(label for label, _ in set(zip(labels, hints)))
    return [
        f"{label}, {hint}" if hint and label.startswith(_UNNAMED) and hints_per_label[label] > 1 else label
        for label, hint in zip(labels, hints)
    ]


def _label(run: Run) -> str:
    if run.collective:
        return run.collective
    ratio = _ratio_of_bandwidths(run)
    if ratio == "2(n-1)/n":
        return _ALL_REDUCE
    remarks = [f"busbw/algbw {ratio}"] if ratio else []
    if run.rows:
        remarks += _remarks_on(_largest_row(run))
    return f"{_UNNAMED} ({', '.join(remarks)})" if remarks else _UNNAMED


def _ratio_of_bandwidths(run: Run) -> str | None:
    cells = (cell for row in run.rows for cell in row.cells.values())
    algbw, busbw = max(((cell.algbw, cell.busbw) for cell in cells if cell.algbw and cell.busbw), default=(0.0, 0.0))
    if not algbw or not run.ranks:
        return None
    share = (run.ranks - 1) / run.ranks
    # The first that fits counts. So all_reduce needs the others ruled out, which two ranks cannot do.
    for name, factor in {"(n-1)/n": share, "1": 1.0, "2(n-1)/n": 2 * share}.items():
        if abs(busbw - factor * algbw) <= BANDWIDTH_ROUNDING * (1 + factor) + _TOLERANCE * busbw:
            return name
    return None


def _largest_row(run: Run) -> Row:
    return max(run.rows, key=lambda row: row.size)


def _remarks_on(row: Row) -> Iterator[str]:
    """The count tells alltoall from sendrecv, and the check in place tells it from all_gather."""
    element_bytes = _ELEMENT_BYTES.get(row.type or "")
    if element_bytes and row.count is not None and row.count * element_bytes < row.size:
        yield "count per rank"
    unchecked = [placement for placement, cell in row.cells.items() if not cell.checked]
    if len(unchecked) == len(row.cells):
        yield _UNCHECKED
    elif unchecked == [IN_PLACE]:
        yield "in place unchecked"


def _places_among_twins(jobs: Sequence[Job], labels: Sequence[str]) -> Iterator[int | None]:
    """Unchecked runs that look alike, in one file and on the same hosts, may be a loop over the collectives."""
    keys = [(job.run.file, frozenset(job.hosts), label) for job, label in zip(jobs, labels)]
    twins = Counter(keys)
    runs_so_far: Counter[tuple[str, frozenset[str]]] = Counter()
    for job, (file, hosts, label) in zip(jobs, keys):
        runs_so_far[file, hosts] += 1
        is_open = job.like.rows and _UNCHECKED in _remarks_on(_largest_row(job.like))
        yield runs_so_far[file, hosts] if is_open and twins[file, hosts, label] > 1 else None


def _hint(job: Job, place: int | None) -> str:
    names = _names_in_path(job.run.file)
    if place and len(names) != 1:
        return f"run {place} of its file"
    return f"filed as {' and '.join(names)}" if names else ""


def _names_in_path(path: str) -> list[str]:
    """Those in the file's name, or else in the nearest folder that has any."""
    for part in reversed(PurePath(path).parts):
        if names := {match.lastgroup or "" for match in _NAME_IN_A_PATH.finditer(part)}:
            return sorted(names)
    return []
