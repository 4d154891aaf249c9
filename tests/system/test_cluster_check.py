"""cluster_check on the host backend. Only planted delays are judged here; test_cluster_labs.py has the real speeds."""

import subprocess
import sys
from pathlib import Path

import pytest

from cluster_lab import FILES, PACED, assert_verdict, findings, record
from expectations import assert_refused, first_of_job
from harness import (
    LAUNCHERS,
    ROOT,
    Process,
    free_port,
    mpirun,
    program,
    rendezvous_variables,
    require,
    run,
    start_job,
    wait_until,
)

UNTIMED = f"-b 32K -n 1 --tolerance 99 {FILES}"


@pytest.mark.parametrize(("fault", "kind"), [("flip", "wrong_data"), ("error", "hang")])
def test_a_faulty_node_is_named_as_its_scheduler_knows_it(even, fault, kind):
    line = f"faulty {fault},rank=2 cluster_check {UNTIMED} --probe-timeout 2"
    result = first_of_job(4, line, lambda rank: {**even, "NODE_NAME": f"machine-{rank}"})
    assert_verdict(result, "FAIL", 7, "machine-2\n")
    assert findings() == [(kind, ["n2"], True)]
    assert record()["measurements"][-1]["hosts"] == ["n0", "n1", "n3"]


def test_the_bad_gpu_of_a_node_is_found():
    assert_verdict(run(f"faulty flip,rank=2 cluster_check -g 4 {UNTIMED}", {"NCCL_HOSTID": "n0"}), "FAIL", 7, "n0\n")
    assert [(found["component"]["kind"], found["gpus"]) for found in record()["findings"]] == [("gpu", [2])]


@pytest.mark.parametrize(("processes", "gpus"), [(1, 1), (1, 4), (2, 1)])
def test_without_peers_or_a_floor_it_is_inconclusive(even, processes, gpus):
    result = first_of_job(processes, f"faulty {PACED} cluster_check -g {gpus} {UNTIMED}", even)
    assert_verdict(result, "INCONCLUSIVE", 8)
    assert "\nNot tested\n" in result.out


@pytest.mark.parametrize(("floor", "verdict", "code"), [(1e-6, "PASS", 0), (1e6, "FAIL", 7)])
def test_a_floor_judges_two_nodes(even, floor, verdict, code):
    assert_verdict(first_of_job(2, f"cluster_check {UNTIMED} --min-rail-busbw {floor}", even), verdict, code)


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_it_runs_under_mpirun_with_one_process_per_gpu(even, launcher):
    result = mpirun(launcher, 3, f"cluster_check {UNTIMED} --min-intra-busbw 1e-6", even).wait()
    assert_verdict(result, "PASS", 0)
    assert [node["gpus"] for node in record()["nodes"]] == [3]


def test_a_setting_that_would_hang_is_found_before_any_probe():
    result = first_of_job(3, f"cluster_check {UNTIMED}", lambda rank: {"NCCL_PROTO": "LL"} if rank == 1 else {})
    assert_verdict(result, "FAIL", 7, "n1\n")
    assert findings() == [("inventory", ["n1"], True)] and not record()["measurements"]


def test_a_lost_node_is_blamed_beside_the_findings_so_far(even):
    job = start_job(4, f"faulty flip,rank=2 cluster_check {UNTIMED} --soak 10m", even)
    wait_until(lambda: "soak, round" in job[0].so_far().out)
    job[3].popen.kill()
    result = job[0].wait()
    assert_verdict(result, "FAIL", 4, "n2\nn3\n")
    assert sorted(findings()) == [("lost", ["n3"], True), ("wrong_data", ["n2"], True)]
    assert result.failures[0].startswith("lost rank 3 (host n3)") and "(the check was cut short)" in result.out


def test_a_node_that_was_told_to_stop_is_not_blamed(even):
    job = start_job(4, f"cluster_check {UNTIMED} --soak 10m", even)
    wait_until(lambda: "between nodes" in job[0].so_far().out)
    job[3].popen.terminate()
    assert_verdict(job[0].wait(), "INCONCLUSIVE", 4)


def test_it_goes_on_without_a_node_that_never_joins_and_names_it_as_slurm_does(even):
    step = {"SLURM_STEP_NODELIST": "gpu[0-3]", "SLURM_STEP_NUM_NODES": 4, "SLURM_STEP_TASKS_PER_NODE": "1(x4)"}
    step.update(SLURM_STEP_NUM_TASKS=4, SLURM_JOB_ID=1, SLURM_STEP_ID=0, BUSBAR_RENDEZVOUS=f"127.0.0.1:{free_port()}")

    def start(node):
        own = {"SLURM_PROCID": node, "SLURM_NODEID": node, "SLURMD_NODENAME": f"gpu{node}", "NCCL_HOSTID": f"n{node}"}
        return Process(program(f"cluster_check {UNTIMED} --join-timeout 3"), {**even, **step, **own})

    first, *_ = [start(node) for node in (0, 1, 3)]
    assert_verdict(first.wait(), "FAIL", 7, "gpu2\n")
    assert findings() == [("lost", ["gpu2"], True)]
    assert record()["measurements"][-1]["hosts"] == ["n0", "n1", "n3"]


def test_a_node_that_never_joins_and_has_no_name_fails_the_check_but_is_in_no_list(even):
    port = free_port()
    command = program(f"cluster_check {UNTIMED} --join-timeout 3")
    first, *_ = [Process(command, {**even, **rendezvous_variables(rank, 4, port)}) for rank in (0, 1, 3)]
    assert_verdict(first.wait(), "FAIL", 7)
    assert [kind for kind, *_ in findings()] == ["lost"]


