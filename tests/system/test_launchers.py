"""One binary under each launcher."""

import json
import subprocess
from pathlib import Path

import pytest

from expectations import SMALL, assert_passed
from harness import LAUNCHERS, ROOT, Process, free_port, mpirun, program, require, run

BRIEF = f"all_reduce_perf {SMALL}"


@pytest.mark.parametrize("family", LAUNCHERS)
def test_the_declarations_match_the_real_mpi_h(family):
    require(f"mpicxx.{family}")
    source = ROOT / "tests/mpi_abi_check.cc"
    subprocess.run([f"mpicxx.{family}", "-std=c++17", "-I", ROOT / "src", source, "-o", "check", "-ldl"], check=True)
    assert Process(["./check"]).wait().code == 0


@pytest.mark.parametrize(("launcher", "library"), [("openmpi", "Open MPI"), ("mpich", "MPICH")])
def test_a_plain_build_forms_one_job_under_either_mpirun(launcher, library):
    result = mpirun(launcher, 3, f"{BRIEF} -t 2 --record r.json").wait()
    assert_passed(result)
    assert len(result.ranks) == 6 and result.out.count("Out of bounds") == 1
    record = json.loads(Path("r.json").read_text())
    assert record["launcher"] == launcher and record["versions"]["mpi"].startswith(library)


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_job_alone_says_that_no_link_is_tested(launcher):
    result = mpirun(launcher, 2, f"{BRIEF} --job alone").wait()
    assert result.code == 0 and result.out.count("the launcher started 2 processes, but each runs alone") == 2


@pytest.mark.parametrize(("launcher", "library"), [("openmpi", "libmpich.so.12"), ("mpich", "libmpi.so.40")])
def test_the_other_familys_library_is_refused(launcher, library):
    result = mpirun(launcher, 2, BRIEF, {"BUSBAR_MPI_LIBRARY": library}).wait()
    assert result.code != 0 and not result.rows
    assert f"# Tried {library}: it is of the other MPI family." in result.out


def test_a_job_smaller_than_the_launchers_is_refused():
    require("mpiexec.hydra")
    launcher = [*LAUNCHERS["mpich"].split(), "-np", "2", "env", "PMI_SIZE=3"]
    result = Process([*launcher, "env", "-u", "PMI_FD", *program(BRIEF)]).wait()
    assert result.code != 0 and not result.rows
    assert "started 3 processes, but MPICH" in result.failures[0] and "formed a job of 1" in result.failures[0]


def test_mpi_is_not_loaded_without_a_launcher():
    assert "libmpi" not in run(BRIEF, {"LD_DEBUG": "files"}).err


@pytest.mark.parametrize(
    ("option", "rank_name", "more"),
    [
        ("", "RANK", {"TORCHELASTIC_RUN_ID": "none", "WORLD_SIZE": 2, "LOCAL_WORLD_SIZE": 2}),
        ("--job join", "RANK", {"WORLD_SIZE": 2}),
        ("--job join", "NODE_RANK", {"NUM_NODES": 2, "NUM_TRAINERS": 8, "WORLD_SIZE": 16}),
    ],
    ids=["torchrun", "pytorchjob", "runpod"],
)
def test_variables_form_one_job(network, option, rank_name, more):
    network.build(1)
    variables = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": 29500, **more}
    job = [Process(network.inside(0, program(f"{BRIEF} {option}")), {**variables, rank_name: rank}) for rank in (0, 1)]
    assert_passed(job[0].wait())
    assert len(job[0].so_far().ranks) == 2 and job[1].wait().code == 0


def test_variables_that_are_merely_present_leave_a_process_alone():
    result = run(BRIEF, {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), "RANK": 1, "WORLD_SIZE": 2})
    assert_passed(result)
    assert "there is one rank, so no link was tested" in result.out


def test_job_join_without_variables_is_refused():
    result = run(f"{BRIEF} --job join")
    assert result.code == 6 and "--job join found no launcher" in result.failures[0]
