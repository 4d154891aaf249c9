"""One run of a text log while it is being read: what each of its standard lines means."""

from __future__ import annotations

import re
import statistics
from enum import IntEnum

from ..model import BANDWIDTH_ROUNDING, IN_PLACE, Device, Failure, Run, Status
from .facts import Sweep, backend_of, check_rows, collective_name, nccl_version
from .rows import RowCollector
from .table import figure, layout_from_header


class Stage(IntEnum):
    """The parts of a run in printing order."""

    NOTHING = 0
    VERSION = 1
    NAME = 2
    PARAMETERS = 3
    DEVICES = 4
    HEADER = 5
    ROWS = 6
    VERDICT = 7
    AVERAGE = 8


_OPENINGS = {
    Stage.VERSION: r"[nr]ccl-tests\s+version\s",
    Stage.NAME: r"Collective\s+test\s+starting:",
    Stage.PARAMETERS: r"nThreads?:?\s+\d",
    Stage.DEVICES: r"Rank\s+\d+\s+(?:Group|Pid|on\s+\S+\s+device)\s",
    Stage.HEADER: r"(?:size\s+count|bytes\s+N)\s+type\s",
    Stage.VERDICT: r"Out\s+of\s+bounds\s+values\s*:",
    Stage.AVERAGE: r"Avg\s+bus\s+bandwidth\s*:",
}
# Old versions print some of them without the hash, and text copied from rendered Markdown has lost it.
STANDARD_LINE = re.compile(
    r"(?:(?P<hash>#)\s*|^\s*)(?:" + "|".join(f"(?P<{stage.name}>{form})" for stage, form in _OPENINGS.items()) + ")"
)

_DEVICE = re.compile(r"Rank (\d{1,9}) (?:Group (-?\d{1,20}) )?(?:Pid \d+ )?on (.+?) device \d+ (?:\[([^\]]*)\])? ?(.*)")
_SWEEP = re.compile(r"minBytes:? (\d{1,20}) maxBytes:? (\d{1,20}) step: (\d{1,20}) ?\((factor|bytes)\)")
_REDUCED = re.compile(r"Reducing maxBytes to (\d{1,20}) ")
_TOOL = re.compile(r"# (busbar \d[^\s,]*)|(rccl-tests): Version (\S+)")
_EXPLAINED_TRANSPORT = re.compile(r"# Transport (\w+/[^(]+) \(")
# The share by which threads that report their own times move the average.
_AVERAGE_TOLERANCE = 0.01
# Named as in the record file.
_OPTIONS = {
    "threads": r"nThreads?",
    "gpus": "nGpus",
    "warmup": "warmup iters",
    "iterations": r"\d iters",
    "aggregated": "agg iters",
    "checks": "validation",
    "graph_launches": "graph",
    "unalign": "unalign",
}


