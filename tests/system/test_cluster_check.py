"""cluster_check on the host backend. Speeds are judged only where tc sets them, far below what two busy cores reach."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from expectations import assert_refused, first_of_job
from harness import LAUNCHERS, ROOT, Process, mpirun, program, rendezvous_variables, require, run, start_job, wait_until

FILES = "--record record.json --bad-hosts bad --prometheus metrics.prom"
UNTIMED = f"-b 64K -n 1 --tolerance 99 {FILES}"
RATE = 40  # Mbit/s


def record():
    return json.loads(Path("record.json").read_text())


def findings():
    return [(found["kind"], found["hosts"], found["blamed"]) for found in record()["findings"]]


def assert_verdict(result, verdict, code, bad_hosts=""):
    assert (result.code, record()["verdict"], Path("bad").read_text()) == (code, verdict, bad_hosts), result.out
    assert f"\nVerdict: {verdict}" in result.out
    assert f'busbar_cluster_verdict{{verdict="{verdict}"}} 1\n' in Path("metrics.prom").read_text()


@pytest.fixture
def five_nodes(network):
    network.build(5)
    for host in range(5):
        network.shape(host, RATE, RATE)

    def check(options=""):
        command = program(f"cluster_check -b 1M -n 2 --tolerance 30 {FILES} {options}")
        variables = [rendezvous_variables(rank, 5, 29500, network.address(0)) for rank in range(5)]
        job = [Process(network.inside(rank, command), variables[rank]) for rank in range(5)]
        first, *others = [process.wait() for process in job]
        assert [other.code for other in others] == [first.code] * 4
        return first

    return check


def test_a_healthy_cluster_passes_and_its_record_then_catches_one_that_is_slow_everywhere(network, five_nodes):
    assert_verdict(five_nodes(), "PASS", 0)
    rails = [one["busbw"] for one in record()["measurements"] if one["stage"] == "rail"]
    assert max(rails) == pytest.approx(RATE / 8000, rel=0.15)

    Path("record.json").rename("baseline.json")
    for host in range(5):
        network.shape(host, RATE // 2, RATE // 2)
    assert_verdict(five_nodes("--baseline baseline.json"), "FAIL", 7)
    assert findings() == [("slow", [], False)]


def test_a_node_at_half_rate_is_named_and_no_other(network, five_nodes):
    network.shape(3, RATE // 2, RATE // 2)
    result = five_nodes()
    assert_verdict(result, "FAIL", 7, "n3\n")
    assert findings() == [("slow", ["n3"], True)]
    assert "host n3, rail 0, both directions: " in result.out and "the other 4 GPUs" in result.out


def test_all_pairs_names_a_cut_between_two_nodes(network, five_nodes):
    network.cut(1, 3)
    assert_verdict(five_nodes("--all-pairs --probe-timeout 3"), "FAIL", 7)
    assert findings() == [("hang", ["n1", "n3"], False)]


@pytest.mark.parametrize(("fault", "kind"), [("flip", "wrong_data"), ("error", "hang")])
def test_a_faulty_node_is_named_as_its_scheduler_knows_it(fault, kind):
    line = f"faulty {fault},rank=2 cluster_check {UNTIMED} --probe-timeout 3"
    result = first_of_job(4, line, lambda rank: {"NODE_NAME": f'machine "{rank}"'})
    assert_verdict(result, "FAIL", 7, 'machine "2"\n')
    assert findings() == [(kind, ["n2"], True)]
    assert record()["measurements"][-1]["hosts"] == ["n0", "n1", "n3"]


def test_the_gpu_of_a_slow_node_is_found():
    result = first_of_job(2, f"faulty slow,rank=6,seconds=0.25 cluster_check -g 4 {UNTIMED} --tolerance 90")
    assert_verdict(result, "FAIL", 7, "n1\n")
    assert "[slow] host n1, GPU 2, inside the node: " in result.out


@pytest.mark.parametrize(("processes", "gpus"), [(1, 1), (1, 4), (2, 1)])
def test_without_peers_or_a_floor_it_is_inconclusive(processes, gpus):
    result = first_of_job(processes, f"cluster_check -g {gpus} {UNTIMED}")
    assert_verdict(result, "INCONCLUSIVE", 8)
    assert "\nNot tested\n" in result.out


@pytest.mark.parametrize(("floor", "verdict", "code"), [(1e-6, "PASS", 0), (1e6, "FAIL", 7)])
def test_a_floor_judges_two_nodes(floor, verdict, code):
    assert_verdict(first_of_job(2, f"cluster_check {UNTIMED} --min-rail-busbw {floor}"), verdict, code)


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_it_runs_under_mpirun_with_one_process_a_gpu(launcher):
    result = mpirun(launcher, 3, f"cluster_check {UNTIMED} --min-intra-busbw 1e-6").wait()
    assert_verdict(result, "PASS", 0)
    assert [node["gpus"] for node in record()["nodes"]] == [3]


def test_a_setting_that_would_hang_is_found_before_any_probe():
    result = first_of_job(3, f"cluster_check {UNTIMED}", lambda rank: {"NCCL_PROTO": "LL"} if rank == 1 else {})
    assert_verdict(result, "FAIL", 7, "n1\n")
    assert findings() == [("inventory", ["n1"], True)] and not record()["measurements"]


def test_after_a_lost_process_the_findings_so_far_are_written():
    job = start_job(4, f"faulty slow,rank=2,seconds=0.25 cluster_check {UNTIMED} --tolerance 90")
    wait_until(lambda: "whole cluster" in job[0].so_far().out)
    job[3].popen.kill()
    result = job[0].wait()
    assert_verdict(result, "FAIL", 4, "n2\n")
    assert result.failures[0].startswith("lost rank 3 (host n3)") and "(the check was cut short)" in result.out


def test_a_rank_that_is_stuck_in_the_library_is_named_long_before_the_default_limit():
    result = start_job(4, f"faulty hang,rank=2 cluster_check {UNTIMED} --probe-timeout 1")[0].wait()
    assert_verdict(result, "INCONCLUSIVE", 4)
    assert result.failures[0].endswith("waiting for rank 2 (host n2)")


def test_a_check_that_is_cut_short_never_passes():
    job = start_job(3, f"cluster_check {UNTIMED} -b 4M -n 1000")
    wait_until(lambda: "round 3" in job[0].so_far().out)
    job[0].popen.terminate()
    assert_verdict(job[0].wait(), "INCONCLUSIVE", 143)


def test_its_files_suit_promtool_and_perf_report():
    require("promtool")
    first_of_job(3, f"faulty flip,rank=2 cluster_check -g 2 {UNTIMED}", lambda rank: {"NCCL_HOSTID": f'n"\\<{rank}'})
    assert 'busbar_cluster_host_blamed{host="n\\"\\\\<1"} 1\n' in Path("metrics.prom").read_text()
    subprocess.run(["promtool", "check", "metrics"], input=Path("metrics.prom").read_bytes(), check=True)
    subprocess.run([sys.executable, ROOT / "scripts/perf_report", "html", "record.json", "-o", "page.html"], check=True)
    assert "FAIL" in Path("page.html").read_text() and "\\&lt;1" in Path("page.html").read_text()


@pytest.mark.parametrize(
    ("earlier", "words"),
    [
        ("all_reduce_perf -b 8 -e 8", "it is a benchmark's"),
        ("cluster_check -g 2 -b 8K", "give the same -b"),
        ("faulty flip cluster_check -g 2 -b 64K", "that run failed"),
    ],
)
def test_an_unfit_baseline_is_refused(earlier, words):
    run(f"{earlier} --record old.json")
    assert_refused(run("cluster_check -g 2 -b 64K --baseline old.json"), 6, "--baseline", words)
