"""All eleven collectives, with every type, op and root, at several mixes of processes, threads and GPUs."""

import itertools
import json
from pathlib import Path

import pytest

from expectations import (
    COLLECTIVES,
    IN_PLACE,
    OPS,
    OUT_OF_PLACE,
    SMALL,
    TYPES,
    UNCHECKED_IN_PLACE,
    WHOLE,
    WITH_OP,
    WITH_ROOT,
    assert_passed,
    first_of_job,
)
from harness import run

MIXES = [(1, 1, 1), (1, 1, 3), (1, 4, 1), (3, 1, 1), (2, 2, 2)]


def size_and_count(collective, ranks, requested, element):
    if collective in WHOLE:
        return requested // element * element, requested // element
    part = requested // element // ranks * element // 16 * 16
    if collective != "alltoallv" or ranks == 1:
        return part * ranks, part // element
    pairs = ranks * (ranks - 1) // 2
    return sum(distance * part * ranks // pairs // 16 * 16 for distance in range(ranks)), part // element


def expected_rows(collective, ranks, requested):
    ops = OPS if collective in WITH_OP else ["" if collective == "hypercube" else "none"]
    roots = range(ranks) if collective in WITH_ROOT else [-1]
    wrong = ["0", "N/A" if collective in UNCHECKED_IN_PLACE else "0"]
    for name, op, root in itertools.product(TYPES, ops, roots):
        size, count = size_and_count(collective, ranks, requested, TYPES[name])
        yield f"{size} {count} {name} {op} {root}".split() + wrong


@pytest.mark.parametrize(
    ("collective", "processes", "threads", "gpus"),
    [(name, *mix) for name in COLLECTIVES for mix in MIXES if name != "hypercube" or 3 not in mix],
)
def test_every_type_op_and_root_is_right(collective, processes, threads, gpus):
    ranks = processes * threads * gpus
    line = f"{collective}_perf -t {threads} -g {gpus} -d all -o all -r all -b 1003 -e 1003 -n 1 -w 0"
    result = first_of_job(processes, line)
    assert_passed(result)
    assert [int(rank) for rank, _, _ in result.ranks] == list(range(ranks))
    assert [[*row[:-8], row[-5], row[-1]] for row in result.rows] == list(expected_rows(collective, ranks, 1003))


@pytest.mark.parametrize("collective", COLLECTIVES)
def test_rates_follow_from_size_time_and_rank_count(collective):
    assert_passed(first_of_job(2, f"{collective}_perf -g 2 -b 1 -e 2M -f 101 -n 2 -m 2 -u 3 -c 2 -J o.json"))
    document = json.loads(Path("o.json").read_text())
    counted = 3 / 4 if collective == "hypercube" else 1
    factor = {"all_reduce": 3 / 2, "reduce": 1, "broadcast": 1, "sendrecv": 1, "hypercube": 1}.get(collective, 3 / 4)
    cells = [(row["size"], row[placement]) for row in document["results"] for placement in (OUT_OF_PLACE, IN_PLACE)]
    assert len(cells) == 8
    for size, cell in cells:
        assert cell["alg_bw"] == pytest.approx(size * counted / cell["time"] / 1e3, rel=1e-4, abs=1e-5)
        assert cell["bus_bw"] == pytest.approx(cell["alg_bw"] * factor, abs=1e-5)
    mean = sum(cell["bus_bw"] for _, cell in cells) / len(cells)
    assert document["average_bus_bandwidth"]["bandwidth"] == pytest.approx(mean, abs=1e-5)


def test_loops_nest_as_type_op_root_cycle_size():
    result = run("reduce_perf -g 2 -d all -o all -r all -N 2 -b 8 -e 16 -f 2 -n 1")
    nested = itertools.product(TYPES, OPS, "01", range(2), ["8", "16"])
    assert [(*row[2:5], row[0]) for row in result.rows] == [
        (name, op, root, size) for name, op, root, _, size in nested
    ]


@pytest.mark.parametrize("arguments", ["-g 4", "-g 4 -m 2", "-g 8 -m 2 -z 1"])
def test_hypercube_is_right_when_one_thread_drives_all_ranks(arguments):
    assert_passed(run(f"hypercube_perf {SMALL} {arguments}"))


def test_hypercube_skips_a_rank_count_that_is_no_power_of_two():
    result = run(f"hypercube_perf {SMALL} -g 3")
    assert (result.code, result.rows) == (0, [])
    assert "nRanks 3 is not a power of 2, skipping\n" in result.out
    assert "# Avg bus bandwidth    : -nan \n" in result.out and "nothing was measured" in result.out
    result.assert_safe_for_parsers()
