"""Gathers the repeats of each measurement across the rows of one or more runs."""

from __future__ import annotations

import statistics
from collections.abc import Iterable
from typing import NamedTuple

from .model import Cell, Run


class Operation(NamedTuple):
    type: str | None
    redop: str | None
    root: int | None

    def __str__(self) -> str:
        root = None if self.root is None else f"root {self.root}"
        return " ".join(part for part in (self.type, self.redop, root) if part)


class Point(NamedTuple):
    operation: Operation
    size: int
    placement: str


def repeats_by_point(runs: Iterable[Run], *, ignore_redop: bool = False) -> dict[Point, list[Cell]]:
    repeats: dict[Point, list[Cell]] = {}
    for run in runs:
        for row in run.rows:
            # Older layouts leave out the columns that newer ones fill with `none` and -1.
            redop = None if ignore_redop or row.redop == "none" else row.redop
            operation = Operation(row.type, redop, None if row.root == -1 else row.root)
            for placement, cell in row.cells.items():
                repeats.setdefault(Point(operation, row.size, placement), []).append(cell)
    return repeats


def median_of_known(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.median(known) if known else None
