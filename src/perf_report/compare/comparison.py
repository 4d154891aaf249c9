"""Compares two sets of runs, and decides whether the new one passes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..model import Cell, ReportError, Run, Status
from ..series import Operation, Point, median_of_known, repeats_by_point
from ..wording import counted, first_few, identity_text, size_text, status_text
from .changes import list_changes
from .outcome import Comparison, Line, Rules, Section
from .pairing import Pair, differences, identity, pair_runs
from .spikes import find_spikes
from .verdict import Verdict, has_figure, judge

_SMALLEST_BANDWIDTH_BOUND = 1 << 20
_Repeats = dict[Point, list[Cell]]


def compare(baseline: Sequence[Run], new: Sequence[Run], rules: Rules) -> Comparison:
    comparison = Comparison(rules.strict)
    comparison.faults += [f"new run {status_text(run)}" for run in new if run.status != Status.OK]
    unsound = [run for run in baseline if run.status != Status.OK]
    if not any(run.rows for run in baseline):
        raise ReportError(f"the baseline has no rows: {first_few([status_text(run) for run in unsound])}")
    new_run_failed = bool(comparison.faults)
    objections: list[str] = []
    uncovered = False
    for pair in pair_runs(baseline, new):
        uncovered |= _compare_pair(pair, rules, comparison, objections)

    for run in unsound:
        # A pasted table has no footer, yet serves well if it has every row that the new run has.
        usable = run.status == Status.TRUNCATED and not uncovered
        (comparison.notes if usable or new_run_failed else objections).append(f"baseline {status_text(run)}")
    comparison.refuse_unless_forced(objections, rules)
    return comparison


def _compare_pair(pair: Pair, rules: Rules, comparison: Comparison, objections: list[str]) -> bool:
    """Returns whether the new side has rows that the baseline lacks."""
    runs = pair.new + pair.baseline
    title = identity_text(runs[0])
    # For sendrecv the op is only a label, which old layouts leave out.
    ignore_redop = any(run.collective == "sendrecv" for run in runs)
    before, after = (_measured(side, ignore_redop) for side in (pair.baseline, pair.new))
    lost = [point for point in before if point not in after]
    added = [point for point in after if point not in before]
    if lost:
        comparison.faults.append(f"{title}: the new run lost {_points_text(lost)}")
    if added:
        comparison.notes.append(f"{title}: not compared, as the baseline lacks {_points_text(added)}")
    if not pair.baseline or not pair.new:
        return bool(added)

    unlike = differences(pair.baseline[0], pair.new[0])
    if not unlike and added and len(lost) == len(before):
        unlike = ["no size, type and op in common"]
    if unlike:
        objections.append(f"unlike runs {pair.baseline[0].name} and {pair.new[0].name}: {', '.join(unlike)}")
    ours, theirs = identity(pair.baseline[0]), identity(pair.new[0])
    if unknown := [name for name in ours if None in (ours[name], theirs[name])]:
        comparison.notes.append(f"{title}: not known on both sides: {', '.join(unknown)}")
    if not any(cell.checked for cells in after.values() for cell in cells):
        comparison.notes.append(f"{title}: the new run did not check its data")
    lines = _without_spikes(_lines(before, after, rules), title, comparison.notes)
    if unsteady := [line.point for line in lines if line.judgement.slow_repeats and line.repeats[1] > 1]:
        comparison.notes.append(f"{title}: slow repeats in {_points_text(unsteady)}")
    comparison.sections.append(Section(title, lines, list_changes(pair.baseline, pair.new)))
    return bool(added)


def _without_spikes(lines: list[Line], title: str, notes: list[str]) -> list[Line]:
    spikes = find_spikes(lines)
    if spikes:
        rows = _points_text([line.point for line in lines if line.point in spikes])
        notes.append(f"{title}: unclear, as neither neighbours nor repeats bear out the slower cells of {rows}")
    return [
        replace(line, judgement=replace(line.judgement, verdict=Verdict.UNCLEAR)) if line.point in spikes else line
        for line in lines
    ]


def _measured(runs: Sequence[Run], ignore_redop: bool) -> _Repeats:
    # With -n 0 every time is 0, which is no speed.
    timed = [run for run in runs if run.options.get("iterations") != "0"]
    repeats = repeats_by_point(timed, ignore_redop=ignore_redop)
    return {point: kept for point, cells in repeats.items() if (kept := list(filter(has_figure, cells)))}


def _points_text(points: Sequence[Point]) -> str:
    rows = list(dict.fromkeys((point.size, point.operation) for point in points))
    names = [f"{size_text(size)} {operation}" for size, operation in rows]
    return f"{counted(len(rows), 'row')} ({first_few(names, ', ')})"


def _lines(before: _Repeats, after: _Repeats, rules: Rules) -> list[Line]:
    starts = _bandwidth_bound_starts(before)
    # Scatter and rounding leave two measurements in doubt, but not one with itself.
    is_one_measurement = before == after
    lines = []
    for point in (point for point in before if point in after):
        start = starts.get((point.operation, point.placement)) if rules.bandwidth_from is None else rules.bandwidth_from
        bandwidth_bound = start is not None and point.size >= start
        tolerance = rules.bandwidth_tolerance if bandwidth_bound else rules.latency_tolerance
        old, new = before[point], after[point]
        old_busbw, new_busbw = (median_of_known(cell.busbw for cell in cells) for cells in (old, new))
        judgement = judge(point.size, old, new, tolerance)
        if is_one_measurement:
            judgement = replace(judgement, verdict=Verdict.SAME)
        lines.append(Line(point, bandwidth_bound, tolerance, judgement, old_busbw, new_busbw, (len(old), len(new))))
    return lines


def _bandwidth_bound_starts(baseline: _Repeats) -> dict[tuple[Operation, str], int]:
    """At half of a curve's peak rate, moving the bytes takes as long as the fixed cost."""
    curves: dict[tuple[Operation, str], dict[int, float]] = {}
    for point, cells in baseline.items():
        if point.size >= _SMALLEST_BANDWIDTH_BOUND:
            algbw = median_of_known(cell.algbw for cell in cells) or 0.0
            curves.setdefault((point.operation, point.placement), {})[point.size] = algbw
    halves = {curve: max(rates.values()) / 2 for curve, rates in curves.items()}
    return {curve: min(size for size in rates if rates[size] >= halves[curve]) for curve, rates in curves.items()}
