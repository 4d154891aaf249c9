"""Reduces the probes of a cluster check to what each host can do: inside, and on each rail."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

from .check import NETWORK, ClusterCheck, Measurement

# The partner in a probe that has none.
ITSELF = ""
# Two probes of a real limit agree this well, and two spikes seldom do.
_STEADY_WITHIN = 0.01


@dataclass(frozen=True, order=True)
class Part:
    """What is measured of every host alike: its inside, a rail, or in logs one kind of run."""

    between_nodes: bool
    route: str = NETWORK
    rail: int = -1
    # The test and its setting, in logs.
    kind_of_run: str = ""

    def __str__(self) -> str:
        if self.kind_of_run:
            return f"{'in pairs' if self.between_nodes else 'inside'}: {self.kind_of_run}"
        if not self.between_nodes:
            return "inside"
        return f"rail {self.rail}" if self.route == NETWORK else f"NVLink {self.rail}"


@dataclass
class Direction:
    """One host's probes of one part, as sender or as receiver."""

    # The best of those that ended well.
    busbw_by_partner: dict[str, float] = field(default_factory=dict)
    # Every figure of the probes without a partner.
    own_rates: list[float] = field(default_factory=list)
    has_failure: bool = False

    @property
    def best(self) -> float | None:
        return max(self.busbw_by_partner.values(), default=None)

    @property
    def readings(self) -> list[float]:
        """Best first: one for each partner, or without partners, the best and the probes that agree with it."""
        if self.own_rates:
            least = (1 - _STEADY_WITHIN) * max(self.own_rates)
            return sorted((rate for rate in self.own_rates if rate >= least), reverse=True)
        return sorted(self.busbw_by_partner.values(), reverse=True)


@dataclass
class NodeFigure:
    # By `sending` and `receiving`; or by "" alone, where the probes have no direction.
    directions: dict[str, Direction] = field(default_factory=dict)
    # The best of a rail's probes in which both ends send at once.
    duplex_busbw: float | None = None

    @property
    def busbw(self) -> float | None:
        """With the best partner, so that a bad host does not mark its partners, and in the worse direction.

        None if every probe of a direction failed.
        """
        rates = [direction.best for direction in self.directions.values()]
        return None if None in rates else min(rate or 0.0 for rate in rates)

    @property
    def has_failure(self) -> bool:
        return any(direction.has_failure for direction in self.directions.values())


def node_figures(check: ClusterCheck) -> dict[str, dict[Part, NodeFigure]]:
    """By host, then by part."""
    figures: dict[str, dict[Part, NodeFigure]] = {node.name: {} for node in check.nodes}
    for part, measurement in _with_parts(check):
        if measurement.ended_well and measurement.busbw is None:
            continue
        hosts = measurement.hosts
        for host, partner, way in zip(hosts, (*hosts[1:], hosts[0]), _ways(measurement)):
            if part not in figures[host]:
                figures[host][part] = NodeFigure()
            directions = figures[host][part].directions
            if way not in directions:
                directions[way] = Direction()
            _add(directions[way], ITSELF if partner == host else partner, measurement)
    for one in check.measurements:
        if one.stage == "duplex" and one.busbw and one.gpus:
            ends = (figures[host].get(Part(True, one.route, one.gpus[0])) for host in one.hosts)
            for figure in filter(None, ends):
                figure.duplex_busbw = max(one.busbw, figure.duplex_busbw or 0.0)
    return figures


def _ways(measurement: Measurement) -> tuple[str, ...]:
    return ("sending", "receiving") if measurement.stage == "rail" else ("", "")


def _add(direction: Direction, partner: str, measurement: Measurement) -> None:
    if measurement.ended_well:
        if partner == ITSELF:
            direction.own_rates.append(measurement.busbw or 0.0)
        so_far = direction.busbw_by_partner.get(partner, 0.0)
        direction.busbw_by_partner[partner] = max(so_far, measurement.busbw or 0.0)
    else:
        direction.has_failure = True


def _with_parts(check: ClusterCheck) -> Iterator[tuple[Part, Measurement]]:
    """Leaves out the search among a node's GPUs, whose probes are of other sizes."""
    gpus = {node.name: node.gpus for node in check.nodes}
    for one in check.measurements:
        if check.from_logs and one.stage in ("node", "pair"):
            yield Part(one.stage == "pair", kind_of_run=f"{one.test}, {one.setting}"), one
        elif one.stage == "rail" and one.gpus:
            yield Part(True, one.route, one.gpus[0]), one
        elif one.stage == "node" and gpus[one.hosts[0]] in (None, len(one.gpus)):
            yield Part(False), one


def latencies_by_partner(check: ClusterCheck, route: str) -> dict[str, dict[str, list[float]]]:
    """By host, then by partner."""
    latencies: dict[str, dict[str, list[float]]] = {}
    for one in check.measurements:
        if one.latency_us and one.route == route and len(one.hosts) == 2:
            for host, partner in zip(one.hosts, reversed(one.hosts)):
                latencies.setdefault(host, {}).setdefault(partner, []).append(one.latency_us)
    return latencies


def latencies_by_host(check: ClusterCheck, route: str) -> dict[str, list[float]]:
    return {host: list(chain(*times.values())) for host, times in latencies_by_partner(check, route).items()}
