"""`pairs` gathers evidence. What the judge makes of it is tested with the programs."""

import json
from itertools import combinations
from pathlib import Path

import pytest

from report_samples import HEADER, MIB, TIMES, j_file, preamble, row, scaled, text_log

HOSTS = ["n1", "n2", "n3", "n10"]
SETTING = "2 GPUs per node, 512 MiB, float sum"


@pytest.fixture
def record_of(tool):
    """Healthy logs of all pairs, with those given added or put in their place."""

    def convert(**changed):
        Path("logs").mkdir(exist_ok=True)
        logs = {f"{one}_{other}": text_log(host=f"{one} {other}") for one, other in combinations(HOSTS, 2)}
        for name, log in {**logs, **changed}.items():
            Path(f"logs/g2_{name}.log").write_text(log)
        outcome = tool("pairs", "logs")
        assert outcome.code == 0
        return json.loads(outcome.out)

    return convert


def of_log(record, name):
    return [one for one in record["measurements"] if one["log"].startswith(f"logs/g2_{name}.log")]


def test_record_has_the_evidence_and_no_verdict(record_of):
    record = record_of(n1=text_log(ranks=8, host="n1"))
    assert (record["verdict"], record["method"], record["notes"]) == (None, {"source": "logs"}, [])
    assert record["nodes"] == [
        {"name": host, "gpus": 8 if host == "n1" else 2, "gpu_model": "Acme G1"} for host in HOSTS
    ]
    assert (record["failed_runs"], record["cut_short"]) == ([], False)
    keys = ("stage", "test", "setting", "hosts", "gpus", "status", "busbw")
    assert [[one[key] for key in keys] for name in ("n1_n2", "n1") for one in of_log(record, name)] == [
        ["pair", "all_reduce", SETTING, ["n1", "n2"], [0, 1], "ok", 161.06],
        ["node", "all_reduce", SETTING.replace("2 GPUs", "8 GPUs"), ["n1"], list(range(8)), "ok", 187.9],
    ]


PAIR = text_log(host="n1 n2")
START = preamble(host="n1 n2")
ENDINGS = {
    "error after the header": (START + HEADER + "n2: Test NCCL failure 'remote process exited'\n", "error"),
    "timeout": (START + HEADER + "n1: Test timeout (60s)\n", "hang"),
    "cut after some rows": (START + HEADER + row(2048, 10.0), "hang"),
    "cut within the devices": (START[: START.index("#  Rank  2") + 5], "hang"),
    "only the launcher's word": ("srun: error: n2: task 3: Killed\n", "error"),
    "empty": ("", "error"),
    "wrong data": (PAIR.replace("0 OK", "2 FAILED") + " .. n1 pid 7: Test failure x\n", "wrong_data"),
    "missed gate": (PAIR.replace("69 ", "69 FAILED") + " .. n1 pid 7: Test failure x\n", "ok"),
    "missed gate of busbar": (PAIR + " .. n1 pid 7: Test failure --min-busbw missed\n", "ok"),
    "garbled row": (PAIR.replace(row(2048, 10.0), row(2048, 10.0)[:55] + "\n"), "ok"),
}


@pytest.mark.parametrize(("log", "status"), ENDINGS.values(), ids=ENDINGS)
def test_failed_or_cut_log_counts_against_its_pair(record_of, log, status):
    (one,) = of_log(record_of(n1_n2=log), "n1_n2")
    assert (one["stage"], one["hosts"], one["status"], one["setting"]) == ("pair", ["n1", "n2"], status, SETTING)
    assert (one["busbw"] is None, "g2_n1_n2.log" in one["detail"]) == (status != "ok",) * 2


def test_job_that_hung_while_it_connected_needs_no_telling_name(record_of):
    (one,) = of_log(record_of(job7=START), "job7")
    assert (one["hosts"], one["status"], one["setting"]) == (["n1", "n2"], "hang", SETTING)


def test_host_that_never_ran_is_known_from_the_names_of_its_logs(record_of):
    record = record_of(n1=text_log(host="n1"), n1_n7="", n2_n7="ssh: no route\n", summary="", n1_old="")
    assert [node["name"] for node in record["nodes"]] == ["n1", "n2", "n3", "n7", "n10"]
    assert [one["hosts"] for one in record["measurements"] if one["status"] != "ok"] == [["n1", "n7"], ["n2", "n7"]]
    (note,) = record["notes"]
    assert all(fact in note for fact in ("left out 2", "logs/g2_n1_old.log", "logs/g2_summary.log"))


