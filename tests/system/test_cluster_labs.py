"""cluster_check on small fabrics of shaped namespaces. Labs run side by side, as they mostly wait."""

import contextlib
import statistics
import threading
from pathlib import Path

import pytest

from cluster_lab import GIGABYTES_PER_SECOND, RATE, assert_verdict, components, findings, record
from one_gpu import bad_nic

WEAK_LEAF = ["n3", "n4", "n5"]


@contextlib.contextmanager
def flapping_link(network, host):
    """It drops to a fifth of its rate for two seconds in six."""
    stop = threading.Event()

    def flap():
        while not stop.is_set():
            for rate, seconds in ((RATE, 4), (RATE // 5, 2)):
                network.shape(host, rate, rate)
                stop.wait(seconds)

    flapper = threading.Thread(target=flap)
    flapper.start()
    try:
        yield
    finally:
        stop.set()
        flapper.join()


def median_busbw(stage, test, folder="."):
    runs = record(folder)["measurements"]
    return statistics.median(run["busbw"] for run in runs if (run["stage"], run["test"]) == (stage, test))


def with_a_weak_uplink(lab):
    """A third of what its three hosts need: each of them alone still gets its full rate."""
    lab.network.shape_uplink(1, RATE)
    return lab


def test_a_healthy_fabric_passes_at_the_rate_of_its_links(new_lab):
    lab = new_lab(9, per_leaf=3)
    assert_verdict(lab.check(lab.topology()), "PASS", 0)
    assert {"inside_leaves", "between_leaves", "whole_cluster"} <= {row["level"] for row in record()["ladder"]}
    probes = [("rail", "send"), ("duplex", "exchange"), ("cluster", "all_reduce"), ("cluster", "all_gather")]
    for stage, test in probes:
        assert median_busbw(stage, test) == pytest.approx(GIGABYTES_PER_SECOND, rel=0.3), test


def test_a_weak_uplink_is_one_finding_and_blames_no_host_with_or_without_the_topology(new_lab):
    told, untold = (with_a_weak_uplink(new_lab(9, per_leaf=3, folder=name)) for name in ("told", "untold"))
    told.start(told.topology())
    untold.start()
    assert_verdict(told.wait(), "FAIL", 7, folder="told")
    assert (findings("told"), components("told")) == ([("slow", WEAK_LEAF, False)], [("uplinks", "leaf1")])
    assert_verdict(untold.wait(), "FAIL", 7, folder="untold")
    assert (findings("untold"), components("untold")) == ([("slow", WEAK_LEAF, False)], [("group", None)])


def test_an_uplink_and_a_nic_at_once_are_two_findings(new_lab):
    lab = with_a_weak_uplink(new_lab(9, per_leaf=3))
    lab.network.shape(7, RATE // 2, RATE // 2)
    assert_verdict(lab.check(lab.topology()), "FAIL", 7, "n7\n")
    assert sorted(findings()) == [("slow", WEAK_LEAF, False), ("slow", ["n7"], True)]


def test_flat_faults_are_named(new_lab):
    """A node at half rate, a cut between two nodes, and a link that only delays."""
    halved, cut, delayed = (new_lab(5, folder=name) for name in ("halved", "cut", "delayed"))
    halved.network.shape(3, RATE // 2, RATE // 2)
    cut.network.cut(1, 3)
    delay = bad_nic("delay")
    halved.start()
    cut.start("--all-pairs --probe-timeout 2")
    delayed.start(env=lambda host: delay if host == 2 else {})

    result = halved.wait()
    # Cores that stall for long look like other tenants, which spares the host. So such a check gets two more tries.
    for _ in range(2):
        if "host n3 or the uplinks" in result.out:
            assert_verdict(result, "FAIL", 7, folder="halved")
            assert findings("halved") == [("slow", ["n3"], False)]
            result = halved.check()
    assert_verdict(result, "FAIL", 7, "n3\n", "halved")
    assert findings("halved") == [("slow", ["n3"], True)]
    assert "host n3, rail 0, both directions: " in result.out
    assert record("halved")["measurements"][-1]["hosts"] == ["n0", "n1", "n2", "n4"]

    assert_verdict(cut.wait(), "FAIL", 7, folder="cut")
    assert findings("cut") == [("hang", ["n1", "n3"], False)]

    assert_verdict(delayed.wait(), "FAIL", 7, "n2\n", "delayed")
    assert findings("delayed") == [("latency", ["n2"], True)]


def test_a_good_record_catches_a_cluster_that_is_slow_everywhere(new_lab):
    lab = new_lab(3)
    for host in range(3):
        lab.network.shape(host, 2 * RATE, 2 * RATE)
    assert_verdict(lab.check(), "PASS", 0)
    Path("record.json").rename("baseline.json")
    for host in range(3):
        lab.network.shape(host, RATE, RATE)
    assert_verdict(lab.check("--baseline baseline.json"), "FAIL", 7)
    assert findings() == [("slow", [], False)]


def test_a_soak_names_a_nic_that_drops_to_a_fifth_for_two_seconds_in_six(new_lab):
    steady, flapping = (new_lab(4, folder=name) for name in ("steady", "flapping"))
    steady.start("--soak 40s")
    with flapping_link(flapping.network, 2):
        result = flapping.check("--soak 40s")
    assert_verdict(steady.wait(), "PASS", 0, folder="steady")
    assert record("steady")["soak"]["seconds"] >= 40
    assert_verdict(result, "FAIL", 7, "n2\n", "flapping")
    assert findings("flapping") == [("unsteady", ["n2"], True)]
    assert len(record("flapping")["findings"][0]["seconds"]) >= 3
