"""--soak, end to end."""

import json
import re
import signal
from pathlib import Path

import pytest

from expectations import IN_PLACE, OUT_OF_PLACE, assert_passed, first_of_job
from harness import start_job, wait_until


def record():
    return json.loads(Path("r.json").read_text())


def test_it_reports_as_it_goes_and_counts_what_it_checked():
    result = first_of_job(2, "all_gather_perf -b 64K -e 64K -n 1 --soak 2.5s --record r.json")
    assert_passed(result)
    assert " checked, 0 elements wrong\n" in result.out and "# Soak's longest stall: " in result.out
    soak = record()["soak"]
    assert soak["seconds"] >= 2.5 and soak["bytes_checked"] == soak["passes"] * 2 * 65536
    assert sum(interval["seconds"] for interval in soak["intervals"]) == pytest.approx(soak["seconds"])
    printed = " ".join(re.findall(r"# Soak busbw by interval, .*: (.*) GB/s", result.out))
    assert printed.split() == [f"{interval['busbw']:.2f}" for interval in soak["intervals"]]
    assert ("# Soak so far: " in result.out) == (len(soak["intervals"]) > 1)


def test_it_finds_and_places_a_fault_that_the_sweep_misses():
    line = "faulty flip,rank=1,only=12 all_reduce -b 4K -e 4K -n 1 -w 0"
    assert_passed(first_of_job(2, line))
    result = first_of_job(2, f"{line} --soak 2s")
    assert result.code == 7 and "# Out of bounds values : 1 FAILED" in result.out
    assert re.search(r"# Soak: .* 1 element wrong; first in pass 4, host n1 rank 1, 4 KiB in place", result.out)
    result.assert_safe_for_parsers()


@pytest.mark.parametrize(("victim", "number"), [(0, signal.SIGTERM), (0, signal.SIGKILL), (1, signal.SIGKILL)])
def test_its_first_error_is_printed_and_saved_although_the_next_pass_hangs(victim, number):
    line = "faulty flip,rank=1,only=13,hangAt=14 all_reduce -b 4K -e 4K -n 1 -w 0 --soak 10m --record r.json -J o.json"
    job = start_job(2, line)
    wait_until(lambda: "# Wrong data: host n1 rank 1, " in job[0].so_far().out)
    job[victim].popen.send_signal(number)
    assert job[0].wait().out.count("in pass 5 of the soak") == 1
    assert (record()["soak"]["wrong"], record()["soak"]["first_wrong_pass"]) == (1, 5)
    assert [(wrong["host"], wrong["soak_pass"]) for wrong in record()["wrong_data"]] == [("n1", 5)]
    assert json.loads(Path("o.json").read_text())["out_of_bounds"] == {"count": 1, "okay": "false"}


def test_a_slowdown_after_the_sweep_misses_the_gate():
    """The sweep is 4 operations. The gate allows an operation half a second, which busy cores may take too."""
    line = "faulty slow,from=5,seconds=0.6 all_reduce -g 2 -b 1M -e 1M -n 1 -w 0 -c 0 --min-busbw 0.002 --soak 0.1s"
    result = first_of_job(1, f"{line} --record r.json")
    (row,) = record()["rows"]
    sweep_met_it = min(row[OUT_OF_PLACE]["busbw"], row[IN_PLACE]["busbw"]) >= 0.002
    (cause,) = re.findall(r"# Cause: --min-busbw missed: .*", result.out)
    assert result.code == 7 and cause.endswith(" s of the soak") == sweep_met_it
    result.assert_safe_for_parsers()


def test_an_outage_at_a_small_size_is_the_longest_stall():
    """After the sweep's 8 operations, the soak's first is at the largest size, and its second at the smallest."""
    line = "faulty slow,only=10,seconds=1.5 all_reduce -g 2 -b 8 -e 8K -f 1024 -n 1 -w 0 -c 0 --soak 1s --record r.json"
    assert_passed(first_of_job(1, line))
    soak = record()["soak"]
    assert soak["size"] == 8192 and soak["longest_stall_s"] >= 1.5
