"""Runs over real logs of nccl-tests, where a folder of them lies beside the repository."""

import re

import pytest

from perf_report.compare.comparison import Rules, compare
from perf_report.read.files import read_file
from report_samples import REPOSITORY

SHARED = REPOSITORY.parent / "shared"
LOGS = sorted([*SHARED.glob("logs/*.log"), *SHARED.glob("recorded/**/*.out")])
ROW_START = re.compile(r"(?:^|[ :]) *\d+ +\d+ +(?:u?int\d+|half|b?float\d*|double|f8\w+) ", re.MULTILINE)
NOT_OK = {
    "05-old-oob-failed-12gpu": ["failed"],
    "09-srun-label-table-only": ["truncated"],
    "12-v2.17.6-failure-then-slow-sendrecv": ["failed"],
    "14-v2.17.6-truncated": ["truncated"],
    "16-nonmpi-binary-under-mpirun-interleaved": ["interleaved"],
    "bad-ifname": ["failed"],
    "hypercube-g3": ["empty"],
    "hypercube-g4": ["failed"],
    "min-bw": ["failed"],
    "nompi-under-mpirun": ["interleaved"],
}

pytestmark = pytest.mark.skipif(not LOGS, reason="no logs in ../shared")


@pytest.mark.parametrize("path", LOGS, ids=lambda path: path.stem)
def test_status_and_row_count(path):
    runs = read_file(str(path)).benchmarks
    assert [run.status.value for run in runs if run.problems] == NOT_OK.get(path.stem, [])
    assert sum(len(run.rows) for run in runs) == len(ROW_START.findall(path.read_text()))
    if path.stem not in NOT_OK:
        assert compare(runs, runs, Rules()).passed


@pytest.mark.parametrize("path", sorted(SHARED.glob("recorded/*.json")), ids=lambda path: path.stem)
def test_j_file_agrees_with_its_text(path):
    comparison = compare(*(read_file(str(one)).benchmarks for one in (path, path.with_suffix(".out"))), Rules())
    assert comparison.passed
    assert max(abs(line.judgement.change) for line in comparison.sections[0].lines) < 0.001
