"""cluster_check on real NCCL. The nodes take turns at one GPU, so their speeds scatter and the tolerance is wide."""

import subprocess
from pathlib import Path

import pytest

from cluster_lab import FILES, Lab, assert_host_or_its_leaf, assert_verdict, components, findings, record
from harness import Process, program, require
from hashed_network import HashedNetwork, PortHashedNetwork
from one_gpu import SHARING, VARIABLES, bad_nic, needs_gpu, on_nccl, require_sharing, run_nodes, run_sharing
from runpod import build_runpod, runpod_variables

pytestmark = needs_gpu
CHECK = f"cluster_check -b 2M -n 2 --tolerance 75 {FILES}"


def transports():
    """NCCL's log knows only the real GPU, so the ranks on its pretended siblings have none."""
    return {(run["stage"], run["transport"].split("/")[0]) for run in record()["measurements"] if run["transport"]}


def test_four_nodes_complete_every_stage():
    require_sharing()
    results = run_nodes(4, f"{CHECK} -g 2 --tolerance 95", lambda rank: SHARING)
    print(results[0].out)
    assert [result.code for result in results] == [0] * 4
    assert all(run["status"] == "ok" for run in record()["measurements"])
    assert transports() == {("node", "P2P"), ("rail", "NET"), ("duplex", "NET"), ("cluster", "NET")}


@pytest.mark.parametrize(("fault", "kind"), [("slow", "slow"), ("flip", "wrong_data")])
def test_a_node_with_a_bad_nic_is_named(fault, kind):
    nic = bad_nic(fault)
    # A pair that has the GPU to itself is seven times as fast as one that takes turns with another.
    # Without a topology it takes three holds to tell a slow NIC from other tenants, and so two minutes.
    results = run_nodes(4, f"{CHECK} --tolerance 95", lambda rank: nic if rank == 2 else {}, timeout=240)
    print(results[0].out)
    assert [result.code for result in results] == [7] * 4
    assert [(found["kind"], found["direction"]) for found in record()["findings"]] == [(kind, "send")]
    assert Path("bad").read_text() == "n2\n"


def test_a_node_that_cannot_connect_is_named_and_the_check_goes_on():
    nowhere = {"NCCL_SOCKET_IFNAME": "absent0"}
    results = run_nodes(4, f"{CHECK} --probe-timeout 4", lambda rank: nowhere if rank == 1 else {})
    print(results[0].out)
    assert [result.code for result in results] == [7] * 4
    assert Path("bad").read_text() == "n1\n"
    last = record()["measurements"][-1]
    assert (last["test"], last["hosts"], last["status"]) == ("alltoall", ["n0", "n2", "n3"], "ok")


@pytest.mark.parametrize("last", [{"NCCL_HOSTID": "n3"}, {"CUDA_VISIBLE_DEVICES": "-1", "NCCL_HOSTID": "n3"}])
def test_a_node_that_lacks_a_gpu_fails_while_the_others_are_tested(last):
    """Two processes are on n3, and the second finds the GPU of the first, or none."""
    results = run_nodes(5, CHECK, lambda rank: last if rank == 4 else {})
    print(results[0].out)
    assert_verdict(results[0], "FAIL", 7, "n3\n")
    assert findings() == [("inventory", ["n3"], True)]
    assert record()["measurements"][-1]["hosts"] == ["n0", "n1", "n2"]


def check_on_nccl(lab, channels=VARIABLES["NCCL_MAX_CTAS"], options=""):
    """A probe takes a second or more on these slow links, so twelve rounds outlast the usual timeout."""
    variables = {**VARIABLES, "NCCL_SOCKET_IFNAME": "eth0", "NCCL_MAX_CTAS": channels}
    return lab.check(on_nccl(f"-b 4M -n 2 {options} {lab.topology()}"), lambda host: variables, timeout=300)


