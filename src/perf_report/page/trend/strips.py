"""Small pictures with a column for each night. All have one width, so that the nights line up down the page."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from ...cluster.check import ClusterCheck
from ...trend.history import time_of
from ..markup import Markup, TableCell, cell, element

_WIDTH = 540
_LOW = 18
_HIGH = 30
_PADDING = 4
_NARROWEST_MARKED = 9
_DATE_WIDTH = 50
# The height stands for at least this share of the highest figure, so that noise looks like noise.
_LEAST_RANGE = 0.2
# They tell the colours apart in a grey print.
_MARKS = {"bad": "\N{MULTIPLICATION SIGN}", "doubtful": "?", "changed": "\N{BLACK DIAMOND}"}


class Tile(NamedTuple):
    kind: str
    title: str


class Strips:
    def __init__(self, checks: Sequence[ClusterCheck]) -> None:
        self._times = list(map(time_of, checks))
        self._names = [check.run.name for check in checks]
        self._step = _WIDTH / len(checks)

    def when(self, night: int) -> str:
        time = self._times[night]
        return f"{time:%Y-%m-%d %H:%M}" if time else self._names[night]

    def dates(self) -> Markup:
        """Counted back from the newest, which always has one."""
        days = {time.date() for time in self._times if time}
        form = "%b %d" if len(days) > 1 else "%H:%M"
        labels = []
        for night in range(len(self._times) - 1, -1, -int(_DATE_WIDTH // self._step + 1)):
            time = self._times[night]
            labels.append(element("text", f"{time:{form}}" if time else "undated", x=self._middle(night), y=_LOW / 2))
        return _svg(_LOW, *labels)

    def strip(self, tiles: Mapping[int, Tile], **lines: Mapping[int, float]) -> TableCell:
        """Each line has its figures by night, and is named by its class."""
        figures = [figure for line in lines.values() for figure in line.values()]
        height = _HIGH if figures else _LOW
        parts = [part for night, tile in tiles.items() for part in self._tile(night, tile, height)]
        if top := max(figures, default=0.0):
            span = max(top - min(figures), _LEAST_RANGE * top)
            for kind, line in lines.items():
                heights = {
                    night: _PADDING + (top - one) / span * (height - 2 * _PADDING) for night, one in line.items()
                }
                parts.append(element("path", kind=kind, d=self._path(heights)))
        return cell(_svg(height, *parts), kind="nights")

    def _tile(self, night: int, tile: Tile, height: int) -> Iterator[Markup]:
        title = element("title", f"{self.when(night)}: {tile.title}")
        width = max(self._step - 1, 0.8 * self._step)
        yield element("rect", title, kind=tile.kind, x=night * self._step, width=width, height=height)
        if tile.kind in _MARKS and self._step >= _NARROWEST_MARKED:
            yield element("text", _MARKS[tile.kind], x=self._middle(night), y=height / 2)

    def _path(self, heights: Mapping[int, float]) -> str:
        """Broken where a night has no figure. A lone figure shows as a dot."""
        pieces = []
        for _, run in groupby(enumerate(heights), key=lambda pair: pair[1] - pair[0]):
            points = (f"{self._middle(night):.1f} {heights[night]:.1f}" for _, night in run)
            pieces.append(f"M{'L'.join(points)}h.1")
        return "".join(pieces)

    def _middle(self, night: int) -> float:
        return (night + 0.5) * self._step


def _svg(height: int, *parts: Markup) -> Markup:
    return element("svg", *parts, kind="strip", width=_WIDTH, height=height, viewBox=f"0 0 {_WIDTH} {height}")
