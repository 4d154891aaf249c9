"""Real NCCL with many ranks on this machine's first GPU."""

import functools
import re
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, TIMEOUT_SECONDS, run, start_job

VARIABLES = {
    "CUDA_VISIBLE_DEVICES": 0,
    "NCCL_SOCKET_IFNAME": "lo",
    "NCCL_IB_DISABLE": 1,
    "NCCL_MAX_CTAS": 4,  # so that all ranks' kernels fit the GPU at once
}
EIGHT_GPUS = BUILD / "tests/eight_gpus.so"  # shows the GPU as eight, and ends a process that mixes them up
SHARING = {"NCCL_MULTI_RANK_GPU_ENABLE": 1, "LD_PRELOAD": EIGHT_GPUS}

GPU_COUNT = len(re.findall(r"^GPU \d+:", subprocess.getoutput("nvidia-smi -L"), re.MULTILINE))
has_gpu = GPU_COUNT > 0
needs_gpu = pytest.mark.skipif(not has_gpu, reason="needs a GPU")


def on_nccl(line):
    return f"{line} --backend nccl" + ("" if " -T " in line else " -T 40")


def versions_in(result):
    """Of the headers and of the library."""
    return tuple(map(int, re.search(r"nccl-headers=(\d+) nccl-library=(\d+)", result.out).groups()))


@functools.cache
def nccl_versions():
    return versions_in(run(on_nccl("all_reduce_perf -b 8 -e 8"), VARIABLES))


def require_sharing():
    if nccl_versions()[1] < 23000:
        pytest.skip("ranks of one node can share a GPU from NCCL 2.30")


def run_sharing(line, env=None):
    """In one process, whose ranks' kernels run together."""
    require_sharing()
    return run(on_nccl(line), {**VARIABLES, **SHARING, **(env or {})})


def start_nodes(size, line, env=lambda rank: {}):
    """Each process is a node to NCCL, so they talk over sockets. They take turns at the GPU, which is slow."""
    return start_job(size, on_nccl(line), lambda rank: {**VARIABLES, **env(rank)})


def run_nodes(size, line, env=lambda rank: {}, timeout=TIMEOUT_SECONDS):
    return [process.wait(timeout) for process in start_nodes(size, line, env)]


def bad_nic(fault):
    source = Path(__file__).with_name("bad_nic.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", "bad_nic.so", "-ldl"], check=True)
    return {"LD_PRELOAD": Path("bad_nic.so").resolve(), "BAD_NIC": fault}
