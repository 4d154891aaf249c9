"""Compares two cluster checks, host by host and rail by rail."""

from __future__ import annotations

from collections.abc import Iterator

from ..cluster.check import ClusterCheck, Node
from ..model import ReportError, Status
from ..wording import counted, first_few, hosts_text, natural_order, size_text, status_text
from .changes import Change, list_changes
from .collectives import CollectiveComparison
from .host_figures import HostFigures
from .host_gpus import HostGpus
from .outcome import Comparison, Rules, Section
from .verdict import Verdict


def compare_checks(baseline: ClusterCheck, new: ClusterCheck, rules: Rules) -> Comparison:
    comparison = Comparison(rules.strict, checks=new.checks)
    objections = list(_unlike(baseline, new))
    if _is_unsound(new):
        comparison.faults.append(f"new check {status_text(new.run)}")
        comparison.faults += [finding.summary for finding in new.findings]
    elif new.verdict != "PASS":
        comparison.notes.append(f"new check {status_text(new.run)}")
    comparison.faults += [f"a run failed: {failed.detail}" for failed in new.failed_runs]
    spoilt = set() if rules.force else _spoilt_hosts(baseline)
    if _is_unsound(baseline) and not spoilt:
        (comparison.notes if comparison.faults else objections).append(f"baseline {status_text(baseline.run)}")

    before, after = _by_lasting_name(baseline), _by_lasting_name(new)
    left_out = {name for name in before if before[name].name in spoilt}
    if left_out:
        comparison.notes.append(f"not compared, as the baseline's findings cover them: {hosts_text(left_out)}")
    common = sorted((before.keys() & after.keys()) - left_out, key=natural_order)
    for side, names in (("baseline", before.keys() - after.keys()), ("new check", after.keys() - before.keys())):
        if names:
            comparison.notes.append(f"not compared, as only the {side} has them: {hosts_text(names)}")
    new_names = {before[name].name: after[name].name for name in common}
    hosts = HostFigures(baseline, new, new_names, rules)
    collectives = CollectiveComparison(baseline, new, new_names, rules)
    if collectives.are_left_out():
        comparison.notes.append(
            "not compared, as the hosts differ or some are left out: the whole cluster's collectives"
        )
    gpus = HostGpus(baseline, new, new_names, rules)
    link_lines = hosts.lines() + collectives.lines()
    lines = gpus.lines() + link_lines
    set_aside = gpus.notes()
    comparison.notes += set_aside
    if lost := hosts.lost() + collectives.lost() + gpus.lost():
        comparison.faults.append(f"the new check did not measure {first_few(lost, ', ')}")
    if any(line.verdict == Verdict.SLOWER for line in link_lines):
        comparison.notes.append(f"a slower figure may be due to partners or switches; {_blame_text(new)}")
    elif any(line.verdict == Verdict.SLOWER for line in lines):
        comparison.notes.append(_blame_text(new))
    if not lines and not comparison.faults:
        nothing = f"{baseline.run.name} and {new.run.name} have no figure of any host in common"
        raise ReportError("; ".join([nothing, *set_aside]))
    comparison.refuse_unless_forced(objections, rules)

    changes = list_changes([baseline.run], [new.run]) + _inventory_changes(before, after)
    comparison.sections.append(Section(f"cluster check, {counted(len(common), 'host')}", lines, changes))
    return comparison


def _blame_text(new: ClusterCheck) -> str:
    if new.awaits_judge:
        return "cluster_check --judge tells who is at fault"
    blamed = [node.machine for node in new.nodes if node.name in new.bad_hosts]
    return f"the new check blames {hosts_text(blamed) or 'no host'}"


def _is_unsound(check: ClusterCheck) -> bool:
    """A check of one node is inconclusive, and logs need not have been judged; their figures serve all the same."""
    return check.run.status != Status.OK and not check.awaits_judge and check.verdict != "INCONCLUSIVE"


def _spoilt_hosts(baseline: ClusterCheck) -> set[str]:
    """Those that its findings cover, so that the others can serve. Empty unless that accounts for its failure."""
    covered = set[str]().union(*(finding.covered_hosts for finding in baseline.findings))
    is_confined = all(finding.hosts for finding in baseline.findings) and len(covered) < len(baseline.nodes)
    return covered if is_confined and baseline.run.ended_well and not baseline.run.breaks_off else set()


def _unlike(baseline: ClusterCheck, new: ClusterCheck) -> Iterator[str]:
    ours, theirs = _identity(baseline), _identity(new)
    for name in ours:
        if ours[name] and theirs[name] and ours[name] != theirs[name]:
            yield f"unlike checks {baseline.run.name} and {new.run.name}: {name} {ours[name]} against {theirs[name]}"


def _identity(check: ClusterCheck) -> dict[str, str | None]:
    size = size_text(check.probe_bytes) if check.probe_bytes and not check.from_logs else None
    return {"probe size": size, "GPU model": check.run.model_without_maker, "backend": check.run.backend}


def _by_lasting_name(check: ClusterCheck) -> dict[str, Node]:
    names = check.lasting_names
    return {names[node.name]: node for node in check.nodes}


def _inventory_changes(before: dict[str, Node], after: dict[str, Node]) -> list[Change]:
    hosts_by_change: dict[Change, list[str]] = {}
    for host in (host for host in before if host in after):
        for key, old in before[host].inventory.items():
            if (value := after[host].inventory.get(key, old)) != old:
                hosts_by_change.setdefault(Change(key, old, value), []).append(host)
    return [
        Change(f"{change.name} of {hosts_text(hosts)}", change.baseline, change.new)
        for change, hosts in hosts_by_change.items()
    ]
