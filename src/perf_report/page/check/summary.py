"""The first screen: the verdict, what was tested, each finding as a ticket needs it, the checks, and the gaps."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from ...cluster.check import Cause, ClusterCheck, Finding
from ...wording import counted, hosts_text, size_text
from ..markup import Markup, bullets, definitions, element, folded, joined
from .checks import check_parts

# More would push "Not tested" off the first screen.
_FINDINGS_AT_THE_TOP = 4
_WARNINGS_IN_THE_OPEN = 8
_IDENTIFIERS_IN_THE_OPEN = 4
_MOST_COMMAND_WORDS = 40
_BANNER_KINDS = {"PASS": "good", "FAIL": "bad"}
_VERSION_NAMES = {
    "tool": "",
    "nccl": "NCCL",
    "cuda": "CUDA",
    "hip": "HIP",
    "driver": "driver",
    "mpi": "",
    "image_digest": "image",
}


def verdict_kind(check: ClusterCheck) -> str:
    return _BANNER_KINDS.get(check.shown_verdict, "doubtful")


def first_screen(check: ClusterCheck) -> Iterator[Markup]:
    verdict = check.shown_verdict
    yield element("h2", f"Cluster check: {check.run.name}")
    kind = verdict_kind(check)
    headline = [" ", element("span", check.headline, kind="headline")] if check.headline else []
    yield element("p", element("strong", verdict), " ", _outcome_text(check), *headline, kind=f"banner {kind}")
    yield definitions(_facts(check))
    if check.findings:
        yield element("h3", "Findings")
        yield from _numbered(check, 0, _FINDINGS_AT_THE_TOP)
        if len(check.findings) > _FINDINGS_AT_THE_TOP:
            yield element("p", f"{len(check.findings) - _FINDINGS_AT_THE_TOP} more follow below.")
    yield from check_parts(check.checks)
    if check.untested:
        yield element("h3", "Not tested")
        yield bullets(check.untested)


def further_findings(check: ClusterCheck) -> Iterator[Markup]:
    if len(check.findings) > _FINDINGS_AT_THE_TOP:
        yield element("h3", "Further findings")
        yield from _numbered(check, _FINDINGS_AT_THE_TOP, len(check.findings))
    warned = {warning.summary for warning in check.warnings}
    warnings = [_card(check, warning, warning.summary, "finding warning") for warning in check.warnings]
    warnings += [element("p", note, kind="finding warning") for note in check.run.notes if note not in warned]
    if warnings:
        yield element("h3", "Warnings")
        yield from warnings[:_WARNINGS_IN_THE_OPEN]
    if rest := warnings[_WARNINGS_IN_THE_OPEN:]:
        yield folded(f"{len(rest)} more", *rest)


def _outcome_text(check: ClusterCheck) -> str:
    if check.shown_verdict == "NO VERDICT" or (check.verdict != "PASS" and not check.findings):
        return "; ".join(check.run.reasons)
    if not check.findings:
        return f"No finding among {counted(len(check.nodes), 'node')}."
    blame = f"Bad hosts: {hosts_text(check.bad_hosts)}." if check.bad_hosts else "No host is blamed."
    if machines := _scheduler_names(check, check.bad_hosts):
        blame += f" To the scheduler: {machines}."
    early_end = f" The check ended early: {check.run.reasons[0]}" if not check.run.ended_well else ""
    return f"{counted(len(check.findings), 'finding')} among {counted(len(check.nodes), 'node')}. {blame}{early_end}"


def _facts(check: ClusterCheck) -> dict[str, str]:
    run = check.run
    versions = [f"{name} {run.versions[key]}".strip() for key, name in _VERSION_NAMES.items() if key in run.versions]
    if run.backend == "host":
        versions.append("the host backend (no GPU was used)")
    return {
        "Tested": _scope_text(check),
        "When": " to ".join(_time_text(time) for time in (run.start_time, run.end_time) if time) or "not recorded",
        "Command": _command(run.command),
        "With": ", ".join(versions),
        "Held to": ", ".join(_criteria(check)),
        "Judged": joined([_time_text(check.judged_time), " by ", _command(check.judged_by)])
        if check.judged_time
        else "",
    }


def _criteria(check: ClusterCheck) -> Iterator[str]:
    criteria = check.criteria
    if criteria.is_stored:
        yield f"within {100 * criteria.tolerance:g}% of peers"
    if criteria.min_line_share and any(node.line_rate for node in check.nodes):
        yield f"{100 * criteria.min_line_share:g}% of the line rate"
    if max(criteria.oversubscription) > 1:
        yield "a spine of " + " under ".join(f"{ratio:g}:1" for ratio in criteria.oversubscription)
    yield from (f"{option} {value}" for option, value in criteria.gates.items())
    if criteria.has_baseline:
        yield "a baseline"


def _scope_text(check: ClusterCheck) -> str:
    gpus = sum(node.gpus or 0 for node in check.nodes)
    parts = [counted(len(check.nodes), "node")]
    if gpus:
        parts.append(f"{gpus} \N{MULTIPLICATION SIGN} {check.run.model}" if check.run.model else counted(gpus, "GPU"))
    if leaves := {node.leaf for node in check.nodes if node.leaf}:
        parts.append("1 leaf switch" if len(leaves) == 1 else f"{len(leaves)} leaf switches")
    if domains := {node.domain for node in check.nodes if node.domain}:
        parts.append(counted(len(domains), "domain"))
    if check.from_logs:
        parts.append(f"{counted(len(check.measurements), 'run')} from logs")
    elif check.probe_bytes:
        parts.append(f"{counted(len(check.measurements), 'probe')} of {size_text(check.probe_bytes)}")
    return ", ".join(parts)


def _time_text(stamp: str) -> str:
    return stamp.replace("T", " ").replace("Z", " UTC")


def _command(words: list[str]) -> str:
    """`pairs logs/*` has a word for every log."""
    shown = shlex.join(words[:_MOST_COMMAND_WORDS])
    if len(words) > _MOST_COMMAND_WORDS:
        shown += f" and {len(words) - _MOST_COMMAND_WORDS} more"
    return element("code", shown) if words else ""


def _numbered(check: ClusterCheck, start: int, end: int) -> Iterator[Markup]:
    for number, finding in enumerate(check.findings[start:end], start + 1):
        yield _card(check, finding, f"{number}. {finding.summary}", "finding", _scheduler_names(check, finding.hosts))


def _scheduler_names(check: ClusterCheck, hosts: list[str]) -> str:
    """A provider does not know the names of pods."""
    members = set(hosts)
    named = (node for node in check.nodes if node.name in members and node.scheduler_name not in (None, node.name))
    return hosts_text(node.scheduler_name or "" for node in named)


def _host_facts(check: ClusterCheck, finding: Finding) -> dict[str, str]:
    if finding.blamed:
        return {"Bad hosts": hosts_text(finding.hosts)}
    bad_hosts = set(check.bad_hosts)
    return {
        "Hosts, blamed for another finding": hosts_text(host for host in finding.hosts if host in bad_hosts),
        "Hosts, not blamed": hosts_text(host for host in finding.hosts if host not in bad_hosts),
    }


def _cause(cause: Cause) -> Markup:
    reading = f" ({cause.reading})" if cause.reading else ""
    return element("div", f"{cause.title}{reading}. {cause.advice}")


def _card(check: ClusterCheck, finding: Finding, title: str, kind: str, scheduler_names: str = "") -> Markup:
    parts = [element("div", element("code", identifier)) for identifier in finding.identifiers]
    if rest := parts[_IDENTIFIERS_IN_THE_OPEN:]:
        parts = [*parts[:_IDENTIFIERS_IN_THE_OPEN], folded(f"{len(rest)} more", *rest)]
    facts = {
        **_host_facts(check, finding),
        "Scheduler's name": scheduler_names,
        "Cause": joined([_cause(cause) for cause in finding.causes if not cause.is_guess]),
        "Maybe": joined([_cause(cause) for cause in finding.causes if cause.is_guess]),
        "Part": joined(parts),
        "Next": finding.next_step,
    }
    return element("div", element("strong", title), definitions(facts), kind=kind)
