"""Figures against message size, with runs overlaid."""

from __future__ import annotations

import math
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from ..model import IN_PLACE, Cell, Run, Status
from ..series import Operation, repeats_by_point
from ..wording import counted, first_few, size_text
from .drawing import COLOURS, inline_svg, label_quantity, legend
from .markup import Markup, element

_MOST_SIZE_TICKS = 8
_MOST_MARKERS = 64
_MOST_FACTS_IN_A_LABEL = 2


@dataclass(frozen=True)
class Curve:
    """One operation of one run: the repeats at each size, for each placement."""

    label: str
    cells: dict[str, dict[int, list[Cell]]]


@dataclass(frozen=True)
class Quantity:
    label: str
    of: Callable[[Cell], float | None]
    logarithmic: bool = False


def _slowest_over_fastest(cell: Cell) -> float | None:
    spread = cell.iterations
    return 100 * (spread.max_us / spread.min_us - 1) if spread and spread.min_us else None


def _deviation(cell: Cell) -> float | None:
    return cell.iterations.cv_percent if cell.iterations else None


_SPEED = (
    Quantity("busbw (GB/s)", lambda cell: cell.busbw),
    Quantity("latency (\N{MICRO SIGN}s)", lambda cell: cell.time_us or None, logarithmic=True),
)
_SPREAD = (
    Quantity("slowest iteration over fastest (+%)", _slowest_over_fastest),
    Quantity("deviation of iterations (% of mean)", _deviation),
)


def charts(runs: Sequence[Run], distinctions: Sequence[Mapping[str, str]]) -> Iterator[Markup]:
    """`distinctions` has, for each run, the facts in which the runs differ."""
    curves = [curve for run, facts in zip(runs, distinctions) for curve in _curves(run, facts)]
    # More curves than colours go to further charts, since none could be told apart.
    for start in range(0, len(curves), len(COLOURS)):
        shown = curves[start : start + len(COLOURS)]
        keys = legend({curve.label: colour for curve, colour in zip(shown, COLOURS)})
        has_spread = any(cell.iterations for curve in shown for cell in _all_cells(curve))
        figures = [_figure(shown, quantities) for quantities in ([_SPEED, _SPREAD] if has_spread else [_SPEED])]
        yield element("figure", keys, *figures, kind="chart")


def _curves(run: Run, facts: Mapping[str, str]) -> list[Curve]:
    distinction = first_few([f"{name}={value}" for name, value in facts.items()], ", ", _MOST_FACTS_IN_A_LABEL)
    ranks = None if run.ranks is None else counted(run.ranks, "rank")
    status = None if run.status == Status.OK else run.status.value.upper()
    curves: dict[Operation, Curve] = {}
    for point, cells in repeats_by_point([run]).items():
        # Size 0 has no place on a logarithmic axis.
        if point.size:
            label = ", ".join(filter(None, (run.name, distinction, ranks, str(point.operation), status)))
            curve = curves.setdefault(point.operation, Curve(label, {}))
            curve.cells.setdefault(point.placement, {})[point.size] = cells
    return list(curves.values())


def _all_cells(curve: Curve) -> Iterator[Cell]:
    return (cell for by_size in curve.cells.values() for cells in by_size.values() for cell in cells)


def _figure(curves: Sequence[Curve], quantities: Sequence[Quantity]) -> Markup:
    figure = Figure(figsize=(11, 3.7))
    figure.subplots_adjust(left=0.065, right=0.975, top=0.96, bottom=0.14, wspace=0.25)
    sizes = [size for curve in curves for by_size in curve.cells.values() for size in by_size]
    for place, quantity in enumerate(quantities, 1):
        axes = figure.add_subplot(1, len(quantities), place)
        for curve, colour in zip(curves, COLOURS):
            for placement, by_size in curve.cells.items():
                _plot(axes, quantity, by_size, colour, dashed=placement == IN_PLACE)
        _frame_sizes(axes, min(sizes), max(sizes))
        _frame_quantity(axes, quantity)
    return inline_svg(figure)


def _plot(axes: Axes, quantity: Quantity, by_size: dict[int, list[Cell]], colour: str, dashed: bool) -> None:
    known = {
        float(size): values
        for size, cells in sorted(by_size.items())
        if (values := [value for value in map(quantity.of, cells) if value is not None])
    }
    if not known:
        return
    medians = [statistics.median(values) for values in known.values()]
    marker = "x" if dashed else "o"
    if len(known) > _MOST_MARKERS:
        marker = ""
    axes.plot(list(known), medians, "--" if dashed else "-", color=colour, marker=marker, markersize=3.5, linewidth=1.3)
    if any(len(values) > 1 for values in known.values()):
        lows, highs = list(map(min, known.values())), list(map(max, known.values()))
        axes.vlines(list(known), lows, highs, color=colour, alpha=0.35, linewidth=4)


def _frame_sizes(axes: Axes, smallest: int, largest: int) -> None:
    first, last = math.floor(math.log2(smallest)), math.ceil(math.log2(largest))
    powers = range(first, last + 1, (last - first) // _MOST_SIZE_TICKS + 1)
    axes.set_xscale("log", base=2)
    axes.set_xlim(2.0 ** (first - 0.5), 2.0 ** (last + 0.5))
    axes.set_xticks([2.0**power for power in powers], [size_text(2.0**power) for power in powers], fontsize=9)
    axes.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)
    axes.set_xlabel("size")


def _frame_quantity(axes: Axes, quantity: Quantity) -> None:
    label_quantity(axes, quantity.label)
    if not axes.lines:
        axes.text(0.5, 0.5, "not in the input", transform=axes.transAxes, ha="center", color="#666666")
        axes.set_yticks([])
    elif quantity.logarithmic and axes.dataLim.y1 > 10 * axes.dataLim.y0:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1,) if axes.dataLim.y1 > 300 * axes.dataLim.y0 else (1, 2, 5)))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.10g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_ylim(0, 1.08 * axes.dataLim.y1 or 1)
