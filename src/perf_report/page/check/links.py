"""Reduces the probes between nodes to one figure per sender and receiver."""

from __future__ import annotations

from dataclasses import dataclass

from ...cluster.check import NETWORK, ClusterCheck, Measurement

_STAGES_BETWEEN_NODES = ("rail", "duplex", "pair")


@dataclass(frozen=True)
class Link:
    """The probe that stands for one node's path to another."""

    probe: Measurement
    # Of the usual speed; None if it failed.
    share: float | None

    @property
    def severity(self) -> float:
        return float("inf") if self.share is None else -self.share


@dataclass(frozen=True)
class LinkSet:
    title: str
    route: str
    usual_busbw: float
    # By sender and receiver.
    links: dict[tuple[str, str], Link]


def link_sets(check: ClusterCheck) -> list[LinkSet]:
    """One for the network and one for NVLink; in logs, one per kind of run."""
    groups: dict[str, list[Measurement]] = {}
    for one in check.measurements:
        if one.stage in _STAGES_BETWEEN_NODES and (one.busbw is not None or not one.ended_well):
            groups.setdefault(_title(one), []).append(one)
    return [_link_set(title, groups[title], check) for title in sorted(groups)]


def _title(probe: Measurement) -> str:
    if probe.stage == "pair":
        return f"{probe.test}, {probe.setting}"
    return "Over the NICs" if probe.route == NETWORK else "Over NVLink"


def _link_set(title: str, probes: list[Measurement], check: ClusterCheck) -> LinkSet:
    nodes = {node.name: node for node in check.nodes}

    def crosses_spine(probe: Measurement) -> bool:
        return nodes[probe.hosts[0]].leaf != nodes[probe.hosts[1]].leaf

    usual = _usual_busbw([one for one in probes if not crosses_spine(one)]) or _usual_busbw(probes)
    by_ends: dict[tuple[str, str], list[Measurement]] = {}
    for probe in probes:
        sender, receiver = probe.hosts
        by_ends.setdefault((sender, receiver), []).append(probe)
        if probe.stage != "rail":
            by_ends.setdefault((receiver, sender), []).append(probe)

    faults = _FaultyPaths(check)
    links = {}
    for ends, tries in by_ends.items():
        probe = min(tries if faults.include(*ends) else _best_of_each_rail(tries), key=_rate)
        expected = usual / check.criteria.ratio_between(nodes[ends[0]], nodes[ends[1]])
        links[ends] = Link(probe, (probe.busbw or 0.0) / (expected or 1.0) if probe.ended_well else None)
    return LinkSet(title, probes[0].route, usual, links)


class _FaultyPaths:
    """Those that the stored findings cover."""

    def __init__(self, check: ClusterCheck) -> None:
        self._all = any(not finding.hosts and finding.kind == "slow" for finding in check.findings)
        self._hosts = {host for one in check.findings if one.component not in ("uplinks", "pair") for host in one.hosts}
        self._pairs = [set(one.hosts) for one in check.findings if one.component == "pair"]
        self._behind_uplinks = [set(one.hosts) for one in check.findings if one.component == "uplinks"]

    def include(self, sender: str, receiver: str) -> bool:
        if self._all or sender in self._hosts or receiver in self._hosts or {sender, receiver} in self._pairs:
            return True
        return any((sender in members) != (receiver in members) for members in self._behind_uplinks)


def _best_of_each_rail(probes: list[Measurement]) -> list[Measurement]:
    """A healthy cluster has a slow probe now and then, which the next one refutes. A failure is never set aside."""
    best: dict[tuple[int, ...], Measurement] = {}
    for probe in sorted(probes, key=_rate):
        best[probe.gpus] = probe
    return [*best.values(), *(probe for probe in probes if not probe.ended_well)]


def _rate(probe: Measurement) -> float:
    return (probe.busbw or 0.0) if probe.ended_well else -1.0


def _usual_busbw(probes: list[Measurement]) -> float:
    """The upper quartile, and of up to four the best: under a bad uplink most may be slow, and so the median."""
    rates = sorted(one.busbw for one in probes if one.ended_well and one.busbw)
    return rates[3 * len(rates) // 4] if rates else 0.0
