"""Reduces each GPU's own tests to the figures that cluster_check judges."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from .check import ClusterCheck, GpuRun

HOST_LINK = "host_link"
GPU_TESTS = {"memory": "GPU memory", "compute": "GPU compute", HOST_LINK: "host link"}
# As in cluster_check: a healthy link varies by a fifth with what else the host's memory does.
HOST_LINK_TOLERANCE = 0.5
_SHARED_TIMES_OF_A_BUSY_GPU = 2


@dataclass
class GpuFigures:
    """One test on one host."""

    unit: str = ""
    # By GPU, the figures of the runs that count. Empty for a GPU whose runs all failed.
    readings: dict[int, list[float]] = field(default_factory=dict)
    # Some GPU is left out, because another process used it or because the check did not judge it.
    has_set_aside: bool = False

    def best(self, gpu: int) -> float:
        return max(self.readings[gpu], default=0.0)


def gpu_figures(check: ClusterCheck, test: str) -> dict[str, GpuFigures]:
    """By host."""
    figures = {node.name: GpuFigures() for node in check.nodes}
    busy = _busy_gpus(check)
    unjudged = {host for one in check.checks if (one.key, one.result) == (test, "not_judged") for host in one.hosts}
    disturbed = set()
    for run in check.gpu_runs:
        if run.test != test or run.host not in figures or not _counts(run):
            continue
        if run.shared or (run.host, run.gpu) in busy or run.host in unjudged:
            disturbed.add((run.host, run.gpu))
        elif run.status != "ok":
            figures[run.host].readings.setdefault(run.gpu, [])
        elif run.figure:
            figures[run.host].readings.setdefault(run.gpu, []).append(run.figure)
            figures[run.host].unit = run.unit
    for host, gpu in disturbed:
        figures[host].has_set_aside |= gpu not in figures[host].readings
    return figures


def _counts(run: GpuRun) -> bool:
    """GPUs may share their way to the host by design, but must compute and copy at full speed all at once."""
    return run.test == HOST_LINK or not run.alone


def _busy_gpus(check: ClusterCheck) -> set[tuple[str, int]]:
    """By cluster_check's rule. A check that failed does not list them as not judged."""
    times = Counter((run.host, run.gpu) for run in check.gpu_runs if run.shared)
    times.update(check.shared_soak_rounds)
    shared = {gpu for gpu, count in times.items() if count >= _SHARED_TIMES_OF_A_BUSY_GPU}
    return shared | {(node.name, gpu) for node in check.nodes for gpu in node.gpus_busy_at_start}
