"""The time of a small message, host by host."""

from __future__ import annotations

import statistics
from collections.abc import Iterator, Sequence

from matplotlib.axes import Axes

from ...cluster.check import NETWORK, ClusterCheck, Node
from ...cluster.node_figures import latencies_by_host
from ...wording import shortened
from ..drawing import ALARM_COLOUR, CALM_COLOUR, inline_svg, literal, wide_chart
from ..markup import Markup, caption, element

_MOST_TICKS = 32
_MOST_NAMED_POINTS = 8


def latency_parts(check: ClusterCheck, nodes: Sequence[Node]) -> Iterator[Markup]:
    by_route = {"the NICs": latencies_by_host(check, NETWORK), "NVLink": latencies_by_host(check, "nvlink")}
    if not any(by_route.values()):
        return
    yield element("h3", "Latency")
    yield caption(
        "A dot is the median of a host's probes, and its line spans them all. Hosts are in the matrix's order."
    )
    named = {host for one in check.findings if one.kind == "latency" and one.blamed for host in one.hosts}
    for route, latencies in by_route.items():
        if latencies:
            axes = wide_chart(f"over {route} (\N{MICRO SIGN}s)")
            _plot(axes, [node.name for node in nodes if node.name in latencies], latencies, named)
            yield element("figure", inline_svg(axes.figure), kind="chart")


def _plot(axes: Axes, hosts: Sequence[str], latencies: dict[str, list[float]], named: set[str]) -> None:
    places = range(len(hosts))
    medians = [statistics.median(latencies[host]) for host in hosts]
    lows, highs = [min(latencies[host]) for host in hosts], [max(latencies[host]) for host in hosts]
    axes.vlines(places, lows, highs, color=CALM_COLOUR, alpha=0.3, linewidth=1)
    axes.plot(places, medians, "o", color=CALM_COLOUR, markersize=4 if len(hosts) <= _MOST_TICKS else 1.5)
    marked = [place for place in places if hosts[place] in named]
    axes.plot(marked, [medians[place] for place in marked], "D", color=ALARM_COLOUR)
    for place in marked[:_MOST_NAMED_POINTS]:
        label = literal(shortened(hosts[place]))
        axes.annotate(label, (place, medians[place]), (6, 2), textcoords="offset points", color=ALARM_COLOUR)
    ticks = places[:: (len(hosts) - 1) // _MOST_TICKS + 1]
    axes.set_xticks(ticks, [literal(shortened(hosts[place])) for place in ticks], rotation=45, ha="right", fontsize=8)
    axes.set_ylim(0, 1.15 * max(highs))
