"""A job that cannot go on ends by itself and says why. A healthy one is left alone."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from expectations import assert_one_line_has
from harness import (
    LAUNCHERS,
    TIMEOUT_SECONDS,
    Process,
    mpirun,
    program,
    rendezvous_variables,
    require,
    run,
    run_job,
    start_job,
    wait_until,
)

LIMIT = 3
ENDLESS = "all_reduce_perf -b 1K -e 1K -N 0 -n 200"


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def pids_of(launcher):
    launcher.wait_for_rows()
    return [int(pid) for _, _, pid in launcher.so_far().ranks]


def without(processes, victim):
    return processes[:victim] + processes[victim + 1 :]


@pytest.mark.parametrize("victim", [0, 2])
def test_survivors_name_a_stopped_rank(victim):
    job = start_job(3, f"{ENDLESS} -T {LIMIT}")
    job[0].wait_for_rows()
    job[victim].popen.send_signal(signal.SIGSTOP)
    results = [process.wait() for process in without(job, victim)]
    for result in results:
        assert result.code == 4
        assert result.failures[-1].endswith(f"no answer from rank {victim} (host n{victim})")
        result.assert_safe_for_parsers()
    assert f": Test timeout ({LIMIT}s) in all_reduce float sum, 1 KiB" in results[0].out
    assert f"# Missing: rank {victim} (host n{victim})" in results[0].out

    job[victim].popen.send_signal(signal.SIGCONT)
    assert job[victim].wait().code == 4


@pytest.mark.parametrize("victim", [0, 2])
def test_survivors_name_a_killed_rank_without_waiting_for_the_limit(victim):
    job = start_job(3, f"{ENDLESS} -T 0")
    job[0].wait_for_rows()
    job[victim].popen.kill()
    for result in [process.wait() for process in without(job, victim)]:
        assert result.code == 4
        assert result.failures[-1].startswith(f"lost rank {victim} (host n{victim}) in all_reduce")
        result.assert_safe_for_parsers()


def test_the_diagnosis_counts_ranks_rather_than_processes():
    job = start_job(4, f"{ENDLESS} -g 2 -T {LIMIT}")
    job[0].wait_for_rows()
    for process in job[2:]:
        process.popen.send_signal(signal.SIGSTOP)
    out = job[0].wait().out
    assert "# Missing: ranks 4-7 (hosts n2, n3), stopped, killed or cut off.\n" in out
    assert re.search(r"# Waiting: ranks 0-[13] \(hosts? n0", out)


@pytest.mark.parametrize("victim", [0, 2])
@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_stopped_rank_is_named_under_mpi(launcher, victim):
    job = mpirun(launcher, 3, f"{ENDLESS} -T {LIMIT + 2}")
    pids = pids_of(job)
    os.kill(pids[victim], signal.SIGSTOP)
    wait_until(lambda: not any(map(is_running, without(pids, victim))))
    result = job.wait()
    assert result.code == 4
    assert f"no answer from rank {victim} (host " in result.failures[0]
    wait_until(lambda: not is_running(pids[victim]))


@pytest.mark.parametrize("victim", [0, 2])
@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_killed_rank_leaves_no_survivor_under_mpi(launcher, victim):
    job = mpirun(launcher, 3, f"{ENDLESS} -T 0")
    pids = pids_of(job)
    os.kill(pids[victim], signal.SIGKILL)
    result = job.wait()
    assert result.code != 0 and "Out of bounds" not in result.out
    wait_until(lambda: not any(map(is_running, pids)))


@pytest.mark.parametrize("victim", [0, 2])
def test_survivors_name_a_killed_rank_if_the_launcher_lets_them_live(victim):
    require("mpirun.openmpi")
    launcher = [*LAUNCHERS["openmpi"].split(), "--enable-recovery", "-np", "3"]
    job = Process([*launcher, "sh", "-c", '"$@"; echo "# exit $?"', "sh", *program(f"{ENDLESS} -T {LIMIT + 2}")])
    os.kill(pids_of(job)[victim], signal.SIGKILL)
    wait_until(lambda: job.so_far().out.count("# exit") == 3)
    result = job.so_far()
    assert result.out.count("# exit 4\n") == 2
    assert sum(bool(re.search(rf"(lost|from) rank {victim} \(host", cause)) for cause in result.failures) >= 2


def test_a_host_that_is_cut_off_is_named_from_both_sides(network):
    network.build(2)
    command = program(f"{ENDLESS} -T {LIMIT}")
    job = [
        Process(network.inside(rank, command), rendezvous_variables(rank, 2, 29500, network.address(0)))
        for rank in range(2)
    ]
    job[0].wait_for_rows()
    network.cut(0, 1)
    for peer, result in zip((1, 0), [process.wait() for process in job]):
        assert result.code == 4
        assert result.failures[-1].endswith(f"no answer from rank {peer} (host n{peer})")


def test_a_hang_in_a_wait_ends_with_the_phase_and_the_size():
    results = run_job(3, f"faulty hang,rank=1,minBytes=4096 all_reduce -b 1K -e 4K -f 2 -w 0 -T {LIMIT}")
    assert [result.code for result in results] == [4, 4, 4]
    assert len(results[0].rows) == 2
    assert "# Waiting: ranks 0-2 (hosts n0, n1, n2), in all_reduce float sum, 4 KiB, out of place.\n" in results[0].out
    assert "suspect the network or a GPU" in results[0].out
    results[0].assert_safe_for_parsers()


def test_a_hang_in_one_process_with_threads_ends():
    result = run("faulty hang,rank=3 all_reduce -t 2 -g 2 -b 1K -e 1K -T 2")
    assert (result.code, result.failures) == (4, ["timeout in all_reduce float sum, 1 KiB, warm-up"])


@pytest.mark.parametrize("victim", [0, 1])
def test_a_hang_in_set_up_names_the_process_that_is_behind(victim):
    Path("matrix").write_text("16 16 16\n" * 3)
    os.mkfifo("stuck")  # reading it blocks, as on a dead file server

    def matrix(rank):
        return {"NCCL_TESTS_ALLTOALLV_MATRIX_FILE": "stuck" if rank == victim else "matrix"}

    results = run_job(3, f"alltoallv_perf -b 1K -e 1K -T {LIMIT}", matrix)
    assert [result.code for result in results] == [4, 4, 4]
    assert_one_line_has(results[0].out, f"Behind: rank {victim} ", f"host n{victim}", "device set-up")
    assert results[2].failures == [f"timeout in device set-up: waiting for rank {victim} (host n{victim})"]


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_hang_in_mpi_init_names_the_phase(launcher):
    require(LAUNCHERS[launcher].split()[0])
    one_never_starts = ["-np", "1", *program("all_reduce_perf -T 2"), ":", "-np", "1", "sleep", "600"]
    result = Process([*LAUNCHERS[launcher].split(), *one_never_starts]).wait()
    assert result.code != 0
    assert result.failures == ["timeout in MPI_Init"]


def test_an_error_in_one_rank_ends_all_with_its_code_and_its_name():
    results = run_job(3, "faulty error,rank=1,minBytes=2048 all_reduce -b 1K -e 4K -f 2 -w 0 -T 0")
    assert [result.code for result in results] == [3, 3, 3]
    assert results[0].failures == results[2].failures[-1:] == ["rank 1 (host n1): planted error"]
    assert results[1].failures == ["planted error"]
    assert ": Test NCCL failure planted\n" in results[1].out


def test_a_loop_longer_than_the_limit_is_progress():
    results = run_job(2, f"faulty slow,rank=1,seconds=0.03 all_reduce -b 1K -e 1K -n 170 -c 0 -T {LIMIT}")
    assert [(result.code, result.failures) for result in results] == [(0, []), (0, [])]


def test_waiting_for_a_busy_group_is_progress():
    line = f"faulty slow,rank=1,seconds=0.03 all_reduce -b 1K -e 1K -n 170 -c 0 -T {LIMIT}"
    assert [result.code for result in run_job(3, line, {"NCCL_TESTS_SPLIT": "MOD 3"})] == [0, 0, 0]


def test_a_job_that_is_suspended_whole_goes_on():
    job = start_job(2, f"{ENDLESS} -T {LIMIT}")
    job[0].wait_for_rows()
    for process in job:
        process.popen.send_signal(signal.SIGSTOP)
    time.sleep(LIMIT + 2)
    rows = len(job[0].so_far().rows)
    for process in job:
        process.popen.send_signal(signal.SIGCONT)
    time.sleep(1)
    job[0].wait_for_rows(rows + 3)
    assert [(process.so_far().code, process.so_far().failures) for process in job] == [(None, [])] * 2


def test_a_reader_that_stops_reading_cannot_hold_the_job():
    job = Process(program("all_reduce_perf -b 8 -e 8 -N 0 -n 1 -T 2"), stdout=subprocess.PIPE)
    result = job.wait()
    job.popen.stdout.close()
    assert result.code == 4
    assert re.fullmatch(r"# busbar: timeout in all_reduce .*; standard output or a file is blocked\n", result.err)


def test_an_exit_handler_that_hangs_is_ended():
    require("cc")
    Path("hang.c").write_text("#include <unistd.h>\n__attribute__((destructor)) void hang(void) { sleep(600); }\n")
    subprocess.run(["cc", "-shared", "-fPIC", "hang.c", "-o", "hang.so"], check=True, timeout=TIMEOUT_SECONDS)
    result = run("all_reduce_perf -b 8 -e 8 -T 2", {"LD_PRELOAD": "./hang.so"})
    assert (result.code, result.failures) == (4, ["timeout in exit"])