def check_with_a_weak_uplink(network, hosts, per_leaf):
    """The second leaf's uplink carries a third of what its hosts can send."""
    require("ip", "tc", root=True)
    mbit = 200
    lab = Lab(network, hosts, per_leaf)
    for host in range(hosts):
        network.shape(host, mbit, mbit)
    network.shape_uplink(1, mbit * per_leaf // 3)
    return check_on_nccl(lab)


def test_a_lone_host_behind_a_weak_uplink_is_named_with_its_leaf_and_not_excluded(network):
    assert_host_or_its_leaf(check_with_a_weak_uplink(network, 5, per_leaf=1), 1)


def test_a_weak_uplink_is_named_and_no_host(network):
    result = check_with_a_weak_uplink(network, 9, per_leaf=3)
    assert_verdict(result, "FAIL", 7)
    assert [(found["component"]["kind"], found["hosts"]) for found in record()["findings"]] == [
        ("uplinks", ["n3", "n4", "n5"])
    ]


def test_two_weak_leaves_of_three_are_told_from_the_spine(network):
    require("ip", "tc", root=True)
    lab = Lab(network, 12, per_leaf=4)
    for host in range(lab.hosts):
        network.shape(host, 200, 200)
    for leaf in (0, 2):
        network.shape_uplink(leaf, 200)
    assert_verdict(check_on_nccl(lab), "FAIL", 7)
    assert sorted(components()) == [("uplinks", "leaf0"), ("uplinks", "leaf2")]


def three_hashed_leaves(new_lab, per_leaf, mbit, fabric=HashedNetwork):
    require("ip", "tc", root=True)
    lab = new_lab(3 * per_leaf, per_leaf=per_leaf, fabric=fabric)
    for host in range(lab.hosts):
        lab.network.shape(host, mbit, mbit)
        lab.network.use_reno(host)
    for leaf in range(3):
        lab.network.shape_uplink(leaf, per_leaf * mbit)
    return lab


def test_a_slow_cable_among_hashed_uplinks_fails_and_blames_no_host(new_lab):
    lab = three_hashed_leaves(new_lab, per_leaf=3, mbit=200)
    lab.network.shape_cable(leaf=1, spine=0, mbit=100)
    assert_verdict(check_on_nccl(lab), "FAIL", 7)
    assert ("uplinks", "leaf1") in components()


def channels_of_striped_loads():
    return {run["channels"] for run in record()["measurements"] if run["stage"] == "striped"}


def test_striped_loads_pass_healthy_cables_that_are_hashed_by_port(new_lab):
    lab = three_hashed_leaves(new_lab, per_leaf=4, mbit=200, fabric=PortHashedNetwork)
    result = check_on_nccl(lab, channels=32)
    assert_verdict(result, "PASS", 0)
    assert "the spine: routes collide" in result.out
    assert channels_of_striped_loads() == {32}


@pytest.mark.parametrize(("fabric", "channels"), [(PortHashedNetwork, 32), (HashedNetwork, 4)])
def test_a_leaf_that_has_lost_half_of_its_hashed_cables_is_named_and_does_not_pass(new_lab, fabric, channels):
    lab = three_hashed_leaves(new_lab, per_leaf=4, mbit=200, fabric=fabric)
    lab.network.lose_cables(leaf=1, count=2)
    result = check_on_nccl(lab, channels)
    assert result.code in (7, 8) and "uplinks of leaf1 (n4, n5, n6 and 1 more)" in result.out
    assert record()["bad_hosts"] == []
    assert channels_of_striped_loads() == {channels}


def test_a_dead_spine_is_one_finding_and_blames_no_host(new_lab):
    lab = three_hashed_leaves(new_lab, per_leaf=4, mbit=200, fabric=PortHashedNetwork)
    lab.network.kill_last_spine(spared_port=29500)
    assert_verdict(check_on_nccl(lab, options="--probe-timeout 6"), "FAIL", 7)
    assert [(found["kind"], found["component"]["kind"]) for found in record()["findings"]] == [("hang", "spine")]


def test_two_runpod_nodes_test_their_network_with_no_option(network):
    require("ip", root=True)
    build_runpod(network)
    command = program("cluster_check --backend nccl --record record.json")
    nodes = [
        Process(network.inside(node, command), {**runpod_variables(node), "NCCL_SOCKET_IFNAME": "ens1"})
        for node in (0, 1)
    ]
    first, second = [node.wait() for node in nodes]
    print(first.out)
    assert first.code == second.code != 0  # nothing says what their network should carry
    assert {(run["stage"], run["status"]) for run in record()["measurements"]} == {
        (stage, "ok") for stage in ("rail", "duplex", "cluster")
    }


def test_one_node_passes_against_its_baseline_with_readings_under_load():
    run_sharing("cluster_check -g 2 --tolerance 75 --record good.json")
    result = run_sharing(f"cluster_check -g 2 --tolerance 75 --baseline good.json {FILES}")
    print(result.out)
    assert_verdict(result, "PASS", 0)
    assert "under load" not in " ".join(record()["untested"])


def test_one_node_with_an_rdma_port_runs_its_loops_in_a_second_process():
    """The port is only a folder. Ranks of one GPU keep their peer access, which must not pass for a test of NICs."""
    require_sharing()
    require("unshare", root=True)
    subprocess.run(["cp", "-a", "/sys/class", "class"], check=False)  # links, and a few files that cannot be read
    port = Path("class/infiniband/mlx5_0/ports/1")
    port.mkdir(parents=True)
    for name, text in {"state": "4: ACTIVE", "rate": "400 Gb/sec (4X NDR)", "link_layer": "InfiniBand"}.items():
        (port / name).write_text(f"{text}\n")
    with_the_port = ["unshare", "--mount", "sh", "-c", 'mount --bind class /sys/class && exec "$@"', "sh"]
    print(Process([*with_the_port, *program(on_nccl(f"{CHECK} -g 2"))], {**VARIABLES, **SHARING}).wait().out)
    loops = [(run["gpus"], run["status"]) for run in record()["measurements"] if run["stage"] == "loop"]
    assert loops[:2] == [([0, 1], "ok"), ([1, 0], "ok")]
    assert "nic_loop" not in {row["level"] for row in record()["ladder"]}
