"""The output of `parse`."""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import asdict
from typing import TextIO

from ..model import Cell, ClusterCheck, Results, Run
from ..wording import printable

_RUN_COLUMNS = ("run", "collective", "ranks")
ROW_COLUMNS = ("size", "count", "type", "redop", "root", "placement", "time_us", "algbw", "busbw", "wrong")
# Where the list separator is a semicolon, a spreadsheet starts a new cell after one.
_FORMULA_START = re.compile(r"""(^|;)(?=[ "]*[=+\-@])""")


def flat_rows(run: Run) -> Iterator[tuple[tuple[str | float | None, ...], Cell]]:
    """The values of ROW_COLUMNS for each row and placement, with the cell that they came from."""
    for row in run.rows:
        for placement, cell in row.cells.items():
            operation = (row.size, row.count, row.type, row.redop, row.root, placement)
            yield (*operation, cell.time_us, cell.algbw, cell.busbw, cell.wrong), cell


def write_csv(results: Results, output: TextIO) -> None:
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(_RUN_COLUMNS + ROW_COLUMNS)
    for run in results.benchmarks:
        for values, _ in flat_rows(run):
            writer.writerow(map(_spreadsheet_safe, (run.name, run.collective, run.ranks, *values)))


def _spreadsheet_safe(value: object) -> object:
    return _FORMULA_START.sub(r"\1'", printable(value)) if isinstance(value, str) else value


def write_json(results: Results, output: TextIO) -> None:
    runs = [*map(_benchmark_object, results.benchmarks), *map(_cluster_object, results.cluster_checks)]
    json.dump({"runs": runs}, output, indent=1)
    output.write("\n")


def _run_object(run: Run, kind: str) -> dict[str, object]:
    return {
        "run": run.name,
        "kind": kind,
        "status": run.status.value,
        "problems": run.reasons,
        "notes": run.notes,
        "backend": run.backend,
        "models": sorted(run.models),
        "hosts": sorted(run.hosts),
        "versions": run.versions,
        "settings": run.settings,
    }


def _benchmark_object(run: Run) -> dict[str, object]:
    rows = [
        {
            **dict(zip(ROW_COLUMNS, values)),
            "cpu_time_us": cell.cpu_time_us,
            "max_error": cell.max_error,
            "iterations": asdict(cell.iterations) if cell.iterations else None,
        }
        for values, cell in flat_rows(run)
    ]
    return {
        **_run_object(run, "benchmark"),
        "collective": run.collective,
        "ranks": run.ranks,
        "options": run.options,
        "average_busbw": run.average_busbw,
        "rows": rows,
    }


def _cluster_object(check: ClusterCheck) -> dict[str, object]:
    return {
        **_run_object(check.run, "cluster_check"),
        "verdict": check.verdict,
        "nodes": check.nodes,
        "bad_hosts": check.bad_hosts,
        "untested": check.untested,
        "findings": [asdict(finding) for finding in check.findings],
        "measurements": [asdict(measurement) for measurement in check.measurements],
    }
