"""Writes the figures of the logs as the evidence of a cluster record. The judgement is left to cluster_check."""

from __future__ import annotations

import json
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TextIO

from ..model import Failure, Run, Status
from ..read.record import FORMAT, VERSION
from ..wording import counted, first_few, natural_order
from .figures import Figure
from .jobs import Job, Jobs, ranks_by_host
from .transports import transport_of

_NOT_JUDGED = "made from logs, and not judged yet: see cluster_check --judge"
# Worst first.
_STATUSES = (Failure.WRONG_DATA, Failure.HANG, Failure.ERROR)
# By the number of hosts.
_STAGES = {1: "node", 2: "pair"}


def left_out_notes(jobs: Jobs) -> list[str]:
    return [f"left out {len(names)} ({reason}): {first_few(names, ', ')}" for reason, names in jobs.left_out.items()]


def summaries(figures: Sequence[Figure], failed_runs: Sequence[Run]) -> list[str]:
    """A line for each set of like runs, and one for the failures that belong to none."""
    runs = Counter((len(one.job.hosts), one.test, one.setting) for one in figures)
    failures = Counter((len(one.job.hosts), one.test, one.setting) for one in figures if one.busbw is None)
    lines = []
    for (nodes, test, setting), count in sorted(runs.items()):
        failed = failures[nodes, test, setting]
        lines.append(f"{counted(count, 'run')} on {counted(nodes, 'node')}, {failed} failed: {test}, {setting}")
    if names := [run.name for run in failed_runs]:
        lines.append(f"{counted(len(names), 'run')} failed on hosts that are not all known: {first_few(names, ', ')}")
    return lines


def write_record(
    figures: Sequence[Figure],
    failed_runs: Sequence[Run],
    output: TextIO,
    *,
    command: Sequence[str],
    notes: Sequence[str],
    cut_short: bool,
) -> None:
    runs = [*(figure.job.run for figure in figures), *failed_runs]
    nccl_versions = sorted({version for run in runs if (version := run.versions.get("nccl"))})
    models = {device.host: device.model for run in runs for device in run.devices if device.model}
    gpus = _gpus_by_host([figure.job for figure in figures], failed_runs)
    head = {
        "format": FORMAT,
        "version": VERSION,
        "kind": "cluster_check",
        "outcome": {"status": "inconclusive", "exit_code": None, "message": _NOT_JUDGED},
        "command": command,
        "versions": {"nccl": " or ".join(nccl_versions) or None},
        "devices": [{"host": host, "node": host, "model": models[host]} for host in gpus if host in models],
        "notes": notes,
        "verdict": None,
        "cut_short": cut_short,
        "method": {"source": "logs"},
        "nodes": [_known({"name": host, "gpus": count, "gpu_model": models.get(host)}) for host, count in gpus.items()],
        "failed_runs": [_failed_run(run) for run in failed_runs],
    }
    # As cluster_check writes them: last, and one per line.
    output.write(json.dumps(head, indent=1).removesuffix("\n}") + ',\n "measurements": [\n  ')
    output.write(",\n  ".join(json.dumps(_measurement(figure)) for figure in figures))
    output.write("\n ]\n}\n")


def _gpus_by_host(jobs: Sequence[Job], failed_runs: Sequence[Run]) -> dict[str, int]:
    """The most that a run used on each, in all of its groups. A host that only an error names gets the usual number."""
    gpus: dict[str, int] = {}
    for job in jobs:
        counts, listed = ranks_by_host(job.like), Counter(device.host for device in job.like.devices)
        for host in job.hosts:
            gpus[host] = max(gpus.get(host, 0), counts.get(host, min(counts.values())), listed[host])
    usual = statistics.mode(gpus.values() or [1])
    gpus = {**{host: usual for run in failed_runs for host in _suspects(run)}, **gpus}
    return {host: gpus[host] for host in sorted(gpus, key=natural_order)}


def _measurement(figure: Figure) -> dict[str, object]:
    job, run = figure.job, figure.job.run
    transport = transport_of(run, len(job.hosts))
    remarks = [] if run.ended_well else [_cause(run)]
    if figure.oddity:
        remarks.append(figure.oddity)
    optional = {
        "bytes": figure.size,
        "gpudirect_unknown": transport.gpudirect_unknown,
        "restricted_by": ", ".join(figure.restrictions),
    }
    return {
        "stage": _STAGES.get(len(job.hosts), "cluster"),
        "round": 0,
        "test": figure.test,
        "setting": figure.setting,
        "hosts": job.hosts,
        # A log numbers the GPUs that the job was given, so only their count is known.
        "gpus": list(range(min(ranks_by_host(job.like).values()))),
        "status": _status(run),
        "busbw": figure.busbw,
        "transport": transport.label,
        "detail": f"{run.name}: {'; '.join(remarks)}" if remarks else "",
        "log": run.name,
        **_known(optional),
    }


def _failed_run(run: Run) -> dict[str, object]:
    return {"log": run.name, "status": _status(run), "hosts": _suspects(run), "detail": f"{run.name}: {_cause(run)}"}


def _suspects(run: Run) -> list[str]:
    return sorted(run.failed_hosts - run.bystanders, key=natural_order)


def _status(run: Run) -> str:
    if run.ended_well:
        return "ok"
    # A log that just stops is of a job that hung until somebody ended it.
    return next((kind for kind in _STATUSES if kind in run.failures), Failure.HANG).value


def _cause(run: Run) -> str:
    return run.problems.get(Status.FAILED, run.reasons)[0]


def _known(values: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in values.items() if value}
