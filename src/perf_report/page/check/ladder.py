"""The figures from inside the nodes up to the whole cluster, each with what it was held to."""

from __future__ import annotations

from collections.abc import Iterator

from ...cluster.check import ClusterCheck, Measurement, Rung
from ...series import median_of_known
from ...wording import counted, rate_text
from ..markup import Markup, element, table_of_filled_columns

# The words are those of the screen, in src/cluster/report/ladder_table.cc.
_SUBJECTS = {"inside_nodes": "inside nodes", "nic_loop": "NIC to NIC"}
_SCOPES = {
    "inside_nodes": "{nodes} of {gpus}",
    "nic_loop": "inside {nodes}",
    "inside_domains": "{nodes}, inside domains",
    "inside_leaves": "{nodes}, inside leaves",
    "between_nodes": "pairs of {nodes}",
    "between_leaves": "{nodes}, between leaves",
    "whole_cluster": "all {gpus}",
}
_REFERENCES = {
    "line_rate": "the line rate",
    "prediction": "the predicted {}",
    "baseline": "the baseline's {}",
    "option": "the required {}",
    "unloaded": "the {} without uplinks",
    "inside_nodes": "the {} inside nodes",
    "peers": "the usual {}",
}
# By the unit: the headings of the first column and of the worst probe.
_HEADINGS = {"GB/s": ("busbw, GB/s", "lowest"), "us": ("latency, us", "highest")}
# For a record without a ladder.
_LEVELS_OF_STAGES = {"node": "inside_nodes", "cluster": "whole_cluster"}


def ladder_parts(check: ClusterCheck) -> Iterator[Markup]:
    rungs = check.ladder or list(_plain_rungs(check))
    if rungs:
        yield element("h3", "From the node to the cluster")
    for unit in dict.fromkeys(rung.unit for rung in rungs):
        title, worst = _HEADINGS.get(unit, (unit, "worst"))
        headings = (title, "over", "transport", "probes", "median", worst, "reached", "setting")
        rows = (_row(rung) for rung in rungs if rung.unit == unit)
        yield table_of_filled_columns(headings, rows, ("probes", "median", worst))


def _row(rung: Rung) -> list[str]:
    figures = [str(rung.probes or ""), rate_text(rung.median), rate_text(rung.worst)]
    return [_subject(rung), _scope(rung), rung.transport, *figures, _reached_text(rung), rung.setting]


def _subject(rung: Rung) -> str:
    if rung.level == "whole_cluster" or rung.setting or rung.level not in _SCOPES:
        return rung.test
    if rung.level in _SUBJECTS:
        return _SUBJECTS[rung.level]
    return "rails, duplex" if (rung.test, rung.unit) == ("exchange", "GB/s") else "rails"


def _scope(rung: Rung) -> str:
    form = "the other {gpus}" if rung.without_culprits else _SCOPES.get(rung.level)
    if not form or not rung.nodes:
        return rung.level.replace("_", " ")
    return form.format(nodes=counted(rung.nodes, "node"), gpus=counted(rung.gpus, "GPU") if rung.gpus else "GPUs")


def _reached_text(rung: Rung) -> str:
    if not rung.expected or rung.median is None:
        return ""
    reference = _REFERENCES.get(rung.reference or "", "the expected {}")
    return f"{rung.median / rung.expected:.0%} of {reference.format(rate_text(rung.expected))}"


def _plain_rungs(check: ClusterCheck) -> Iterator[Rung]:
    """For a record without a ladder, such as that of logs before they are judged."""
    gpus_of_host = {node.name: node.gpus or 0 for node in check.nodes}
    groups: dict[tuple[str, str, str, int], list[Measurement]] = {}
    for one in check.measurements:
        if one.ended_well and one.busbw is not None:
            level = _LEVELS_OF_STAGES.get(one.stage, "between_nodes")
            groups.setdefault((level, one.test, one.setting, _gpus_of(one, gpus_of_host)), []).append(one)
    for (level, test, setting, gpus), group in groups.items():
        yield Rung(
            level=level,
            test=test,
            setting=setting,
            nodes=len({host for one in group for host in one.hosts}),
            gpus=gpus,
            transport=", ".join(sorted({one.transport for one in group} - {""})),
            probes=len(group),
            unit="GB/s",
            median=median_of_known(one.busbw for one in group),
            worst=min(one.busbw or 0.0 for one in group),
            expected=None,
            reference=None,
            without_culprits=False,
        )


def _gpus_of(probe: Measurement, gpus_of_host: dict[str, int]) -> int:
    """In all of its hosts. A check's probe of the whole cluster lists none, and takes all."""
    return sum(len(probe.gpus) or gpus_of_host[host] for host in probe.hosts)
