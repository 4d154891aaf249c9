"""The node-by-rail heat map: an overview, the worst nodes with their figures, and every node by name."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import matplotlib
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..wording import figure_text
from .drawing import inline_svg, literal
from .markup import Markup, element
from .rails import RailGrid

_NODES_IN_A_PANEL = 64
_MOST_SUSPECTS = 24
_LONGEST_NAME = 36
_SHARES = Normalize(0.5, 1.05)
_COLOURS = matplotlib.colormaps["magma"].with_extremes(bad="#b8bcc2")
_DARK_SHARE = 0.82
_BLAMED_COLOUR = "#b3261e"
_FONT_POINTS = 8
_CHARACTER_INCHES = 0.068
_ROW_INCHES = 0.15


def heat_maps(grid: RailGrid) -> Iterator[Markup]:
    yield element(
        "p",
        "A cell is a node's busbw with its best partner, in the worse direction, against the median of all cells "
        f"({figure_text(grid.median)} GB/s). A cross marks a failure with every partner, "
        "and a dot a failure with some. Grey was not measured. Blamed nodes are in red.",
    )
    if len(grid.nodes) <= _NODES_IN_A_PANEL:
        yield element("figure", _colour_key(grid), _panel(grid, grid.nodes, with_figures=True))
        return
    yield element("figure", _colour_key(grid), _overview(grid), kind="chart")
    if suspects := grid.suspects():
        shown = suspects[:_MOST_SUSPECTS]
        yield element("h4", f"Nodes to look at, worst first ({len(shown)} of {len(suspects)})")
        yield element("figure", _panel(grid, shown, with_figures=True))
    yield element("h4", "Every node")
    starts = range(0, len(grid.nodes), _NODES_IN_A_PANEL)
    panels = (_panel(grid, grid.nodes[start : start + _NODES_IN_A_PANEL], with_figures=False) for start in starts)
    yield element("figure", *panels, kind="panels")


def _paint(axes: Axes, shares: Sequence[Sequence[float | None]]) -> None:
    """Draws the cells as a bitmap of one pixel each, which keeps the page small."""
    values = [[math.nan if share is None else share for share in row] for row in shares]
    axes.imshow(values, cmap=_COLOURS, norm=_SHARES, aspect="auto", interpolation="none")


def _colour_key(grid: RailGrid) -> Markup:
    figure = Figure(figsize=(4.6, 0.62))
    axes = figure.add_axes((0.08, 0.7, 0.84, 0.24))
    key = figure.colorbar(ScalarMappable(_SHARES, _COLOURS), cax=axes, orientation="horizontal")
    shares = [tenths / 10 for tenths in range(5, 11)]
    labels = [f"{share:.0%}\n{share * (grid.median or 0):.3g}" for share in shares]
    key.set_ticks(shares, labels=[f"\N{LESS-THAN OR EQUAL TO}{labels[0]} GB/s", *labels[1:]], fontsize=_FONT_POINTS)
    return element("div", inline_svg(figure))


def _overview(grid: RailGrid) -> Markup:
    figure = Figure(figsize=(11, 2.6))
    axes = figure.add_axes((0.05, 0.19, 0.935, 0.73))
    _paint(axes, [[grid.share(node, rail) for node in grid.nodes] for rail in grid.rails])
    blamed = [index for index, node in enumerate(grid.nodes) if node in grid.blamed]
    axes.plot(
        blamed, [1.045] * len(blamed), "v", color=_BLAMED_COLOUR, transform=axes.get_xaxis_transform(), clip_on=False
    )
    axes.set_yticks(range(len(grid.rails)), list(map(str, grid.rails)), fontsize=_FONT_POINTS)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="node, in the order of the panels below", ylabel="rail")
    axes.spines[:].set_visible(False)
    return inline_svg(figure)


def _panel(grid: RailGrid, nodes: Sequence[str], with_figures: bool) -> Markup:
    name_inches = _CHARACTER_INCHES * min(max(map(len, grid.nodes)), _LONGEST_NAME) + 0.2
    cell_width, cell_height = (0.5, 1.3 * _ROW_INCHES) if with_figures else (_ROW_INCHES, _ROW_INCHES)
    map_width, map_height = cell_width * len(grid.rails), cell_height * len(nodes)
    width, height = name_inches + map_width + 0.05, map_height + 0.3
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((name_inches / width, 0.05 / height, map_width / width, map_height / height))
    axes.set_axis_off()
    _paint(axes, [[grid.share(node, rail) for rail in grid.rails] for node in nodes])

    def write(x: float, y: float, text: str, colour: str = "black", align: str = "center") -> None:
        weight = "bold" if colour == _BLAMED_COLOUR else "normal"
        axes.text(x, y, text, color=colour, ha=align, va="center", size=_FONT_POINTS, family="monospace", weight=weight)

    write(-0.7, -1, "rail", "#666666", "right")
    for column, rail in enumerate(grid.rails):
        write(column, -1, str(rail))
    for row, node in enumerate(nodes):
        write(-0.7, row, literal(_shortened(node)), _BLAMED_COLOUR if node in grid.blamed else "black", "right")
        for column, rail in enumerate(grid.rails):
            if text := _cell_text(grid, node, rail, with_figures):
                write(column, row, text, "white" if (grid.share(node, rail) or 0) < _DARK_SHARE else "black")
    return inline_svg(figure)


def _cell_text(grid: RailGrid, node: str, rail: int, with_figures: bool) -> str:
    cell = grid.cells.get((node, rail))
    if cell is None:
        return ""
    if cell.broken:
        return "\N{MULTIPLICATION SIGN}"
    figure = f"{cell.busbw:.3g}" if with_figures and cell.busbw is not None else ""
    return figure + ("\N{BULLET}" if cell.has_failure else "")


def _shortened(name: str) -> str:
    """Names in a cluster differ at the end more often than in the middle."""
    half = (_LONGEST_NAME - 1) // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}\N{HORIZONTAL ELLIPSIS}{name[-half:]}"
