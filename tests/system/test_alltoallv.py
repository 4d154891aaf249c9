"""The traffic of alltoallv: the spread, the matrix file and the summary."""

import re
from pathlib import Path

import pytest

from expectations import assert_passed, assert_refused, first_of_job, sizes
from harness import run_job

CLEAN = "100 200 150\n50 100 75\n300 150 200\n"
TOTALS = [(460800, 460800), (230400, 460800), (665600, 435200)]  # sent and received, at a scale of 1024


def variables(**values):
    return {f"NCCL_TESTS_ALLTOALLV_{name.upper()}": value for name, value in {"print_summary": 1, **values}.items()}


def with_matrix(contents, arguments="-g 3", scale=1024, processes=1):
    Path("m.txt").write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    line = f"alltoallv_perf -b 1M -e 1M -n 1 {arguments}"
    return first_of_job(processes, line, variables(matrix_file="m.txt", matrix_scale=scale))


def totals(result):
    """Of the first placement; the second must repeat them."""
    found = [
        (int(s), int(r)) for s, r in re.findall(r"^#   rank=\d+ send_bytes=(\d+) recv_bytes=(\d+) ", result.out, re.M)
    ]
    assert found[: len(found) // 2] == found[len(found) // 2 :]
    return found[: len(found) // 2]


@pytest.mark.parametrize(("spread", "size"), [(0, 524288), (0.5, 524272), (1, 524272)])
def test_the_spread_sets_each_ranks_total(spread, size):
    result = first_of_job(2, "alltoallv_perf -g 2 -b 512K -e 512K -n 1", variables(spread=spread))
    assert_passed(result)
    assert (sizes(result), totals(result)) == ([size], [(size, size)] * 4)
    heading = f"# NCCL_TESTS_ALLTOALLV_PRINT_SUMMARY: mode=generated nranks=4 total_bytes=524288 spread={spread:.3f} "
    assert result.out.count(f"\n{heading}time_usec=") == 2
    assert len(result.rows[0]) == 13


def test_a_matrix_gives_the_bytes_from_row_to_column():
    result = with_matrix(CLEAN, "", processes=3)
    assert_passed(result)
    assert (result.rows[0][:2], totals(result)) == (["665600", "0"], TOTALS)
    assert "mode=matrix nranks=3 matrix_dim=3 scale=1024.000 time_usec=" in result.out


@pytest.mark.parametrize(
    "contents",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace(" ", ","),
        CLEAN.replace(" ", ";"),
        CLEAN.replace(" ", "\t"),
        "# bytes\n\n" + CLEAN.replace("\n", "\n\n").rstrip(),
    ],
    ids=["crlf", "bom", "utf-16", "commas", "semicolons", "tabs", "blank and comment lines"],
)
def test_a_matrix_may_be_saved_in_any_common_way(contents):
    assert totals(with_matrix(contents)) == TOTALS


def test_a_wider_matrix_is_cut_and_entries_round_down_to_16_bytes():
    assert totals(with_matrix(CLEAN, "-g 2", scale=1)) == [(96 + 192, 96 + 48), (48 + 96, 192 + 96)]


def test_ranks_may_send_or_receive_nothing():
    result = with_matrix("0 0 0\n1 0 0\n2 0 0\n", "-t 3 -d all")
    assert_passed(result)
    assert sizes(result) == [3072] * 12


def test_a_matrix_that_rounds_to_nothing_says_so():
    assert "nothing was measured" in with_matrix("0.5 0.5\n0.5 0.5\n", "-g 2", scale=1).out


@pytest.mark.parametrize(
    ("contents", "arguments", "parts"),
    [
        ("1 2 3\n\n4 5\n6 7 8\n", "-g 3", ["line 3", "2 columns"]),
        ("1 2\n3 -4\n", "-g 2", ["line 2", "'-4'"]),
        ("", "-g 2", ["no numbers"]),
        ("0 " * 4097, "-g 2", ["line 1", "4,096"]),
        (CLEAN, "-g 4", ["3 wide", "4 ranks"]),
        (CLEAN, "-g 3 -e 2M", ["-b equal to -e"]),
        (CLEAN, "-g 3 -b 665599 -e 665599", ["at least 665,600 bytes"]),
        ("1e300 1e300\n1e300 1e300\n", "-g 2", ["at least"]),
    ],
    ids=["ragged", "negative", "empty", "too wide", "too narrow", "a range", "too small a size", "huge"],
)
def test_a_bad_matrix_is_refused(contents, arguments, parts):
    assert_refused(with_matrix(contents, arguments), 6, "'m.txt'", *parts)


@pytest.mark.parametrize(("name", "reason"), [("absent", "not exist"), (".", "directory"), ("huge", "256 MiB")])
def test_a_file_that_cannot_be_read_is_refused(name, reason):
    with open("huge", "wb") as sparse:
        sparse.truncate((256 << 20) + 1)
    assert_refused(first_of_job(1, "alltoallv_perf", variables(matrix_file=name)), 6, f"'{name}'", reason)


def test_processes_that_read_different_matrices_are_refused():
    Path("0.txt").write_text("16 32\n48 64\n")
    Path("1.txt").write_text("16 32\n64 64\n")
    first, _ = run_job(2, "alltoallv_perf -b 1K -e 1K", lambda rank: variables(matrix_file=f"{rank}.txt"))
    assert_refused(first, 6, "traffic matrix")
