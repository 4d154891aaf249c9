"""perf_report and the programs, each on what the other writes."""

import csv
import html
import json
import re
import sys
from itertools import combinations
from pathlib import Path

import pytest

from harness import BUILD, ROOT, Process, run, run_job

HOSTS = [f"n{number}" for number in range(1, 7)]
SEVENTEEN_NODES = ROOT.parent / "shared/pairs/seventeen-nodes.csv"


def perf_report(*arguments):
    return Process([sys.executable, ROOT / "scripts/perf_report", *arguments]).wait()


def page_text(*inputs):
    assert perf_report("html", *inputs, "-o", "page.html").code == 0
    return html.unescape(re.sub(r"<[^>]*>", " ", Path("page.html").read_text(encoding="utf-8")))


def log_of(hosts, busbw, collective="alltoall", gpus=1):
    """Without a busbw, it stops after the header."""
    ranks = [host for host in hosts for _ in range(gpus)]
    text = f"# Collective test starting: {collective}_perf\n"
    text += "".join(f"#  Rank {rank} Group 0 Pid 7 on {host} device 0 [0x1b] G1\n" for rank, host in enumerate(ranks))
    text += "#  size  count  type  redop  root" + "  time  algbw  busbw  #wrong" * 2 + "\n"
    if busbw:
        text += " 268435456 67108864 float none -1" + f" {268435.456 / busbw:.1f} {busbw} {busbw} 0" * 2 + "\n"
        text += f"# Out of bounds values : 0 OK\n# Avg bus bandwidth : {busbw}\n"
    return text


def judge_logs(logs):
    Path("logs").mkdir()
    for name, text in logs.items():
        Path(f"logs/{name}.log").write_text(text)
    converted = perf_report("pairs", "logs")
    assert converted.code == 0, converted
    Path("check.json").write_text(converted.out)
    options = ["--judge", "check.json", "--bad-hosts", "bad.txt", "--record", "judged.json"]
    code = Process([BUILD / "cluster_check", *options]).wait().code
    return code, Path("bad.txt").read_text().split(), json.loads(Path("judged.json").read_text())["findings"]


@pytest.mark.parametrize(
    ("log", "code", "bad_hosts"),
    [
        (lambda pair: log_of(pair, 48), 0, []),
        (lambda pair: log_of(pair, 24 if "n4" in pair else 48), 7, ["n4"]),
        (lambda pair: "" if "n4" in pair else log_of(pair, 48), 7, ["n4"]),
        (lambda pair: log_of(pair, None if pair == ("n2", "n4") else 48), 7, []),
        (lambda pair: log_of(pair, 3 if pair == ("n2", "n4") else 48), 8, []),
        (lambda pair: log_of(pair, 48 if pair == ("n2", "n4") else 38), 8, []),
    ],
    ids=["healthy", "slow host", "host that never ran", "dead pair", "very slow pair", "one fast run"],
)
def test_logs_of_pairs_get_a_verdict(log, code, bad_hosts):
    assert judge_logs({"_".join(pair): log(pair) for pair in combinations(HOSTS, 2)})[:2] == (code, bad_hosts)


@pytest.mark.skipif(not SEVENTEEN_NODES.exists(), reason="no results in ../shared")
def test_seventeen_real_nodes_give_two_groups_and_the_dead_pairs():
    logs = {}
    for number, row in enumerate(csv.DictReader(SEVENTEEN_NODES.read_text().splitlines()[2:])):
        busbw = float(row["busbw_at_largest"]) if row["status"] == "ok" else None
        logs[number] = log_of((row["node_a"], row["node_b"]), busbw, row["collective"], int(row["gpus_per_node"]))
    code, bad_hosts, (dead, groups, *cut_logs) = judge_logs(logs)
    assert (code, bad_hosts, dead["hosts"], len(dead["pairs"])) == (7, [], ["n07", "n15"], 5)
    assert " ".join(groups["other_hosts"]) == "n00 n01 n02 n03 n05 n08 n11 n15 n16"
    assert [finding["kind"] for finding in cut_logs] == ["hang"]


def test_check_gives_a_page_and_compares_with_itself():
    line = "cluster_check -g 2 -b 64K -n 2 --tolerance 99 --min-rail-busbw 100000 --record check.json"
    run_job(3, line)
    record, text = json.loads(Path("check.json").read_text()), page_text("check.json")
    for stored in ["FAIL", record["findings"][0]["summary"], "--min-rail-busbw 100000", "Latency"]:
        assert stored in text
    assert re.search(r"^n2 +rail 1 .* same$", perf_report("compare", "check.json", "check.json").out, re.MULTILINE)


def test_soak_gives_a_chart_of_its_rate():
    assert run("all_reduce_perf -g 2 -b 4K -e 4K --soak 1s --record soak.json").code == 0
    text = page_text("soak.json")
    assert ("at 4 KiB" in text, "Longest stall" in text) == (True, True)
