import csv
import gzip
import json
import shutil
import subprocess
import sys

import pytest

from perf_report.read.files import read_file
from report_samples import (
    FOOTER,
    HEADER,
    REPOSITORY,
    benchmark_record,
    cluster_record,
    preamble,
    rows,
    text_log,
    with_peak_memory,
)

LOG = text_log()
LAUNCHER = REPOSITORY / "scripts" / "perf_report"


def launch(*arguments, launcher=LAUNCHER, stdin=b""):
    # -S hides site-packages, and with them matplotlib.
    return subprocess.run([sys.executable, "-S", launcher, *arguments], input=stdin, capture_output=True)


def test_csv(tool):
    outcome = tool("parse", "log", log=LOG)
    lines = outcome.out.splitlines()
    assert (outcome.code, outcome.err, len(lines)) == (0, "", 9)
    assert lines[0] == "run,collective,ranks,size,count,type,redop,root,placement,time_us,algbw,busbw,wrong"
    assert lines[-1] == "log,all_reduce,4,536870912,134217728,float,sum,-1,in_place,5000.0,107.37,161.06,0"


def test_wide_csv_adds_hosts_and_settings(tool):
    record = benchmark_record(settings={"NCCL_ALGO": "Ring", "NCCL_IB_HCA": "a b"}, options={"iterations": 20})
    plain, wide = (tool("parse", "record", *more, record=record).out.splitlines() for more in ([], ["--wide"]))
    assert all(longer.startswith(line + ",") for line, longer in zip(plain, wide))
    first = next(csv.DictReader(wide))
    assert [first[column] for column in ("status", "nodes", "hosts", "model", "options", "settings")] == [
        *("ok", "1", "node-a", "Acme G1", "iterations=20"),
        "NCCL_ALGO=Ring NCCL_IB_HCA='a b'",
    ]


def test_json_gives_each_device_of_a_log(tool):
    (run,) = json.loads(tool("parse", "log", "--format", "json", log=LOG).out)["runs"]
    assert run["devices"] == [
        {"host": "node-a", "group": 0, "pci": f"0000:{bus}:00", "model": "Acme G1"} for bus in ("1b", "1c", "1d", "1e")
    ]


def test_unknown_values_are_empty(tool):
    outcome = tool("parse", "log", log=" 8 2 int 4.50 0.00 0.00 N/A 4.25 0.00 0.00 N/A\n")
    assert outcome.out.splitlines()[1] == "log,,,8,2,int,,,out_of_place,4.5,0.0,0.0,"


def test_text_stays_text_in_a_spreadsheet(tool):
    log = text_log(collective="=1+1").replace("float", "@SUM(1,2)").replace("sum", "x;-2")
    first = next(csv.DictReader(tool("parse", "+log", **{"+log": log}).out.splitlines()))
    shown = [first[column] for column in ("run", "collective", "type", "redop", "root")]
    assert shown == ["'+log", "'=1+1", "'@SUM(1,2)", "x;'-2", "-1"]


def test_json_has_the_status_of_every_run(tool):
    files = {"log": LOG + preamble(), "check": cluster_record(["a", "b", "c"], slow=("b", 0))}
    runs = json.loads(tool("parse", "log", "check", "--format", "json", **files).out)["runs"]
    assert [(run["run"], run["status"]) for run in runs] == [
        ("log#1", "ok"),
        ("log#2", "truncated"),
        ("check", "failed"),
    ]
    assert (runs[0]["rows"][0]["time_us"], runs[2]["bad_hosts"]) == (10.0, ["b"])


def test_failed_run_is_reported_and_keeps_its_rows(tool):
    outcome = tool("parse", "log", log=LOG + " .. node-a pid 700: Test failure \x07bell\n")
    assert (outcome.code, len(outcome.out.splitlines())) == (0, 9)
    assert outcome.err == "perf_report: log: failed: line 20: node-a pid 700: Test failure \ufffdbell\n"
    assert tool("parse", "log", "--strict").code == 1


def test_unreadable_file_does_not_hold_back_the_others(tool):
    outcome = tool("parse", "absent", "note", "log", log=LOG, note=" ")
    assert (outcome.code, len(outcome.out.splitlines())) == (2, 9)
    assert outcome.err == "perf_report: absent: No such file or directory\nperf_report: note: is empty\n"


@pytest.mark.parametrize("option", ["--latency-tolerance=-1", "--bandwidth-tolerance=nan", "--bandwidth-from=1X"])
def test_bad_option_is_exit_2(tool, option):
    with pytest.raises(SystemExit, match="2"):
        tool("compare", "log", "log", option, log=LOG)


def test_standard_input():
    result = launch("parse", stdin=gzip.compress(LOG.encode()))
    assert (result.returncode, result.stdout.count(b"\nstdin,all_reduce,")) == (0, 8)


def test_installed_tree_through_a_symlink(tmp_path):
    prefix = tmp_path / "prefix"
    shutil.copytree(REPOSITORY / "src" / "perf_report", prefix / "share" / "busbar" / "perf_report")
    (prefix / "bin").mkdir()
    (tmp_path / "link").symlink_to(shutil.copy(LAUNCHER, prefix / "bin"))
    assert launch("parse", launcher=tmp_path / "link", stdin=LOG.encode()).stdout.count(b"\n") == 9


def test_html_without_matplotlib_says_so(tmp_path):
    result = launch("html", "-o", tmp_path / "page.html", stdin=LOG.encode())
    assert (result.returncode, result.stderr.count(b"\n")) == (2, 1)
    assert b"needs matplotlib" in result.stderr


def test_debug_messages_are_not_held_in_memory(tmp_path):
    log = tmp_path / "debug.log"
    log.write_text(preamble() + HEADER + f"node-a:700:700 [0] NCCL INFO {'x' * 500}\n" * 20_000 + rows() + FOOTER)
    (run,), peak = with_peak_memory(lambda: read_file(str(log)).benchmarks)
    assert len(run.rows) == 4
    assert peak < log.stat().st_size / 3
