"""Lists what differs in versions, options, settings and hosts between two groups of runs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..model import Run
from ..wording import first_few, hosts_text, size_text, tuning_text


@dataclass(frozen=True)
class Change:
    name: str
    baseline: str
    new: str


def list_changes(baseline: Sequence[Run], new: Sequence[Run]) -> list[Change]:
    return [
        *setting_changes(baseline, new),
        *_differing_hosts(baseline, new),
        *_differing(map(_choices, baseline), map(_choices, new)),
    ]


def setting_changes(baseline: Sequence[Run], new: Sequence[Run]) -> list[Change]:
    # Formats record different versions and options, so one that a side lacks has not changed.
    return [
        *_differing([run.versions for run in baseline], [run.versions for run in new]),
        *_differing([run.options for run in baseline], [run.options for run in new]),
        *_differing_settings(baseline, new),
    ]


def distinctions(runs: Sequence[Run]) -> list[dict[str, str]]:
    """For each run, the facts in which the runs differ. The likeliest subject of an experiment comes first."""
    names = {name for run in runs for name in run.settings}
    facts = []
    for run in runs:
        machines = {"model": run.model, "backend": run.backend, "hosts": hosts_text(run.hosts)}
        known = {name: value for name, value in machines.items() if value}
        facts.append({**_completed_settings(run, names), **run.options, **run.versions, **known})
    values = _values_by_name(facts)
    return [{name: value for name, value in known.items() if len(values[name]) > 1} for known in facts]


def _choices(run: Run) -> dict[str, str]:
    return {
        f"NCCL's choice at {size_text(row.size)} {row.type}": tuning_text(row.tuning) for row in run.rows if row.tuning
    }


def _values_by_name(mappings: Iterable[Mapping[str, str]]) -> dict[str, set[str]]:
    values: dict[str, set[str]] = {}
    for mapping in mappings:
        for name, value in mapping.items():
            values.setdefault(name, set()).add(value)
    return values


def _merged(mappings: Iterable[Mapping[str, str]]) -> dict[str, str]:
    return {name: " or ".join(sorted(values)) for name, values in _values_by_name(mappings).items()}


def _differing(baseline: Iterable[Mapping[str, str]], new: Iterable[Mapping[str, str]]) -> list[Change]:
    before, after = _merged(baseline), _merged(new)
    return [
        Change(name, before[name], after[name])
        for name in sorted(before.keys() & after.keys())
        if before[name] != after[name]
    ]


def _differing_settings(baseline: Sequence[Run], new: Sequence[Run]) -> list[Change]:
    names = {name for run in (*baseline, *new) for name in run.settings}
    return _differing(*([_completed_settings(run, names) for run in side] for side in (baseline, new)))


def _completed_settings(run: Run, names: set[str]) -> dict[str, str]:
    # A log without NCCL_DEBUG=INFO shows no settings at all, which is no change either.
    if not run.settings and not run.settings_complete:
        return {}
    return {**dict.fromkeys(sorted(names), "(unset)" if run.settings_complete else "(not shown)"), **run.settings}


def _differing_hosts(baseline: Sequence[Run], new: Sequence[Run]) -> list[Change]:
    before, after = ({host for run in side for host in run.hosts} for side in (baseline, new))
    if not before or not after or before == after:
        return []
    gone, added = (first_few(sorted(hosts), ", ") or "(none)" for hosts in (before - after, after - before))
    return [Change("hosts, less those on both sides", gone, added)]
