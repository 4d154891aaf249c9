"""Picks the one size by which like runs are held against each other."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..model import Run
from ..series import Operation, median_of_known, repeats_by_point
from ..wording import size_text
from .jobs import Job
from .kinds import Kind, Member, kinds_of
from .restrictions import reduces_slowly, restrictions_of

_Point = tuple[int, Operation]
# Some collectives round the size down to a multiple of their ranks, so a host with a GPU fewer has other sizes.
_SAME_SIZE_WITHIN = 0.001


@dataclass(frozen=True)
class Figure:
    job: Job
    test: str
    setting: str
    size: int | None
    busbw: float | None
    # How the run differs from the others of its setting, and what holds it back. Either may be empty.
    oddity: str
    restrictions: list[str]


def figures_of(jobs: Sequence[Job]) -> Iterator[Figure]:
    for kind in kinds_of(jobs):
        yield from _figures_of_kind(kind)


def _figures_of_kind(kind: Kind) -> Iterator[Figure]:
    """Takes the largest size that most of the runs have; then the same again among the rest."""
    sizes = {row.size for member in kind.members if not member.oddity for row in member.job.run.rows}
    waiting = [(member, _rates(member.job.run, sizes)) for member in kind.members if member.job.run.ended_well]
    failed = [member for member in kind.members if not member.job.run.ended_well]
    while waiting:
        point = _common_point([rates for _, rates in waiting], kind.test)
        yield from (_figure(kind, member, point, rates[point]) for member, rates in waiting if point in rates)
        # A failed run may have no rows, so it counts with the most of its kind.
        yield from (_figure(kind, member, point, None) for member in failed)
        failed = []
        waiting = [(member, rates) for member, rates in waiting if point not in rates]
    yield from (_figure(kind, member, None, None) for member in failed)


def _common_point(runs: Sequence[dict[_Point, float]], test: str) -> _Point:
    tally = Counter(point for rates in runs for point in rates)
    majority = min(len(runs) // 2 + 1, max(tally.values()))
    common = (point for point in tally if tally[point] >= majority)
    return max(common, key=lambda point: (point[0], not reduces_slowly(point[1], test)))


def _figure(kind: Kind, member: Member, point: _Point | None, busbw: float | None) -> Figure:
    # A host's own odd setting is no excuse for it.
    usual = next(one for one in kind.members if not one.oddity) if member.oddity else member
    restrictions = list(restrictions_of(usual.job.like, len(member.job.hosts)))
    size, operation_words = None, []
    if point:
        size, operation = point
        operation_words = [size_text(size), str(operation)]
        if reduces_slowly(operation, kind.test):
            restrictions.append(f"{operation.type} {operation.redop}")
    setting = ", ".join([kind.shape, *operation_words, *kind.conditions])
    return Figure(member.job, kind.test, setting, size, busbw, member.oddity, restrictions)


def _rates(run: Run, usual_sizes: set[int]) -> dict[_Point, float]:
    """The median of the cycles, in the better placement: one spike must not mark a pair."""
    rates: dict[_Point, float] = {}
    for point, cells in repeats_by_point([run]).items():
        busbw = median_of_known(cell.busbw for cell in cells)
        if point.size and busbw is not None:
            key = (_as_usual(point.size, usual_sizes), point.operation)
            rates[key] = max(busbw, rates.get(key, 0.0))
    return rates


def _as_usual(size: int, usual_sizes: set[int]) -> int:
    if size in usual_sizes:
        return size
    return next((usual for usual in usual_sizes if math.isclose(usual, size, rel_tol=_SAME_SIZE_WITHIN)), size)
