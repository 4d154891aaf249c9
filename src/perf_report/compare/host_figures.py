"""Holds each host's best figures against its own earlier ones. Who is at fault is for the records to say."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..cluster.check import NETWORK, ClusterCheck
from ..cluster.node_figures import NodeFigure, Part, latencies_by_partner, node_figures
from .chance import FigureChange, lines_beyond_chance
from .outcome import HostLine, Rules
from .verdict import Verdict, verdict_of_change

# Three times as long, as for cluster_check: more switches may lie between the hosts that are left.
_LATENCY_TOLERANCE_OF_STRANGERS = 2.0


class HostFigures:
    def __init__(self, baseline: ClusterCheck, new: ClusterCheck, new_names: dict[str, str], rules: Rules) -> None:
        """`new_names` has the hosts of both checks: by the name in the baseline, that in the new one."""
        self._baseline, self._new, self._new_names, self._rules = baseline, new, new_names, rules
        self._before, self._after = node_figures(baseline), node_figures(new)
        still_there = set(new.lasting_names.values())
        self._gone = {name for name, lasting in baseline.lasting_names.items() if lasting not in still_there}
        self._labels = new.machines

    def lines(self) -> list[HostLine]:
        return lines_beyond_chance(list(self._speeds())) + lines_beyond_chance(list(self._latencies()))

    def lost(self) -> list[str]:
        """The parts that only the baseline measured."""
        return [
            f"{self._labels[host]} {part}"
            for old, host in self._new_names.items()
            for part in self._before[old]
            if part not in self._after[host]
        ]

    def _has_lost_any(self, partners: Iterable[str]) -> bool:
        """Healthy pairs differ, so a host's best may have left with a partner."""
        return not self._gone.isdisjoint(partners)

    def _speeds(self) -> Iterator[FigureChange]:
        for old, host in self._new_names.items():
            before, after = self._before[old], self._after[host]
            for part in sorted(before.keys() & after.keys()):
                if directions := list(self._directions(host, part, before[part], after[part])):
                    yield _worse(directions)

    def _directions(self, host: str, part: Part, before: NodeFigure, after: NodeFigure) -> Iterator[FigureChange]:
        tolerance = self._rules.bandwidth_tolerance
        if self._has_lost_any(partner for one in before.directions.values() for partner in one.busbw_by_partner):
            tolerance = max(tolerance, self._new.criteria.tolerance)
        # Among thousands of rails, some have two slow probes by chance. A real decline slows the exchange too.
        exchange_fell = not before.duplex_busbw or (after.duplex_busbw or 0.0) < before.duplex_busbw * (1 - tolerance)
        for way, earlier in before.directions.items():
            if earlier.best and (now := after.directions.get(way)):
                verdict = verdict_of_change(1 - (now.best or 0.0) / earlier.best, tolerance)
                name = f"{part}, {way}"
                line = HostLine(self._labels[host], name, "GB/s", earlier.best, now.best, tolerance, verdict)
                repeats = len(now.readings) > 1 and now.readings[0] < _runner_up(earlier.readings) * (1 - tolerance)
                yield FigureChange(str(part), line, (repeats and exchange_fell) or now.best is None)

    def _latencies(self) -> Iterator[FigureChange]:
        before, after = latencies_by_partner(self._baseline, NETWORK), latencies_by_partner(self._new, NETWORK)
        for old, host in self._new_names.items():
            if old in before and host in after:
                tolerance = self._rules.latency_tolerance
                if self._has_lost_any(before[old]):
                    tolerance = max(tolerance, _LATENCY_TOLERANCE_OF_STRANGERS)
                earlier, now = (sorted(map(min, side.values())) for side in (before[old], after[host]))
                verdict = verdict_of_change(now[0] / earlier[0] - 1, tolerance)
                line = HostLine(self._labels[host], "latency", "us", earlier[0], now[0], tolerance, verdict)
                yield FigureChange("latency", line, len(now) > 1 and now[0] > _runner_up(earlier) * (1 + tolerance))


def _runner_up(readings: list[float]) -> float:
    """They come best first. The best may be of an unusually fast pair, which need not meet again."""
    return readings[min(1, len(readings) - 1)]


def _worse(directions: list[FigureChange]) -> FigureChange:
    """The direction is named only if the other fares differently."""
    worse = min(directions, key=_worst_first)
    if len({one.line.verdict for one in directions}) == 1:
        return worse._replace(line=replace(worse.line, part=worse.part))
    return worse


def _worst_first(change: FigureChange) -> tuple[bool, float]:
    line = change.line
    return not (line.verdict == Verdict.SLOWER and change.repeats), (line.new or 0.0) / line.baseline
