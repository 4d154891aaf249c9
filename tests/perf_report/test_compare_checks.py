"""compare, given two cluster checks."""

import json
import random
from xml.etree import ElementTree

import pytest

from cluster_samples import check_record, finding, host_names, judged_check, slow_rail
from log_samples import died_early, log
from report_samples import cluster_record, lines_with, text_log

HOSTS = host_names(12)
GOOD = check_record(HOSTS)
LEAF = {"kind": "leaf", "name": "leaf1", "hosts": HOSTS[4:8]}
ARGUMENTS = ("compare", "base", "new")


def noisy(seed, deviation, fault=lambda *_: 1):
    noise = random.Random(seed)
    return lambda *link: noise.gauss(1, deviation) * fault(*link)


def test_same_cluster_passes(tool):
    outcome = tool(*ARGUMENTS, base=GOOD, new=GOOD)
    assert (outcome.code, outcome.out.splitlines()[-1]) == (0, "PASS: 36 same, 0 faster, 0 slower, 0 unclear")


def test_nic_that_declines_within_the_checks_tolerance_is_named_alone(tool):
    outcome = tool(*ARGUMENTS, base=GOOD, new=check_record(HOSTS, speed=slow_rail("n05", 1, 0.9)))
    assert outcome.code == 1
    assert lines_with("slower", outcome) == ["n05 rail 1 GB/s 48 43.2 -10.0% 5% slower"]
    assert tool(*ARGUMENTS, "--bandwidth-tolerance", "12").code == 0
    assert "| n05 | rail 1 | GB/s | 48 | 43.2 | -10.0% | 5% | **slower** |" in tool(*ARGUMENTS, "--format=markdown").out
    root = ElementTree.fromstring(tool(*ARGUMENTS, "--format=junit").out)
    assert [case.get("name") for case in root.findall(".//testcase[failure]")] == ["n05 rail 1"]


def test_direction_is_named_if_only_one_declined(tool):
    new = check_record(HOSTS, speed=lambda _, receiver, rail: 0.9 if (receiver, rail) == ("n05", 0) else 1)
    (line,) = lines_with("slower", tool(*ARGUMENTS, base=GOOD, new=new))
    assert line.startswith("n05 rail 0, receiving")


@pytest.mark.parametrize("hosts", [HOSTS, HOSTS[:6], HOSTS[:4]], ids=len)
def test_many_hosts_may_decline_together(tool, hosts):
    new = check_record(HOSTS, speed=noisy(1, 0.002, lambda sender, *_: 0.9 if sender in hosts else 1))
    named = {line.split()[0] for line in lines_with("slower", tool(*ARGUMENTS, base=GOOD, new=new))}
    assert named >= set(hosts)


def test_noise_among_many_rails_fails_nothing_and_hides_no_decline(tool):
    hosts = host_names(128)
    base, new = (check_record(hosts, rails=8, speed=noisy(seed, 0.025)) for seed in (1, 2))
    outcome = tool(*ARGUMENTS, base=base, new=new)
    assert (outcome.code, bool(lines_with("unclear", outcome))) == (0, True)
    assert "not listed, as they are the same" in outcome.out
    assert tool(*ARGUMENTS, "--strict").code == 1
    outcome = tool(*ARGUMENTS, new=check_record(hosts, rails=8, speed=noisy(2, 0.025, slow_rail("n077", 3, 0.8))))
    assert [line.split(" GB/s")[0].split(",")[0] for line in lines_with("slower", outcome)] == ["n077 rail 3"]


def jittery_check(hosts, seed, fault=lambda *_: 1):
    """As on real nodes, a probe loses 0.2% at the median and 3% at the 95th percentile. One in 200 is also halved."""
    chance = random.Random(seed)

    def jitter():
        return (1 - min(0.002 * chance.lognormvariate(0, 1.645), 0.5)) * (0.5 if chance.random() < 0.005 else 1)

    record = json.loads(check_record(hosts, rails=8, steps=(1, 5), speed=fault))
    probes = record["measurements"]
    probes += [{**one, "stage": "duplex"} for one in probes if one["stage"] == "rail" and one["hosts"][0] in hosts[::2]]
    for probe in probes:
        probe["busbw"] *= jitter()
        probe["latency_us"] = 10 / jitter()
    return json.dumps(record)


