"""Holds each host's slowest GPU against its earlier one, in each of the GPUs' own tests."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..cluster.check import ClusterCheck
from ..cluster.gpu_figures import GPU_TESTS, HOST_LINK, HOST_LINK_TOLERANCE, GpuFigures, gpu_figures
from ..wording import hosts_text
from .chance import FigureChange, lines_beyond_chance
from .outcome import HostLine, Rules
from .verdict import verdict_of_change


class _Sides(NamedTuple):
    host: str
    before: GpuFigures
    after: GpuFigures

    @property
    def gpus(self) -> list[int]:
        """Both sides take the same GPUs, or one that the baseline left out could look like a decline."""
        return [gpu for gpu in self.after.readings if self.before.readings.get(gpu)]

    @property
    def is_lost(self) -> bool:
        return any(self.before.readings.values()) and not self.after.readings and not self.after.has_set_aside


class HostGpus:
    def __init__(self, baseline: ClusterCheck, new: ClusterCheck, new_names: dict[str, str], rules: Rules) -> None:
        """`new_names` has the hosts of both checks: by the name in the baseline, that in the new one."""
        labels = new.machines
        self._sides: dict[str, list[_Sides]] = {}
        self._tolerances: dict[str, float] = {}
        for test, part in GPU_TESTS.items():
            before, after = gpu_figures(baseline, test), gpu_figures(new, test)
            self._sides[part] = [_Sides(labels[host], before[old], after[host]) for old, host in new_names.items()]
            of_check = HOST_LINK_TOLERANCE if test == HOST_LINK else new.criteria.tolerance
            self._tolerances[part] = max(rules.bandwidth_tolerance, of_check)

    def lines(self) -> list[HostLine]:
        # Each test by itself, or the scatter of the host links would hide a decline in the others.
        return [line for part in self._sides for line in lines_beyond_chance(list(self._changes(part)))]

    def lost(self) -> list[str]:
        """The tests that only the baseline measured."""
        return [f"{one.host} {part}" for part, hosts in self._sides.items() for one in hosts if one.is_lost]

    def notes(self) -> list[str]:
        parts_by_hosts: dict[str, list[str]] = {}
        for part, hosts in self._sides.items():
            # A record without these tests has nothing that the other could have been compared with.
            tested = (
                one for one in hosts if all(side.readings or side.has_set_aside for side in (one.before, one.after))
            )
            if names := [one.host for one in tested if one.before.has_set_aside or one.after.has_set_aside]:
                parts_by_hosts.setdefault(hosts_text(names), []).append(part)
        return [
            f"not compared on GPUs of {names} that another process used or a check left unjudged: {', '.join(parts)}"
            for names, parts in parts_by_hosts.items()
        ]

    def _changes(self, part: str) -> Iterator[FigureChange]:
        tolerance = self._tolerances[part]
        for one in self._sides[part]:
            if gpus := one.gpus:
                earlier, now = min(map(one.before.best, gpus)), min(map(one.after.best, gpus))
                verdict = verdict_of_change(1 - now / earlier, tolerance)
                line = HostLine(one.host, part, one.before.unit, earlier, now or None, tolerance, verdict)
                slow = (gpu for gpu in gpus if one.after.best(gpu) < earlier * (1 - tolerance))
                yield FigureChange(part, line, not now or sum(len(one.after.readings[gpu]) for gpu in slow) > 1)
