"""The keys of a cluster check's record; doc/cluster-record.md is their schema."""

from __future__ import annotations

import dataclasses
import sys
from functools import cache

from ..cluster.check import (
    NETWORK,
    Alternative,
    Cause,
    Check,
    ClusterCheck,
    Criteria,
    FailedRun,
    Finding,
    GpuInterval,
    GpuRun,
    Measurement,
    Node,
    NodeDips,
    Rung,
)
from ..model import ReportError, Run, SoakInterval, Status
from ..wording import first_few
from .fields import Fields
from .settings import looks_secret

_DEFAULT_TOLERANCE = 0.15
# From here on, cluster_check takes another process to be computing.
_BUSY_PERCENT = 5
_GATES = ("min_intra_busbw", "min_rail_busbw", "min_cluster_busbw", "require_transport")
_HOSTS_OF_STAGE = {"node": 1, "loop": 1, "rail": 2, "duplex": 2, "lone": 2, "striped": 2, "pair": 2}


def read_cluster_check(document: Fields, run: Run, measurements: list[Measurement]) -> ClusterCheck:
    """A list of measurements is read as it comes, and is no longer in the document."""
    if document.has("measurements"):
        raise ReportError("measurements should be a list")
    judged = document.child("judged")
    check = ClusterCheck(
        run=run,
        verdict=document.text("verdict"),
        headline=document.text("headline"),
        from_logs=document.child("method").text("source") == "logs",
        cut_short=document.is_true("cut_short"),
        probe_bytes=document.count("probe_bytes"),
        nodes=[_read_node(node) for node in document.children("nodes")],
        measurements=measurements,
        failed_runs=[_read_failed_run(failed) for failed in document.children("failed_runs")],
        checks=[_read_check(one) for one in document.children("checks")],
        findings=[_read_finding(finding, document) for finding in document.children("findings")],
        warnings=[_read_finding(warning, document) for warning in document.children("warnings")],
        ladder=[_read_rung(rung) for rung in document.children("ladder")],
        bad_hosts=document.texts("bad_hosts"),
        untested=document.texts("untested"),
        criteria=_read_criteria(document.child("criteria")),
        judged_by=judged.texts("command"),
        judged_time=judged.text("time"),
        gpu_runs=[_read_gpu_run(one) for one in document.children("gpu_runs")],
    )
    _check_hosts(check)
    _read_soak(document.child("soak"), check)
    if not run.problems and check.verdict != "PASS":
        run.flag(Status.FAILED, f"the verdict is {check.verdict or 'missing'}")
    if check.bad_hosts:
        run.flag(Status.FAILED, f"blamed nodes: {first_few(check.bad_hosts, ', ')}")
    return check


def read_measurement(fields: Fields) -> Measurement:
    return Measurement(
        stage=sys.intern(fields.required("stage", fields.text)),
        test=sys.intern(fields.text("test") or ""),
        hosts=tuple(map(sys.intern, fields.texts("hosts"))),
        gpus=_interned(tuple(fields.counts("gpus"))),
        status=sys.intern(fields.required("status", fields.text)),
        busbw=fields.number("busbw"),
        transport=sys.intern(fields.text("transport") or ""),
        detail=fields.text("detail") or "",
        setting=sys.intern(fields.text("setting") or ""),
        route=sys.intern(fields.text("route") or NETWORK),
        latency_us=fields.number("latency_us"),
        bytes=fields.count("bytes"),
    )


@cache
def _interned(gpus: tuple[int, ...]) -> tuple[int, ...]:
    """As sys.intern does for strings: millions of measurements share a few values."""
    return gpus


def _check_hosts(check: ClusterCheck) -> None:
    names = {node.name for node in check.nodes}
    for index, one in enumerate(check.measurements):
        if not names.issuperset(one.hosts):
            unknown = next(host for host in one.hosts if host not in names)
            raise ReportError(f"measurements[{index}].hosts has {unknown}, which is not among the nodes")
        if len(one.hosts) != _HOSTS_OF_STAGE.get(one.stage, len(one.hosts)):
            raise ReportError(f"measurements[{index}].hosts should name {_HOSTS_OF_STAGE[one.stage]} for {one.stage}")


def _read_criteria(criteria: Fields) -> Criteria:
    gates = {"--" + key.replace("_", "-"): criteria.text(key) for key in _GATES}
    ratios = [criteria.number("oversubscription"), *criteria.numbers("upper_oversubscription")]
    return Criteria(
        is_stored=criteria.has("tolerance"),
        tolerance=criteria.number("tolerance") or _DEFAULT_TOLERANCE,
        min_line_share=criteria.number("min_line_share"),
        oversubscription=[ratio or 1.0 for ratio in ratios],
        gates={option: value for option, value in gates.items() if value and value != "any"},
        has_baseline=criteria.has("baseline"),
    )


