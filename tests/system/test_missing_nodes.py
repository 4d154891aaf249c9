"""The job's side of a missing node, with real processes. tests/unit/runtime has the rules, case by case."""

import os
import re
import signal
from pathlib import Path

import pytest

from cluster_lab import FILES, assert_verdict, findings, record
from harness import LAUNCHERS, Process, free_port, program, rendezvous_variables, require, wait_until

CHECK = "cluster_check -b 32K -n 1 --tolerance 99 --soak 10m --record r.json --bad-hosts bad.txt"


def wait_for_probes(first):
    wait_until(lambda: "between nodes" in first.so_far().out or first.so_far().code is not None)


def test_incomplete_and_late_nodes_are_left_out_and_end_last(even):
    port = free_port()

    def start(rank):
        node = f"n{rank // 2}"
        variables = {
            **even,
            **rendezvous_variables(rank, 10, port),
            "NCCL_HOSTID": node,
            "NODE_NAME": node,
            "LOCAL_WORLD_SIZE": 2,
        }
        return Process(program(f"{CHECK} --join-timeout 4"), variables)

    job = {rank: start(rank) for rank in (9, 8, 7, 6, 2, 1, 0)}
    wait_for_probes(job[0])
    job[4] = start(4)
    lines = job[0].so_far().out.count("\n")
    wait_until(lambda: job[0].so_far().out.count("\n") > lines + 1)
    assert job[2].so_far().code is None and job[4].so_far().code is None
    job[9].popen.kill()
    assert job[0].wait().failures[0].startswith("lost rank 5 (host n4)")
    assert sorted(Path("bad.txt").read_text().split()) == ["n1", "n4"]
    (cause,) = job[2].wait().failures
    assert "left out" in cause and "--join-timeout" in cause
    assert job[2].wait().code == job[4].wait().code == 4


def test_a_node_that_falls_silent_under_mpi_is_blamed(even):
    require("mpirun.openmpi")
    as_node = 'export NCCL_HOSTID=n$OMPI_COMM_WORLD_RANK; echo "# $NCCL_HOSTID is $$"; exec "$@"'
    command = ["sh", "-c", as_node, "sh", *program(f"{CHECK} -T 4")]
    job = Process([*LAUNCHERS["openmpi"].split(), "-np", "3", *command], even)
    wait_for_probes(job)
    os.kill(int(re.search(r"# n2 is (\d+)", job.so_far().out)[1]), signal.SIGSTOP)
    assert job.wait().code == 4
    assert Path("bad.txt").read_text() == "n2\n"


@pytest.mark.parametrize(
    ("how", "bad_hosts"), [(signal.SIGSTOP, ""), (signal.SIGKILL, "n2\n")], ids=["silent", "killed"]
)
def test_the_only_node_of_a_leaf_is_blamed_only_if_its_connection_was_closed(even, how, bad_hosts):
    Path("leaves.csv").write_text("host,leaf\nn0,tor0\nn1,tor0\nn2,tor1\n")
    port = free_port()
    line = f"{CHECK} -T 4 --topology leaves.csv"
    job = [
        Process(program(line), {**even, **rendezvous_variables(rank, 3, port), "NCCL_HOSTID": f"n{rank}"})
        for rank in range(3)
    ]
    wait_for_probes(job[0])
    job[2].popen.send_signal(how)
    assert job[0].wait().code == 4
    assert Path("bad.txt").read_text() == bad_hosts
    again = Process(program("cluster_check --judge r.json --bad-hosts again.txt")).wait()
    assert ("host n2 or its leaf, tor1" in again.out) == (bad_hosts == "")
    assert Path("again.txt").read_text() == bad_hosts


def test_a_node_that_dies_before_the_inventory_leaves_a_record_of_all_nodes():
    """Beside it, n5 never joins."""
    port = free_port()

    def start(rank):
        line = f"faulty {'vanish' if rank == 2 else 'none'} cluster_check --join-timeout 4 {FILES}"
        return Process(program(line), rendezvous_variables(rank, 6, port))

    first, *_ = [start(rank) for rank in range(5)]
    assert_verdict(first.wait(), "FAIL", 4, "n2\n")
    assert [node["presence"] for node in record()["nodes"]] == ["present"] * 2 + ["lost"] + ["present"] * 2 + ["absent"]
    assert not record()["nodes"][2]["silent"] and record()["nodes"][5]["silent"]
    assert [(kind, blamed) for kind, _, blamed in findings()] == [("lost", True), ("lost", False)]
    assert "only one node" not in first.wait().out
