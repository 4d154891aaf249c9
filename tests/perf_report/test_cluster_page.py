import json
import random

import pytest

from cluster_samples import check_record, finding, host_names, judged_check, slow_rail, slow_uplink
from log_samples import died_early, log
from perf_report.page.drawing import ALARM_COLOUR
from perf_report.wording import hosts_text
from report_samples import cluster_record

HOSTS = host_names(12)
TILE = 30
ALARMING = ("slow", "slower", "slowest", "failed", "implied")


def alarms(page):
    """The legend has one of each."""
    return [one for shade in ALARMING for one in page.of_class(shade) if "chip" not in one["class"]]


def test_first_screen_has_what_a_ticket_needs(page_of):
    nic = "n05 NIC mlx5_1 port 1 (GUID 0x12ab)"
    fault = finding("rail", ["n05"], "host n05, rail 1: 20 GB/s", identifiers=[nic])
    criteria = {"tolerance": 0.1, "oversubscription": 2, "min_rail_busbw": 40, "require_transport": "any"}
    rung = {"level": "inside_leaves", "test": "send", "probes": 48, "unit": "GB/s", "median": 48, "worst": 20}
    ladder = [{**rung, "expected": 50, "reference": "line_rate"}]
    page = page_of(
        check=check_record(HOSTS, findings=[fault], untested=["the spine"], ladder=ladder, criteria=criteria)
    )
    in_order = [
        "FAIL",
        "12 nodes, 24 \N{MULTIPLICATION SIGN} Acme G1, 3 leaf switches, 84 probes of 256 MiB",
        "2026-01-31 12:00:00 UTC",
        "cluster_check --record 'my check.json'",
        "busbar 0.2.0, NCCL 2.30.7",
        "within 10% of peers, a spine of 2:1, --min-rail-busbw 40",
        "1. host n05, rail 1: 20 GB/s",
        nic,
        "call them",
        "the spine",
        "96% of the line rate",
        "Node by node",
    ]
    assert [text for text in page.texts if text in in_order][: len(in_order)] == in_order


def test_healthy_cluster_looks_calm(page_of):
    noise = random.Random(1)
    page = page_of(check=check_record(HOSTS, speed=lambda *_: noise.uniform(0.9, 1)))
    assert len(page.matrix_cells("usual", TILE)) == 36
    assert alarms(page) == []


def test_slow_probe_that_another_refutes_shows_only_within_a_finding(page_of):
    record = json.loads(check_record(HOSTS))
    retried = {"stage": "rail", "hosts": ["n00", "n01"], "gpus": [0], "status": "ok", "busbw": 20}
    record["measurements"] += [retried, {**retried, "hosts": ["n01", "n02"], "status": "hang"}]
    page = page_of(check=json.dumps(record))
    assert (page.matrix_cells("slowest", TILE), page.matrix_cells("failed", TILE)) == (set(), {(1, 2)})
    record["findings"] = [finding("host", ["n00"], "unsteady")]
    assert page_of(check=json.dumps(record)).matrix_cells("slowest", TILE) == {(0, 1)}


def test_bad_host_is_a_cross_and_marks_no_partner(page_of):
    record = check_record(HOSTS, speed=slow_rail("n05", 1, 0.4), findings=[finding("rail", ["n05"], "slow")])
    page = page_of(check=record)
    assert page.matrix_cells("slowest", TILE) == {(5, 4), (5, 6), (5, 9), (4, 5), (6, 5), (1, 5)}
    assert page.areas("implied", TILE) == [(5, 0, 1, 12), (0, 5, 12, 1)]
    assert page.texts_of("slowest", "td") == ["19.2"]
    assert page.table("rail 1")[6] == ["n05", "360", "48.0", "19.2"]


def test_bad_leaf_is_a_block_whatever_its_hosts_are_called(page_of):
    hosts = random.Random(2).sample(HOSTS, len(HOSTS))
    leaf = hosts[4:8]
    speed = lambda sender, receiver, rail: 0.6 if sender in leaf and receiver in leaf else 1  # noqa: E731
    fault = {**finding("leaf", leaf, "leaf1 is slow"), "component": {"kind": "leaf", "name": "leaf1"}}
    record = json.loads(check_record(hosts, speed=speed, findings=[fault]))
    record["nodes"].sort(key=lambda node: node["name"])
    page = page_of(check=json.dumps(record))
    assert {place for cell in page.matrix_cells("slower", TILE) for place in cell} == {4, 5, 6, 7}
    assert page.areas("outline", TILE) == [(4, 4, 4, 4)]
    assert page.texts_of("blamed") == ["leaf1"]


