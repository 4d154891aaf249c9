"""Sorts out the files that lie beside the logs: a job's standard error, and documents."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..model import Run, Status

_ENDING = re.compile(r"(?:\.\w+)?(?:\.gz)?$")
_STANDARD_ERROR = re.compile(r"\.(?:std)?err(?:\.gz)?$")
_DOCUMENT = re.compile(r"(?:^|/)(?:readme|notes)[^/]*$|\.(?:md|rst|[ct]sv|ya?ml)$", re.IGNORECASE)


def is_quotation(run: Run) -> bool:
    """A README may quote an error."""
    return not run.rows and not run.devices and bool(_DOCUMENT.search(run.file))


def is_standard_error(path: str) -> bool:
    return bool(_STANDARD_ERROR.search(path))


def with_their_errors(runs: Sequence[Run]) -> list[Run]:
    """The error lines of job7.err go to the run of job7.out, as if the job had written one file."""
    errors = [run for run in runs if is_standard_error(run.file) and not run.devices and not run.rows]
    apart = set(map(id, errors))
    kept = [run for run in runs if id(run) not in apart]
    # The last run of each file; or the last that failed, if any did.
    owners = {_stem(run.file): run for run in sorted(kept, key=lambda run: not run.ended_well)}
    for run in errors:
        if owner := owners.get(_stem(run.file)):
            _add_failures(run, owner)
        else:
            kept.append(run)
    return kept


def _stem(path: str) -> str:
    return _ENDING.sub("", path, count=1)


def _add_failures(errors: Run, owner: Run) -> None:
    owner.failures |= errors.failures
    owner.failed_hosts |= errors.failed_hosts
    owner.bystanders |= errors.bystanders
    for reason in errors.problems.get(Status.FAILED, []):
        owner.flag(Status.FAILED, f"{errors.file}, {reason}")
