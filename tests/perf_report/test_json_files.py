import io
import json
from pathlib import Path

import pytest

from cluster_samples import check_record, host_names
from perf_report.model import IN_PLACE, OUT_OF_PLACE, ForeignFileError, ReportError, Status
from perf_report.read import json_stream
from perf_report.read.documents import read_documents
from perf_report.read.files import read_file, read_stream
from report_samples import benchmark_record, j_document, j_file, only_run, runs_in, text_log, with_peak_memory


@pytest.mark.parametrize("content", [j_file(), json.dumps(j_document()), j_file().encode("utf-16"), benchmark_record()])
def test_identity_and_figures(content):
    run = only_run(content)
    assert (run.status, run.collective, run.ranks, run.model) == (Status.OK, "all_reduce", 4, "Acme G1")
    assert (run.versions["nccl"], run.settings) == ("2.28.3", {"NCCL_ALGO": "Ring"})
    assert [(row.root, row.cells[IN_PLACE].time_us) for row in run.rows] == [(-1, 10), (-1, 20), (-1, 120), (-1, 5000)]


@pytest.mark.parametrize("listed_per_process", [1, 4])
def test_rank_count_of_both_writers(listed_per_process):
    processes = [{"hostname": host, "pid": 7, "group": group} for host, group in (("a", 0), ("b", 1), ("c", 0))]
    config = {"nthreads": 2, "ngpus": 2, "devices": processes * listed_per_process}
    assert only_run(j_file(config=config)).ranks == 8


SETTING_CASES = [
    line.split(" ", 1)
    for line in Path(__file__).with_name("setting_cases.txt").read_text().splitlines()
    if line and not line.startswith("#")
]


@pytest.mark.parametrize(("verdict", "setting"), SETTING_CASES)
def test_secrets_and_unrelated_variables_are_left_out(verdict, setting):
    name, _, value = setting.partition("=")
    expected = {"kept": {name: value}, "dropped": {}}[verdict]
    assert only_run(j_file(env=[setting])).settings == expected
    assert only_run(f"a:1:1 [0] NCCL INFO {name} set by environment to {value}.\n" + text_log()).settings == expected
    if name.startswith("NCCL_"):
        assert only_run(benchmark_record(settings={name: value})).settings == expected


def test_j_file_of_2_17_with_its_misspelt_keys():
    old = j_file(version=1).replace("bandwidth", "bandwidith")
    assert (only_run(old).status, only_run(old).average_busbw) == (Status.OK, 68.9)
    assert only_run(old.replace("unchecked", "false")).reasons == ["missed the minimum bandwidth"]


def test_j_file_of_2_21_says_what_nccl_chose():
    document = j_document(version=4)
    document["results"][0]["tuning"] = {
        **{"implementation": "GEN", "algo": "RING", "proto": "LL", "kernelVariant": "N/A", "syncStrategy": "N/A"},
        **{"#channels": 4, "#warps": 16, "netChunkSize": "N/A"},
    }
    run = only_run(json.dumps(document))
    assert run.status == Status.OK
    assert run.rows[0].tuning == {"impl": "GEN", "algo": "RING", "proto": "LL", "channels": "4", "warps": "16"}


def test_record_says_what_nccl_chose():
    record = json.loads(benchmark_record())
    record["rows"][0]["tuning"] = {"implementation": "GEN", "algorithm": "RING", "sync": None, "channels": 4}
    assert only_run(json.dumps(record)).rows[0].tuning == {"impl": "GEN", "algo": "RING", "channels": "4"}


@pytest.mark.parametrize(("wrong", "more"), [(0, []), (2, ["out_of_bounds reports wrong data"])])
def test_interrupted_j_file_reports_only_what_happened(wrong, more):
    summary = {"out_of_bounds": {"count": wrong, "okay": "false"}, "average_bus_bandwidth": {"okay": "false"}}
    assert only_run(j_file(errors=["interrupted"], **summary)).reasons == ["interrupted", *more]


def test_skipped_iterations_are_left_out_of_the_spread():
    document = j_document()
    document["results"][0]["out_of_place_per_iter"] = {"skipped_iterations": 1, "times_us": [99, 8, 12]}
    spread = only_run(json.dumps(document)).rows[0].cells[OUT_OF_PLACE].iterations
    assert (spread.min_us, spread.max_us, spread.cv_percent) == (8, 12, 20)


@pytest.mark.parametrize(
    ("content", "status"),
    [
        (j_file(errors=["interrupted"]), Status.FAILED),
        (j_file(out_of_bounds={"count": 1, "okay": "false"}), Status.FAILED),
        (j_file(average_bus_bandwidth={"bandwidth": "nan", "okay": "false"}), Status.FAILED),
        (j_file().replace('"nwrong": 0.0', '"nwrong": 2.0', 1), Status.FAILED),
        (j_file(out_of_bounds=None), Status.TRUNCATED),
        (j_file(errors=["the run has not ended"]), Status.TRUNCATED),
        (j_file(results=[]), Status.EMPTY),
        (benchmark_record(outcome={"status": "running"}), Status.TRUNCATED),
        (benchmark_record(outcome={"status": "error", "message": "timeout"}), Status.FAILED),
        (benchmark_record(outcome={"status": "some later status"}), Status.FAILED),
        (benchmark_record(soak={"wrong": 1}), Status.FAILED),
        (benchmark_record(wrong_data=[{"host": "node-a", "rank": 1}]), Status.FAILED),
        (benchmark_record(some_later_key={"a": 1}), Status.OK),
    ],
    ids=lambda value: value.value if isinstance(value, Status) else "",
)
def test_status(content, status):
    assert only_run(content).status == status


