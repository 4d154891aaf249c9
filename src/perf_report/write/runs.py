"""The output of `parse`."""

from __future__ import annotations

import csv
import json
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import TextIO

from ..cluster.check import ClusterCheck
from ..model import Run
from ..results import Results
from ..wording import printable

_RUN_COLUMNS = ("run", "collective", "ranks")
ROW_COLUMNS = ("size", "count", "type", "redop", "root", "placement", "time_us", "algbw", "busbw", "wrong")
_WIDE_COLUMNS = ("status", "nodes", "hosts", "model", "versions", "options", "settings")
# Where the list separator is a semicolon, a spreadsheet starts a new cell after one.
_FORMULA_START = re.compile(r"""(^|;)(?=[ "]*[=+\-@])""")


def flat_rows(run: Run) -> Iterator[dict[str, object]]:
    """For each row and placement: the values of ROW_COLUMNS, then those that only JSON has."""
    for row in run.rows:
        for placement, cell in row.cells.items():
            operation = (row.size, row.count, row.type, row.redop, row.root, placement)
            yield {
                **dict(zip(ROW_COLUMNS, (*operation, cell.time_us, cell.algbw, cell.busbw, cell.wrong))),
                "cpu_time_us": cell.cpu_time_us,
                "max_error": cell.max_error,
                "iterations": asdict(cell.iterations) if cell.iterations else None,
                "tuning": row.tuning,
            }


def write_csv(results: Results, output: TextIO, wide: bool) -> None:
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(_RUN_COLUMNS + ROW_COLUMNS + (_WIDE_COLUMNS if wide else ()))
    for run in results.benchmarks:
        identity = [_spreadsheet_safe(value) for value in (run.name, run.collective, run.ranks)]
        context = [_spreadsheet_safe(value) for value in _wide_values(run)] if wide else []
        for row in flat_rows(run):
            writer.writerow([*identity, *(_spreadsheet_safe(row[column]) for column in ROW_COLUMNS), *context])


def _wide_values(run: Run) -> list[object]:
    lists = [_assignments(values) for values in (run.versions, run.options, run.settings)]
    return [run.status.value, len(run.hosts) or None, shlex.join(sorted(run.hosts)), run.model, *lists]


def _assignments(values: Mapping[str, str]) -> str:
    return " ".join(f"{name}={shlex.quote(value)}" for name, value in sorted(values.items()))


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
        "devices": [asdict(device) for device in run.devices],
        "start_time": run.start_time,
        "versions": run.versions,
        "settings": run.settings,
    }


def _benchmark_object(run: Run) -> dict[str, object]:
    return {
        **_run_object(run, "benchmark"),
        "collective": run.collective,
        "ranks": run.ranks,
        "options": run.options,
        "average_busbw": run.average_busbw,
        "rows": list(flat_rows(run)),
    }


def _cluster_object(check: ClusterCheck) -> dict[str, object]:
    return {
        **_run_object(check.run, "cluster_check"),
        "verdict": check.verdict,
        "headline": check.headline,
        "checks": [asdict(one) for one in check.checks],
        "failed_runs": [asdict(failed) for failed in check.failed_runs],
        "nodes": [node.name for node in check.nodes],
        "bad_hosts": check.bad_hosts,
        "untested": check.untested,
        "findings": [asdict(finding) for finding in check.findings],
        "warnings": [asdict(warning) for warning in check.warnings],
        "ladder": [asdict(rung) for rung in check.ladder],
        "measurements": [measurement._asdict() for measurement in check.measurements],
    }