def test_slurms_variables_give_the_topology():
    def place(rank):
        return {"SLURM_TOPOLOGY_ADDR": f"top.s{rank // 2}.n{rank}", "SLURM_TOPOLOGY_ADDR_PATTERN": "switch.switch.node"}

    first_of_job(4, f"cluster_check {UNTIMED}", place)
    assert [node["location"]["switches"] for node in record()["nodes"]] == [["s0", "top"]] * 2 + [["s1", "top"]] * 2


def test_every_rail_of_larger_nodes_is_measured_each_way_and_both_ways(even):
    assert_verdict(first_of_job(3, f"cluster_check -g 2 {UNTIMED}", even), "PASS", 0)
    runs = record()["measurements"]
    sends = {(*run["hosts"], *run["gpus"]) for run in runs if run["stage"] == "rail" and run["busbw"] > 0}
    assert sends == {(f"n{a}", f"n{b}", rail) for a in range(3) for b in range(3) for rail in (0, 1) if a != b}
    exchanges = [run for run in runs if run["stage"] == "duplex"]
    assert exchanges and all(run["latency_us"] > 0 and run["transport"] == "HOST/TCP" for run in exchanges)


def test_wrong_data_on_one_rail_of_a_larger_node_names_that_rail(even):
    result = first_of_job(4, f"faulty flip,rank=5 cluster_check -g 2 {UNTIMED}", even)
    assert_verdict(result, "FAIL", 7, "n2\n")
    spoilt = [run for run in record()["measurements"] if run["stage"] == "rail" and run["status"] != "ok"]
    assert spoilt and all((run["hosts"][1], run["gpus"]) == ("n2", [1]) for run in spoilt)


def test_one_failed_set_up_inside_a_node_is_tried_again():
    run(f"faulty error,rank=1,only=1 cluster_check -g 2 {UNTIMED} --probe-timeout 2")
    assert {(one["stage"], one["status"]) for one in record()["measurements"]} == {("node", "ok"), ("cluster", "ok")}


def test_a_node_that_lacks_a_gpu_fails_while_the_others_are_tested(even):
    def line(rank):
        return f"faulty {'nogpu' if rank == 0 else 'none'} cluster_check {UNTIMED}"

    assert_verdict(first_of_job(4, line, even), "FAIL", 7, "n0\n")
    assert findings() == [("inventory", ["n0"], True)]
    assert record()["measurements"][-1]["hosts"] == ["n1", "n2", "n3"]


def test_too_few_gpus_everywhere_is_a_wrong_launch():
    assert_refused(first_of_job(3, f"faulty nogpu cluster_check {UNTIMED}"), 5, "too few GPUs")
    assert Path("bad").read_text() == ""


def test_a_lone_node_that_lacks_a_gpu_of_its_baseline_fails():
    run(f"faulty {PACED} cluster_check -g 2 -b 32K -n 1 --tolerance 99 --record good.json")
    assert_verdict(
        run(f"faulty nogpu cluster_check -g 2 {UNTIMED} --baseline good.json", {"NODE_NAME": "a"}), "FAIL", 7, "a\n"
    )


@pytest.mark.parametrize("option", ["-b 1M", "-n 3", "--all-pairs", "--soak 1m"])
def test_judge_refuses_what_would_need_probes(option):
    assert_refused(run(f"cluster_check --judge old.json {option}"), 6, "--judge runs no probe")


def test_a_rank_that_is_stuck_in_the_library_is_named_long_before_the_default_limit():
    result = start_job(4, f"faulty hang,rank=2 cluster_check {UNTIMED} --probe-timeout 1")[0].wait()
    assert_verdict(result, "INCONCLUSIVE", 4)
    assert result.failures[0].endswith("waiting for rank 2 (host n2)")


def test_a_check_that_is_cut_short_never_passes(even):
    job = start_job(3, f"cluster_check {UNTIMED} --soak 10m", even)
    wait_until(lambda: "soak, round" in job[0].so_far().out)
    job[0].popen.terminate()
    assert_verdict(job[0].wait(), "INCONCLUSIVE", 143)


def test_its_files_suit_promtool_and_perf_report():
    require("promtool")
    first_of_job(3, f"faulty flip,rank=2 cluster_check -g 2 {UNTIMED}", lambda rank: {"NCCL_HOSTID": f"n<{rank}"})
    assert 'busbar_cluster_host_blamed{host="n<1"} 1\n' in Path("metrics.prom").read_text()
    subprocess.run(["promtool", "check", "metrics"], input=Path("metrics.prom").read_bytes(), check=True)
    subprocess.run([sys.executable, ROOT / "scripts/perf_report", "html", "record.json", "-o", "page.html"], check=True)
    assert "FAIL" in Path("page.html").read_text() and "n&lt;1" in Path("page.html").read_text()


@pytest.mark.parametrize(
    ("earlier", "words"),
    [
        ("all_reduce_perf -b 8 -e 8", "it is a benchmark's"),
        (f"faulty {PACED} cluster_check -g 2 -b 8K -n 1 --tolerance 99", "give the same -b"),
        ("faulty flip cluster_check -g 2 -b 64K", "that run failed"),
    ],
)
def test_an_unfit_baseline_is_refused(earlier, words):
    run(f"{earlier} --record old.json")
    assert_refused(run("cluster_check -g 2 -b 64K --baseline old.json"), 6, "--baseline", words)
