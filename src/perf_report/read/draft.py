"""One run of a text log while it is being read: what each of its standard lines means."""

from __future__ import annotations

import re
from enum import IntEnum

from ..model import IN_PLACE, OUT_OF_PLACE, Run, Status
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
    Stage.DEVICES: r"Rank\s+\d+\s+(?:Group|Pid)\s",
    Stage.HEADER: r"size\s+count\s+type\s",
    Stage.VERDICT: r"Out\s+of\s+bounds\s+values\s*:",
    Stage.AVERAGE: r"Avg\s+bus\s+bandwidth\s*:",
}
STANDARD_LINE = re.compile(
    r"#\s*(?:" + "|".join(f"(?P<{stage.name}>{form})" for stage, form in _OPENINGS.items()) + ")"
)

_DEVICE = re.compile(r"Rank (\d{1,9}) (?:Group (\S+) )?Pid \d+ on (.+?) device \d+ (?:\[[^\]]*\])? ?(.*)")
_SWEEP = re.compile(r"minBytes:? (\d{1,20}) maxBytes:? (\d{1,20}) step: (\d{1,20}) ?\((factor|bytes)\)")
_REDUCED = re.compile(r"Reducing maxBytes to (\d{1,20}) ")
_TOOL = re.compile(r"# (busbar \d[^\s,]*)|(rccl-tests): Version (\S+)")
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
        # The group of each rank.
        self._groups: dict[int, str | None] = {}
        self._sweep: Sweep | None = None
        self._lone_placement = OUT_OF_PLACE
        self._has_verdict = False
        self._has_average = False

    @property
    def unfinished(self) -> bool:
        return self.open_writers > 0 and Status.FAILED not in self.run.problems

    def read_standard_line(self, stage: Stage, text: str, line: int) -> None:
        self.stage = stage
        self.has_preamble |= stage < Stage.HEADER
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
            self.rows.layout = layout_from_header(words, self._lone_placement)
        elif stage >= Stage.VERDICT:
            self._read_footer(stage, text, line)

    def read_other_line(self, text: str) -> None:
        text = " ".join(text.split())
        if tool := _TOOL.search(text):
            self.run.versions["tool"] = " ".join(filter(None, tool.groups()))
        elif "# Backend: host" in text:
            self.run.backend = "host"
        elif "# Note:" in text:
            self.run.notes.append(text.partition("# Note:")[2].strip())
        elif self._sweep and (reduced := _REDUCED.search(text)):
            self._sweep.largest = int(reduced[1])
        elif "in-place" in text and "out-of-place" not in text and self.stage < Stage.HEADER:
            self._lone_placement = IN_PLACE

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
        self.rows.close()
        run = self.run
        run.backend = run.backend or backend_of(run.models)
        # A list with gaps was shortened, and its length is not the rank count.
        if self._groups and len(self._groups) == max(self._groups) + 1:
            run.ranks = list(self._groups.values()).count(self._groups[0])
        if not (self._has_verdict and self._has_average) and Status.FAILED not in run.problems:
            run.flag(Status.TRUNCATED, "the output stops before the end of its footer")
        check_rows(run, self._sweep)
        return run

    def _read_versions(self, words: list[str]) -> None:
        self.run.versions["tool"] = " ".join(words[0:3:2])
        for word in words[3:]:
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
        rank, group, host, model = device.groups()
        if int(rank) in self._groups:
            self.flag_interleaved()
        self._groups[int(rank)] = group
        self.run.hosts.add(host)
        if model:
            self.run.models.add(model)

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
        if failed:
            cause = "wrong data" if stage == Stage.VERDICT else "missed the minimum bandwidth"
            self.run.flag(Status.FAILED, f"line {line}: {cause} ({' '.join(text.lstrip('#').split())})")
