"""What a comparison is held to, and what comes of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..cluster.check import Check
from ..model import ReportError
from ..series import Point
from ..wording import first_few
from .changes import Change
from .verdict import Judgement, Verdict

# In place of a host's name.
ALL_HOSTS = "(all)"


@dataclass(frozen=True)
class Rules:
    latency_tolerance: float = 0.15
    bandwidth_tolerance: float = 0.05
    bandwidth_from: int | None = None
    force: bool = False
    strict: bool = False


@dataclass(frozen=True)
class Line:
    """One cell of a benchmark's table."""

    point: Point
    bandwidth_bound: bool
    tolerance: float
    judgement: Judgement
    baseline_busbw: float | None
    new_busbw: float | None
    # Of the baseline, and of the new runs.
    repeats: tuple[int, int]

    @property
    def verdict(self) -> Verdict:
        return self.judgement.verdict


@dataclass(frozen=True)
class HostLine:
    """One figure of a cluster check: of a part of one host, or of the whole cluster."""

    host: str
    part: str
    unit: str
    baseline: float
    # None if every probe failed.
    new: float | None
    tolerance: float
    verdict: Verdict

    @property
    def change(self) -> float | None:
        return None if self.new is None else self.new / self.baseline - 1


@dataclass
class Section:
    title: str
    # Never both kinds.
    lines: Sequence[Line | HostLine]
    changes: list[Change]


@dataclass
class Comparison:
    strict: bool = False
    sections: list[Section] = field(default_factory=list)
    # Failures other than a slower row.
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # What the judge said of the new cluster check.
    checks: list[Check] = field(default_factory=list)

    @property
    def tally(self) -> Counter[Verdict]:
        return Counter(line.verdict for section in self.sections for line in section.lines)

    def fails_on(self, verdict: Verdict) -> bool:
        return verdict == Verdict.SLOWER or (self.strict and verdict == Verdict.UNCLEAR)

    def refuse_unless_forced(self, objections: Sequence[str], rules: Rules) -> None:
        if objections and not rules.force:
            raise ReportError(f"{first_few(objections)}; --force compares them all the same")
        self.notes += [f"forced: {objection}" for objection in objections]

    @property
    def passed(self) -> bool:
        return not self.faults and not any(map(self.fails_on, self.tally))