def test_bad_uplink_stands_out_though_most_probes_cross_it(page_of):
    hosts = host_names(8)
    fault = finding("uplinks", hosts[:4], "the uplinks of leaf0")
    record = check_record(hosts, steps=range(1, 8), speed=slow_uplink(hosts[:4], 0.45), findings=[fault])
    page = page_of(check=record)
    assert page.matrix_cells("slowest", TILE) == {(a, b) for a in range(8) for b in range(8) if (a < 4) != (b < 4)}
    assert page.texts_of("slowest", "td") == []
    assert "No host is blamed." in page.texts_of("banner")[0]


def test_allowed_oversubscription_looks_calm(page_of):
    hosts = host_names(8)
    assert (
        alarms(page_of(check=check_record(hosts, speed=slow_uplink(hosts[:4], 0.5), criteria={"oversubscription": 2})))
        == []
    )


def test_each_tier_is_allowed_its_ratio(page_of):
    def speed(sender, receiver, _):
        leaves = {HOSTS.index(host) // 4 for host in (sender, receiver)}
        return 1 if len(leaves) == 1 else 1 / 6 if 2 in leaves else 1 / 2

    criteria = {"oversubscription": 2, "upper_oversubscription": [3]}
    record = json.loads(check_record(HOSTS, speed=speed, criteria=criteria))
    for place, node in enumerate(record["nodes"]):
        node["location"]["switches"][1:] = [f"spine{place // 8}", "core"]
    page = page_of(check=json.dumps(record))
    assert (alarms(page), "a spine of 2:1 under 3:1" in page.texts) == ([], True)
    for node in record["nodes"]:
        node["location"]["switches"][1] = "spine0"
    assert len(page_of(check=json.dumps(record)).matrix_cells("slowest", TILE)) == 8


ITS_LEAF = [{"kind": "leaf", "name": "leaf1", "hosts": HOSTS[4:8]}]
UNDECIDED = {
    "host or leaf": finding("host", ["n05"], "n05 or leaf1", blamed=False, alternatives=ITS_LEAF),
    "latency": finding("host", ["n05"], "n05 or leaf1", kind="latency", blamed=False, alternatives=ITS_LEAF),
    "uplinks without a name": {
        **finding("uplinks", ["n05"], "behind n05"),
        "component": {"kind": "uplinks", "name": None},
    },
    "uplinks or leaf": {
        **finding("uplinks", HOSTS[4:8], "leaf1 or its uplinks", alternatives=ITS_LEAF),
        "component": {"kind": "uplinks", "name": "leaf1"},
    },
}


@pytest.mark.parametrize("fault", UNDECIDED.values(), ids=UNDECIDED)
def test_nothing_is_painted_as_bad_where_the_judge_did_not_decide(tool, page_of, fault):
    page = page_of(check=check_record(HOSTS, speed=slow_rail("n05", 1, 0.4), latency=lambda *_: 9, findings=[fault]))
    assert (page.texts_of("blamed"), page.areas("implied", TILE)) == ([], [])
    assert not any(ALARM_COLOUR in one.get("style", "") for one in page.elements)
    assert {f"1. {fault['summary']}", "Hosts, not blamed"} <= set(page.texts)
    (run,) = json.loads(tool("parse", "check", "--format", "json").out)["runs"]
    assert run["findings"][0]["alternatives"] == fault.get("alternatives", [])


@pytest.mark.parametrize("others", [[], ["n06"]], ids=["alone", "with a good host"])
@pytest.mark.parametrize("is_warning", [True, False], ids=["warning", "finding"])
def test_blamed_host_is_nowhere_called_not_blamed(page_of, is_warning, others):
    fault, remark = finding("host", ["n05"], "slow"), finding("host", ["n05", *others], "in use", blamed=False)
    keys = {"findings": [fault], "warnings": [remark]} if is_warning else {"findings": [fault, remark]}
    texts = page_of(check=check_record(HOSTS, **keys)).texts

    def listed_as(label):
        return [hosts for text, hosts in zip(texts, texts[1:]) if text == label]

    assert (listed_as("Hosts, blamed for another finding"), listed_as("Hosts, not blamed")) == (["n05"], others)


def test_a_finding_shows_its_causes_and_tells_guesses_apart(page_of):
    read = {"key": "mtu", "support": "contrast", "title": "the MTUs differ", "reading": "<1500>", "advice": "Set it."}
    guessed = {"key": "acs", "support": "guess", "title": "ACS", "reading": None, "advice": "Turn it off."}
    fault = {**finding("host", ["n05"], "slow"), "causes": [read, guessed]}
    texts = page_of(check=check_record(HOSTS, findings=[fault])).texts
    at = texts.index("Cause")
    assert texts[at : at + 4] == ["Cause", "the MTUs differ (<1500>). Set it.", "Maybe", "ACS. Turn it off."]


def test_host_that_is_blamed_for_latency_is_marked(page_of):
    fault = finding("host", ["n05"], "late", kind="latency")
    page = page_of(check=check_record(HOSTS, latency=lambda *_: 9, findings=[fault]))
    assert any(ALARM_COLOUR in one.get("style", "") for one in page.elements)


def test_page_shows_the_stored_verdict_whatever_the_figures(page_of):
    page = page_of(check=check_record(HOSTS, speed=slow_rail("n05", 1, 0.1)))
    assert (page.texts_of("banner")[0].split()[0], page.texts_of("blamed")) == ("PASS", [])


def test_latency_soak_and_odd_hosts(page_of):
    record = json.loads(check_record(HOSTS, latency=lambda *_: 9.0))
    for place, node in enumerate(record["nodes"]):
        node["inventory"] = {"the driver": "570" if place in (7, 8, 9) else "580", "serial": str(place)}
    dips = [{"meetings": 9, "dipped_meetings": 0}] * 11 + [
        {"meetings": 9, "dipped_meetings": 2, "dips": [{"start_seconds": 7}]}
    ]
    intervals = [{"start_seconds": 0, "end_seconds": 900, "mean_busbw": 47, "worst_busbw": 0}]
    page = page_of(check=json.dumps({**record, "soak": {"intervals": intervals, "nodes": dips}}))
    assert {"over the NICs (\N{MICRO SIGN}s)", "worst probe", "minutes"} <= set(page.texts)
    assert page.table("rounds in which its pair dipped")[1:] == [["n11", "2 of 9", "7"]]
    assert page.table("odd hosts")[1:] == [["n[07-09]", "the driver", "570", "580"]]
    assert [row[0] for row in page.table("serial")[1:5]] == ["n07", "n08", "n09", "n00"]


def test_gpus_by_themselves_and_over_a_soak(page_of):
    def gpu_run(gpu, figure, status="ok"):
        return {"host": "n00", "gpu": gpu, "test": "compute", "status": status, "figure": figure, "unit": "TFLOP/s"}

    runs = [gpu_run(0, 700), gpu_run(1, 400), gpu_run(1, 410), gpu_run(2, 690, "wrong_data"), gpu_run(2, 700)]
    interval = {"start_seconds": 3, "end_seconds": 4, "mean_tflops": 600, "lowest_tflops": 400, "mean_watts": 690}
    page = page_of(check=check_record(HOSTS, gpu_runs=runs, soak={"gpu_intervals": [interval]}))
    assert [row[1:] for row in page.table("GPU")[1:]] == [["2", "wrong data"], ["1", "410.0"], ["0", "700.0"]]
    assert {"slowest GPU", "power (W)"} <= set(page.texts) and "hottest GPU" not in page.texts


def test_1024_nodes_are_all_named_and_the_bad_one_is_lifted_out(page_of):
    hosts = host_names(1024)
    fault = finding("rail", ["n0701"], "slow")
    page = page_of(check=check_record(hosts, rails=8, leaf_size=32, speed=slow_rail("n0701", 3, 0.4), findings=[fault]))
    assert set(hosts) <= set(page.texts)
    assert [row[0] for row in page.table("rail 3")] == ["host", "n0701"]
    assert page.texts_of("blamed", "text") == ["n0701"] * 2
    assert page.size < 2_000_000


def test_record_of_the_first_release_gives_a_page(page_of):
    devices = [{"node": node, "uuid": f"GPU-{node}{gpu}", "pci": "0000:1b:00"} for node in "abcde" for gpu in (0, 1)]
    record = json.loads(cluster_record(list("abcde"), slow=("b", 0), hung=("d", 1), devices=devices))
    record["findings"][0]["rails"] = [0]
    page = page_of(check=json.dumps(record))
    assert "b GPU 0 (GPU-b0, PCI 0000:1b:00)" in page.texts
    assert page.table("rail 0")[1:] == [
        ["a", "48.0", "48.0"],
        ["b", "20.0", "48.0"],
        ["c", "48.0", "\N{BULLET} 48.0"],
        ["d", "48.0", "\N{MULTIPLICATION SIGN}"],
        ["e", "48.0", "\N{BULLET} 48.0"],
    ]


@pytest.mark.parametrize(
    ("overrides", "shown"),
    [
        ({}, "PASS"),
        ({"verdict": None, "outcome": {"status": "running"}, "measurements": [], "nodes": []}, "NO VERDICT"),
        ({"outcome": {"status": "error"}}, "NO VERDICT"),
        ({"verdict": "INCONCLUSIVE", "outcome": {"status": "inconclusive"}}, "INCONCLUSIVE"),
    ],
)
def test_verdict(page_of, overrides, shown):
    texts = set(page_of(check=check_record(HOSTS, **overrides)).texts)
    assert texts & {"PASS", "FAIL", "INCONCLUSIVE", "NO VERDICT"} == {shown}


@pytest.mark.parametrize(
    ("hosts", "text"),
    [
        ("n10 n8 n9 n12", "n[8-10], n12"),
        ("n099 n100 n101 n1 n2", "n1, n2, n[099-101]"),
        ("r1n1-ib r1n2-ib r1n3-ib r2n4-ib login", "login, r1n[1-3]-ib, r2n4-ib"),
    ],
)
def test_hosts_are_written_as_ranges(hosts, text):
    assert hosts_text(hosts.split()) == text


def test_checks_are_printed_in_the_judges_words(page_of):
    checks = [
        judged_check("does_not_apply", "soak", over="", measured_text="", expected_text=""),
        judged_check("failed", result_text="FAILED", why="half of <18> NVLinks", reference="nvlink_rate"),
        judged_check("some_later_result", "a later metric", measured_text="", expected_text=""),
    ]
    headline = "12 nodes \N{MULTIPLICATION SIGN} 8 H100, NVLink 450 GB/s"
    fault = finding("cluster", [], "all are slow", reference="ceiling")
    page = page_of(check=check_record(HOSTS, headline=headline, checks=checks, findings=[fault], untested=["a gap"]))
    assert page.table("why")[1:] == [
        ["FAILED", "all-reduce inside nodes", "all 12", "431 GB/s", "at least 225", "half of <18> NVLinks"],
        ["some later result", "a later metric", "all 12", "", "", ""],
        ["does not apply", "soak", "", "", "", ""],
    ]
    (banner,) = page.texts_of("banner")
    assert all(fact in banner for fact in ("FAIL", "1 finding", "No host", headline))
    in_order = ["FAIL", headline, "1. all are slow", "Checks", "a gap", "Node by node"]
    assert [text for text in page.texts if text in in_order] == in_order


def test_ladder_has_the_words_of_the_screen(page_of):
    rung = {"nodes": 12, "gpus": 0, "probes": 4, "unit": "GB/s", "median": 45, "worst": 40, "expected": 50}
    ladder = [
        {**rung, "level": "inside_nodes", "test": "all_reduce", "gpus": 8, "reference": "some_later_one"},
        {**rung, "level": "between_leaves", "test": "exchange", "reference": "unloaded"},
        {**rung, "level": "whole_cluster", "test": "alltoall", "gpus": 88, "without_culprits": True, "expected": None},
        {**rung, "level": "between_nodes", "test": "exchange", "unit": "us", "reference": "baseline"},
    ]
    page = page_of(check=check_record(HOSTS, ladder=ladder))
    assert page.table("busbw, GB/s") + page.table("latency, us") == [
        ["busbw, GB/s", "over", "probes", "median", "lowest", "reached"],
        ["inside nodes", "12 nodes of 8 GPUs", "4", "45.0", "40.0", "90% of the expected 50.0"],
        ["rails, duplex", "12 nodes, between leaves", "4", "45.0", "40.0", "90% of the 50.0 without uplinks"],
        ["alltoall", "the other 88 GPUs", "4", "45.0", "40.0", ""],
        ["latency, us", "over", "probes", "median", "highest", "reached"],
        ["rails", "pairs of 12 nodes", "4", "45.0", "40.0", "90% of the baseline's 50.0"],
    ]
    assert "Checks" not in page.texts


def test_unjudged_logs_show_their_cluster_runs_and_failures(tool, page_of):
    record = tool("pairs", "a", "b", a=log(HOSTS[:3], 300), b=died_early("n07")).out
    page = page_of(check=record)
    assert page.table("busbw, GB/s")[1][:4] == ["all_reduce", "all 24 GPUs", "1", "300"]
    assert page.table("hosts named")[1][:3] == ["b", "n07", "error"]
