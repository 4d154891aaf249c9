"""Reduces the pairwise measurements of a cluster check to one figure for each node and rail."""

from __future__ import annotations

from dataclasses import dataclass

from ..model import ClusterCheck, Measurement
from ..series import median_of_known

_SUSPECT_SHARE = 0.9


@dataclass(frozen=True)
class RailCell:
    # The best partner in the worse direction: a bad node then does not colour its partners.
    busbw: float | None
    # In one direction, every measurement ended in wrong data, a hang or an error.
    broken: bool
    has_failure: bool


class RailGrid:
    def __init__(self, check: ClusterCheck) -> None:
        directions: dict[tuple[str, int], tuple[list[Measurement], list[Measurement]]] = {}
        for measurement in check.measurements:
            if measurement.stage == "rail" and measurement.gpus:
                for direction, host in enumerate(measurement.hosts[:2]):
                    directions.setdefault((host, measurement.gpus[0]), ([], []))[direction].append(measurement)
        self.cells = {place: _reduce(both) for place, both in directions.items()}
        self.nodes = list(dict.fromkeys([*check.nodes, *(node for node, _ in self.cells)]))
        self.rails = sorted({rail for _, rail in self.cells})
        self.median = median_of_known(cell.busbw for cell in self.cells.values())
        self.blamed = set(check.bad_hosts)
        self._named = {host for finding in check.findings for host in finding.hosts}

    def share(self, node: str, rail: int) -> float | None:
        """The cell's figure as a part of the cluster's median; None if it was not measured."""
        cell = self.cells.get((node, rail))
        if cell is None or cell.broken:
            return None if cell is None else 0.0
        return None if cell.busbw is None else cell.busbw / (self.median or 1.0)

    def suspects(self) -> list[str]:
        """Nodes that are blamed, named in a finding or slow on a rail, worst first."""
        worst = {
            node: min((share for rail in self.rails if (share := self.share(node, rail)) is not None), default=1.0)
            for node in self.nodes
        }
        found = [
            node for node in self.nodes if node in self.blamed or node in self._named or worst[node] < _SUSPECT_SHARE
        ]
        return sorted(found, key=lambda node: (node not in self.blamed, worst[node]))


def _reduce(both: tuple[list[Measurement], list[Measurement]]) -> RailCell:
    sound = [[one for one in direction if one.status == "ok"] for direction in both if direction]
    best = [max(rates) for direction in sound if (rates := [one.busbw for one in direction if one.busbw is not None])]
    broken = not all(sound)
    return RailCell(
        busbw=None if broken else min(best, default=None),
        broken=broken,
        has_failure=sum(map(len, sound)) < sum(map(len, both)),
    )