def _read_node(node: Fields) -> Node:
    location = node.child("location")
    return Node(
        name=node.required("name", node.text),
        scheduler_name=node.text("scheduler_name"),
        gpus=node.count("gpus"),
        line_rate=node.number("line_rate"),
        presence=node.text("presence") or "present",
        switches=location.texts("switches"),
        domain=location.text("domain") or node.text("nvlink_domain") or location.text("block"),
        inventory={key: value for key, value in node.text_map("inventory").items() if not looks_secret(key, value)},
        gpus_busy_at_start=[
            number
            for number, gpu in enumerate(node.child("hardware").children("gpus"))
            if (gpu.child("tenants").number("busy_percent") or 0) >= _BUSY_PERCENT
        ],
    )


def _read_cause(cause: Fields) -> Cause:
    return Cause(
        cause.text("title") or "", cause.text("reading"), cause.text("advice") or "", cause.text("support") == "guess"
    )


def _read_finding(finding: Fields, document: Fields) -> Finding:
    component = finding.child("component")
    return Finding(
        kind=finding.text("kind") or "",
        hosts=finding.texts("hosts"),
        blamed=finding.is_true("blamed"),
        summary=finding.text("summary") or "",
        next_step=finding.text("next_step") or "",
        causes=[_read_cause(cause) for cause in finding.children("causes")],
        component=component.text("kind"),
        component_name=component.text("name"),
        route=component.text("route") or NETWORK,
        stage=finding.text("stage"),
        pairs=finding.text_lists("pairs"),
        identifiers=finding.texts("identifiers") if finding.has("identifiers") else _named_gpus(finding, document),
        alternatives=[
            Alternative(other.text("kind") or "", other.text("name"), other.texts("hosts"))
            for other in finding.children("alternatives")
        ],
    )


def _named_gpus(finding: Fields, document: Fields) -> list[str]:
    """A record of 0.1.0 has the identifiers of GPUs only in its list of devices."""
    hosts, named = finding.texts("hosts"), {*finding.counts("gpus"), *finding.counts("rails")}
    if len(hosts) != 1 or not named:
        return []
    devices = [device for device in document.children("devices") if device.text("node") == hosts[0]]
    return [
        f"{hosts[0]} GPU {number} ({device.text('uuid')}, PCI {device.text('pci')})"
        for number, device in enumerate(devices)
        if number in named
    ]


def _read_failed_run(failed: Fields) -> FailedRun:
    return FailedRun(
        log=failed.text("log") or "",
        status=failed.required("status", failed.text),
        hosts=failed.texts("hosts"),
        detail=failed.text("detail") or "",
    )


def _read_gpu_run(run: Fields) -> GpuRun:
    return GpuRun(
        host=run.required("host", run.text),
        gpu=run.required("gpu", run.count),
        test=run.required("test", run.text),
        status=run.required("status", run.text),
        figure=run.number("figure"),
        unit=run.text("unit") or "",
        alone=run.is_true("alone"),
        shared=run.is_true("shared"),
    )


def _read_check(check: Fields) -> Check:
    result = check.required("result", check.text)
    return Check(
        key=check.text("key") or "",
        subject=check.text("subject") or "",
        over=check.text("over") or "",
        result=result,
        result_text=check.text("result_text") or result,
        unit=check.text("unit"),
        median=check.number("median"),
        worst=check.number("worst"),
        expected=check.number("expected"),
        limit=check.number("limit"),
        reference=check.text("reference"),
        measured_text=check.text("measured_text") or "",
        expected_text=check.text("expected_text") or "",
        why=check.text("why") or "",
        hosts=check.texts("hosts"),
    )


def _read_rung(rung: Fields) -> Rung:
    return Rung(
        level=rung.text("level") or "",
        test=rung.text("test") or "",
        setting=rung.text("setting") or "",
        transport=rung.text("transport") or "",
        nodes=rung.count("nodes"),
        gpus=rung.count("gpus"),
        probes=rung.count("probes"),
        unit=rung.text("unit") or "",
        median=rung.number("median"),
        worst=rung.number("worst"),
        expected=rung.number("expected"),
        reference=rung.text("reference"),
        without_culprits=rung.is_true("without_culprits"),
    )


def _read_soak(soak: Fields, check: ClusterCheck) -> None:
    check.soak_intervals = [_read_interval(interval) for interval in soak.children("intervals")]
    check.gpu_intervals = [
        GpuInterval(*(interval.number(key.name) or 0.0 for key in dataclasses.fields(GpuInterval)))
        for interval in soak.children("gpu_intervals")
    ]
    for gpu in soak.children("gpus"):
        if rounds := gpu.count("shared_rounds"):
            check.shared_soak_rounds[gpu.required("host", gpu.text), gpu.required("gpu", gpu.count)] = rounds
    for node, log in zip(check.nodes, soak.children("nodes")):
        if dipped := log.count("dipped_meetings"):
            seconds = [dip.number("start_seconds") or 0.0 for dip in log.children("dips")]
            check.soak_dips.append(NodeDips(node.name, log.count("meetings") or 0, dipped, seconds))


def _read_interval(interval: Fields) -> SoakInterval:
    return SoakInterval(
        start_seconds=interval.required("start_seconds", interval.number),
        end_seconds=interval.required("end_seconds", interval.number),
        mean_busbw=interval.number("mean_busbw"),
        worst_busbw=interval.number("worst_busbw"),
    )
