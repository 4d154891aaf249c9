"""Decides whether one measurement got slower."""

from __future__ import annotations

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from ..model import Cell

# Three standard deviations of a normal distribution, in median absolute deviations.
_OUTLIER_DISTANCE = 4.45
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
    """The median of the repeats, and their range with outliers removed and rounding added."""

    median_us: float
    low_us: float
    high_us: float

    @property
    def spread(self) -> float:
        return (self.high_us - self.low_us) / 2 / self.median_us


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    baseline: Timing | None = None
    new: Timing | None = None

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
    change = new.median_us / baseline.median_us - 1
    # Rounded, so that a change of exactly the tolerance is within it.
    if round(abs(change), 9) <= tolerance:
        noisy = max(baseline.spread, new.spread) > tolerance
        verdict = Verdict.UNCLEAR if noisy else Verdict.SAME
    elif size == 0 or max(baseline.median_us, new.median_us) < _IDLE_US:
        verdict = Verdict.UNCLEAR
    elif new.low_us > baseline.high_us:
        verdict = Verdict.SLOWER
    elif new.high_us < baseline.low_us:
        verdict = Verdict.FASTER
    else:
        verdict = Verdict.UNCLEAR
    return Judgement(verdict, baseline, new)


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
    return Timing(median, min(sample.low_us for sample in usual), max(sample.high_us for sample in usual))


def _sample(size: int, cell: Cell, from_algbw: bool) -> Timing | None:
    if not from_algbw and cell.time_us is not None:
        time_us = max(cell.time_us, _SHORTEST_US)
        return Timing(time_us, time_us - cell.time_rounding, time_us + cell.time_rounding)
    if not size or cell.algbw is None or not (cell.algbw or cell.algbw_rounding):
        return None
    # A printed 0.00 still gives a least time, which is enough to see a collapse.
    algbw = cell.algbw or cell.algbw_rounding
    rates = (algbw, cell.algbw + cell.algbw_rounding, max(cell.algbw - cell.algbw_rounding, algbw / 1000))
    return Timing(*(size / 1000 / rate for rate in rates))
