"""The lines by which a benchmark or its launcher reports a failure, and the hosts that they name."""

from __future__ import annotations

import re

from ..model import Failure, Run

FAILURE = re.compile(
    r"""
      Test\ (?:\w+\ )?failure(?!\ \d+\ finding|\ inconclusive)    # not the last line of cluster_check's verdict
      (?P<gate>\ \S+\ missed)? | (?P<timeout>Test\ timeout) | Invalid\ number\ of\ GPUs
    | Segmentation\ fault | \(core\ dumped\) | error\ while\ loading\ shared\ libraries
    | detected\ that\ one\ or\ more\ processes\ exited | noticed\ that\ process\ rank | MPI_ABORT\ was\ invoked
    | Primary\ job\ +terminated\ normally,\ but | BAD\ TERMINATION\ OF\ ONE | ChildFailedError
    | RTE\ (?:was\ unable\ to\ reliably\ start|has\ lost\ communication)
    | srun:\ error:\ (?:\S+\ tasks?\ (?P<task>\d+)|Node\ failure|Task\ launch\ for)
    | \*\*\*\ (?:JOB|STEP)\ \S+\ ON\ \S+\ CANCELLED
    """,
    re.VERBOSE,
)
_HOST = r"([A-Za-z0-9][\w.-]{0,254})"
_NAMED_HOST = re.compile(
    rf"""
      (?<!\S){_HOST}:\ Test\ (?:\w+\ failure|timeout) | \.\.\ {_HOST}\ pid\ \d+:\ Test\ failure
    | srun:\ error:\ {_HOST}:\ tasks?\  | \ on\ node\ {_HOST}(?:\ exited|:) | Node\ failure\ on\ {_HOST}
    """,
    re.VERBOSE,
)
# What a healthy host says, or suffers, when another one fails.
_BYSTANDER = re.compile(r"remote process exited|Test timeout|Killed|Terminated")
_QUOTED_CHARACTERS = 300


def note_failure(run: Run, failure: re.Match[str], line: int) -> None:
    """`failure` is a match of FAILURE."""
    text = " ".join(failure.string.split())
    run.fail(_kind_of(failure), f"line {line}: {text.lstrip('. ')[:_QUOTED_CHARACTERS]}")
    if named := _NAMED_HOST.search(text):
        hosts = run.bystanders if _BYSTANDER.search(text) else run.failed_hosts
        hosts.add(named[named.lastindex or 0])


def _kind_of(failure: re.Match[str]) -> Failure:
    if failure["gate"]:
        return Failure.MISSED_GATE
    return Failure.HANG if failure["timeout"] else Failure.ERROR
