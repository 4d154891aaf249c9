"""What every format needs: one spelling for each fact, and the checks that a finished run must pass."""

from __future__ import annotations

import math
import re
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..model import Failure, IterationSpread, Run, Status
from ..wording import counted, size_text

_HOST_MEMORY = "host memory"
# The names of -U's columns, which rccl-tests' own are brought to.
TUNING_COLUMNS = ("impl", "algo", "proto", "kernelVariant", "sync", "#channels", "#warps", "netChunkSize")
NOT_AVAILABLE = "N/A"
GPUDIRECT = "/GDRDMA"


def collective_name(executable: str) -> str | None:
    """all_reduce from /opt/bin/all_reduce_perf_mpi."""
    name, suffix, _ = executable.rpartition("/")[2].partition("_perf")
    return name if suffix and name else None


def nccl_version(text: str) -> str:
    """2.28.3 from NCCL's version code 22803. Before 2.9 the code had one digit fewer."""
    code = re.fullmatch(r"(\d)(\d{1,2})(\d\d)", text)
    return ".".join(str(int(part)) for part in code.groups()) if code else text


def transport_label(name: str, has_gpudirect: bool) -> str:
    return name + GPUDIRECT if has_gpudirect else name


def known_tuning(values: Mapping[str, str | None]) -> dict[str, str]:
    return {name.lstrip("#"): value for name, value in values.items() if value and value != NOT_AVAILABLE}


def backend_of(models: set[str]) -> str | None:
    if not models:
        return None
    if _HOST_MEMORY in models:
        return "host"
    return "rccl" if any(model.startswith("AMD") for model in models) else "nccl"


def spread_of(times_us: Sequence[float]) -> IterationSpread | None:
    if not times_us:
        return None
    ordered = sorted(times_us)
    mean = statistics.fmean(ordered)
    cv_percent = 100 * statistics.pstdev(ordered) / mean if mean else 0.0
    return IterationSpread(ordered[0], ordered[-1], ordered[math.ceil(0.99 * len(ordered)) - 1], cv_percent)


@dataclass
class Sweep:
    smallest: int
    largest: int
    step: int
    multiplies: bool

    def length(self) -> int:
        size = min(self.smallest, self.largest)
        if not self.multiplies:
            return (self.largest - size) // self.step + 1 if self.step else 1
        length = 1
        while size < size * self.step <= self.largest:
            size *= self.step
            length += 1
        return length


def check_rows(run: Run, sweep: Sweep | None = None) -> None:
    """Flags what the rows themselves show, whatever the file's own summary says."""
    wrong = [row for row in run.rows if any(cell.wrong for cell in row.cells.values())]
    if wrong:
        run.fail(Failure.WRONG_DATA, f"wrong data in {counted(len(wrong), 'row')}, first at {size_text(wrong[0].size)}")
    if run.problems:
        return
    if not run.rows:
        run.flag(Status.EMPTY, "the run measured nothing")
    elif sweep and len(run.rows) % sweep.length():
        run.flag(Status.TRUNCATED, f"{counted(len(run.rows), 'row')} for a sweep of {sweep.length()} sizes")
