"""Logs get their verdict from the one judge: `perf_report pairs | cluster_check --judge -`."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from log_samples import (
    FIVE_HOSTS,
    H100,
    all_pairs,
    connection,
    log,
    two_unnamed_collectives,
    unchanged,
    unchecked,
    unnamed_with_slow_node,
    variable,
    with_dead_node,
    with_host_on_sockets,
    write_folder,
)
from report_samples import MIB, REPOSITORY

CLUSTER_CHECK = REPOSITORY / os.environ.get("BUILDDIR", "build") / "cluster_check"
PAIRS = [sys.executable, REPOSITORY / "scripts/perf_report", "pairs"]
A100 = "NVIDIA A100-SXM4-80GB"
PAIR = FIVE_HOSTS[:2]
RDMA = ["Using network IB", connection("NET/IB/0/GDRDMA")]
EXIT_CODES = {"PASS": 0, "FAIL": 7, "INCONCLUSIVE": 8}

pytestmark = pytest.mark.skipif(not CLUSTER_CHECK.exists(), reason="cluster_check is not built")


@dataclass
class Judged:
    screen: str
    record: dict

    @property
    def outcome(self):
        return self.record["verdict"], self.record["bad_hosts"]

    @property
    def suspects(self):
        return {host for gap in self.record["gaps"] for host in gap["hosts"]}


@pytest.fixture
def judge(tool):
    def run(logs, *options):
        write_folder(logs)
        evidence = subprocess.run([*PAIRS, "logs"], capture_output=True, check=True).stdout
        command = [CLUSTER_CHECK, "--judge", "-", "--record", "judged.json", *options]
        result = subprocess.run(command, input=evidence, capture_output=True)
        assert result.returncode in EXIT_CODES.values(), result
        judged = Judged(result.stdout.decode(), json.loads(Path("judged.json").read_text()))
        assert result.returncode == EXIT_CODES[judged.record["verdict"]]
        return judged

    return run


def with_odd_host(gpus=8, version="2.27.3"):
    def log_of(pair):
        if "gpu03" not in pair:
            return log(pair, 480, info=["NCCL version 2.27.3"])
        return log(pair, 48, gpus=lambda host: gpus if host == "gpu03" else 8, info=[f"NCCL version {version}"])

    return all_pairs(log_of)


HEALTHY_NODES = {f"{host}.log": log([host], 468) for host in PAIR}
HEALTHY_PAIRS = all_pairs(lambda pair: log(pair, 480, info=RDMA))
CASES = {
    "dead node": (with_dead_node("gpu03"), "FAIL", ["gpu03"]),
    "host on sockets": (with_host_on_sockets("gpu03"), "FAIL", ["gpu03"]),
    "host with an older NCCL": (with_odd_host(version="2.18.1"), "FAIL", ["gpu03"]),
    "host with a GPU fewer": (with_odd_host(gpus=7), "FAIL", ["gpu03"]),
    "slow node in unnamed logs": (unnamed_with_slow_node(), "FAIL", []),
    "one pair twice": ({name: log(PAIR, 3.31) for name in ("a.log", "b.log")}, "INCONCLUSIVE", []),
    "one healthy node": ({"a.log": log(["n1"], 430, size=256 * MIB)}, "PASS", []),
    "two healthy nodes": (HEALTHY_NODES, "PASS", []),
    "healthy pairs": (HEALTHY_PAIRS, "PASS", []),
    "restricted run": ({"a.log": log(["n1"], 135, info=[variable("NCCL_MAX_NCHANNELS=4")])}, "INCONCLUSIVE", []),
    "32 channels, which are enough": (
        {"a.log": log(["n1"], 135, info=[variable("NCCL_MAX_NCHANNELS=32")])},
        "FAIL",
        [],
    ),
    "all pairs as slow as TCP": (all_pairs(lambda pair: log(pair, 3.3)), "INCONCLUSIVE", []),
    "all pairs of A100s as slow as TCP": (all_pairs(lambda pair: log(pair, 3.3, model=A100)), "INCONCLUSIVE", []),
    "pairs of A100s on one port of 200 Gb/s": (all_pairs(lambda pair: log(pair, 40, model=A100)), "PASS", []),
    "host that crawls at 0.00": (
        all_pairs(lambda pair: log(pair, 0.001 if "gpu03" in pair else 480)),
        "FAIL",
        ["gpu03"],
    ),
    "one good run among slow ones": (
        {f"{number}.log": log(["n1"], busbw) for number, busbw in enumerate((468, 135, 135))},
        "FAIL",
        [],
    ),
    "host with a GPU fewer, and as fast": (
        all_pairs(lambda pair: log(pair, 480, gpus=lambda host: 7 if host == "gpu03" else 8)),
        "INCONCLUSIVE",
        [],
    ),
    "A100 among H100s": (
        {**HEALTHY_PAIRS, "odd.log": log(["gpu01", "odd"], 480).replace(H100, A100).replace(A100, H100, 8)},
        "INCONCLUSIVE",
        [],
    ),
    "wrong data on three nodes": (
        {**HEALTHY_PAIRS, "three.log": log(FIVE_HOSTS[:3], 350).replace("0 OK", "2 FAILED")},
        "FAIL",
        [],
    ),
}


@pytest.mark.parametrize(("logs", "verdict", "bad_hosts"), CASES.values(), ids=CASES)
def test_verdict(judge, logs, verdict, bad_hosts):
    assert judge(logs).outcome == (verdict, bad_hosts)


def test_one_node_at_30_percent_of_nvlink_fails(judge):
    assert judge({"a.log": log(["n1"], 135, size=256 * MIB)}).record["verdict"] == "FAIL"


@pytest.mark.parametrize("edit", [unchanged, unchecked])
@pytest.mark.parametrize("name_of", ["{}_{}.log".format, "{1}.log".format], ids=["a file each", "one file for both"])
def test_two_unnamed_collectives_give_no_finding(judge, name_of, edit):
    judged = judge(two_unnamed_collectives(name_of, edit))
    assert (judged.record["findings"], judged.record["bad_hosts"]) == ([], [])


# A public report's figures. Host 5 is slow with two partners that are fast elsewhere; 1 and 6 met only each other.
FIVE_PAIRS = {(1, 6): 50, (2, 7): 89, (3, 4): 90, (4, 5): 50, (5, 7): 50}


@pytest.mark.parametrize("letters", ["abcdefg", "gfedcba", "bcdeafg", "abcdgef", "cagfdbe", "fbgaced"])
def test_five_pairs_leave_the_same_suspects_under_any_names(judge, letters):
    names = {number: f"node-{letter}" for number, letter in enumerate(letters, 1)}
    runs = {tuple(sorted(names[host] for host in pair)): busbw for pair, busbw in FIVE_PAIRS.items()}
    judged = judge({f"{'_'.join(pair)}.log": log(pair, busbw) for pair, busbw in runs.items()})
    assert (judged.outcome, judged.record["findings"]) == (("INCONCLUSIVE", []), [])
    assert judged.suspects == {names[1], names[5], names[6]}


@pytest.mark.parametrize("reference", ["a-ref", "ref"])
def test_host_that_is_slow_against_the_one_reference_is_the_suspect(judge, reference):
    """It met nobody else, so the path between the two may be at fault, and nobody is excluded."""
    speeds = {"n1": 180, "n2": 181, "n3": 60, "n4": 179}
    logs = {f"{host}_{run}.log": log([reference, host], busbw) for host, busbw in speeds.items() for run in range(3)}
    judged = judge(logs)
    assert (judged.outcome, judged.suspects) == (("FAIL", []), set())
    (found,) = judged.record["findings"]
    assert (found["component"]["kind"], found["hosts"]) == ("host", ["n3"])
    assert [(other["kind"], set(other["hosts"])) for other in found["alternatives"]] == [("pair", {"n3", reference})]


def test_failure_that_names_no_host_never_passes_and_blames_nobody(judge):
    verdict, bad_hosts = judge({**HEALTHY_NODES, "job.out": "Segmentation fault (core dumped)\n"}).outcome
    assert (verdict != "PASS", bad_hosts) == (True, [])


def test_gate_that_logs_cannot_answer_is_named(judge):
    judged = judge(HEALTHY_PAIRS, "--min-rail-busbw", "40")
    assert (judged.outcome, "--min-rail-busbw" in judged.screen) == (("INCONCLUSIVE", []), True)


@pytest.mark.parametrize(
    ("logs", "options", "verdict"),
    [
        (HEALTHY_PAIRS, "--node-gbps 3200", "PASS"),
        (all_pairs(lambda pair: log(pair, 3.3)), "--node-gbps 25", "PASS"),
        (all_pairs(lambda pair: log(pair, 100)), "--node-gbps 3200", "FAIL"),
        # One GPU cannot use eight NICs, and at 64 MiB the time is mostly latency.
        (all_pairs(lambda pair: log(pair, 48, gpus=1)), "--node-gbps 3200", "INCONCLUSIVE"),
        (all_pairs(lambda pair: log(pair, 200, size=64 * MIB)), "--node-gbps 3200", "INCONCLUSIVE"),
        (HEALTHY_PAIRS, "--min-line-share 95", "INCONCLUSIVE"),
    ],
)
def test_gate_counts_only_if_the_runs_could_have_missed_it(judge, logs, options, verdict):
    assert judge(logs, *options.split()).outcome == (verdict, [])


def test_page_has_the_words_of_the_screen(judge, page_of):
    judged = judge(HEALTHY_NODES)
    page = page_of(check=json.dumps(judged.record))
    _, *rows = page.table("why")
    assert len(rows) == len(judged.record["checks"]) > 0
    screen = " ".join(judged.screen.split())
    # The screen only lists the checks that do not apply.
    rows = [row[:2] if row[0] == "does not apply" else row for row in rows]
    assert [text for row in [page.texts_of("headline"), *rows] for text in row if text not in screen] == []