def test_unclosed_j_file_keeps_its_whole_rows():
    run = only_run(j_file().partition('"size": 8388608')[0])
    assert (run.status, [row.size for row in run.rows]) == (Status.TRUNCATED, [2048, 131072])


@pytest.mark.parametrize("document", [benchmark_record(), j_file(), json.dumps(j_document())], ids=range(3))
def test_document_among_other_text(document):
    assert only_run(f"Pulling the image\n```json\n{document}\n```\ndone\n") == only_run(document)
    assert only_run(f"{text_log()}{document}\n") == only_run(text_log())


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "utf-16"])
@pytest.mark.parametrize("title", ["结果", "一号", "\N{ROCKET} tonight"])
def test_title_in_another_script_does_not_hide_the_encoding(title, encoding):
    for content in (j_file(), text_log()):
        assert only_run(f"{title}\n{content}".encode(encoding)) == only_run(content)


def test_foreign_document_in_a_log_is_ignored():
    assert only_run('starting\n{"version": 2}\na: Test timeout (3s)\n').status == Status.FAILED


def test_concatenated_documents():
    assert [run.name for run in runs_in(j_file() + benchmark_record() + "\n")] == ["input#1", "input#2"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (benchmark_record(version=2), "version 2 record"),
        (benchmark_record(outcome=None), "outcome.status is missing"),
        (benchmark_record(rows={}), "rows should be a list"),
        (benchmark_record()[:200], "not valid JSON"),
        (j_file().replace('"time": 10.0', '"time": "fast"', 1), r"results\[0\].out_of_place.time should be a number"),
        (j_file().replace('"time": 10.0', '"time": -1', 1), "zero or more"),
        (j_file().replace('"time": 10.0', '"time": ', 1), "not valid JSON"),
        ('{\n"name": "x"}', "neither a -J file nor"),
        ('{"a":' * 100_000, "not valid JSON"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_json_names_the_cause(content, message):
    with pytest.raises(ReportError, match=message):
        runs_in(content)


LAYOUTS = {
    "one line": {},
    "no blanks": {"separators": (",", ":")},
    "a line per value": {"indent": 2},
    "sorted keys": {"indent": "\t", "sort_keys": True},
}


def read_check(text):
    (check,) = read_stream(io.BytesIO(text.encode()), "input").cluster_checks
    return check


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_layout_of_a_record_makes_no_difference(layout):
    text = check_record(host_names(8), latency=lambda *_: 9.25)
    assert read_check(json.dumps(json.loads(text), **layout)) == read_check(text)
    assert read_check(json.dumps(dict(reversed(json.loads(text).items())), **layout)) == read_check(text)


def test_concatenated_checks_keep_their_own_measurements():
    text = check_record(host_names(8))
    checks = read_stream(io.BytesIO(text.encode() * 2), "input").cluster_checks
    assert [check.measurements for check in checks] == [read_check(text).measurements] * 2


def test_value_may_break_at_any_place(monkeypatch):
    monkeypatch.setattr(json_stream, "_FEWEST_CHARACTERS_READ", 1)
    values = [-1.25e-7, 10**40, 'a "long" \N{GRINNING FACE} word' * 9, False, None, {"a": [1, {"b": 2.5}] * 20}]
    for shift in range(40):
        assert list(json_stream.JsonStream(" " * shift + json.dumps(values)).items()) == values


@pytest.mark.parametrize("layout", [{}, {"indent": 2}], ids=["one line", "a line per value"])
def test_measurements_are_not_held_as_text(layout):
    document = json.loads(check_record(host_names(8)))
    document["measurements"] = [{**one, "later_key": "x" * 2000} for one in document["measurements"]] * 40
    text = json.dumps(document, **layout)
    pieces = (text[start : start + 5000] for start in range(0, len(text), 5000))
    (check,), peak = with_peak_memory(lambda: list(read_documents(pieces)))
    assert (len(check.measurements), peak < len(text) / 3) == (56 * 40, True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('["n00", "n01"]', '["n00", "n99"]', r"measurements\[12\].hosts has n99"),
        ('["n00", "n01"]', '["n00"]', r"measurements\[12\].hosts should name 2"),
        ('"busbw": 48.0', '"busbw": "fast"', r"measurements\[12\].busbw should be a number"),
        ("\n ]\n}\n", "", "not valid JSON"),
    ],
)
def test_damaged_record_names_the_place(old, new, message):
    with pytest.raises(ReportError, match=message):
        runs_in(check_record(host_names(12)).replace(old, new))


def test_file_of_a_check_is_not_read_whole(tmp_path):
    record = tmp_path / "check.json"
    record.write_text(check_record(host_names(12), rails=16).replace('"stage"', f'"later": "{"x" * 10_000}", "stage"'))
    (check,), peak = with_peak_memory(lambda: read_file(str(record)).cluster_checks)
    assert len(check.measurements) == 588
    assert peak < record.stat().st_size / 2


def test_damage_among_measurements_is_named_unless_the_file_is_foreign():
    text = check_record(host_names(8))
    line = text[: text.rindex('"ok"')].count("\n") + 1
    with pytest.raises(ReportError, match=f"not valid JSON: Expecting value: line {line}$"):
        read_check("ok".join(text.rsplit('"ok"', 1)))
    with pytest.raises(ReportError, match=r"measurements\[0\].status is missing"):
        read_check(text.replace('"status": "ok", ', ""))
    with pytest.raises(ForeignFileError):
        read_check('{\n"measurements": [1, 2]}')
