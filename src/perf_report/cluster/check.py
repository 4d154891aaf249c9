"""The plain records of a cluster check. doc/cluster-record.md explains their fields."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from ..model import Run, SoakInterval, Status

NETWORK = "network"


@dataclass(frozen=True)
class Node:
    name: str
    scheduler_name: str | None
    gpus: int | None
    line_rate: float | None
    presence: str
    # Its leaf, then each tier above. Empty without a topology.
    switches: list[str]
    # Its NVLink domain, or else Slurm's block.
    domain: str | None
    inventory: dict[str, str]
    # Those on which another process computed as the check began.
    gpus_busy_at_start: list[int]

    @property
    def leaf(self) -> str | None:
        return self.switches[0] if self.switches else None

    @property
    def machine(self) -> str:
        """A pod has a new host name every night, but the scheduler's name for its node stays."""
        return self.scheduler_name or self.name


class Measurement(NamedTuple):
    """A NamedTuple for its size: --all-pairs makes millions."""

    stage: str
    test: str
    hosts: tuple[str, ...]
    gpus: tuple[int, ...]
    status: str
    busbw: float | None
    transport: str
    detail: str
    setting: str
    route: str
    latency_us: float | None
    bytes: int | None

    @property
    def ended_well(self) -> bool:
        return self.status == "ok"


@dataclass(frozen=True)
class Alternative:
    """Another part that would explain a finding as well."""

    kind: str
    name: str | None
    hosts: list[str]


@dataclass(frozen=True)
class Cause:
    title: str
    reading: str | None
    advice: str
    # It is a usual one, and nothing was read for or against it.
    is_guess: bool


@dataclass(frozen=True)
class Finding:
    kind: str
    hosts: list[str]
    blamed: bool
    summary: str
    next_step: str
    # The likeliest first.
    causes: list[Cause]
    # Such as `rail` or `uplinks`; None in a record of 0.1.0.
    component: str | None
    # Of the switch or domain, if it is known.
    component_name: str | None
    route: str
    # Of the measurements that show it.
    stage: str | None
    pairs: list[list[str]]
    identifiers: list[str]
    alternatives: list[Alternative]

    @property
    def covered_hosts(self) -> set[str]:
        """Of its component and of the alternatives. Their figures may show the fault, whoever has it."""
        return {*self.hosts, *(host for other in self.alternatives for host in other.hosts)}


@dataclass(frozen=True)
class Rung:
    """A row of the summary's ladder."""

    level: str
    test: str
    setting: str
    transport: str
    nodes: int | None
    gpus: int | None
    probes: int | None
    unit: str
    median: float | None
    worst: float | None
    expected: float | None
    reference: str | None
    without_culprits: bool


@dataclass(frozen=True)
class Check:
    """An entry of the judge's list. Its texts are those of the screen, so nothing here knows what is checked."""

    key: str
    subject: str
    over: str
    result: str
    result_text: str
    unit: str | None
    median: float | None
    worst: float | None
    expected: float | None
    limit: float | None
    reference: str | None
    measured_text: str
    expected_text: str
    why: str
    hosts: list[str]


@dataclass(frozen=True)
class FailedRun:
    """A log of a run that failed, and that does not give all of its hosts."""

    log: str
    status: str
    # Those that its error lines name.
    hosts: list[str]
    detail: str


@dataclass(frozen=True)
class NodeDips:
    host: str
    meetings: int
    dipped_meetings: int
    # When the first few began.
    seconds: list[float]


@dataclass(frozen=True)
class GpuRun:
    """One test of one GPU by itself."""

    host: str
    gpu: int
    test: str
    status: str
    figure: float | None
    unit: str
    # The node's other GPUs rested.
    alone: bool
    # Another process took turns at the GPU.
    shared: bool


@dataclass(frozen=True)
class GpuInterval:
    """A stretch of a soak, over all GPUs. Power and temperature are 0 where they could not be read."""

    start_seconds: float
    end_seconds: float
    mean_tflops: float
    lowest_tflops: float
    mean_watts: float
    mean_celsius: float
    highest_celsius: float


@dataclass(frozen=True)
class Criteria:
    # Otherwise the rest are cluster_check's defaults: 0.1.0 stored none, and logs have none until they are judged.
    is_stored: bool
    tolerance: float
    min_line_share: float | None
    # The ratio of the leaves, then of each tier above them.
    oversubscription: list[float]
    # The floors and the required transport, by their options.
    gates: dict[str, str]
    has_baseline: bool

    def ratio_between(self, one: Node, other: Node) -> float:
        """The product over the tiers below their first common switch, or over all if they have none."""
        if one.leaf == other.leaf:
            return 1.0
        ratios = self.oversubscription
        tiers = next((tier for tier, switch in enumerate(one.switches) if switch in other.switches), len(ratios))
        return math.prod(ratios[: max(tiers, 1)])


@dataclass
class ClusterCheck:
    # Its name, status, command, versions and settings; it has no rows.
    run: Run
    verdict: str | None
    headline: str | None
    from_logs: bool
    cut_short: bool
    probe_bytes: int | None
    nodes: list[Node]
    measurements: list[Measurement]
    failed_runs: list[FailedRun]
    checks: list[Check]
    findings: list[Finding]
    warnings: list[Finding]
    ladder: list[Rung]
    bad_hosts: list[str]
    untested: list[str]
    criteria: Criteria
    # The command and the time of a later `cluster_check --judge`.
    judged_by: list[str]
    judged_time: str | None
    soak_intervals: list[SoakInterval] = field(default_factory=list)
    soak_dips: list[NodeDips] = field(default_factory=list)
    gpu_runs: list[GpuRun] = field(default_factory=list)
    gpu_intervals: list[GpuInterval] = field(default_factory=list)
    # By host and GPU, the rounds in which another process took turns at it.
    shared_soak_rounds: dict[tuple[str, int], int] = field(default_factory=dict)

    @property
    def machines(self) -> dict[str, str]:
        """By each node's name."""
        return {node.name: node.machine for node in self.nodes}

    @property
    def lasting_names(self) -> dict[str, str]:
        """By each node's name, the one that finds it in another check. Pods that share a machine keep their own."""
        pods = Counter(node.machine for node in self.nodes)
        return {node.name: node.machine if pods[node.machine] == 1 else node.name for node in self.nodes}

    @property
    def has_measured(self) -> bool:
        return bool(self.measurements or self.gpu_runs)

    @property
    def awaits_judge(self) -> bool:
        return self.from_logs and self.verdict is None

    @property
    def shown_verdict(self) -> str:
        """A PASS counts only if the run then ended well."""
        if self.verdict is None or (self.verdict == "PASS" and self.run.status != Status.OK):
            return "NO VERDICT"
        return self.verdict
