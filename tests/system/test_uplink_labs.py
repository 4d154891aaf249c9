"""cluster_check on real TCP, where uplinks are hashed, hidden behind one host, or shared with another tenant."""

import sys
from pathlib import Path

import pytest

from cluster_lab import (
    GIGABYTES_PER_SECOND,
    MTU,
    RATE,
    assert_host_or_its_leaf,
    assert_verdict,
    components,
    findings,
    record,
)
from harness import Process, wait_until
from hashed_network import HashedNetwork


def with_uplinks(lab, oversubscription):
    for leaf in range(lab.hosts // lab.per_leaf):
        lab.network.shape_uplink(leaf, RATE * lab.per_leaf // oversubscription)
    for host in range(lab.hosts):
        lab.network.use_reno(host)
    return lab


def start_tenant(network, host, *arguments):
    command = [sys.executable, Path(__file__).with_name("tenant.py"), *map(str, arguments)]
    tenant = Process(network.inside(host, command))
    wait_until(lambda: "ready" in tenant.so_far().out)


def with_a_tenant(lab, leaf):
    """It sends from under that leaf to the spine, with eight flows to each of ours. Its first burst has just begun."""
    network, sender, receiver, flows = lab.network, lab.hosts, lab.hosts + 1, 8 * lab.per_leaf
    network.add_host(sender, f"leaf{leaf}", MTU)
    network.add_host(receiver, "bridge0", MTU)
    start_tenant(network, receiver, "receive", network.address(receiver), flows)
    start_tenant(network, sender, "send", network.address(receiver), flows)
    return lab


def slowest_share(folder="."):
    """Of the links' rate, among the runs of pairs."""
    runs = [run for run in record(folder)["measurements"] if run["stage"] in ("rail", "duplex")]
    return min(run["busbw"] for run in runs) / GIGABYTES_PER_SECOND


def test_a_healthy_fabric_that_hashes_its_flows_passes_with_a_warning(new_lab):
    lab = with_uplinks(new_lab(16, per_leaf=4, fabric=HashedNetwork), oversubscription=1)
    result = lab.check(lab.topology())
    assert_verdict(result, "PASS", 0)
    assert slowest_share() < 0.6
    assert "the spine: routes collide" in result.out


def test_two_leaves_pass_though_one_load_gives_all_their_flows_the_same_collision(new_lab):
    lab = with_uplinks(new_lab(8, per_leaf=4, fabric=HashedNetwork), oversubscription=1)
    result = lab.check(lab.topology())
    assert_verdict(result, "PASS", 0)
    assert "the spine: routes collide" in result.out
    first_load = [run["busbw"] for run in record()["measurements"] if (run["stage"], run["round"]) == ("duplex", 2)]
    assert max(first_load) / GIGABYTES_PER_SECOND < 0.6


def test_one_slow_cable_among_hashed_uplinks_fails_and_blames_no_host(new_lab):
    lab = with_uplinks(new_lab(16, per_leaf=4, fabric=HashedNetwork), oversubscription=1)
    lab.network.shape_cable(leaf=1, spine=0, mbit=RATE * 6 // 10)
    result = lab.check(lab.topology())
    assert_verdict(result, "FAIL", 7)
    # Pings that pass the cable may be late too.
    (finding,) = [one for one in record()["findings"] if one["kind"] != "latency"]
    assert finding["stage"] == "lone" and finding["measured"] / finding["expected"] == pytest.approx(0.6, rel=0.15)
    assert "leaf1" in [part["name"] for part in (finding["component"], *finding["alternatives"])]


def test_a_leaf_that_has_lost_half_of_its_hashed_cables_is_named_and_does_not_pass(new_lab):
    lab = with_uplinks(new_lab(12, per_leaf=4, fabric=HashedNetwork), oversubscription=1)
    lab.network.lose_cables(leaf=1, count=2)
    result = lab.check(lab.topology())
    assert result.code in (7, 8) and Path("bad").read_text() == ""
    assert "uplinks of leaf1 (n4, n5, n6 and 1 more)" in result.out
    assert any(run["stage"] == "striped" and run["channels"] == 32 for run in record()["measurements"])


def test_a_pooled_spine_of_two_to_one_fails_and_is_not_taken_for_collisions(new_lab):
    lab = with_uplinks(new_lab(12, per_leaf=4), oversubscription=2)
    result = lab.check(lab.topology())
    assert_verdict(result, "FAIL", 7)
    assert components() == [("spine", None)]
    assert record()["findings"][0]["oversubscription"] == pytest.approx(2, rel=0.2)
    assert "routes collide" not in result.out


def test_a_host_that_the_topology_misplaces_is_judged_under_its_weak_leaf(new_lab):
    lab = with_uplinks(new_lab(12, per_leaf=4), oversubscription=1)
    lab.network.shape_uplink(1, 2 * RATE)
    option = lab.topology()
    listed = Path("topology.conf")
    listed.write_text(listed.read_text().replace("n[0-3]", "n[0-3,5]").replace("n[4-7]", "n[4,6,7]"))
    result = lab.check(option)
    assert_verdict(result, "FAIL", 7)
    assert findings() == [("slow", ["n4", "n5", "n6", "n7"], False)]
    assert "host n5: the topology seems to be wrong" in result.out


def test_a_swap_in_the_topology_excludes_neither_host_behind_a_thin_uplink(new_lab):
    lab = with_uplinks(new_lab(8, per_leaf=2), oversubscription=1)
    lab.network.shape_uplink(1, RATE // 2)
    option = lab.topology()
    listed = Path("topology.conf")
    listed.write_text(listed.read_text().replace("n[2-3]", "n[2,4]").replace("n[4-5]", "n[3,5]"))
    assert_verdict(lab.check(option), "FAIL", 7)
    assert not any(blamed for _, _, blamed in findings())


def test_a_lone_host_behind_a_weak_uplink_is_named_with_its_leaf_and_not_excluded(new_lab):
    lab = new_lab(5, per_leaf=1)
    lab.network.shape_uplink(2, RATE // 3)
    assert_host_or_its_leaf(lab.check(lab.topology()), 2)


@pytest.mark.parametrize(
    ("hosts", "per_leaf", "behind_it"), [(9, 3, {"n3", "n4", "n5"}), (5, 1, {"n1"})], ids=["leaf", "lone"]
)
def test_another_tenants_bursts_on_an_uplink_blame_nobody(new_lab, hosts, per_leaf, behind_it):
    """The verdict is left open, as it depends on how many rounds happen to meet a burst."""
    lab = with_a_tenant(with_uplinks(new_lab(hosts, per_leaf), oversubscription=1), leaf=1)
    for _ in range(3):  # a short check may only graze the bursts
        lab.check(f"-n 8 {lab.topology()}")  # so that no two rounds fit between two bursts
        assert Path("bad").read_text() == ""
        assert [found for found in record()["findings"] if found["blamed"] or set(found["hosts"]) - behind_it] == []
        if slowest_share() < 0.7:
            break
    assert slowest_share() < 0.7
