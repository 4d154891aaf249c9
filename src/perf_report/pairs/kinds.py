"""Says which runs are alike. What only some hosts do differently is their property, and makes no kind of its own."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..model import Run
from ..wording import counted
from .collective_names import collectives_of
from .jobs import Job, ranks_by_host
from .restrictions import may_restrict

# The options that change the speed of a large operation, with the value that a log implies by leaving one out.
_OPTIONS = {
    "aggregated": "1",
    "graph_launches": "0",
    "registration": "0",
    "device_kernel": "0",
    "unalign": "0",
    "compute_load": "0",
}
# Others differ from job to job, and do not change the speed.
_STEERS_NCCL = re.compile(r"[NR]CCL_(?!DEBUG|HOSTID|COMM_ID|\w*DUMP)")
# NCCL logs a variable when it reads it. It always reads these; others only on some paths, such as a working IB port.
_ALWAYS_LOGGED = ("NCCL_ALGO", "NCCL_PROTO")
_UNSET = "unset"
_GPUS = "GPUs"
# A command line is no property of a host. Another GPU model is one, but it is not meant to be as fast.
_NEVER_A_HOSTS_FAULT = {"nodes", "test", "model", "backend", "groups", *_OPTIONS}


@dataclass(frozen=True, eq=False)
class _Variant:
    """Runs that agree in every fact."""

    facts: dict[str, str]
    jobs: list[Job]

    @cached_property
    def telling_jobs(self) -> list[Job]:
        """A run that failed may have died before it showed its facts."""
        return [job for job in self.jobs if job.run.ended_well] or self.jobs

    @cached_property
    def hosts(self) -> set[str]:
        return {host for job in self.telling_jobs for host in job.hosts}

    @cached_property
    def first_hosts(self) -> set[str]:
        return {job.hosts[0] for job in self.telling_jobs}

    @cached_property
    def host_sets(self) -> set[frozenset[str]]:
        return {frozenset(job.hosts) for job in self.telling_jobs}

    def differs_in(self, other: _Variant) -> set[str]:
        return {name for name, value in self.facts.items() if other.facts[name] != value}


@dataclass(frozen=True)
class Member:
    job: Job
    # How it differs from the usual runs of its kind, if it does.
    oddity: str


@dataclass(frozen=True)
class Kind:
    """Runs that are peers, before their rows are looked at."""

    test: str
    # Such as `8 GPUs per node`.
    shape: str
    # Whatever else is not the same in all kinds.
    conditions: list[str]
    members: list[Member]


def kinds_of(jobs: Sequence[Job]) -> list[Kind]:
    variants = _variants(jobs)
    # Of two lone runs, neither is the usual one.
    common = [variant for variant in variants if len(variant.host_sets) > 1]
    candidates = {
        odd: [usual for usual in (variants if odd in common else common) if _is_property_of_hosts(odd, usual)]
        for odd in variants
    }
    homes = {odd: _nearest(odd, [usual for usual in candidates[odd] if not candidates[usual]]) for odd in variants}
    members: dict[_Variant, list[Member]] = {}
    for variant, home in homes.items():
        members.setdefault(home, []).extend(Member(job, _oddity(variant, home)) for job in variant.jobs)
    differing = {name for home in members for name in home.differs_in(homes[variants[0]])} - {"nodes", "test", _GPUS}
    return [
        Kind(home.facts["test"], _shape(home), [f"{name} {home.facts[name]}" for name in sorted(differing)], group)
        for home, group in members.items()
    ]


def _is_property_of_hosts(odd: _Variant, usual: _Variant) -> bool:
    """A sweep runs the same hosts in each of its variants."""
    differences = odd.differs_in(usual)
    if not differences or differences & _NEVER_A_HOSTS_FAULT or odd.host_sets & usual.host_sets:
        return False
    return _comes_with_new_hosts(odd, usual) or (_GPUS not in differences and _comes_with_first_host(odd, usual))


def _comes_with_new_hosts(odd: _Variant, usual: _Variant) -> bool:
    """Each run has one of a few hosts that never ran as usual. Either all have the same, or their partners did."""
    new_hosts = odd.hosts - usual.hosts
    if len(new_hosts) >= len(usual.hosts) or not all(hosts & new_hosts for hosts in odd.host_sets):
        return False
    return new_hosts != odd.hosts or bool(frozenset.intersection(*odd.host_sets))


def _comes_with_first_host(odd: _Variant, usual: _Variant) -> bool:
    """A log gives NCCL's version and the settings of rank 0, so an odd host looks usual wherever another is first."""
    return len(odd.first_hosts) == 1 < len(usual.first_hosts) and odd.first_hosts.isdisjoint(usual.first_hosts)


def _nearest(odd: _Variant, usual: Sequence[_Variant]) -> _Variant:
    return min(usual, key=lambda other: (len(odd.differs_in(other)), -len(other.jobs)), default=odd)


def _oddity(odd: _Variant, usual: _Variant) -> str:
    return "; ".join(
        f"{name}: {odd.facts[name]}, where the other runs have {usual.facts[name]}"
        for name in sorted(odd.differs_in(usual))
    )


def _shape(variant: _Variant) -> str:
    nodes = int(variant.facts["nodes"])
    return f"{nodes} nodes, {variant.facts[_GPUS]}" if nodes > 2 else variant.facts[_GPUS]


def _variants(jobs: Sequence[Job]) -> list[_Variant]:
    variables = {name for job in jobs for name in job.like.settings if _STEERS_NCCL.match(name)}
    shown = [_shown_facts(job, test, variables) for job, test in zip(jobs, collectives_of(jobs))]
    usual = _usual_facts(shown)
    variants: dict[tuple[str, ...], _Variant] = {}
    for job, known in zip(jobs, shown):
        facts = {**usual, **known}
        variants.setdefault(tuple(facts.values()), _Variant(facts, [])).jobs.append(job)
    return list(variants.values())


def _usual_facts(shown: Sequence[dict[str, str]]) -> dict[str, str]:
    """What a log does not show is taken to be as in most others, unless that would restrict its run."""
    tally = Counter(fact for known in shown for fact in known.items())
    usual = {name: _UNSET for name, _ in tally}
    usual.update(fact for fact, _ in reversed(tally.most_common()) if not may_restrict(*fact))
    return usual


def _shown_facts(job: Job, test: str, variables: set[str]) -> dict[str, str]:
    run = job.like
    facts = {
        "nodes": str(len(job.hosts)),
        "test": test,
        _GPUS: _gpus_text(run),
        "model": run.model_without_maker,
        "NCCL": run.versions.get("nccl", "unknown"),
        "backend": run.backend,
        "groups": str(run.groups),
        **{name: run.options.get(name, default) for name, default in _OPTIONS.items()},
    }
    for name in variables:
        absence_shows = run.settings_complete or name in _ALWAYS_LOGGED
        facts[name] = run.settings.get(name, _UNSET if absence_shows else None)
    return {name: value for name, value in facts.items() if value is not None}


def _gpus_text(run: Run) -> str:
    *fewer, most = sorted(set(ranks_by_host(run).values()))
    return "".join(f"{count} and " for count in fewer) + counted(most, "GPU") + " per node"
