"""What the parsers of nccl-tests' text rely on. Most other tests also check each line that is not standard."""

import shutil
import socket

import pytest

from expectations import SMALL, assert_passed
from harness import BUILD, ROW, Process, program, run


def test_the_text_of_a_plain_run():
    result = run(f"all_gather_perf {SMALL} -g 2")
    lines = result.out.split("\n")
    starts = [
        "# nccl-tests version 2.19.6 nccl-headers=0 nccl-library=0",
        "# busbar ",
        "# Backend: host. ",
        "# Collective test starting: all_gather_perf",
        "# nThread 1 nGpus 2 minBytes 4096 maxBytes 4096 ",
        "#",
        "# Using devices",
        "#  Rank  0 Group  0 Pid ",
        "#  Rank  1 Group  0 Pid ",
        "#",
        "#" + " " * 62 + "out-of-place" + " " * 23 + "in-place" + " " * 10,
        "#       size         count      type   redop    root" + "     time   algbw   busbw  #wrong" * 2 + " ",
        "#        (B)    (elements)                          " + "     (us)  (GB/s)  (GB/s)        " * 2 + " ",
        "        4096           512     float    none      -1  ",
        "# Out of bounds values : 0 OK",
        "# Avg bus bandwidth    : ",
        "#",
        "# Collective test concluded: all_gather_perf",
    ]
    assert [line[: len(start)] for line, start in zip(lines, starts)] == starts
    assert len(lines[13]) == len(lines[11]) - 1
    assert (lines[-3:], result.err) == (["#", "", ""], "")


@pytest.mark.parametrize("line", ["alltoallv_perf -g 2", "faulty flip all_reduce -g 2 -I 1 -S 1"])
def test_each_row_is_one_write_of_its_own(line):
    """A socket of packets keeps the bounds between writes."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with ours:
        with theirs:
            command = program(f"{line} -b 64 -e 256 -f 2 -n 1")
            Process(command, {"NCCL_TESTS_ALLTOALLV_PRINT_SUMMARY": 1}, stdout=theirs)
        writes = [packet.decode() for packet in iter(lambda: ours.recv(1 << 16), b"")]
    assert all(text.endswith("\n") for text in writes)
    assert [text.count("\n") for text in writes if ROW.match(text)] == [1, 1, 1]


def test_a_row_arrives_before_the_next_is_measured():
    stuck = Process(program("faulty hang,minBytes=16 all_reduce -b 8 -e 16 -f 2 -w 0"))
    stuck.wait_for_rows()
    assert len(stuck.so_far().rows) == 1


def test_a_copied_program_keeps_its_collective_and_prints_its_new_name():
    shutil.copy(BUILD / "scatter_perf", "all_reduce_perf_mpi")
    result = Process(["./all_reduce_perf_mpi", "--backend", "host", *SMALL.split(), "-g", "2"]).wait()
    assert_passed(result)
    assert "# Collective test concluded: all_reduce_perf_mpi\n" in result.out
    assert result.rows[0][3:5] == ["none", "0"]