def test_probes_that_are_slow_by_chance_fail_no_large_cluster_and_hide_no_decline(tool):
    hosts = host_names(256)
    outcome = tool(*ARGUMENTS, base=jittery_check(hosts, 1), new=jittery_check(hosts, 2))
    assert (outcome.code, len(lines_with("unclear", outcome)) > 5) == (0, True)
    outcome = tool(*ARGUMENTS, new=jittery_check(hosts, 2, slow_rail("n077", 3, 0.9)))
    assert [line.split(" GB/s")[0] for line in lines_with("slower", outcome)] == ["n077 rail 3"]


def test_decline_between_two_nodes_fails_and_marks_neither(tool):
    def record(share):
        return check_record(HOSTS[:2], steps=[1], speed=slow_rail("n00", 1, share), latency=lambda *_: 9 / share)

    outcome = tool(*ARGUMENTS, base=record(1), new=record(0.75))
    assert (outcome.code, len(lines_with("unclear", outcome))) == (1, 4)
    assert lines_with("slower", outcome) == [
        "(all) rail 1, median host GB/s 48 36 -25.0% 5% slower",
        "(all) latency, median host us 9 12 +33.3% 15% slower",
    ]


@pytest.mark.parametrize(
    ("findings", "blame"),
    [
        ([], "no host"),
        ([finding("rail", ["n05"], "n05 is slow")], "n05"),
        ([finding("rail", ["n05"], "n05 or leaf1", blamed=False, alternatives=[LEAF])], "no host"),
    ],
    ids=["passed", "blamed", "undecided"],
)
def test_blame_is_the_new_checks_alone(tool, findings, blame):
    outcome = tool(*ARGUMENTS, base=GOOD, new=check_record(HOSTS, speed=slow_rail("n05", 1, 0.5), findings=findings))
    assert (outcome.code, f"partners or switches; the new check blames {blame}\n" in outcome.out) == (1, True)
    assert all(f"Fault: {one['summary']}\n" in outcome.out for one in findings)


def test_one_fast_partner_that_was_not_met_again_is_no_decline(tool):
    base = check_record(HOSTS, steps=(1, 2), speed=lambda *link: 1.1 if link[:2] == ("n00", "n02") else 1)
    outcome = tool(*ARGUMENTS, base=base, new=check_record(HOSTS, steps=(1, 3)))
    assert (outcome.code, len(lines_with("unclear", outcome))) == (0, 4)


def test_lone_partner_of_a_slow_host_is_not_named(tool):
    def logs(share):
        rates = {"ab": 48 * share, "ac": 48 * share, "cd": 48, "de": 48}
        runs = [{"stage": "pair", "hosts": list(pair), "status": "ok", "busbw": rate} for pair, rate in rates.items()]
        return check_record(list("abcde"), steps=[0], measurements=runs, method={"source": "logs"})

    outcome = tool(*ARGUMENTS, base=logs(1), new=logs(0.5))
    assert [[line[0] for line in lines_with(verdict, outcome)] for verdict in ("slower", "unclear")] == [["a"], ["b"]]


@pytest.mark.parametrize(
    ("hosts", "rates", "code"),
    [(HOSTS, [330], 0), (HOSTS, [330, 300], 0), (HOSTS, [330, 329], 1), (HOSTS[:1], [330], 1)],
)
def test_decline_inside_a_host_needs_a_second_probe_unless_it_is_the_only_host(tool, hosts, rates, code):
    record = json.loads(check_record(hosts, steps=[0]))
    base = json.dumps(record)
    record["measurements"][:1] = [{**record["measurements"][0], "busbw": rate} for rate in rates]
    assert tool(*ARGUMENTS, base=base, new=json.dumps(record)).code == code


@pytest.mark.parametrize(("duplex_busbw", "code"), [(46, 0), (42, 1)])
def test_decline_must_show_with_both_ends_sending_too(tool, duplex_busbw, code):
    def with_duplex(record, busbw):
        document = json.loads(record)
        exchange = {"stage": "duplex", "hosts": ["n04", "n05"], "gpus": [1], "status": "ok", "busbw": busbw}
        return json.dumps({**document, "measurements": [*document["measurements"], exchange]})

    new = with_duplex(check_record(HOSTS, speed=slow_rail("n05", 1, 0.9)), duplex_busbw)
    assert tool(*ARGUMENTS, base=with_duplex(GOOD, 46), new=new).code == code


