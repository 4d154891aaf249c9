"""cluster_check without -g. The first tests make up their GPUs; the last shows a real one as eight."""

import pytest

from cluster_lab import FILES, PACED, assert_verdict, findings, record
from expectations import assert_refused, first_of_job
from harness import run, run_job
from one_gpu import needs_gpu, run_sharing

CHECK = f"cluster_check -b 32K -n 1 --tolerance 99 --min-intra-busbw 1e-9 {FILES}"
ONE_NODE = {"NCCL_HOSTID": "n0"}


def gpus_in_the_all_reduce():
    devices = record()["devices"]
    inside = next(run for run in record()["measurements"] if run["stage"] == "node" and run["status"] == "ok")
    return [devices[gpu] for gpu in inside["gpus"]]


@pytest.mark.parametrize("seen", [["abcd"], ["abcd"] * 2, ["abcd"] * 4, ["ab", "cd"], list("abcd")], ids=" ".join)
def test_a_nodes_processes_test_each_of_its_gpus_once(seen):
    result = run_job(len(seen), lambda rank: f"faulty {PACED},gpus={seen[rank]} {CHECK}", ONE_NODE)[0]
    assert result.code == 0 and "untested:" not in result.out, result.out
    assert [device["uuid"] for device in gpus_in_the_all_reduce()] == list("abcd")


def test_a_node_that_shows_a_gpu_fewer_fails_alone():
    seen = ["a", "cd", "ef", "gh"]
    result = first_of_job(4, lambda rank: f"faulty none,gpus={seen[rank]} {CHECK}")
    assert result.code == 7 and ("inventory", ["n0"], True) in findings()
    assert [device["uuid"] for device in record()["devices"]] == list("cdefgh")
    assert record()["measurements"][-1]["hosts"] == ["n1", "n2", "n3"]


def test_processes_that_cannot_share_evenly_are_refused():
    result = first_of_job(3, f"faulty none,gpus=abcdefgh {CHECK}", ONE_NODE)
    assert_refused(result, 6, "3 processes for 8 GPUs")


@pytest.mark.parametrize(
    ("option", "env", "uuids", "note"),
    [("-g 2", {}, "ab", "-g 2 leaves"), ("", {"NCCL_TESTS_DEVICE": 2}, "c", "NCCL_TESTS_DEVICE leaves")],
)
def test_a_choice_that_leaves_gpus_out_gets_a_note(option, env, uuids, note):
    result = run(f"faulty none,gpus=abcd {CHECK} {option}", env)
    assert [device["uuid"] for device in record()["devices"]] == list(uuids)
    assert f"{note} visible GPUs untested: {4 - len(uuids)} of 4" in result.out


@pytest.mark.parametrize("fault", [f"{PACED},gpus=abc", "nogpu"])
def test_a_lone_node_that_shows_fewer_gpus_than_its_baseline_fails(fault):
    run(f"faulty {PACED},gpus=abcd {CHECK} --record good.json")
    assert_verdict(run(f"faulty {fault} {CHECK} --baseline good.json", ONE_NODE), "FAIL", 7, "n0\n")


def test_a_benchmark_still_takes_one():
    assert len(run("faulty none,gpus=abcd all_reduce -b 8 -e 8 -n 1").ranks) == 1


@needs_gpu
def test_a_bare_check_takes_all_eight_gpus_that_are_shown():
    result = run_sharing("cluster_check --record record.json")
    print(result.out)
    assert result.code in (0, 8) and not findings()
    assert [device["device"] for device in gpus_in_the_all_reduce()] == list(range(8))
