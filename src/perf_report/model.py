"""The plain records that readers fill and everything else consumes. An unknown value is None."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum

OUT_OF_PLACE = "out_of_place"
IN_PLACE = "in_place"
PLACEMENTS = (OUT_OF_PLACE, IN_PLACE)
# Half of the last digit of a bandwidth in a printed table.
BANDWIDTH_ROUNDING = 0.005


class ReportError(Exception):
    """Input or usage that the tool cannot work with. The message is for the user."""


class ForeignFileError(ReportError):
    """A file that holds no run at all, unlike one whose runs are damaged."""


class Status(Enum):
    """How a run ended, worst first."""

    INTERLEAVED = "interleaved"
    FAILED = "failed"
    TRUNCATED = "truncated"
    EMPTY = "empty"
    OK = "ok"


class Failure(Enum):
    """Why a run failed. The values are a cluster record's, but for the gate, which spoils no figure."""

    WRONG_DATA = "wrong_data"
    HANG = "hang"
    ERROR = "error"
    MISSED_GATE = "missed_gate"


@dataclass(frozen=True)
class IterationSpread:
    min_us: float
    max_us: float
    p99_us: float
    cv_percent: float


@dataclass(frozen=True)
class Cell:
    time_us: float | None
    algbw: float | None
    busbw: float | None
    wrong: int | None
    cpu_time_us: float | None = None
    # The old `error` column is a rounding error, not a count, so it says nothing of `wrong`.
    max_error: float | None = None
    iterations: IterationSpread | None = None
    # Half of the last printed digit.
    time_rounding: float = 0.0
    algbw_rounding: float = 0.0

    @property
    def checked(self) -> bool:
        return self.wrong is not None or self.max_error is not None


@dataclass(frozen=True)
class Row:
    size: int
    count: int | None
    type: str | None
    redop: str | None
    root: int | None
    cells: dict[str, Cell]
    # What NCCL chose, with -U 1: `algo`, `proto` and the like.
    tuning: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Device:
    host: str
    # Of NCCL_TESTS_SPLIT.
    group: int
    pci: str
    model: str


@dataclass(frozen=True)
class SoakInterval:
    start_seconds: float
    end_seconds: float
    mean_busbw: float | None
    # Of the probes of a cluster check; 0 for a stall.
    worst_busbw: float | None = None
    # Of NCCL_TESTS_SPLIT, in a benchmark.
    group: int = 0


@dataclass(frozen=True)
class Soak:
    seconds: float
    passes: int
    bytes_checked: float
    wrong: int
    # The size whose rate the intervals give. A record of 0.1.0 has none of the fields from here on.
    size: int | None
    intervals: list[SoakInterval]
    longest_stall_seconds: float | None
    longest_stall_at_seconds: float | None


@dataclass(frozen=True)
class TunedPair:
    # An algorithm and a protocol, as RING/LL128.
    name: str
    time_us: float | None
    outcome: str


@dataclass(frozen=True)
class TunedSize:
    size: int
    # The names of NCCL's own choice, of the fastest pair, and of the one in the tuning file.
    own: str | None
    best: str | None
    chosen: str | None
    # The own choice's time over the best's; and the noise of the timing, as a share.
    gain: float | None
    noise: float | None
    pairs: list[TunedPair]


@dataclass
class Run:
    # That of its file, and a number if the file holds several runs.
    name: str = ""
    file: str = ""
    collective: str | None = None
    ranks: int | None = None
    backend: str | None = None
    # By rank. The -J file of nccl-tests has only each process's first.
    devices: list[Device] = field(default_factory=list)
    # A log may be cut, or shortened by hand, within its list of devices.
    lists_every_host: bool = True
    command: list[str] = field(default_factory=list)
    start_time: str | None = None
    end_time: str | None = None
    versions: dict[str, str] = field(default_factory=dict)
    options: dict[str, str] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)
    # A log shows only the variables that NCCL mentions, so there an absent one may still be set.
    settings_complete: bool = False
    # How ranks were connected, such as NET/IB/GDRDMA; and the networks that NCCL chose, which it may not have used.
    transports: set[str] = field(default_factory=set)
    networks: set[str] = field(default_factory=set)
    rows: list[Row] = field(default_factory=list)
    average_busbw: float | None = None
    soak: Soak | None = None
    tuned_sizes: list[TunedSize] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: dict[Status, list[str]] = field(default_factory=dict)
    failures: set[Failure] = field(default_factory=set)
    # The hosts that its error lines name. A bystander's line says that it waited for another, or was stopped.
    failed_hosts: set[str] = field(default_factory=set)
    bystanders: set[str] = field(default_factory=set)
    # Its output stops early. A run may also be truncated by a garbled row, and yet have ended.
    breaks_off: bool = False

    def flag(self, status: Status, reason: str) -> None:
        self.problems.setdefault(status, []).append(reason)

    def fail(self, failure: Failure, reason: str) -> None:
        self.failures.add(failure)
        self.flag(Status.FAILED, reason)

    def break_off(self, reason: str) -> None:
        self.breaks_off = True
        self.flag(Status.TRUNCATED, reason)

    @property
    def ended_well(self) -> bool:
        """It ran to its end with the right data. A missed gate comes with an error line, but spoils no figure."""
        if Failure.MISSED_GATE in self.failures:
            return Failure.WRONG_DATA not in self.failures
        return not self.failures and not self.breaks_off

    @property
    def hosts(self) -> set[str]:
        return {device.host for device in self.devices if device.host}

    @property
    def groups(self) -> int:
        """Those of NCCL_TESTS_SPLIT."""
        return len({device.group for device in self.devices})

    @property
    def models(self) -> set[str]:
        return {device.model for device in self.devices if device.model}

    @property
    def status(self) -> Status:
        return next((status for status in Status if status in self.problems), Status.OK)

    @property
    def reasons(self) -> list[str]:
        return list(dict.fromkeys(reason for status in Status for reason in self.problems.get(status, [])))

    @property
    def model(self) -> str | None:
        return " + ".join(sorted(self.models)) or None

    @property
    def model_without_maker(self) -> str | None:
        """For telling like runs: drivers differ in whether the model's name begins with the maker's."""
        return " + ".join(sorted({model.removeprefix("NVIDIA ") for model in self.models})) or None
