"""Among thousands of figures, some decline by chance. Those are unclear."""

from __future__ import annotations

import statistics
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from .outcome import ALL_HOSTS, HostLine
from .verdict import Verdict

_FEWEST_LINES_TO_SHOW_SCATTER = 8
# Of 8,192 healthy rails, none is likely to lie this many standard deviations out.
_DEVIATIONS_OF_CHANCE = 5
# Of a normal distribution, a quarter lies within this many standard deviations.
_QUARTER_WIDTH = 0.319


class FigureChange(NamedTuple):
    # The line's part, without a direction.
    part: str
    line: HostLine
    # If it is a decline: it rests on more than one reading.
    repeats: bool


def lines_beyond_chance(changes: Sequence[FigureChange]) -> list[HostLine]:
    """A line for each change, and one for each part in which most hosts declined, as they repeat each other."""
    noise = _noise([one.line.change for one in changes if one.line.change is not None])

    def stands_out(line: HostLine) -> bool:
        return line.verdict == Verdict.SLOWER and (line.change is None or abs(line.change) >= noise)

    lines = []
    by_part: dict[str, list[HostLine]] = {}
    for part, line, repeats in changes:
        by_part.setdefault(part, []).append(line)
        is_chance = line.verdict == Verdict.SLOWER and not (repeats and stands_out(line))
        lines.append(replace(line, verdict=Verdict.UNCLEAR) if is_chance else line)
    for part, members in by_part.items():
        declines = sorted(filter(stands_out, members), key=lambda line: -abs(line.change or 1.0))
        if 2 * len(declines) > len(members):
            lines.append(replace(declines[len(members) // 2], host=ALL_HOSTS, part=f"{part}, median host"))
    return lines


def _noise(changes: Sequence[float]) -> float:
    if len(changes) < _FEWEST_LINES_TO_SHOW_SCATTER:
        return 0.0
    # The nearest quarter gives the scatter even if half of the cluster has declined.
    centre = statistics.median_high(changes)
    deviation = sorted(abs(change - centre) for change in changes)[len(changes) // 4] / _QUARTER_WIDTH
    return _DEVIATIONS_OF_CHANCE * deviation
