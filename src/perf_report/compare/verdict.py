"""Decides whether one measurement got slower."""

from __future__ import annotations

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from ..model import Cell

# Three standard deviations of a normal distribution, in median absolute deviations.
_OUTLIER_DISTANCE = 4.45
# A single repeat is slow if it is this many tolerances above the baseline's range.
_SLOW_REPEAT_TOLERANCES = 2
# A smaller share of slow repeats, as 2 of 100, is what a busy host gives.
_FLAPPING_SHARE = 0.1
# No kernel runs in less; such a figure is the cost of a call that had nothing to do.
_IDLE_US = 1.0
_SHORTEST_US = 0.005
_FINE_ROUNDING = 0.005


class Verdict(Enum):
    SAME = "same"
    FASTER = "faster"
    SLOWER = "slower"
    UNCLEAR = "unclear"


@dataclass(frozen=True)
class Timing:
    """The median of the repeats, and their usual range: outliers are set aside, and rounding is added."""

    median_us: float
    low_us: float
    high_us: float
    # Every repeat, outliers too, as the least time that its rounding allows.
    repeats_us: tuple[float, ...] = ()

    @property
    def spread(self) -> float:
        return (self.high_us - self.low_us) / 2 / self.median_us

    def repeats_above(self, limit_us: float) -> int:
        return sum(time_us > limit_us for time_us in self.repeats_us)

    def share_above(self, limit_us: float) -> float:
        return self.repeats_above(limit_us) / len(self.repeats_us)


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    baseline: Timing | None
    new: Timing | None
    # New repeats that are slow, if the baseline has a smaller share of such.
    slow_repeats: int = 0

    @property
    def change(self) -> float | None:
        return self.new.median_us / self.baseline.median_us - 1 if self.baseline and self.new else None


def has_figure(cell: Cell) -> bool:
    return cell.time_us is not None or cell.cpu_time_us is not None


def judge(size: int, baseline_cells: Sequence[Cell], new_cells: Sequence[Cell], tolerance: float) -> Judgement:
    from_algbw = _algbw_is_finer([*baseline_cells, *new_cells])
    baseline, new = _timing(size, baseline_cells, from_algbw), _timing(size, new_cells, from_algbw)
    if not baseline or not new:
        return Judgement(Verdict.UNCLEAR, baseline, new)
    verdict = _verdict_of_medians(baseline, new, tolerance)
    if size == 0 or max(baseline.median_us, new.median_us) < _IDLE_US:
        return Judgement(Verdict.SAME if verdict == Verdict.SAME else Verdict.UNCLEAR, baseline, new)

    # A link that flaps leaves the median as it was.
    limit_us = baseline.high_us * (1 + _SLOW_REPEAT_TOLERANCES * tolerance)
    new_share, baseline_share = new.share_above(limit_us), baseline.share_above(limit_us)
    slow_repeats = new.repeats_above(limit_us) if new_share > baseline_share else 0
    if slow_repeats > 1 and new_share >= _FLAPPING_SHARE and new_share > 2 * baseline_share:
        verdict = Verdict.SLOWER
    elif slow_repeats and verdict != Verdict.SLOWER:
        verdict = Verdict.UNCLEAR
    return Judgement(verdict, baseline, new, slow_repeats)


def verdict_of_change(worsening: float, tolerance: float) -> Verdict:
    # Rounded, so that a change of exactly the tolerance is within it.
    if round(abs(worsening), 9) <= tolerance:
        return Verdict.SAME
    return Verdict.SLOWER if worsening > 0 else Verdict.FASTER


def _verdict_of_medians(baseline: Timing, new: Timing, tolerance: float) -> Verdict:
    if verdict_of_change(new.median_us / baseline.median_us - 1, tolerance) == Verdict.SAME:
        return Verdict.UNCLEAR if max(baseline.spread, new.spread) > tolerance else Verdict.SAME
    if new.low_us > baseline.high_us:
        return Verdict.SLOWER
    if new.high_us < baseline.low_us:
        return Verdict.FASTER
    return Verdict.UNCLEAR


def _algbw_is_finer(cells: Sequence[Cell]) -> bool:
    """The time column is absent with -C 1, and has only two digits from ten seconds up."""
    if any(cell.time_us is None for cell in cells):
        return True
    time_error = max(cell.time_rounding / max(cell.time_us or 0, _IDLE_US) for cell in cells)
    algbw_error = max(cell.algbw_rounding / cell.algbw if cell.algbw else 1.0 for cell in cells)
    return time_error > max(algbw_error, _FINE_ROUNDING)


def _timing(size: int, cells: Sequence[Cell], from_algbw: bool) -> Timing | None:
    samples = [sample for cell in cells if (sample := _sample(size, cell, from_algbw))]
    if not samples:
        return None
    median = statistics.median(sample.median_us for sample in samples)
    reach = _OUTLIER_DISTANCE * statistics.median(abs(sample.median_us - median) for sample in samples)
    usual = [sample for sample in samples if abs(sample.median_us - median) <= reach]
    low_us, high_us = min(sample.low_us for sample in usual), max(sample.high_us for sample in usual)
    return Timing(median, low_us, high_us, tuple(sample.low_us for sample in samples))


def _sample(size: int, cell: Cell, from_algbw: bool) -> Timing | None:
    if not from_algbw and cell.time_us is not None:
        time_us = max(cell.time_us, _SHORTEST_US)
        return Timing(time_us, time_us - cell.time_rounding, time_us + cell.time_rounding)
    if not size or cell.algbw is None or not (cell.algbw or cell.algbw_rounding):
        return None
    # A printed 0.00 still gives a least time, which is enough to see a collapse.
    algbw = cell.algbw or cell.algbw_rounding
    rates = (algbw, cell.algbw + cell.algbw_rounding, max(cell.algbw - cell.algbw_rounding, algbw / 1000))
    median_us, low_us, high_us = (size / 1000 / rate for rate in rates)
    return Timing(median_us, low_us, high_us)
