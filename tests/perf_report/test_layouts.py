"""Tables of other releases and forks of nccl-tests, and excerpts as people paste them."""

import json

import pytest

from perf_report.model import IN_PLACE, OUT_OF_PLACE, Failure, Status
from report_samples import FOOTER, HEADER, MIB, TIMES, footer, only_run, preamble, row, runs_in, table, text_log

LOG = text_log()
FIRST_LAYOUT = """\
# Using devices
#   Rank  0 on  box device  0 [0x04] Acme G0
#   Rank  1 on  box device  1 [0x06] Acme G0

#                              out-of-place              in-place
#    bytes        N   type   op   time  algbw  busbw    res   time  algbw  busbw    res
   8000000  2000000  float  sum  0.500  16.00  16.00  0e+00  0.500  16.00  16.00  0e+00
 Out of bounds values : 0 OK
 Avg bus bandwidth    : 16
"""


def test_times_before_march_2019_are_in_milliseconds():
    run = only_run(FIRST_LAYOUT)
    cell = run.rows[0].cells[IN_PLACE]
    assert (run.status, run.ranks, run.hosts, cell.time_us, cell.time_rounding) == (Status.OK, 2, {"box"}, 500, 0.5)
    assert only_run(FIRST_LAYOUT.splitlines()[6]).rows == run.rows


def test_broadcast_before_march_2019():
    run = only_run(
        f"# bytes N type root time algbw busbw delta\n 8000000 2000000 int32 1 0.500 16 16 0e+00\n{footer(16)}"
    )
    assert (run.status, run.rows[0].root, run.rows[0].cells[OUT_OF_PLACE].time_us) == (Status.OK, 1, 500)


def test_footer_without_a_hash_fails_the_run_and_the_baseline(tool):
    failed = FIRST_LAYOUT.replace("0 OK", "2 FAILED")
    assert only_run(failed).failures == {Failure.WRONG_DATA}
    assert tool("compare", "base", "new", base=failed, new=FIRST_LAYOUT).code == 2


SHORT_ROW = " 1000000 250000 float sum -1 100.00 10.00 15.00 0\n"


@pytest.mark.parametrize(
    ("header", "placement"),
    [
        (HEADER, OUT_OF_PLACE),
        ("", OUT_OF_PLACE),
        (preamble(sizes=[MIB]) + HEADER.replace("out-of-place", ""), IN_PLACE),
    ],
    ids=["header names two", "no header", "in place only"],
)
def test_one_placement(header, placement):
    run = only_run(header + SHORT_ROW * 2 + footer(15))
    assert (run.status, [list(row.cells) for row in run.rows]) == (Status.OK, [[placement]] * 2)


@pytest.mark.parametrize("content", [HEADER + SHORT_ROW, HEADER + row(MIB, 104.86) + SHORT_ROW + footer(15)])
def test_row_cut_between_its_placements_is_no_run_of_one_placement(content):
    assert any("cut or garbled row" in reason for reason in only_run(content).reasons)


@pytest.mark.parametrize(
    "form", ["{}# Avg bus bandwidth : 1\n", "Next:\n```\n{}```\n", "~~~\n" + preamble() + HEADER + "{}~~~\n"]
)
def test_excerpts_are_separate_runs(form):
    runs = runs_in("".join(form.format(row(MIB, time)) for time in (100, 50, 25)))
    assert [(run.status, run.rows[0].cells[IN_PLACE].time_us) for run in runs] == [
        (Status.TRUNCATED, time) for time in (100, 50, 25)
    ]


def test_rows_left_out_show_in_the_average():
    run = only_run(table().replace(row(131072, 20.0), "...\n"))
    assert run.status == Status.TRUNCATED
    assert all(fact in run.reasons[0] for fact in ("left out", "69", "88.7"))


def test_whole_sweep_under_another_average_gets_a_note():
    run = only_run(LOG.replace(FOOTER, footer(50)))
    assert (run.status, len(run.notes)) == (Status.OK, 1)


TUNING_NAMES = "  impl  algo  proto  kernelVariant  sync  #channels  #warps  netChunkSize"
CHOICES = {
    "  GEN   RING  LL   N/A  N/A  4  16  N/A": {
        "impl": "GEN",
        "algo": "RING",
        "proto": "LL",
        "channels": "4",
        "warps": "16",
    },
    "  CE    N/A   N/A  N/A  MC  N/A  N/A  N/A": {"impl": "CE", "sync": "MC"},
    "  N/A" * 8: {},
}


