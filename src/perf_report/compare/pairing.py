"""Groups the repeats on each side, and pairs the groups that measure the same thing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..model import BANDWIDTH_ROUNDING, Run

_FACTOR_TOLERANCE = 0.005


@dataclass(frozen=True)
class Pair:
    """Either side is empty where the other has no counterpart."""

    baseline: list[Run]
    new: list[Run]


def identity(run: Run) -> dict[str, object]:
    return {
        "collective": run.collective,
        "rank count": run.ranks,
        "GPU model": run.model_without_maker,
        "backend": run.backend,
        "GPUs": "computing" if "compute_load" in run.options else "idle",
    }


def differences(baseline: Run, new: Run) -> list[str]:
    ours, theirs = identity(baseline), identity(new)
    found = [
        f"{name} {ours[name]} against {theirs[name]}"
        for name in ours
        if ours[name] is not None and theirs[name] is not None and ours[name] != theirs[name]
    ]
    if not found and None in (baseline.collective, new.collective, baseline.ranks, new.ranks):
        return _factor_difference(baseline, new)
    return found


def pair_runs(baseline: Sequence[Run], new: Sequence[Run]) -> list[Pair]:
    baseline_groups, unpaired = _group_repeats(baseline), _group_repeats(new)
    partners: dict[int, list[Run]] = {}

    def pair_where(match: Callable[[Run, Run], bool]) -> None:
        for index, group in enumerate(baseline_groups):
            if index in partners:
                continue
            for place, other in enumerate(unpaired):
                if match(group[0], other[0]):
                    partners[index] = unpaired.pop(place)
                    break

    pair_where(_are_repeats)
    pair_where(lambda ours, theirs: not differences(ours, theirs))
    # What is paired from here on is unlike, and is compared only by force.
    pair_where(lambda ours, theirs: ours.collective == theirs.collective)
    if not partners:
        pair_where(lambda ours, theirs: True)
    pairs = [Pair(group, partners.get(index, [])) for index, group in enumerate(baseline_groups)]
    return pairs + [Pair([], group) for group in unpaired]


def _group_repeats(runs: Sequence[Run]) -> list[list[Run]]:
    groups: list[list[Run]] = []
    for run in (run for run in runs if run.rows):
        group = next((group for group in groups if _are_repeats(group[0], run)), None)
        if group is None:
            groups.append([run])
        else:
            group.append(run)
    return groups


def _are_repeats(one: Run, other: Run) -> bool:
    if identity(one) != identity(other) or differences(one, other):
        return False
    return one.collective is not None or _fingerprint(one) == _fingerprint(other)


def _fingerprint(run: Run) -> tuple[object, ...]:
    """Old logs do not name their collective, but most collectives fill these columns differently."""
    row = run.rows[0]
    return (row.redop, row.root, *(cell.checked for cell in row.cells.values()))


def _factor_difference(baseline: Run, new: Run) -> list[str]:
    """busbw / algbw follows from the collective and the rank count, so it can stand in for them."""
    (ours, our_error), (theirs, their_error) = _bus_factor(baseline), _bus_factor(new)
    if abs(ours - theirs) <= our_error + their_error + _FACTOR_TOLERANCE:
        return []
    return [f"busbw/algbw {ours:.2f} against {theirs:.2f}, so the collective or the rank count differs"]


def _bus_factor(run: Run) -> tuple[float, float]:
    """The factor and the most by which rounding may have moved it."""
    estimates = (
        ((BANDWIDTH_ROUNDING + 2 * cell.algbw_rounding) / cell.algbw, cell.busbw / cell.algbw)
        for row in run.rows
        for cell in row.cells.values()
        if cell.algbw and cell.busbw is not None
    )
    error, factor = min(estimates, default=(float("inf"), 0.0))
    return factor, error
