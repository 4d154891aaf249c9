"""Each host's figures, night by night."""

from __future__ import annotations

import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..cluster.check import NETWORK, ClusterCheck
from ..cluster.gpu_figures import GPU_TESTS, HOST_LINK, HOST_LINK_TOLERANCE, gpu_figures
from ..cluster.node_figures import ITSELF, latencies_by_partner, node_figures
from ..wording import counted, size_text

# The least decline that is shown, however steady the figure.
_LINK_MARGIN = 0.05
_LATENCY_MARGIN = 0.15
# Clocks follow the room's temperature.
_GPU_MARGIN = 0.1
_TIME_UNIT = "us"


class Quantity(NamedTuple):
    name: str
    unit: str
    margin: float
    # Empty if a host is measured by itself.
    route: str = ""

    def figure_of(self, speed: float) -> float:
        return 1 / speed if self.unit == _TIME_UNIT else speed


class Reading(NamedTuple):
    """More is better, so a latency is inverted."""

    speed: float
    by_partner: Mapping[str, float]


# By night, in order.
Series = dict[int, Reading]
_LATENCY = Quantity("latency", _TIME_UNIT, _LATENCY_MARGIN, NETWORK)


def method_of(check: ClusterCheck) -> str:
    """Figures compare only between checks that agree in this."""
    if check.from_logs:
        return "logs"
    gpus = statistics.mode([node.gpus or 0 for node in check.nodes] or [0])
    probes = f"probes of {size_text(check.probe_bytes or 0)}"
    return ", ".join(filter(None, (check.run.backend, probes, f"{counted(gpus, 'GPU')} per node")))


def series_of(checks: Sequence[ClusterCheck], nights: Sequence[int]) -> dict[Quantity, dict[str, Series]]:
    """By quantity, then by the host's lasting name."""
    series: dict[Quantity, dict[str, Series]] = {}
    for night in nights:
        check = checks[night]
        names = check.lasting_names
        # The check has said that a switch or a path may be why these are slow.
        excused = {host for one in check.findings if not one.blamed for host in one.covered_hosts}
        excused -= set(check.bad_hosts)
        for quantity, host, speed, by_partner in _speeds(check):
            if not (quantity.route and host in excused):
                partners = {names[partner]: value for partner, value in by_partner.items() if partner != ITSELF}
                series.setdefault(quantity, {}).setdefault(names[host], {})[night] = Reading(speed, partners)
    return series


def _speeds(check: ClusterCheck) -> Iterator[tuple[Quantity, str, float, Mapping[str, float]]]:
    """Chance only slows a probe, so each is a host's best. One whose probes all failed is a matter for the findings."""
    for host, parts in node_figures(check).items():
        for part, figure in parts.items():
            if speed := figure.busbw:
                worse = min(figure.directions.values(), key=lambda direction: direction.best or 0.0)
                quantity = Quantity(str(part), "GB/s", _LINK_MARGIN, part.route if part.between_nodes else "")
                yield quantity, host, speed, worse.busbw_by_partner
    for host, times in latencies_by_partner(check, NETWORK).items():
        speeds = {partner: 1 / min(latencies) for partner, latencies in times.items()}
        yield _LATENCY, host, max(speeds.values()), speeds
    for test, name in GPU_TESTS.items():
        margin = HOST_LINK_TOLERANCE if test == HOST_LINK else _GPU_MARGIN
        for host, gpus in gpu_figures(check, test).items():
            if not gpus.has_set_aside and (speed := min(map(gpus.best, gpus.readings), default=0.0)):
                yield Quantity(name, gpus.unit, margin), host, speed, {}