def table_with(names, values):
    header = HEADER.replace("#wrong\n", f"#wrong{names}\n")
    return header + "".join(row(size, time).replace("\n", values + "\n") for size, time in TIMES.items()) + FOOTER


@pytest.mark.parametrize("values", CHOICES)
@pytest.mark.parametrize("stamped", [False, True])
@pytest.mark.parametrize("with_header", [True, False])
def test_tuning_columns_of_2_21(values, stamped, with_header):
    text = table_with("  timestamp" * stamped + TUNING_NAMES, "  2026-01-31 12:00:00" * stamped + values)
    run = only_run(text if with_header else text.split("\n", 3)[3])
    assert (run.status, run.notes) == (Status.OK, [])
    assert [row.cells for row in run.rows] == [row.cells for row in only_run(LOG).rows]
    assert [row.tuning for row in run.rows] == [CHOICES[values]] * 4


def test_version_line_of_2_21():
    versions = only_run(LOG.replace("2.19.6", "2.21.1 (b4d5bee-dirty)")).versions
    assert [versions[key] for key in ("tool", "tool_commit", "nccl")] == [
        "nccl-tests 2.21.1",
        "b4d5bee-dirty",
        "2.28.3",
    ]


def test_compare_lists_a_change_in_what_nccl_chose(tool):
    base, new = (table_with("  algo  proto  nchannels", values) for values in ("  RING LL 4", "  TREE LL 8"))
    out = tool("compare", "base", "new", base=base, new=new).out
    assert "Changed: NCCL's choice at 2 KiB float: RING LL 4 channels -> TREE LL 8 channels\n" in out


ENTRY = {"name": "AllReduce", "size": MIB, "type": "float", "redop": "sum", "time": 100.0, "algBw": 10.5, "busBw": 15.7}
OLD_ENTRIES = [{"#wrong": "0", "gpus": 4, "inPlace": place, **ENTRY} for place in (0, 1)]
NEW_ENTRIES = [{"nodes": 1, "ranks": 2, "gpusPerRank": 2, "inPlace": place, "wrong": "0", **ENTRY} for place in (0, 1)]
RCCL_REPORTS = {
    "an object per line": "".join(json.dumps(entry) + "\n" for entry in OLD_ENTRIES),
    "an array": "[\n" + ",\n".join(map(json.dumps, NEW_ENTRIES)) + "\n]\n",
    "an indented array": json.dumps(NEW_ENTRIES, indent=2),
    "csv": "numCycle,collective,gpus,size,type,redop,inplace,time,algbw,busbw,#wrong\n"
    + "".join(f'0,"AllReduce",4,{MIB},"float","sum",{place},100,10.5,15.7,"0"\n' for place in (0, 1)),
    "csv of an MPI build": "numCycle,collective,ranks,rankspernode,gpusperrank,size,type,redop,inplace,time,algbw,"
    "busbw,#wrong\n" + "".join(f"0,AllReduce,1,2,2,2,{MIB},float,sum,{place},100,10.5,15.7,0\n" for place in (0, 1)),
}


@pytest.mark.parametrize("report", RCCL_REPORTS.values(), ids=RCCL_REPORTS)
def test_report_of_rccl_tests(report):
    run = only_run(report)
    (read,) = run.rows
    assert (run.status, run.collective, run.ranks, read.size) == (Status.OK, "all_reduce", 4, MIB)
    assert [(cell.time_us, cell.busbw, cell.wrong) for cell in read.cells.values()] == [(100, 15.7, 0)] * 2
    assert only_run(report[:-12]).status == Status.TRUNCATED


@pytest.mark.parametrize("report", RCCL_REPORTS.values(), ids=RCCL_REPORTS)
def test_report_of_rccl_tests_pasted_under_a_title(report):
    assert only_run(f"Tonight:\n```\n{report}\n```\n") == only_run(report)


@pytest.mark.parametrize("separator", [";", "\t", " , "])
def test_report_of_rccl_tests_saved_by_a_spreadsheet(separator):
    assert only_run(RCCL_REPORTS["csv"].replace(",", separator)) == only_run(RCCL_REPORTS["csv"])


def test_report_of_rccl_tests_with_cycles_collectives_and_wrong_data():
    entries = [*OLD_ENTRIES, *OLD_ENTRIES, {**OLD_ENTRIES[0], "name": "AlltoAll", "#wrong": "3"}]
    runs = runs_in(json.dumps(entries))
    assert [(run.collective, len(run.rows), run.status) for run in runs] == [
        ("all_reduce", 2, Status.OK),
        ("alltoall", 1, Status.FAILED),
    ]
