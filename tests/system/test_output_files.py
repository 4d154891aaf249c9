"""A named file is written where it points and for whom it was, and never goes on showing an earlier run."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness import Process, free_port, program, rendezvous_variables, require, run, start_job, wait_until

BRIEF = "all_reduce_perf -b 8 -e 8 -n 1"
CHECK = "cluster_check -g 2 -b 32K -n 1 --tolerance 99 --min-intra-busbw 1e-9"
CHECK_FILES = "--record r.json --bad-hosts bad.txt --prometheus m.prom"
EARLIER = {"r.json": '{"outcome": {"status": "pass"}}', "bad.txt": "earlier-host\n", "m.prom": "earlier_pass 1\n"}
NOBODY = 65534


def outcome(path="r.json"):
    return json.loads(Path(path).read_text())["outcome"]


def leave_earlier_files():
    for name, text in EARLIER.items():
        Path(name).write_text(text)


def in_own_mounts(script, line):
    """`script` runs the command as "$@"."""
    require("unshare", "mount", root=True)
    return Process(["unshare", "--mount", "sh", "-c", script, "sh", *program(line)]).wait()


@pytest.mark.parametrize(
    ("arguments", "env"),
    [
        ("--tolerence 5", {}),
        ("", {"NCCL_TESTS_DEVICE": "first"}),
        ("", {"TORCHELASTIC_RUN_ID": "x", "RANK": 0, "WORLD_SIZE": 2}),
        ("", {"TORCHELASTIC_RUN_ID": "x", "RANK": "none", "WORLD_SIZE": 2}),
        ("--baseline missing.json", {}),
        ("", {"NODE_NAME": "a b"}),
    ],
    ids=["option", "variable", "no MASTER_ADDR", "no rank", "baseline", "node name"],
)
def test_a_refused_run_replaces_the_files_of_an_earlier_one(arguments, env):
    leave_earlier_files()
    result = run(f"{CHECK} {arguments} {CHECK_FILES}", env)
    assert result.code == 6
    assert outcome() == {"status": "error", "exit_code": 6, "message": result.failures[0]}
    assert Path("bad.txt").read_text() == "" and "earlier" not in Path("m.prom").read_text()


@pytest.mark.parametrize(
    "line",
    [
        "cluster_check --record r.json --judge",
        "cluster_check --record r.json --judg r.json",
        "cluster_check --record r.json --judge missing.json",
        f"{CHECK} --record r.json --topology missing.conf",
        f"faulty nogpu {CHECK} --record r.json",
        f"{BRIEF} --record r.json --itres 5",
        f"{BRIEF} --record r.json -G 1",
    ],
)
def test_a_refused_run_keeps_the_record_that_it_replaces(line):
    run(f"{BRIEF} --record r.json")
    finished = Path("r.json").read_text()
    assert "r.json.kept" in run(line).out
    assert "r.json.kept" not in run(line).out
    assert outcome()["status"] == "error" and Path("r.json.kept").read_text() == finished
    assert sorted(os.listdir()) == ["r.json", "r.json.kept"]


def test_a_kept_record_replaces_no_other():
    for text in ("first", "second"):
        Path("r.json").write_text(text)
        run(f"{BRIEF} --record r.json --itres 5")
    assert [Path(name).read_text() for name in ("r.json.kept", "r.json.kept.1")] == ["first", "second"]


@pytest.mark.parametrize("line", [BRIEF, f"{BRIEF} --min-busbw 1e9", f"faulty flip {CHECK}"])
def test_a_run_with_results_keeps_no_copy(line):
    leave_earlier_files()
    run(f"{line} --record r.json")
    assert sorted(os.listdir()) == sorted(EARLIER) and "exit_code" in outcome()


def test_only_the_first_process_writes_the_files_of_a_job_that_cannot_form():
    assert run(f"{BRIEF} --record r.json", {"TORCHELASTIC_RUN_ID": "x", "RANK": 1, "WORLD_SIZE": 2}).code == 6
    assert not os.listdir()


@pytest.mark.parametrize("bad", EARLIER)
def test_one_bad_path_does_not_keep_the_others_stale(bad):
    leave_earlier_files()
    result = run(f"{CHECK} {CHECK_FILES.replace(bad, f'missing/{bad}')}")
    assert result.code == 6 and f"'missing/{bad}'" in result.failures[0]
    assert [name for name, text in EARLIER.items() if Path(name).read_text() == text] == [bad]
    assert bad == "r.json" or outcome()["exit_code"] == 6


@pytest.mark.parametrize("name", ["r.json", "./r.json", "link", "hard"])
def test_a_refused_run_leaves_a_file_that_is_also_its_input(name):
    leave_earlier_files()
    os.symlink("r.json", "link")
    os.link("r.json", "hard")
    result = run(f"{CHECK} --baseline r.json --record {name}")
    assert result.code == 6 and "named twice" in result.failures[0]
    assert Path("r.json").read_text() == EARLIER["r.json"]


def test_a_refused_run_does_not_use_up_the_name_of_its_json():
    assert run(f"{BRIEF} -J o.json --record r.json --itres 5").code == 6
    assert os.listdir() == ["r.json"]


def test_a_disk_that_is_full_from_the_start_keeps_no_earlier_pass():
    leave_earlier_files()
    os.mkdir("disk")
    fill = "mount -t tmpfs -o size=32k tmpfs disk && cp r.json bad.txt disk && ! cat /dev/zero >disk/filler"
    script = f'{fill} && TMPDIR=. "$@"; code=$?; cp -r disk kept; exit $code'
    result = in_own_mounts(script, f"{CHECK} --record disk/r.json --bad-hosts disk/bad.txt")
    assert result.code == 1 and "No space left" in result.failures[0]
    assert '"pass"' not in Path("kept/r.json").read_text() and Path("kept/bad.txt").read_text() == ""


def test_a_record_on_a_full_disk_is_kept_in_the_temporary_folder():
    leave_earlier_files()
    os.mkdir("disk")
    fill = "mount -t tmpfs -o size=32k tmpfs disk && cp r.json disk && ! cat /dev/zero >disk/filler"
    result = in_own_mounts(f'{fill} && TMPDIR=. "$@"; ls disk >left', f"{BRIEF} --record disk/r.json --itres 5")
    assert "./r.json.kept" in result.out
    assert Path("r.json.kept").read_text() == EARLIER["r.json"] and "kept" not in Path("left").read_text()


def test_a_file_that_fails_at_the_end_fails_the_run_everywhere():
    result = run(f"{CHECK} --record r.json --prometheus /dev/full")
    assert result.code == 1 and outcome()["status"] == "error"
    assert "Verdict: PASS" not in result.out


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "log"])
def test_standard_output_keeps_its_text_and_gets_the_file_once(name):
    Path("log").write_text("earlier line\n")
    with open("log", "a") as log:
        assert run(f"{BRIEF} --record {name}", stdout=log).code == 0
    table, brace, rest = Path("log").read_text().partition("{")
    assert table.startswith("earlier line\n") and "Collective test concluded" in table
    assert json.loads(brace + rest)["outcome"]["status"] == "pass"


def test_several_files_can_go_to_one_stream():
    result = run(f"{CHECK} --record /dev/stderr --bad-hosts /dev/stderr --prometheus /dev/null")
    assert result.code == 0 and json.loads(result.err)["outcome"]["status"] == "pass"


def test_another_processes_output_and_a_pipe_are_added_to():
    Path("log").write_text("earlier line\n")
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    with open("log", "a") as log:
        assert run(f"{BRIEF} --record /proc/{os.getpid()}/fd/{log.fileno()}").code == 0
    assert run(f"{BRIEF} --record pipe").code == 0
    assert json.loads(os.read(reader, 1 << 16))["outcome"]["status"] == "pass"
    os.close(reader)
    assert Path("log").read_text().startswith("earlier line\n{")
    assert "cannot write 'pipe': nobody reads it" in run(f"{BRIEF} --record pipe").out


@pytest.mark.parametrize("name", [".", "loop", "/dev/fd/99", "/dev/stdin", "r.json/below"])
def test_what_cannot_be_written_is_refused_at_the_start(name):
    leave_earlier_files()
    os.symlink("loop", "loop")
    with open("r.json") as only_readable:
        result = run(f"{BRIEF} --record {name}", stdin=only_readable)
    assert result.code == 6 and not result.rows and "takes a file that can be written" in result.failures[0]


def test_links_are_followed_and_kept():
    os.mkdir("runs")
    os.symlink("runs/r.json", "latest")
    os.symlink("runs/o.json", "o.json")
    assert run(f"{BRIEF} --record latest -J o.json").code == 0
    assert os.path.islink("latest") and sorted(os.listdir("runs")) == ["o.json", "r.json"]
    os.link("runs/r.json", "hard")
    assert run(f"{BRIEF} --record latest --min-busbw 1e9").code == 7
    assert outcome("hard")["status"] == "fail"


def test_a_file_that_is_bind_mounted_is_written():
    leave_earlier_files()
    Path("mounted").touch()
    assert in_own_mounts('mount --bind r.json mounted && "$@"', f"{BRIEF} --record mounted").code == 0
    assert outcome()["exit_code"] == 0


@pytest.mark.parametrize("may_give_away", [True, False])
def test_another_users_file_stays_theirs(may_give_away):
    require("setpriv", root=True)
    leave_earlier_files()
    os.chown("r.json", NOBODY, NOBODY)
    os.chmod("r.json", 0o646)
    limits = [] if may_give_away else ["setpriv", "--bounding-set=-chown,-dac_override,-fowner"]
    assert Process([*limits, *program(f"{BRIEF} --record r.json")]).wait().code == 0
    status = os.stat("r.json")
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777, outcome()["exit_code"]) == (NOBODY, NOBODY, 0o646, 0)


def test_rows_before_a_hang_are_saved_in_time_for_a_kill():
    job = Process(program("faulty hang,minBytes=1048576 all_reduce -g 2 -b 8 -e 1M -f 2 -n 1 -w 0 --record r.json"))
    job.wait_for_rows(17)
    wait_until(lambda: len(json.loads(Path("r.json").read_text())["rows"]) == 17)
    job.popen.kill()
    assert job.wait().code == -signal.SIGKILL and outcome()["status"] == "running"


@pytest.mark.parametrize("victim", [0, 1])
def test_a_signal_while_the_verdict_is_written_leaves_one_verdict(victim):
    """The first process is held in its last write by a full pipe."""
    reader, writer = os.pipe2(os.O_NONBLOCK)
    os.write(writer, bytes(1 << 20))
    port = free_port()
    line = program(f"{CHECK} --record r.json --prometheus /dev/fd/{writer}")
    job = [Process(line, rendezvous_variables(rank, 2, port), pass_fds=[writer]) for rank in range(2)]
    wait_until(lambda: os.path.exists("r.json") and outcome()["status"] != "running")
    verdict = outcome()
    job[victim].popen.terminate()
    with pytest.raises(subprocess.TimeoutExpired):
        job[0].wait(0.8)
    os.read(reader, 1 << 20)
    first = job[0].wait()
    assert outcome() == verdict and first.code == verdict["exit_code"]
    assert re.search(r"Verdict: (\w+)", first.out)[1].lower() == verdict["status"]
    os.close(reader)
    os.close(writer)


@pytest.mark.parametrize("name", ["a\nb", "a,b", "a b", "-a", "a'b"])
def test_a_node_name_that_would_break_a_host_list_is_refused(name):
    first, _ = [one.wait() for one in start_job(2, CHECK, lambda rank: {"NODE_NAME": name if rank else "good"})]
    assert first.code == 6 and first.failures[0].startswith("NODE_NAME is ")
    assert run(BRIEF, {"NODE_NAME": name}).code == 0