class Draft:
    def __init__(self) -> None:
        self.run = Run()
        self.stage = Stage.NOTHING
        self.has_preamble = False
        # The runs, this one and those that it absorbed, that have yet to print their last line.
        self.open_writers = 1
        self.rows = RowCollector(self.run)
        self._devices_by_rank: dict[int, Device] = {}
        self._sweep: Sweep | None = None
        self._device_list_ended = False
        self._has_verdict = False
        self._has_average = False

    @property
    def unfinished(self) -> bool:
        return self.open_writers > 0 and Status.FAILED not in self.run.problems

    def read_standard_line(self, stage: Stage, text: str, line: int) -> None:
        self.stage = stage
        self.has_preamble |= stage < Stage.HEADER
        self._device_list_ended = True
        words = text.lstrip("#").split()
        if stage == Stage.VERSION:
            self._read_versions(words)
        elif stage == Stage.NAME and len(words) > 3:
            self.run.collective = collective_name(words[3]) or words[3]
        elif stage == Stage.PARAMETERS:
            self._read_parameters(" ".join(words))
        elif stage == Stage.DEVICES:
            self._read_device(" ".join(words), line)
        elif stage == Stage.HEADER:
            self.rows.layout = layout_from_header(words, self.rows.lone_placement)
        elif stage >= Stage.VERDICT:
            self._read_footer(stage, text, line)

    def read_other_line(self, text: str) -> None:
        text = " ".join(text.split())
        # The start of a cut device line does not end the list.
        self._device_list_ended |= not "# Rank".startswith(text[: len("# Rank")])
        if tool := _TOOL.search(text):
            self.run.versions["tool"] = " ".join(filter(None, tool.groups()))
        elif "# Backend: host" in text:
            self.run.backend = "host"
        elif "# Compute Load Enabled" in text:
            self.run.options["compute_load"] = "1"
        elif transport := _EXPLAINED_TRANSPORT.search(text):
            self.run.transports.add(transport[1])
        elif "# Note:" in text:
            self.run.notes.append(text.partition("# Note:")[2].strip())
        elif self._sweep and (reduced := _REDUCED.search(text)):
            self._sweep.largest = int(reduced[1])
        elif "in-place" in text and "out-of-place" not in text and self.stage < Stage.HEADER:
            self.rows.lone_placement = IN_PLACE

    def flag_interleaved(self) -> None:
        if Status.INTERLEAVED not in self.run.problems:
            self.run.flag(Status.INTERLEAVED, "separate runs wrote at once, so their rows cannot be told apart")

    def absorb(self, earlier: Draft) -> None:
        """Takes over a run that turned out to be still writing."""
        self.open_writers += earlier.open_writers
        earlier.rows.close()
        theirs = earlier.run
        self.run.rows[:0] = theirs.rows
        self.run.notes[:0] = theirs.notes
        for reason in theirs.problems.get(Status.TRUNCATED, []):
            self.run.flag(Status.TRUNCATED, reason)
        if theirs.collective not in (None, self.run.collective):
            self.run.collective = None

    def finish(self) -> Run:
        self.rows.finish(has_footer=self._has_average)
        run = self.run
        run.backend = run.backend or backend_of(run.models)
        # A list with gaps was shortened, and its length is not the rank count.
        is_gapless = len(self._devices_by_rank) - 1 == max(self._devices_by_rank, default=0)
        if is_gapless:
            groups = [device.group for device in self._devices_by_rank.values()]
            run.ranks = groups.count(self._devices_by_rank[0].group)
        run.lists_every_host = is_gapless and self._device_list_ended
        if not (self._has_verdict and self._has_average) and Status.FAILED not in run.problems:
            run.break_off("the output stops before the end of its footer")
        check_rows(run, self._sweep)
        if not run.problems:
            self._check_average()
        return run

    def _check_average(self) -> None:
        """The footer's average is that of all cells, so it shows rows that somebody left out."""
        rates = [cell.busbw for row in self.run.rows for cell in row.cells.values()]
        footer = self.run.average_busbw
        if footer is None or None in rates:
            return
        mean = statistics.fmean(rate or 0.0 for rate in rates)
        if abs(mean - footer) <= BANDWIDTH_ROUNDING + _AVERAGE_TOLERANCE * footer:
            return
        mismatch = f"the footer's average busbw is {footer:g}, and that of the rows {mean:g}"
        if self._sweep and self._sweep.length() > 1:
            self.run.notes.append(f"{mismatch}, though no size is missing")
        else:
            self.run.flag(Status.TRUNCATED, f"rows were left out: {mismatch}")

    def _read_versions(self, words: list[str]) -> None:
        """From `nccl-tests version 2.19.6 nccl-headers=23007 nccl-library=23007`, or the same with rccl."""
        self.run.versions["tool"] = " ".join([words[0], *words[2:3]])
        for word in words[3:]:
            if word.startswith("("):
                self.run.versions["tool_commit"] = word.strip("()")
            name, _, code = word.partition("=")
            if key := {"ccl-library": "nccl", "ccl-headers": "nccl_headers"}.get(name[1:]):
                self.run.versions[key] = nccl_version(code)

    def _read_parameters(self, text: str) -> None:
        for option, name in _OPTIONS.items():
            if value := re.search(rf"{name}:? (\d+)", text):
                self.run.options[option] = value[1]
        if sweep := _SWEEP.search(text):
            self._sweep = Sweep(int(sweep[1]), int(sweep[2]), int(sweep[3]), multiplies=sweep[4] == "factor")

    def _read_device(self, text: str, line: int) -> None:
        device = _DEVICE.match(text)
        if not device:
            self.run.notes.append(f"line {line} is a garbled device line")
            return
        rank, group, host, pci, model = device.groups()
        if int(rank) in self._devices_by_rank:
            self.flag_interleaved()
        self._devices_by_rank[int(rank)] = Device(host, int(group or 0), pci or "", model)
        self.run.devices.append(self._devices_by_rank[int(rank)])
        self._device_list_ended = False

    def _read_footer(self, stage: Stage, text: str, line: int) -> None:
        self.rows.close()
        value, *verdict = text.partition(":")[2].split() or [""]
        if stage == Stage.VERDICT:
            self._has_verdict = verdict[:1] == ["OK"]
            failed = "FAILED" in text or bool(figure(value))
        else:
            # A last line without its newline may have lost the word FAILED. Newer versions always print more.
            self._has_average = bool(value) and (text.endswith("\n") or self.run.collective is None)
            self.open_writers -= 1
            self.run.average_busbw = figure(value)
            failed = "FAILED" in text
        quoted = " ".join(text.lstrip("#").split())
        if failed and stage == Stage.VERDICT:
            self.run.fail(Failure.WRONG_DATA, f"line {line}: wrong data ({quoted})")
        elif failed:
            self.run.fail(Failure.MISSED_GATE, f"line {line}: missed the minimum bandwidth ({quoted})")
