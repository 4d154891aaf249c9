import gzip
import re

import pytest

from perf_report.model import IN_PLACE, OUT_OF_PLACE, IterationSpread, ReportError, Status
from report_samples import FOOTER, HEADER, TIMES, footer, only_run, preamble, row, rows, runs_in, table, text_log

LOG = text_log()
MESSAGE = "node-a:700:731 [0] NCCL INFO Connected all rings\n"


def prefixed(prefix, text=LOG):
    return "".join(prefix + line for line in text.splitlines(keepends=True))


def labelled_at_each_write(label, between=""):
    """A row is three writes: up to its root, and each placement."""
    return re.sub(r"(?<=sum      -1)(.{33})", rf"{between}{label}\g<1>{between}{label}", prefixed(label))


def test_reads_identity_and_figures():
    run = only_run(LOG)
    assert (run.status, run.collective, run.ranks, run.model) == (Status.OK, "all_reduce", 4, "Acme G1")
    assert (run.backend, run.versions["nccl"]) == ("nccl", "2.28.3")
    assert (run.options["iterations"], run.options["warmup"], run.options["aggregated"]) == ("20", "1", "1")
    last = run.rows[-1]
    cell = last.cells[IN_PLACE]
    assert (last.size, last.count, last.type, last.redop, last.root) == (536870912, 134217728, "float", "sum", -1)
    assert (cell.time_us, cell.algbw, cell.busbw, cell.wrong) == (5000.0, 107.37, 161.06, 0)


DRESSINGS = {
    "mpirun": prefixed("[1,0]<stdout>:"),
    "mpirun 5": prefixed("[prterun-node-a-51@1,0]<stdout>: "),
    "srun": prefixed(" 0: "),
    "hydra": prefixed("[0] "),
    "torchrun": prefixed("[default0]:"),
    "kubectl": prefixed("[pod/job-launcher/main] 2026-01-31T12:00:00.123456789Z [1,0]<stdout>:"),
    "container runtime": prefixed("2026-01-31T12:00:00.1+01:00 stdout F "),
    "pdsh": prefixed("node-a: "),
    "unknown prefix": prefixed("Jan 31 12:00:00 box bench[17] said "),
    "colour": prefixed("\x1b[1;32m").replace("\n", "\x1b[0m\n"),
    "crlf": LOG.replace("\n", "\r\n"),
    "tabs": LOG.replace("  ", "\t"),
    "no-break spaces": LOG.replace(" ", "\N{NO-BREAK SPACE}"),
    "no-break spaces after a label": prefixed("  0: ").replace("  ", " \N{NO-BREAK SPACE}"),
    "figure spaces": LOG.replace("  ", "\N{FIGURE SPACE}\N{NARROW NO-BREAK SPACE}"),
    "hashes lost to Markdown": re.sub(r"(?m)^#", "", LOG),
    "average echoed by a script": LOG + "Avg bus bandwidth : 69\n",
    "in a block of Markdown": f"Output:\n```text\n{LOG}```\n",
    "bom": LOG.encode("utf-8-sig"),
    "utf-16": LOG.encode("utf-16"),
    "utf-16 without a mark": LOG.encode("utf-16-be"),
    "utf-32": LOG.encode("utf-32"),
    "zeros first, as logrotate leaves them": b"\0" * 5000 + b"\n" + LOG.encode(),
    "two zeros first": b"\0\0\n" + LOG.encode(),
    "gzip of utf-16": gzip.compress(LOG.encode("utf-16")),
    "gzip in two members": gzip.compress(LOG[:700].encode()) + gzip.compress(LOG[700:].encode()) + b"\0\0",
    "latin-1 noise": b"caf\xe9\n" + LOG.encode(),
    "json noise": '{"level": "info"}\n' + LOG,
    "messages between lines": LOG.replace("\n", "\n" + MESSAGE),
    "message cut short": LOG.replace("\n      131072", "\nnode-b:1:2 [0] NCCL INFO Conn      131072"),
    "row in tagged pieces": prefixed("[1,0]<stdout>:").replace("-1 ", f"-1[1,3]<stdout>:{MESSAGE}[1,0]<stdout>: "),
    "hydra's label at each write": labelled_at_each_write("[0] "),
    "the same, after a blank": labelled_at_each_write("[0] ", "  "),
    "the same, round another's message": labelled_at_each_write("[0] ", f"[13] {MESSAGE}"),
    "the same, round another's figures": labelled_at_each_write("[0] ", "[13] 7 7 7 7\n"),
    "the same, under kubectl": prefixed("[pod/job-launcher/main] ", labelled_at_each_write("[0] ")),
    "srun's label at each write": labelled_at_each_write(" 0: "),
    "the same, round a message": labelled_at_each_write(" 0: ", f" 1: {MESSAGE}"),
    "torchrun's label at each write": labelled_at_each_write("[default0]:"),
    "comment inside a row": LOG.replace("-1 ", "-1# summary\n#   rank=0 bytes=1\n "),
}


