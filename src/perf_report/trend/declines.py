"""Finds the figures that have fallen from their own earlier level, and stay there."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import takewhile

from ..cluster.check import NETWORK, ClusterCheck, Node
from .readings import Quantity, Series, method_of, series_of

# A level counts once it has lasted for this many checks, and so does a decline.
NIGHTS_IN_A_ROW = 3
FEWEST_NIGHTS = 2 * NIGHTS_IN_A_ROW
# About four standard deviations, in the units of `_step`.
_STEPS_OF_CHANCE = 2.5
# If half of all pairs are slow by design, one host in a million meets only those.
_STRANGERS_THAT_CONFIRM = 20
# Of two, one bad host would slow both.
_FEWEST_HOSTS_OF_A_SWITCH = 3


class Extent(Enum):
    CLUSTER = "cluster"
    SWITCH = "switch"
    HOST = "host"


@dataclass(frozen=True)
class Decline:
    extent: Extent
    # Of the host, or of the leaf or the domain.
    name: str
    quantity: Quantity
    # By night; of the median host, unless the extent is one host.
    speeds: dict[int, float]
    level: float
    since: int
    # Those of a switch that fell.
    members: Sequence[str] = ()

    @property
    def now(self) -> float:
        return statistics.median(list(self.speeds.values())[-NIGHTS_IN_A_ROW:])


@dataclass(frozen=True)
class Declines:
    # The checks that were compared.
    nights: list[int]
    # Those with enough figures to tell.
    hosts: set[str]
    found: list[Decline]


def find_declines(checks: Sequence[ClusterCheck]) -> Declines:
    nights = _comparable_nights(checks)
    nodes: dict[str, Node] = {}
    for night in nights:
        names = checks[night].lasting_names
        nodes |= {names[node.name]: node for node in checks[night].nodes}
    hosts: set[str] = set()
    found: list[Decline] = []
    for quantity, series in series_of(checks, nights).items():
        switches = {name: node.leaf if quantity.route == NETWORK else node.domain for name, node in nodes.items()}
        course = _Course(quantity, series)
        hosts |= course.levels.keys()
        found += course.declines(switches if quantity.route else {})
    return Declines(nights, hosts, found)


def _comparable_nights(checks: Sequence[ClusterCheck]) -> list[int]:
    """Those of the latest method that has enough, so that one odd run does not hide the rest."""
    by_method: dict[str, list[int]] = {}
    for night, check in enumerate(checks):
        if check.has_measured:
            by_method.setdefault(method_of(check), []).append(night)
    return max(by_method.values(), key=lambda nights: (len(nights) >= FEWEST_NIGHTS, nights[-1]), default=[])


class _Course:
    """One quantity, over all hosts."""

    def __init__(self, quantity: Quantity, series: Mapping[str, Series]) -> None:
        self._quantity, self._series = quantity, series
        self._speeds = {host: {night: one.speed for night, one in own.items()} for host, own in series.items()}
        self.levels = {host: _level(own) for host, own in self._speeds.items() if len(own) >= FEWEST_NIGHTS}
        # What all hosts lose alike is no host's own decline.
        self._usual_shares = self._median_shares(self.levels)
        self._usual_step = statistics.median([_step(self._speeds[host]) for host in self.levels] or [0.0])

    def declines(self, switches: Mapping[str, str | None]) -> Iterator[Decline]:
        if not self.levels:
            return
        usual = self._median_speeds(self.levels)
        level = _level(usual)
        if low := _last_nights_under(usual, dict.fromkeys(usual, level * (1 - self._margin(_step(usual))))):
            yield Decline(Extent.CLUSTER, "", self._quantity, usual, level, low[0])

        lows = {host: low for host in self.levels if (low := self._low_nights(host))}
        sizes, fallen = (Counter(map(switches.get, hosts)) for hosts in (self.levels, lows))
        for switch, count in fallen.items():
            members = [host for host in lows if switches.get(host) == switch]
            if switch and count >= _FEWEST_HOSTS_OF_A_SWITCH and 2 * count > sizes[switch]:
                level = statistics.median(self.levels[host] for host in members)
                since = statistics.median_low(lows[host][0] for host in members)
                speeds = self._median_speeds(members)
                yield Decline(Extent.SWITCH, switch, self._quantity, speeds, level, since, members)
                continue
            for host in members:
                if not self._quantity.route or self._partners_bear_out(host, lows[host]):
                    speeds, level = self._speeds[host], self.levels[host]
                    yield Decline(Extent.HOST, host, self._quantity, speeds, level, lows[host][0])

    def _low_nights(self, host: str) -> list[int]:
        speeds, margin = self._speeds[host], self._margin_of(host)
        return _last_nights_under(speeds, {night: self._expected(host, night) * (1 - margin) for night in speeds})

    def _partners_bear_out(self, host: str, low: Sequence[int]) -> bool:
        """Healthy pairs differ by up to 12%, and a busy spine by far more, so luck alone can lower a host's best.

        A host that has itself declined holds back the partners with which it used to be fast.
        """
        own, nearly = self._series[host], 1 - self._margin_of(host) / 2
        earlier: dict[str, list[float]] = {}
        for night in (night for night in own if night < low[0]):
            for partner, speed in own[night].by_partner.items():
                earlier.setdefault(partner, []).append(speed)
        once_fast = {one for one in earlier if _upper_quartile(earlier[one]) >= nearly * self.levels[host]}

        def held_back(night: int) -> set[str]:
            """The partners that got all that the host gave anyone, and more from another."""
            return {
                partner
                for partner, speed in own[night].by_partner.items()
                if speed >= nearly * own[night].speed
                and self._speeds.get(partner, {}).get(night, 0.0) >= nearly * self._expected(host, night)
            }

        met = Counter(partner for night in low for partner in own[night].by_partner)
        held = Counter(partner for night in low for partner in held_back(night))
        # Across a busy spine a pair comes to any figure now and then.
        usually_held = {partner for partner in held if 2 * held[partner] > met[partner]}
        witnesses = usually_held & once_fast
        if sum(not witnesses.isdisjoint(held_back(night)) for night in low) >= NIGHTS_IN_A_ROW:
            return True
        return len(usually_held - earlier.keys()) >= _STRANGERS_THAT_CONFIRM

    def _expected(self, host: str, night: int) -> float:
        return self.levels[host] * min(self._usual_shares[night], 1.0)

    def _margin_of(self, host: str) -> float:
        return self._margin(max(self._usual_step, _step(self._speeds[host])))

    def _margin(self, step: float) -> float:
        return max(self._quantity.margin, _STEPS_OF_CHANCE * step)

    def _median_shares(self, hosts: Collection[str]) -> dict[int, float]:
        """Of each host's own level, so that it does not matter which hosts a night had."""
        shares: dict[int, list[float]] = {}
        for host in hosts:
            for night, speed in self._speeds[host].items():
                shares.setdefault(night, []).append(speed / self.levels[host])
        return {night: statistics.median_high(shares[night]) for night in sorted(shares)}

    def _median_speeds(self, hosts: Collection[str]) -> dict[int, float]:
        level = statistics.median(self.levels[host] for host in hosts)
        return {night: share * level for night, share in self._median_shares(hosts).items()}


def _level(speeds: Mapping[int, float]) -> float:
    """The best that it has held for some nights in a row."""
    values = list(speeds.values())
    return max(min(values[end - NIGHTS_IN_A_ROW : end]) for end in range(NIGHTS_IN_A_ROW, len(values) + 1))


def _step(speeds: Mapping[int, float]) -> float:
    """A large but common change between nights, which neither one fall nor a slow slide enlarges much."""
    values = list(speeds.values())
    return _upper_quartile(abs(one - other) / max(one, other) for one, other in zip(values, values[1:]))


def _last_nights_under(speeds: Mapping[int, float], bars: Mapping[int, float]) -> list[int]:
    """Empty if they are too few."""
    low = list(takewhile(lambda night: speeds[night] < bars[night], reversed(list(speeds))))
    return low[::-1] if len(low) >= NIGHTS_IN_A_ROW else []


def _upper_quartile(values: Iterable[float]) -> float:
    """Never the highest of several, which may be one lucky night or the fall itself."""
    ordered = sorted(values)
    return ordered[3 * (len(ordered) - 1) // 4]
