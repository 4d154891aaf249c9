"""cluster_check on real NCCL. The nodes take turns at one GPU, so their speeds scatter and the tolerance is wide."""

import json
from pathlib import Path

import pytest

from one_gpu import SHARING, bad_nic, needs_gpu, require_sharing, run_nodes

pytestmark = needs_gpu
CHECK = "cluster_check -b 2M -n 2 --tolerance 75 --record record.json --bad-hosts bad"


def record():
    return json.loads(Path("record.json").read_text())


def test_four_nodes_complete_every_stage():
    require_sharing()
    results = run_nodes(4, f"{CHECK} -g 2", lambda rank: SHARING)
    print(results[0].out)
    assert [result.code for result in results] == [0] * 4
    seen = {(run["stage"], run["transport"].split("/")[0], run["status"]) for run in record()["measurements"]}
    assert seen == {("node", "P2P", "ok"), ("rail", "NET", "ok"), ("cluster", "NET", "ok")}


@pytest.mark.parametrize(("fault", "kind"), [("slow", "slow"), ("flip", "wrong_data")])
def test_a_node_with_a_bad_nic_is_named(fault, kind):
    nic = bad_nic(fault)
    results = run_nodes(4, CHECK, lambda rank: nic if rank == 2 else {})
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