@pytest.mark.parametrize("content", DRESSINGS.values(), ids=DRESSINGS)
def test_dressing_does_not_change_the_run(content):
    assert only_run(content) == only_run(LOG)


@pytest.mark.parametrize("host", ["node-a", "other", "10-0-0-7", "[2026-01-31 12:00:00] node-a"])
@pytest.mark.parametrize("after", ["float", "sum", "-1", "0.31       0"])
def test_nccl_message_inside_a_row(host, after):
    message = MESSAGE.replace("node-a", host)
    broken = row(2048, 10.0).replace(after, after + message, 1)
    assert only_run(LOG.replace(row(2048, 10.0), broken)) == only_run(LOG)


@pytest.mark.parametrize(
    ("columns", "values", "redop", "root"),
    [
        ("redop", "max", "max", None),
        ("root", "3", None, 3),
        ("", "", None, None),
        ("redop", "", None, None),
        ("redop root", "-1", None, -1),
        ("redop root", "sum", "sum", None),
    ],
)
@pytest.mark.parametrize("with_header", [True, False])
def test_old_layouts(columns, values, redop, root, with_header):
    header = f"# size count type {columns} time algbw busbw error time algbw busbw error\n" * with_header
    run = only_run(f"{header} 4096 1024 float {values} 13744 0.00 0.00 2e-07 1.6e+07 0.00 0.00 N/A\n{footer(0)}")
    first, second = run.rows[0].cells.values()
    assert (run.status, run.rows[0].redop, run.rows[0].root) == (Status.OK, redop, root)
    assert (first.time_us, first.wrong, first.max_error, second.time_us) == (13744, None, 2e-07, 1.6e7)


def test_cputime_iteration_and_timestamp_columns():
    names, cell = "cputime algbw busbw #wrong i_min i_max i_p99 i_cv% ", "3.5 1.00 1.50 N/A 4.00 6.00 5.90 7.25 "
    run = only_run(
        f"# size count type redop root {names * 2} timestamp\n 8 2 half sum -1 {cell * 2} 2026-01-31 12:00:00"
    )
    read = run.rows[0].cells[OUT_OF_PLACE]
    assert (read.time_us, read.cpu_time_us, read.iterations) == (None, 3.5, IterationSpread(4, 6, 5.9, 7.25))


def test_rccl_tests_with_one_placement():
    run = only_run(
        "# nThreads: 1 nGpus: 1 nRanks: 1 minBytes: 64 maxBytes: 64 step: 2(factor)\n"
        "rccl-tests: Version develop:1234567\n"
        "#   Rank  0 Pid     9 on box device  0 [0000:05:00.0] AMD Instinct MI300X\n"
        "RCCL version : 2.27.7-develop:7654321\n"
        "#            in-place\n"
        "# size count type redop root time algbw busbw #wrong\n"
        "   64 64 fp8_e4m3 sum -1 9.50 0.01 0.00 0\n"
        "# Errors with asterisks indicate errors that have exceeded the maximum threshold.\n" + footer(0)
    )
    assert (run.status, run.backend, list(run.rows[0].cells)) == (Status.OK, "rccl", [IN_PLACE])
    assert run.versions == {"tool": "rccl-tests develop:1234567", "nccl": "2.27.7"}


def test_busbar_lines():
    extra = "# busbar 0.1.0, an independent implementation of the nccl-tests interface\n# Backend: host (no GPU)\n"
    run = only_run(LOG.replace("\n", "\n" + extra, 1) + "# Note: no link was tested\n")
    assert (run.versions["tool"], run.backend, run.notes) == ("busbar 0.1.0", "host", ["no link was tested"])


def test_only_the_first_group_counts():
    split = LOG.replace("Rank  1 Group  0", "Rank  1 Group  1").replace("Rank  3 Group  0", "Rank  3 Group  1")
    assert only_run(split).ranks == 2


def test_debug_log_gives_settings_to_its_own_run():
    setting = "node-a:700:700 [0] NCCL INFO NCCL_ALGO set by environment to Tree.\n"
    assert [run.settings for run in runs_in(LOG + preamble() + setting + HEADER + rows() + FOOTER + LOG)] == [
        {},
        {"NCCL_ALGO": "Tree"},
        {},
    ]


