"""Two nodes that are started by hand, as on Runpod or under torchrun."""

import socket
from pathlib import Path

import pytest

from cluster_lab import PACED
from expectations import assert_passed
from harness import Process, program, wait_until
from runpod import ADDRESSES, build_runpod, runpod_variables

CHECK = "cluster_check -b 128K -n 3"
RIGHT_INTERFACE = {"NCCL_SOCKET_IFNAME": "ens1"}


def start(network, node, line, env):
    return Process(network.inside(node, program(line)), {**runpod_variables(node), **env})


def run_both(network, line, env):
    build_runpod(network)
    return [process.wait() for process in [start(network, node, line, env) for node in (0, 1)]]


@pytest.mark.parametrize(("gbps", "verdict", "code"), [(1e-6, "PASS", 0), (1000, "FAIL", 7)])
def test_both_nodes_show_the_verdict(network, gbps, verdict, code):
    first, second = run_both(network, f"faulty {PACED} {CHECK} --tolerance 99 --node-gbps {gbps}", RIGHT_INTERFACE)
    assert (first.code, second.code) == (code, code), first.out
    assert first.out.count("Verdict:") == 1 and f"\nVerdict: {verdict}" in first.out
    assert second.out.startswith(f"# Verdict: {verdict}.") and "node-0" in second.out


def test_both_nodes_show_a_refusal(network):
    first, second = run_both(network, f"{CHECK} --baseline missing.json", RIGHT_INTERFACE)
    assert (first.code, second.code) == (6, 6)
    assert "missing.json" in second.out and "Verdict:" not in second.out


def test_without_the_variable_it_names_the_interface_that_was_used_and_the_other(network):
    first, _ = run_both(network, f"{CHECK} --probe-timeout 1 --bad-hosts bad", {})
    assert first.code == 7 and "third node" not in first.out
    assert "NCCL_SOCKET_IFNAME is unset, so eth0 was used; this host also has ens1" in first.out
    assert "whole cluster, round" not in first.out
    assert Path("bad").read_text() == ""


@pytest.mark.parametrize(("node", "options"), [(0, ""), (1, ""), (0, "--join-timeout 100")])
def test_a_node_says_whom_it_awaits_and_where_and_then_goes_on(network, node, options):
    build_runpod(network)
    line = f"{CHECK} {options}"
    early = start(network, node, line, RIGHT_INTERFACE)
    wait_until(lambda: early.so_far().out)
    assert f"NODE_RANK={1 - node}" in early.so_far().out and f"{ADDRESSES[0]} port 29500" in early.so_far().out
    start(network, 1 - node, line, RIGHT_INTERFACE)
    assert "Verdict:" in early.wait().out


@pytest.mark.parametrize("listens", [True, False], ids=["a silent server", "an outgoing connection"])
def test_torchrun_forms_its_job_when_the_next_port_is_taken(listens):
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        if listens:
            holder.listen()
        variables = {"TORCHELASTIC_RUN_ID": "none", "WORLD_SIZE": 2, "LOCAL_WORLD_SIZE": 2, "MASTER_ADDR": "127.0.0.1"}
        variables["MASTER_PORT"] = holder.getsockname()[1] - 1
        command = program("all_reduce_perf -b 1K -e 1K -T 8")
        job = [Process(command, {**variables, "RANK": rank, "LOCAL_RANK": rank}) for rank in (1, 0)]
        assert_passed(job[1].wait())
        assert len(job[1].so_far().ranks) == 2 and job[0].wait().code == 0
