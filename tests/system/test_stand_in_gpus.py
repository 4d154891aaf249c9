"""The tests of GPUs by themselves, and --compute-load, from the command line. The GPUs are stand-ins."""

import json
from pathlib import Path

import pytest

from cluster_lab import FILES, assert_verdict, record
from expectations import assert_refused
from harness import run, run_job


def check_line(ailment="", options="-g 3"):
    return f"faulty slow,seconds=0.003,ailment={ailment},ailingGpu=0 cluster_check -b 64K -n 1 {options} {FILES}"


def summaries():
    """Only of the GPUs, whose figures are made up. On busy cores the links between them may get findings too."""
    return [found["summary"].split(", ", 1)[1] for found in record()["findings"] if found["stage"] == "gpu"]


def result_of(key):
    return next(one["result"] for one in record()["checks"] if one["key"] == key)


def test_a_healthy_gpu_passes_by_itself():
    assert_verdict(run(check_line(options="-g 1")), "PASS", 0)
    figures = {one["test"]: round(one["figure"]) for one in record()["gpu_runs"]}
    assert figures == {"memory": 3000, "compute": 700, "host_link": 50}
    assert 'test="compute",unit="flop_per_second"} 7' in Path("metrics.prom").read_text()


@pytest.mark.parametrize(
    ("ailment", "summary"),
    [
        ("slow_compute", "compute: 280 TFLOP/s, against 700 for its peers"),
        ("slow_memory", "memory: 1200 GB/s, against 3000 for its peers"),
        ("slow_link", "host link: 20.0 GB/s, against 50.0 for its peers"),
        ("wrong_product", "product 3, row 2,880, column 610: expected 171,060, found 171,060.016"),
        ("wrong_memory", "memory: wrong data in a pattern over 14 MiB, byte 8,000: "),
        ("wrong_link", "host link: wrong data in a copy to the GPU, byte 4,000: "),
    ],
)
def test_a_bad_gpu_is_named(ailment, summary):
    result = run(check_line(ailment), {"NCCL_HOSTID": "n0"})
    assert_verdict(result, "FAIL", 7, "n0\n")
    assert summaries()[0].startswith("GPU 0, ") and summary in summaries()[0], result.out


def test_a_stuck_gpu_is_named():
    """Stalls of the host count little, so the limit is far below the watchdog's 10 s."""
    result = run(check_line("stuck", "-g 3 --probe-timeout 0.1"), {"NCCL_HOSTID": "n0"})
    assert_verdict(result, "FAIL", 7, "n0\n")
    stuck = [found for found in record()["findings"] if "no matrix product ended for 0.1 s" in found["summary"]]
    assert any(0 in found["gpus"] for found in stuck), result.out  # a starved one may miss that limit too


def test_a_gpu_at_which_another_process_takes_turns_is_not_judged_and_keeps_its_memory():
    result = run(check_line("shared", "-g 1"))
    assert_verdict(result, "INCONCLUSIVE", 8)
    assert record()["gpu_runs"][0]["figure"] is None and " is busy with " in result.out


def test_without_cublas_the_rest_is_tested():
    result = run(check_line("no_blas", "-g 1"))
    assert_verdict(result, "PASS", 0)
    assert "as cuBLAS could not be loaded" in result.out.split("Not tested")[1]


def test_the_checks_can_be_left_out():
    result = run(check_line("wrong_product", "-g 1 --no-gpu-checks"))
    assert (result.code, record()["gpu_runs"]) == (8, [])
    assert "the GPUs' compute, memory and host link" in result.out.split("Not tested")[1]


def test_a_soak_of_one_gpu_records_it_over_time():
    assert_verdict(run(check_line(options="-g 1 --soak 2s")), "PASS", 0)
    soak = record()["soak"]
    assert [round(interval["mean_tflops"]) for interval in soak["gpu_intervals"]] == [700, 700]
    assert soak["gpus"][0]["rounds"] == 2


@pytest.mark.parametrize(
    ("ailment", "summary"),
    [("wrong_when_hot", "wrong data in matrix product 3"), ("slow_when_hot", "280 TFLOP/s, against the usual 700")],
)
def test_a_gpu_that_fails_only_when_hot_fails_the_soak(ailment, summary):
    result = run(check_line(ailment, "-g 1 --soak 3s"), {"NCCL_HOSTID": "n0"})
    assert_verdict(result, "FAIL", 7, "n0\n")
    assert (result_of("compute"), result_of("soak")) == ("measured", "failed")
    assert summary in summaries()[0]


@pytest.mark.parametrize(("nodes", "gpus"), [(1, 2), (2, 1)])
def test_a_soak_loads_links_and_gpus_at_once(nodes, gpus):
    run_job(nodes, check_line(options=f"-g {gpus} --soak 2s --tolerance 99"))
    soak = record()["soak"]
    assert [gpu["rounds"] for gpu in soak["gpus"]] == [2, 2]
    assert [node["meetings"] for node in soak["nodes"]] == [2] * nodes


def benchmark(ailment="", options=""):
    return run(f"faulty none,ailment={ailment} all_reduce -g 2 -b 1K -e 2K -f 2 --record record.json {options}")


def test_compute_load_says_per_size_what_each_loses():
    result = benchmark(options="--compute-load")
    result.assert_safe_for_parsers()
    assert (result.code, len(result.rows)) == (0, 2)
    assert result.out.count("the products keep 100% (700 of 700 TFLOP/s)") == 4
    cell = record()["rows"][1]["in_place"]
    ratio = cell["time_us"] / cell["compute_load"]["time_alone_us"]
    assert f"# Compute load, 2 KiB in place: the collective takes {ratio:.2f} times as long" in result.out


def test_without_compute_load_nothing_is_said_of_it():
    result = benchmark("wrong_product")
    assert result.code == 0 and "ompute" not in result.out
    assert "compute_load" not in json.dumps(record())


def test_a_wrong_product_fails_the_benchmark():
    result = benchmark("wrong_product", "--compute-load")
    result.assert_safe_for_parsers()
    assert (result.code, result.failures) == (7, ["wrong data"])
    assert result.out.count("rank 0, matrix product 3, row 2,880") == len(record()["wrong_products"]) == 1


def test_compute_load_is_refused_where_it_cannot_run():
    assert_refused(benchmark("no_blas", "--compute-load"), 5, "--compute-load cannot run, as cuBLAS")
    assert_refused(run("all_reduce_perf --compute-load"), 5, "the host backend has no GPU")
    assert_refused(run("all_reduce_perf --compute-load -n 0"), 6, "-n 0")