def test_second_run_of_a_file_has_the_hosts_of_the_first(record_of):
    record = record_of(job7=PAIR + preamble(collective="alltoall").partition("# Using")[0])
    assert [(one["test"], one["hosts"], one["status"]) for one in of_log(record, "job7")] == [
        ("all_reduce", ["n1", "n2"], "ok"),
        ("alltoall", ["n1", "n2"], "hang"),
    ]


LEFT_OUT = {
    "split into groups on different hosts": PAIR.replace("2 Group  0", "2 Group  1").replace(
        "3 Group  0", "3 Group  1"
    ),
    "one rank": text_log(ranks=1, host="n1"),
    "separate runs wrote at once": "".join(line * 2 for line in PAIR.splitlines(keepends=True)),
    "no whole list of devices": PAIR[PAIR.index(HEADER) :],
}


@pytest.mark.parametrize(("reason", "log"), LEFT_OUT.items(), ids=LEFT_OUT)
def test_run_that_says_nothing_of_a_pair_is_left_out_by_name(record_of, reason, log):
    record = record_of(job7=log)
    (note,) = record["notes"]
    assert (len(record["measurements"]), reason in note, note.endswith("logs/g2_job7.log")) == (6, True, True)


def logged(setting):
    return "n1:7:7 [0] NCCL INFO {} set by environment to {}.\n".format(*setting.split("="))


UNLIKE = {
    "GPU count": text_log(ranks=8, host="n1 n2"),
    "collective": text_log(collective="reduce", host="n1 n2"),
    "type": PAIR.replace("float", "half"),
    "sizes": text_log({MIB: 30.0}, host="n1 n2"),
    "model": text_log(model="Acme G2", host="n1 n2"),
    "NCCL": text_log(nccl=23007, host="n1 n2"),
    "option": PAIR.replace("agg iters: 1", "agg iters: 8"),
    "setting": logged("NCCL_ALGO=Tree") + PAIR,
}


@pytest.mark.parametrize("log", UNLIKE.values(), ids=UNLIKE)
def test_only_like_runs_are_peers(record_of, log):
    record = record_of(other=log)
    kinds = [(one["test"], one["setting"]) for one in record["measurements"]]
    (other,) = of_log(record, "other")
    assert (len(set(kinds)), kinds.count((other["test"], other["setting"]))) == (2, 1)


ALIKE = {
    "a longer sweep": text_log({**TIMES, 32768 * MIB: 1e6}, host="n1 n2"),
    "more iterations": PAIR.replace("iters: 20", "iters: 50"),
    "a variable that NCCL reads on some paths only": logged("NCCL_IB_GID_INDEX=3") + PAIR,
    "one spike": PAIR.replace("5000.00  107.37  161.06", "50000.0   10.74   16.11", 1),
}


@pytest.mark.parametrize("log", ALIKE.values(), ids=ALIKE)
def test_what_makes_no_difference(record_of, log):
    assert {(one["setting"], one["busbw"]) for one in record_of(n1_n2=log)["measurements"]} == {(SETTING, 161.06)}


def test_j_file_with_one_device_per_process(tool):
    devices = [{"rank": 4 * place, "hostname": host, "pid": 7} for place, host in enumerate(["n1", "n2"])]
    record = json.loads(tool("pairs", "j", j=j_file(config={"ngpus": 4, "devices": devices})).out)
    assert record["nodes"] == [{"name": "n1", "gpus": 4}, {"name": "n2", "gpus": 4}]


def test_nothing_usable_is_an_error(tool):
    outcome = tool("pairs", "log", log=LEFT_OUT["one rank"])
    assert (outcome.code, outcome.out, "one rank" in outcome.err) == (2, "", True)


def test_record_gives_a_matrix_before_it_is_judged(record_of, page_of):
    page = page_of(check=json.dumps(record_of(n1_n10=text_log(scaled(3), host="n1 n10"))))
    assert page.texts_of("banner")[0].startswith("NO VERDICT made from logs, and not judged yet")
    assert page.matrix_cells("slowest", tile=30) == {(0, 3), (3, 0)}
