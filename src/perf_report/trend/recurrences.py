"""Finds what the findings of several checks have in common. A host counts only where a check blamed it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ..cluster.check import ClusterCheck, Finding
from ..wording import hosts_text

_FEWEST_CLEAN_NIGHTS = 7
_OF_HOSTS = ("gpu", "rail", "host", None)
_NAME = re.compile(r"[\w~-]+(?:\.[\w~-]+)*")


@dataclass
class Recurrence:
    # A host; or, if nobody is blamed, a part and its alternatives.
    subject: str
    # Their summaries by night, in order.
    findings: dict[int, str] = field(default_factory=dict)
    # The nights that could have named it.
    nights: list[int] = field(default_factory=list)

    @property
    def clean_nights(self) -> int:
        """Since the last finding."""
        last = max(self.findings)
        return sum(night > last for night in self.nights)

    @property
    def is_over(self) -> bool:
        """It has stayed away for a week of checks, and for longer than ever before."""
        places = [place for place, night in enumerate(self.nights) if night in self.findings]
        longest_pause = max(later - earlier for earlier, later in zip(places, places[1:]))
        return self.clean_nights >= max(_FEWEST_CLEAN_NIGHTS, longest_pause)


def blamed_machines(check: ClusterCheck) -> list[str]:
    machines = check.machines
    return list(dict.fromkeys(machines.get(host, host) for host in check.bad_hosts))


def in_machine_names(text: str, check: ClusterCheck) -> str:
    """The names of an earlier night's pods mean nothing any more."""
    return _renamed(text, check.machines)


def recurring_hosts(checks: Sequence[ClusterCheck]) -> list[Recurrence]:
    return _recurring(checks, blamed=True)


def recurring_parts(checks: Sequence[ClusterCheck]) -> list[Recurrence]:
    """Switches, paths, and hosts that are only one of the possible causes."""
    return _recurring(checks, blamed=False)


def _recurring(checks: Sequence[ClusterCheck], blamed: bool) -> list[Recurrence]:
    """The latest first, and then the commonest."""
    found: dict[str, Recurrence] = {}
    members: dict[str, set[str]] = {}
    for night, check in enumerate(checks):
        machines = check.machines
        for finding in (one for one in check.findings if one.blamed == blamed):
            summary = _renamed(finding.summary, machines)
            for subject, hosts in _subjects(finding, machines):
                found.setdefault(subject, Recurrence(subject)).findings.setdefault(night, summary)
                members.setdefault(subject, set()).update(hosts)
    recurring = [one for one in found.values() if len(one.findings) > 1]
    for night, check in enumerate(checks):
        # A check that broke off clears nobody, nor does one that lacked the hosts.
        cleared = set(check.machines.values()) if check.verdict and not check.cut_short else set()
        for one in recurring:
            hosts = members[one.subject]
            if night in one.findings or (hosts & cleared if hosts else cleared):
                one.nights.append(night)
    return sorted(recurring, key=lambda one: (one.clean_nights, -len(one.findings)))


def _subjects(finding: Finding, machines: Mapping[str, str]) -> Iterator[tuple[str, set[str]]]:
    def machines_of(hosts: Iterable[str]) -> set[str]:
        return {machines.get(host, host) for host in hosts}

    if finding.blamed:
        yield from ((machine, {machine}) for machine in sorted(machines_of(finding.hosts)))
        return
    parts = [(finding.component, finding.component_name, finding.hosts)]
    parts += [(other.kind, other.name, other.hosts) for other in finding.alternatives]
    names = {_part_text(kind, name or hosts_text(machines_of(hosts))) for kind, name, hosts in parts}
    yield " or ".join(sorted(names)), machines_of(finding.covered_hosts)


def _part_text(kind: str | None, name: str) -> str:
    if kind in _OF_HOSTS:
        return name or "cluster"
    return f"{kind} ({name})" if name else f"{kind}"


def _renamed(text: str, machines: Mapping[str, str]) -> str:
    return _NAME.sub(lambda name: machines.get(name[0], name[0]), text)