def test_latency_and_the_whole_cluster_are_compared(tool):
    def record(delay, busbw):
        document = json.loads(check_record(HOSTS, latency=lambda *ends: 9 + delay * ("n03" in ends)))
        whole = {"stage": "cluster", "test": "all_reduce", "hosts": HOSTS, "status": "ok", "busbw": busbw}
        return json.dumps({**document, "measurements": [*document["measurements"], whole]})

    assert lines_with("slower", tool(*ARGUMENTS, base=record(0, 300), new=record(9, 200))) == [
        "n03 latency us 9 18 +100.0% 15% slower",
        "(all) all_reduce, 256 MiB GB/s 300 200 -33.3% 15% slower",
    ]


@pytest.mark.parametrize(("share", "code"), [(0.9, 0), (0.5, 1)])
def test_hosts_whose_best_partners_were_drained_are_not_slower_for_that(tool, share, code):
    left = HOSTS[::4]
    baseline = json.loads(check_record(HOSTS, latency=lambda *_: 11))
    baseline["measurements"].append(
        {"stage": "cluster", "test": "all_reduce", "hosts": HOSTS, "status": "ok", "busbw": 9}
    )
    drained = check_record(left, steps=[1, 2], speed=lambda *_: share, latency=lambda *_: 13)
    outcome = tool(*ARGUMENTS, base=json.dumps(baseline), new=drained)
    assert outcome.code == code and "the whole cluster's collectives" in outcome.out


def test_pods_are_matched_by_their_nodes_and_changes_are_listed(tool):
    def record(prefix, driver, **keys):
        document = json.loads(check_record([prefix + host for host in HOSTS], **keys))
        for node, host in zip(document["nodes"], HOSTS):
            node.update(scheduler_name=host, inventory={"driver": driver if host < "n03" else "570"})
        return json.dumps(document)

    outcome = tool(*ARGUMENTS, base=record("x", "570"), new=record("y", "580", speed=slow_rail("yn05", 0, 0.9)))
    assert [line.split()[0] for line in lines_with("slower", outcome)] == ["n05"]
    assert "Changed: driver of n[00-02]: 570 -> 580\n" in outcome.out


FAILURES = {
    "n05 is dead": check_record(HOSTS, findings=[finding("host", ["n05"], "n05 is dead")]),
    "failed": check_record(HOSTS, speed=slow_rail("n05", 0, None)),
    "did not measure n00 rail 1": check_record(HOSTS, rails=1),
    "has not ended": check_record(HOSTS, verdict=None, outcome={"status": "running"}),
}


@pytest.mark.parametrize(("cause", "new"), FAILURES.items(), ids=FAILURES)
def test_what_else_fails(tool, cause, new):
    outcome = tool(*ARGUMENTS, base=GOOD, new=new)
    assert (outcome.code, cause in outcome.out) == (1, True)


REFUSED = {
    "probe size 1 MiB against 256 MiB": check_record(HOSTS, probe_bytes=1 << 20),
    "baseline base: failed: the outcome": check_record(HOSTS, findings=[finding("spine", [], "the spine is slow")]),
    "baseline base: failed: killed": check_record(
        HOSTS, findings=[finding("host", ["n05"], "n05 is dead")], outcome={"status": "error", "message": "killed"}
    ),
    "baseline base: failed": check_record(HOSTS, findings=[finding("group", HOSTS, "all are slow")]),
    "no figure of any host in common": check_record(list("abcd")),
    "each side must be one cluster check": text_log(),
}


