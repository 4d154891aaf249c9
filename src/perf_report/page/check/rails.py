"""The table of hosts by rails: what each can do with its best partner."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...cluster.check import ClusterCheck, Node
from ...cluster.node_figures import NodeFigure, Part, node_figures
from ...series import median_of_known
from ...wording import counted, rate_text, shortened
from ..markup import Markup, caption, cell, element, folded, whole_table
from .shades import FAILED_MARK, Shades

_NODES_IN_A_PANEL = 32
_MOST_NODES_IN_THE_OPEN = 64
_SOME_FAILED_MARK = "\N{BULLET}"


class RailTable:
    def __init__(self, check: ClusterCheck) -> None:
        self.figures = node_figures(check)
        self.parts = sorted({part for figures in self.figures.values() for part in figures})
        self.shades = Shades(check.criteria.tolerance)
        self._blamed = set(check.bad_hosts)
        rates: dict[Part, list[float | None]] = {}
        for figures in self.figures.values():
            for part, figure in figures.items():
                rates.setdefault(_any_rail(part), []).append(figure.busbw)
        self._medians = {part: median_of_known(values) or 1.0 for part, values in rates.items()}

    def worst_share(self, host: str) -> float:
        return min((self._share(part, figure) or 0.0 for part, figure in self.figures[host].items()), default=1.0)

    def stand_out(self, nodes: Sequence[Node]) -> list[Node]:
        """Those that are blamed or not calm, worst first."""
        calm = self.shades.of(1.0)
        found = [one for one in nodes if one.name in self._blamed or self.shades.of(self.worst_share(one.name)) != calm]
        return sorted(found, key=lambda node: (node.name not in self._blamed, self.worst_share(node.name)))

    def panels(self, nodes: Sequence[Node]) -> Markup:
        headings = ["host", *(self.heading(part) for part in self.parts)]
        starts = range(0, len(nodes), _NODES_IN_A_PANEL)
        tables = (whole_table(headings, map(self._row, nodes[at : at + _NODES_IN_A_PANEL]), "grid") for at in starts)
        return element("div", *tables, kind="panels")

    def heading(self, part: Part) -> str:
        """A kind of run has too long a name, and gets a number."""
        return f"({self.parts.index(part) + 1})" if part.kind_of_run else str(part)

    def _share(self, part: Part, figure: NodeFigure) -> float | None:
        return None if figure.busbw is None else figure.busbw / self._medians[_any_rail(part)]

    def _row(self, node: Node) -> list[str]:
        name = cell(shortened(node.name), kind="blamed" if node.name in self._blamed else "")
        return [name, *(self._cell(part, self.figures[node.name].get(part)) for part in self.parts)]

    def _cell(self, part: Part, figure: NodeFigure | None) -> str:
        if figure is None:
            return ""
        text = FAILED_MARK
        if figure.busbw is not None:
            text = (_SOME_FAILED_MARK + " " if figure.has_failure else "") + rate_text(figure.busbw)
        return cell(text, kind=self.shades.of(self._share(part, figure)))


def _any_rail(part: Part) -> Part:
    return replace(part, rail=-1)


def rail_parts(check: ClusterCheck, nodes: Sequence[Node]) -> Iterator[Markup]:
    rails = RailTable(check)
    if not rails.parts:
        return
    yield element("h3", "Hosts" if check.from_logs else "Hosts and rails")
    yield caption(
        "A cell is a host's busbw in GB/s with its best partner, in the worse direction, shaded against the median of "
        f"all hosts. So a bad host does not mark its partners. {_SOME_FAILED_MARK} marks a failure with some of them. "
        "A switch can slow a healthy host too: only a name in red is blamed."
    )
    if len(nodes) <= _MOST_NODES_IN_THE_OPEN:
        yield rails.panels(nodes)
    else:
        yield from _large_cluster(rails, nodes)
    if kinds := [f"{rails.heading(part)} {part}" for part in rails.parts if part.kind_of_run]:
        yield element("div", *(element("div", kind) for kind in kinds), kind="quiet")


def _large_cluster(rails: RailTable, nodes: Sequence[Node]) -> Iterator[Markup]:
    if odd := rails.stand_out(nodes):
        shown = odd[:_MOST_NODES_IN_THE_OPEN]
        yield element("h4", f"Hosts that stand out, worst first ({len(shown)} of {len(odd)})")
        yield rails.panels(shown)
    else:
        yield element("p", "No host stands out.")
    yield folded(f"All {counted(len(nodes), 'host')}", rails.panels(nodes))
