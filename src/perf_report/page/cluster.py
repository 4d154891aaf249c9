"""The part of the page for one cluster check."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..model import ClusterCheck, Measurement, Status
from ..series import median_of_known
from ..wording import counted, figure_text, first_few
from .heatmap import heat_maps
from .markup import Markup, bullets, element, folded, table
from .rails import RailGrid


def cluster_parts(check: ClusterCheck) -> Iterator[Markup]:
    yield element("h2", f"Cluster check: {check.run.name}")
    verdict = _verdict(check)
    scope = ", ".join(filter(None, (counted(len(check.nodes), "node"), check.run.model)))
    kind = {"PASS": "good", "INCONCLUSIVE": "doubtful"}.get(verdict, "bad")
    yield element("p", element("strong", verdict), " ", "; ".join([scope, *check.run.reasons]), kind=f"banner {kind}")
    if check.findings:
        yield element("h3", "Findings")
        rows = (
            (
                one.kind,
                ", ".join(one.hosts) or "whole cluster",
                "yes" if one.blamed else "no",
                one.summary,
                one.next_step,
            )
            for one in check.findings
        )
        yield table(("kind", "hosts", "blamed", "finding", "next step"), rows)
    if check.untested:
        yield element("h3", "Not tested")
        yield bullets(check.untested)

    yield element("h3", "Rails")
    grid = RailGrid(check)
    yield from heat_maps(grid) if grid.cells else [element("p", "No rail was measured.")]
    if summaries := list(_stage_summaries(check.measurements)):
        yield element("h3", "Within each node, and across the cluster")
        yield table(("stage", "test", "measurements", "failed", "median busbw", "lowest busbw", "lowest on"), summaries)
    if failed := [one for one in check.measurements if one.status != "ok"]:
        failures = (
            (one.stage, one.test, first_few(one.hosts, ", "), ", ".join(map(str, one.gpus)), one.status, one.detail)
            for one in failed
        )
        headings = ("stage", "test", "hosts", "GPUs", "status", "detail")
        yield folded(counted(len(failed), "failed measurement"), table(headings, failures))
    if check.bad_hosts:
        yield folded(counted(len(check.bad_hosts), "blamed node"), bullets(check.bad_hosts))


def _verdict(check: ClusterCheck) -> str:
    """A PASS counts only if the run then ended well."""
    if check.verdict is None or (check.verdict == "PASS" and check.run.status != Status.OK):
        return "NO VERDICT"
    return check.verdict


def _stage_summaries(measurements: Sequence[Measurement]) -> Iterator[tuple[str, ...]]:
    tests: dict[tuple[str, str], list[Measurement]] = {}
    for measurement in measurements:
        if measurement.stage != "rail":
            tests.setdefault((measurement.stage, measurement.test), []).append(measurement)
    for names, group in tests.items():
        sound = [one for one in group if one.status == "ok"]
        lowest = min(sound, key=lambda one: one.busbw or 0.0, default=None)
        yield (
            *names,
            str(len(group)),
            str(len(group) - len(sound)),
            figure_text(median_of_known(one.busbw for one in sound)),
            figure_text(lowest.busbw if lowest else None),
            first_few(lowest.hosts, ", ") if lowest else "-",
        )
