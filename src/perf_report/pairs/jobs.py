"""Finds the hosts of each run. A run that did not fail is set aside if it says nothing of them."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..model import Failure, Run, Status
from .file_names import FileNames
from .side_files import is_quotation, is_standard_error, with_their_errors

_NO_RUN = "no run in the file"


@dataclass(frozen=True)
class Job:
    run: Run
    hosts: list[str]
    # The run that gives the collective, the GPUs and the settings: `run` itself, unless that died too early.
    like: Run


@dataclass
class Jobs:
    placed: list[Job] = field(default_factory=list)
    # The runs that failed, on hosts that are not all known.
    failed: list[Run] = field(default_factory=list)
    # The names of the other runs and files, by the reason.
    left_out: dict[str, list[str]] = field(default_factory=dict)

    def leave_out(self, name: str, reason: str) -> None:
        self.left_out.setdefault(reason, []).append(name)

    def set_aside(self, run: Run, reason: str) -> None:
        if run.ended_well:
            self.leave_out(run.name, reason)
        else:
            self.failed.append(run)


def ranks_by_host(run: Run) -> dict[str, int]:
    """Of the first process's group. The -J file of nccl-tests lists one device per process."""
    listed = Counter(device.host for device in run.devices if device.group == run.devices[0].group)
    ranks_per_entry = (run.ranks or 0) // max(sum(listed.values()), 1)
    return {host: count * ranks_per_entry for host, count in listed.items()}


def find_jobs(runs: Sequence[Run], files_without_runs: Sequence[str]) -> Jobs:
    jobs, file_names = Jobs(), FileNames()
    unplaced: list[Run] = []
    for run in with_their_errors(runs):
        hosts = list(ranks_by_host(run))
        if is_quotation(run):
            jobs.leave_out(run.name, _NO_RUN)
        elif run.status == Status.INTERLEAVED:
            jobs.set_aside(run, "separate runs wrote at once")
        elif not _shows_its_hosts(run):
            unplaced.append(run)
        elif run.hosts != set(hosts):
            # The figure is taken over all groups, so it would mark the first one's hosts for the fault of others.
            jobs.set_aside(run, "split into groups on different hosts, with one figure for all")
        elif run.ended_well and (reason := _why_useless(run)):
            jobs.leave_out(run.name, reason)
        else:
            jobs.placed.append(Job(run, hosts, run))
            file_names.learn(run, hosts)

    _place_by_file(unplaced, file_names, jobs)
    for path in files_without_runs:
        if is_standard_error(path):
            jobs.leave_out(path, _NO_RUN)
        else:
            _place_silent_file(path, file_names, jobs)
    return jobs


def _shows_its_hosts(run: Run) -> bool:
    """A job that hangs while it connects leaves a log that ends with its last device. So may a cut one, and one host
    alone could then be half of a pair."""
    ranks = ranks_by_host(run)
    if not run.ranks or not ranks or "" in ranks:
        return False
    return run.lists_every_host or (len(ranks) > 1 and len(set(ranks.values())) == 1)


def _why_useless(run: Run) -> str | None:
    if run.ranks == 1:
        return "one rank, which moves nothing"
    if not any(row.size and cell.busbw is not None for row in run.rows for cell in row.cells.values()):
        return "no speed was measured"
    return None


def _place_by_file(runs: Sequence[Run], file_names: FileNames, jobs: Jobs) -> None:
    """A run that failed without its list of devices has the hosts of its file: by its name, or by its other runs."""
    by_file: dict[str, list[Job]] = {}
    for job in jobs.placed:
        by_file.setdefault(job.run.file, []).append(job)
    for run in runs:
        # A table without device lines may be of anything, and a paste without a footer is no hang.
        if run.ended_well or (run.rows and not run.failures and not run.devices):
            jobs.leave_out(run.name, "no whole list of devices")
        elif guess := _guessed_job(run, by_file.get(run.file, []), file_names):
            jobs.placed.append(guess)
        else:
            jobs.failed.append(run)


def _guessed_job(run: Run, siblings: Sequence[Job], file_names: FileNames) -> Job | None:
    """None if the run names a host that the guess lacks."""
    if named := file_names.job_of(run.file):
        job = Job(run, named.hosts, siblings[0].like if siblings else named.like)
    elif len({frozenset(job.hosts) for job in siblings}) == 1:
        job = Job(run, siblings[0].hosts, siblings[0].like)
    else:
        return None
    return job if run.hosts | run.failed_hosts <= set(job.hosts) else None


def _place_silent_file(path: str, file_names: FileNames, jobs: Jobs) -> None:
    """A job that dies or hangs early may write nothing at all."""
    silent = Run(name=path, file=path)
    silent.fail(Failure.ERROR, "the log holds no run")
    if named := file_names.job_of(path):
        jobs.placed.append(Job(silent, named.hosts, named.like))
    elif file_names.is_like_a_log(path) and os.path.isfile(path) and not os.path.getsize(path):
        jobs.failed.append(silent)
    else:
        jobs.leave_out(path, _NO_RUN)
