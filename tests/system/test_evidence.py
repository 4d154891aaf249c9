"""Comparing the processes, --explain, the gates and --record."""

import json
import re
from pathlib import Path

import pytest

from expectations import IN_PLACE, OUT_OF_PLACE, SMALL, assert_one_line_has, assert_passed, assert_refused, first_of_job
from harness import ROOT, run, run_job


@pytest.mark.parametrize(
    ("line", "env", "words"),
    [
        (f"all_reduce_perf {SMALL} -e 8K", {}, "-e (--maxbytes) is '8K' for rank 2 (host n2), but '4K' elsewhere"),
        (f"all_gather_perf {SMALL}", {}, "the collective is 'all_gather' for rank 2"),
        (f"all_reduce_perf {SMALL} -g 2", {}, "-g (--ngpus) is '2' for rank 2"),
        (f"all_reduce_perf {SMALL}", {"NCCL_ALGO": "Tree"}, "NCCL_ALGO is 'Tree' for rank 2 (host n2), but unset"),
    ],
)
def test_a_difference_that_would_hang_is_refused(line, env, words):
    results = run_job(
        3, lambda rank: line if rank == 2 else f"all_reduce_perf {SMALL}", lambda r: env if r == 2 else {}
    )
    assert [result.code for result in results] == [6, 6, 6]
    assert_refused(results[0], 6, words)


def test_another_difference_gets_a_note_that_names_the_odd_host():
    result = first_of_job(3, f"all_reduce_perf {SMALL}", lambda rank: {"NCCL_IB_GID_INDEX": 1 if rank == 0 else 3})
    assert_passed(result)
    assert_one_line_has(result.out, "# Note: NCCL_IB_GID_INDEX", "'1' for rank 0", "host n0", "'3'")


def test_explain_only_adds_lines_after_the_standard_ones():
    plain, explained = (first_of_job(2, f"all_reduce_perf {SMALL} {more}") for more in ("", "--explain"))
    assert_passed(explained)
    (plain_table, _), (table, evidence) = (one.out.split("# Collective test concluded") for one in (plain, explained))
    assert table.count("\n") == plain_table.count("\n")
    assert re.search(r"# Transport \S+ \(TCP, no RDMA\): \d+ connections, every host\n", evidence)
    assert "# Peak busbw: " in evidence


def test_the_slowest_process_is_not_blamed():
    result = first_of_job(3, f"faulty slow,rank=1,seconds=0.01 all_reduce {SMALL} --explain")
    [line] = re.findall(r"# Slowest process at 4 KiB: .*", result.out)
    assert "cluster_check" in line and not re.search("host|rank", line)


@pytest.mark.parametrize(("rule", "noted"), [("DIV 2", True), ("MOD 2", False), ("AND 0", False)])
def test_groups_that_each_lie_in_one_node_get_a_note(rule, noted):
    env = lambda rank: {"NCCL_TESTS_SPLIT": rule, "NCCL_HOSTID": f"n{rank // 2}"}  # noqa: E731
    assert ("so no network was tested" in first_of_job(4, f"all_reduce_perf {SMALL}", env).out) == noted


def test_communicators_close_before_any_buffer_is_freed():
    assert run(f"faulty narrate,rank=2 all_reduce {SMALL} -g 3").err.split() == ["closed"] + ["freed"] * 6


def test_one_slow_group_is_named_and_misses_the_gate():
    """Group 1 is slowed. Busy cores may stall group 0 for still longer, so the record says which was slower."""
    line = "faulty slow,rank=3,seconds=0.5 all_reduce -b 1M -e 1M -n 1 -w 0 -c 0 --explain --min-busbw 0.003"
    result = first_of_job(4, f"{line} -a 3 --record r.json", {"NCCL_TESTS_SPLIT": "MOD 2"})
    (row,) = json.loads(Path("r.json").read_text())["rows"]
    rates = list(map(min, row[OUT_OF_PLACE]["group_busbw"], row[IN_PLACE]["group_busbw"]))
    assert rates[1] < 0.003 and rates[0] != rates[1]
    slow = rates.index(min(rates))
    assert len(re.findall(r"^# Group \d: busbw", result.out, re.MULTILINE)) == 2
    assert_one_line_has(result.out, f"Slowest group: {slow}", f"ranks {slow},{slow + 2}", f"n{slow}, n{slow + 2}")
    assert result.code == 7 and f"# Cause: --min-busbw missed: busbw of group {slow} at 1 MiB" in result.out


def test_min_busbw_judges_the_largest_size_alone():
    sweep = "all_reduce -g 2 -b 8 -e 1M -f 131072 -n 1 -w 0 -c 0 --min-busbw"
    # In 10 ms, 8 bytes cannot reach this gate. It allows 1 MiB longer than a test may last.
    assert_passed(run(f"faulty slow,seconds=0.01 {sweep} 1e-6"))
    missed = run(f"faulty slow,seconds=0.5,minBytes=1024 {sweep} 0.003")
    assert missed.code == 7
    assert_one_line_has(missed.out, "--min-busbw missed", "at 1 MiB")


