"""Tells a regression from a spike. Healthy machines have lone cells that are 5% to 15% slower than their peers'."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from ..series import Operation, Point
from .outcome import Line
from .verdict import Verdict

_LONGEST_CHANCE_STREAK = 3
_REPEATS_THAT_CONFIRM = 3
# A time is far out at this many tolerances: by default 1.5 times the baseline's, or 2.5 times at small sizes.
_FAR_OUT_TOLERANCES = 10
_FAR_OUT_CELLS_THAT_CONFIRM = 3


def find_spikes(lines: Sequence[Line]) -> set[Point]:
    """The slower cells that nothing else bears out."""
    sweeps: dict[Operation, list[Line]] = {}
    for line in lines:
        sweeps.setdefault(line.point.operation, []).append(line)
    confirmed = {line.point for sweep in sweeps.values() for line in _confirmed(sweep)}
    return {line.point for line in lines if _is_slower(line)} - confirmed


def _confirmed(sweep: Sequence[Line]) -> Iterator[Line]:
    by_size: dict[int, list[Line]] = {}
    for line in sorted(sweep, key=lambda line: line.point.size):
        by_size.setdefault(line.point.size, []).append(line)
    yield from _whole_rows(list(by_size.values()))
    for placement in {line.point.placement for line in sweep}:
        yield from _streaks([line for row in by_size.values() for line in row if line.point.placement == placement])
    yield from _far_out(sweep)


def _whole_rows(rows: Sequence[Sequence[Line]]) -> Iterator[Line]:
    """A size that is slower in every placement, if its repeats or a neighbouring size agree."""
    for index, row in enumerate(rows):
        if not all(map(_is_slower, row)):
            continue
        neighbours = [rows[other] for other in (index - 1, index + 1) if 0 <= other < len(rows)]
        # A size under another tolerance, or one that moves nothing, cannot speak against this one.
        like = [other for other in neighbours if other[0].tolerance == row[0].tolerance and other[0].point.size]
        repeated = all(line.repeats[1] >= _REPEATS_THAT_CONFIRM for line in row)
        if repeated or not like or any(all(map(_is_slower, other)) for other in neighbours):
            yield from row


def _streaks(curve: Sequence[Line]) -> Iterator[Line]:
    """One placement that is slower at size after size."""
    for _, group in groupby(curve, key=_is_slower):
        streak = list(group)
        if len(streak) > _LONGEST_CHANCE_STREAK:
            yield from streak


def _far_out(sweep: Sequence[Line]) -> Iterator[Line]:
    """A link that flaps hits cells here and there, but hard, and more than once."""
    lines = [line for line in sweep if _is_slower(line) and _far_out_repeats(line)]
    for line in lines:
        if len(lines) >= _FAR_OUT_CELLS_THAT_CONFIRM or _far_out_repeats(line) > 1:
            yield line


def _far_out_repeats(line: Line) -> int:
    baseline, new = line.judgement.baseline, line.judgement.new
    if not baseline or not new:
        return 0
    return new.repeats_above(baseline.high_us * (1 + _FAR_OUT_TOLERANCES * line.tolerance))


def _is_slower(line: Line) -> bool:
    return line.verdict == Verdict.SLOWER