FAILURES = {
    "wrong cell under an OK footer": LOG.replace(row(2048, 10.0), row(2048, 10.0, wrong=3)),
    "bounds": LOG.replace("0 OK", "2 FAILED"),
    "minimum bandwidth": LOG.replace("69 ", "69 FAILED"),
    "failure after the footer": LOG + " .. node-a pid 700: Test failure a gate was missed\n",
    "timeout": preamble() + HEADER + "node-a: Test timeout (3s) waiting\n",
    "another process": prefixed("0: ") + "3: node-b: Test CUDA failure 'out of memory'\n",
    "behind a message cut short": LOG + "node-b:1:2 [0] NCCL INFO Conn .. node-a pid 700: Test failure x\n",
    "launcher": LOG + "srun: error: node-b: task 3: Killed\n",
    "nothing but the error": "Invalid number of GPUs: 8 requested but only 1 were found.\n",
}


@pytest.mark.parametrize("content", FAILURES.values(), ids=FAILURES)
def test_failures(content):
    assert only_run(content).status == Status.FAILED


def test_no_cut_of_a_log_looks_good():
    for length in range(LOG.index("\n"), LOG.index("69 \n") + len("69 \n")):
        assert only_run(LOG[:length]).status == Status.TRUNCATED, length


def test_cut_gzip_keeps_its_rows_and_is_truncated():
    run = only_run(gzip.compress(LOG.encode())[:-4])
    assert (run.status, len(run.rows)) == (Status.TRUNCATED, 4)


@pytest.mark.parametrize(
    "damaged", ["  2048  512  float  sum  -1  10.00  0.20\n", "  2,048 512 float sum -1 10,00 0,20\n"]
)
def test_garbled_row_is_named(damaged):
    run = only_run(LOG.replace(row(2048, 10.0), damaged))
    assert (run.status, len(run.rows)) == (Status.TRUNCATED, 3)
    assert run.reasons[0].startswith("line 13 is a cut or garbled row")


def test_missing_row_is_seen_from_the_sweep():
    assert only_run(LOG.replace(row(131072, 20.0), "")).reasons == ["3 rows for a sweep of 4 sizes"]


def test_memory_cap_shortens_the_sweep():
    capped = "# Reducing maxBytes to 9000000 due to memory limitation\n"
    assert only_run(preamble() + capped + table(dict(list(TIMES.items())[:3]))).status == Status.OK


def test_run_without_rows_is_not_good():
    assert only_run(preamble() + HEADER + FOOTER).status == Status.EMPTY


def test_several_runs_keep_their_own_status():
    cut = preamble() + HEADER + row(2048, 10.0)
    runs = runs_in(cut + LOG + FAILURES["timeout"] + LOG + HEADER + rows() + FOOTER)
    assert [(run.name, run.status.value, len(run.rows)) for run in runs] == [
        ("input#1", "truncated", 1),
        ("input#2", "ok", 4),
        ("input#3", "failed", 0),
        ("input#4", "ok", 4),
        ("input#5", "ok", 4),
    ]


@pytest.mark.parametrize("head_start", range(len(LOG.splitlines()) - 2))
def test_interleaved_runs_are_never_good_and_lose_no_row(head_start):
    lines = LOG.splitlines(keepends=True)
    alternating = [line for pair in zip(lines[head_start:], lines) for line in pair]
    runs = runs_in("".join(lines[:head_start] + alternating + lines[len(lines) - head_start :]))
    assert Status.OK not in {run.status for run in runs}
    assert sum(len(run.rows) for run in runs) == 8


def test_labels_untangle_independent_tasks():
    tasks = (prefixed(f"{task}: ", text_log(host=f"node-{task}")).splitlines(keepends=True) for task in (0, 1))
    runs = runs_in("".join(line for pair in zip(*tasks) for line in pair) + "srun: error: node-0: task 0: Killed\n")
    assert [(run.hosts, run.status, len(run.rows)) for run in runs] == [
        ({"node-0"}, Status.FAILED, 4),
        ({"node-1"}, Status.OK, 4),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "is empty"), (b"hello\n", "no benchmark table"), (b"\xfd7zXZ\0", "xz"), (b"\x1f\x8bjunk" * 9, "damaged")],
)
def test_unreadable_input(content, message):
    with pytest.raises(ReportError, match=message):
        runs_in(content)