@pytest.mark.parametrize(
    ("processes", "line", "cause"),
    [
        (2, "all_reduce_perf --require-transport rdma", "is used by n0, n1"),
        (2, "all_reduce_perf --require-transport gdr", "is used by n0, n1"),
        (1, "all_reduce_perf --require-transport rdma", "no connection through a network was seen"),
        (2, "all_reduce_perf --require-transport p2p", "no connection by peer access was seen"),
        (1, "all_reduce_perf --min-busbw 1e-9", "one rank measures no link"),
        (1, "hypercube_perf -g 3 --min-busbw 1e-9", "nothing was measured"),
        (1, "hypercube_perf -g 3 --require-transport p2p", "nothing was measured"),
        (1, "hypercube_perf -g 3 --soak 1s", "nothing was measured"),
    ],
)
def test_a_gate_without_proof_is_missed(processes, line, cause):
    result = first_of_job(processes, f"{line} {SMALL}")
    assert result.code == 7 and re.search(f"^# Cause: .*{cause}$", result.out, re.MULTILINE)
    result.assert_safe_for_parsers()


@pytest.mark.parametrize("fault", ["none", "flip"])
def test_after_a_complete_table_no_line_can_pass_for_a_row(fault):
    line = f"faulty {fault} all_reduce {SMALL} -g 2 --min-busbw 1e6 --require-transport rdma --record r.json"
    result = run(line, {"NCCL_TESTS_MIN_BW": 1e6})
    after = result.out.split("# Out of bounds")[1].splitlines()[1:]
    assert result.code == 7 and result.failures
    assert all(line.startswith("#") or len(line.split()) <= 10 for line in after)
    message = json.loads(Path("r.json").read_text())["outcome"]["message"]
    assert message.count(" missed: ") == 3 and f"# Cause: {message}" in after


def test_no_iterations_check_without_timing():
    line = "all_reduce -g 2 -b 8 -e 4K -f 8 -n 0 -w 0"
    result = run(f"faulty none {line} -I 1 --explain -J o.json --record r.json")
    assert_passed(result)
    assert [row[5:] for row in result.rows] == [["0.00", "0.00", "0.00", "0"] * 2] * 4
    assert "nothing was timed" in result.out and "nan" not in result.out + Path("o.json").read_text()
    assert run(f"faulty flip {line}").failures == ["wrong data"]
    for gated in (run(f"faulty none {line} --min-busbw 1e-9"), run(f"faulty none {line}", {"NCCL_TESTS_MIN_BW": 1e-9})):
        assert gated.code == 7 and "missed: nothing was timed" in gated.out


def keys_in(value):
    if isinstance(value, list):
        return {key for item in value for key in keys_in(item)}
    if not isinstance(value, dict):
        return set()
    return {
        *value,
        *keys_in([item for key, item in value.items() if key not in ("settings", "inventory", "facts", "all_options")]),
    }


def test_the_record_has_real_types_and_no_secret():
    env = {"NCCL_MIN_CTAS": 2, "HF_TOKEN": "hush", "BUSBAR_JOB_TOKEN": "hush", "IMAGE_DIGEST": "sha256:ab"}
    result = first_of_job(2, f"reduce_perf {SMALL} -g 2 -r 3 -I 1 --record r.json", env)
    text = Path("r.json").read_text()
    record = json.loads(text)
    assert "hush" not in text and record["settings"]["NCCL_MIN_CTAS"] == "2"
    assert (record["version"], record["image_digest"], record["outcome"]["status"]) == (1, "sha256:ab", "pass")
    assert [device["node"] for device in record["devices"]] == ["n0", "n0", "n1", "n1"]
    (row,) = record["rows"]
    cell = row["in_place"]
    assert (row["size"], row["root"], cell["wrong"], len(cell["iterations_us"])) == (4096, 3, 0, 2)
    assert cell["spread"]["min_us"] <= cell["time_us"] <= cell["spread"]["max_us"]
    assert cell["time_us"] == pytest.approx(float(result.rows[0][13]), rel=0.01, abs=0.01)


@pytest.mark.parametrize("line", [f"faulty flip all_reduce {SMALL} --soak 0.1s", "faulty flip cluster_check -b 4K"])
def test_every_key_of_a_record_is_documented(line):
    assert first_of_job(3, f"{line} --record r.json").code == 7
    pages = "".join((ROOT / f"doc/{name}.md").read_text() for name in ("record", "cluster-record"))
    documented = set(re.findall(r"`(\w+)`", pages))
    assert keys_in(json.loads(Path("r.json").read_text())) <= documented


def test_the_record_holds_every_option():
    assert_passed(run(f"all_reduce_perf {SMALL} -V 7 -y 1 -p 1 --record r.json", {"NCCL_TESTS_SPLIT": "MOD 2"}))
    record = json.loads(Path("r.json").read_text())
    assert record["options"].items() >= {"device_ctas": 7, "null_stream": 1, "parallel_init": 1}.items()
    in_help = set(re.findall(r"^ +(?:-\w,)?(--[\w-]+|NCCL_TESTS_\w+)", run("all_reduce_perf -h").out, re.MULTILINE))
    assert "--cta_policy" in in_help and in_help <= set(record["all_options"])
    assert record["all_options"].items() >= {"--device_cta_count": "7", "NCCL_TESTS_SPLIT": "MOD 2"}.items()
