"""The timing options, end to end. A planted sleep gives each figure a floor that a busy machine cannot break."""

import json
import re
import statistics
from pathlib import Path

import pytest

from expectations import IN_PLACE, OUT_OF_PLACE, SMALL, assert_passed, first_of_job
from harness import Process, program, run


def only_row(name="o.json"):
    [row] = json.loads(Path(name).read_text())["results"]
    return row


@pytest.mark.parametrize("collective", ["all_reduce", "alltoall", "hypercube"])
@pytest.mark.parametrize(
    "mode", ["-z 1", "-z 2", "-z 3", "-z 1 -m 3", "-z 2 -m 3", "-z 3 -m 3 -I 1", "-p 1 -y 1 -w 0", "-w 3 -c 3 -u 1"]
)
def test_each_mode_gives_right_data_across_processes_threads_and_gpus(collective, mode):
    assert_passed(first_of_job(2, f"{collective}_perf {SMALL} -t 2 -g 2 {mode}"))


@pytest.mark.parametrize(
    ("arguments", "line"),
    [
        (
            "-t 2 -g 3 -b 8 -e 9 -i 4 -w 5 -n 6 -m 7 -c 8 -u 9",
            "# nThread 2 nGpus 3 minBytes 8 maxBytes 9 step: 4(bytes) warmup iters: 5 iters: 6 agg iters: 7 "
            "validation: 8 graph: 0 unalign: 9",
        ),
        ("-z 1", "# Blocking Enabled: wait and barrier after each inner iteration (-m) "),
        ("-z 2", "# Blocking Enabled: wait after each inner iteration (-m), no barrier "),
        ("-z 3", "# Blocking Enabled: wait and barrier after each outer iteration (-n); time excludes barrier "),
        ("-I 1", "# Per-Iteration Report: CUDA event timing; i_* uses max over process rows "),
        ("-p 1", "# Parallel Init Enabled: threads call into NcclInitRank concurrently "),
    ],
)
def test_the_preamble_states_the_mode(arguments, line):
    assert line in run(f"all_reduce_perf {SMALL} {arguments}").out.splitlines()


@pytest.mark.parametrize(("arguments", "columns"), [("", 13), ("-C 1 -M 1 -K 1", 13), ("-S 1", 15), ("-I 1 -S 1", 23)])
def test_there_is_no_column_that_was_not_asked_for(arguments, columns):
    result = run(f"all_reduce_perf {SMALL} -g 2 {arguments}")
    assert_passed(result)
    assert [len(row) for row in result.rows] == [columns]
    assert bool(re.search(r" \d{4}-\d\d-\d\d \d\d:\d\d:\d\d\n", result.out)) == ("-S" in arguments)
    assert ("cputime" in result.out) == ("-C" in arguments)
    assert ("# GPU memory usage     : Initialization " in result.out) == ("-M" in arguments)


@pytest.mark.parametrize("mode", ["", "-m 3", "-z 1", "-z 3 -m 3"])
def test_the_time_covers_a_whole_operation(mode):
    assert_passed(run(f"faulty slow,seconds=0.005 all_reduce {SMALL} -g 2 {mode} -J o.json"))
    assert min(only_row()[placement]["time"] for placement in (OUT_OF_PLACE, IN_PLACE)) >= 5000


def test_average_chooses_among_the_processes():
    for average in range(4):
        line = f"faulty slow,rank=1,seconds=0.01 all_reduce {SMALL} -a {average} --record r.json -J {average}.json"
        assert_passed(first_of_job(2, line, {"NCCL_TESTS_SPLIT": "MOD 2"}))
        time = only_row(f"{average}.json")[OUT_OF_PLACE]["time"]
        spread = json.loads(Path("r.json").read_text())["rows"][0][OUT_OF_PLACE]["spread"]
        least, most = spread["min_us"], spread["max_us"]
        first = most if spread["slowest_process"] == 0 else least
        assert most >= 10000
        assert time == pytest.approx([first, (least + most) / 2, least, most][average], abs=0.01)


def test_per_iteration_times_show_a_slow_iteration_and_skip_the_leading_ones():
    """The rank's first operation is the untimed one, so its third is the second iteration."""
    line = "faulty slow,rank=1,only=3,seconds=0.05 all_reduce -b 8 -e 8 -w 0 -n 5 -I 1 -K 2 -J o.json"
    result = first_of_job(2, line)
    assert_passed(result)
    report = only_row()["out_of_place_per_iter"]
    times = report["times_us"]
    assert times[1] >= 50000
    assert times == [max(pair) for pair in zip(*report["per_process_max_times_us"])]
    kept = times[2:]
    expected = [min(kept), max(kept), max(kept), 100 * statistics.pstdev(kept) / statistics.mean(kept)]
    assert [float(cell) for cell in result.rows[0][9:13]] == pytest.approx(expected, rel=1e-3, abs=0.01)


def test_zero_cycles_go_on_until_stopped():
    endless = Process(program("faulty slow,seconds=0.001 all_reduce -b 8 -e 8 -n 1 -N 0"))
    endless.wait_for_rows(5)
    assert "Out of bounds" not in endless.so_far().out