@pytest.mark.parametrize(("cause", "base"), REFUSED.items(), ids=REFUSED)
def test_what_is_refused(tool, cause, base):
    outcome = tool(*ARGUMENTS, base=base, new=GOOD)
    assert (outcome.code, cause in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("found", "left_out", "same"),
    [
        (finding("rail", ["n05"], "n05 is slow"), "n05", 33),
        (finding("leaf", HOSTS[4:8], "leaf1 is slow"), "n[04-07]", 24),
        (finding("rail", ["n05"], "n05 or leaf1", blamed=False, alternatives=[LEAF]), "n[04-07]", 24),
    ],
    ids=["host", "switch", "either"],
)
def test_the_good_parts_of_a_failed_baseline_serve(tool, found, left_out, same):
    base = check_record(HOSTS, speed=slow_rail("n05", 1, 0.5), findings=[found])
    outcome = tool(*ARGUMENTS, base=base, new=GOOD)
    assert (outcome.code, outcome.out.splitlines()[-1]) == (0, f"PASS: {same} same, 0 faster, 0 slower, 0 unclear")
    assert f"cover them: {left_out}\n" in outcome.out
    assert [line.split()[0] for line in lines_with("faster", tool(*ARGUMENTS, "--force"))] == ["n05"]
    outcome = tool(*ARGUMENTS, new=check_record(HOSTS, speed=slow_rail("n10", 0, 0.9)))
    assert (outcome.code, [line.split()[0] for line in lines_with("slower", outcome)]) == (1, ["n10"])


def test_record_of_the_first_release_serves_and_other_hosts_are_noted(tool):
    outcome = tool(*ARGUMENTS, base=cluster_record(HOSTS[:8]), new=GOOD)
    assert outcome.code == 0
    (note,) = (line for line in outcome.out.splitlines() if "not compared" in line)
    assert "new check" in note and "n[08-11]" in note


def with_collectives(*runs):
    """Each is a test, its hosts, and its busbw or None."""
    document = json.loads(GOOD)
    for test, hosts, busbw in runs:
        result = {"status": "ok" if busbw else "hang", "busbw": busbw}
        document["measurements"].append({"stage": "cluster", "test": test, "hosts": hosts, **result})
    return json.dumps(document)


def sliced(*rates):
    return [("alltoall", HOSTS[place::2], busbw) for place, busbw in enumerate(rates)]


@pytest.mark.parametrize(
    ("runs", "code", "text"),
    [
        (sliced(6.6, 6.6), 1, "(all) alltoall, 256 MiB GB/s 132 6.6 -95.0% 15% slower"),
        (sliced(133, 6.6), 1, "132 6.6 -95.0% 15% slower"),
        (sliced(133, None), 1, "132 failed"),
        (sliced(133), 1, "did not measure (all) alltoall"),
        (sliced(133, 6.6) + sliced(131, 132), 0, "132 132 +0.0% 15% same"),
        ([*sliced(133, 132), ("alltoall", HOSTS[1:6], 6.6)], 0, "132 132 +0.0% 15% same"),
    ],
    ids=["all fall", "one falls", "one hangs", "one is missing", "a retest clears it", "a pass over fewer hosts"],
)
def test_alltoall_in_slices_counts_by_its_slowest(tool, runs, code, text):
    outcome = tool(*ARGUMENTS, base=with_collectives(*sliced(132, 134)), new=with_collectives(*runs))
    assert (outcome.code, text in " ".join(outcome.out.split())) == (code, True)


def test_logs_of_many_nodes_are_compared_and_a_failed_run_fails(tool):
    def record(busbw, other):
        return tool("pairs", "a", "b", a=log(HOSTS[:3], busbw), b=other).out

    base = record(300, log(HOSTS[3:7]))
    (line,) = lines_with("slower", tool(*ARGUMENTS, base=base, new=record(30, log(HOSTS[3:7]))))
    assert line.startswith("n[00-02] all_reduce, 3 nodes, 8 GPUs per node, 1 GiB, float sum GB/s 300 30 ")
    outcome = tool(*ARGUMENTS, new=record(300, died_early("n04")))
    assert (outcome.code, "Fault: a run failed: b: " in outcome.out) == (1, True)


def test_junit_has_a_case_for_each_check(tool):
    results = ("passed", "warned", "failed", "not_judged", "measured", "does_not_apply")
    checks = [judged_check(result, result) for result in results]
    new = check_record(HOSTS, checks=checks, findings=[finding("cluster", [], "all are slow")])
    root = ElementTree.fromstring(tool(*ARGUMENTS, "--format=junit", base=GOOD, new=new).out)
    assert [suite.get("tests") for suite in root] == ["1", "6", "36"]
    cases = root.findall("testsuite[@name='checks']/testcase")
    assert [case[0].tag for case in cases] == ["system-out"] * 2 + ["failure"] + ["skipped"] * 3
    assert (cases[2].get("name"), cases[2][0].get("message")) == ("failed, all 12", "failed; 431 GB/s; at least 225")
