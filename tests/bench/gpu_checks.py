#!/usr/bin/env python3
"""Measures the GPU tests' figures in doc/contributing/measurements.md on this machine's first GPU.

It needs PyTorch, and NCCL 2.30 or later.

python3 tests/bench/gpu_checks.py [BUILDDIR]
"""

import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUILD = Path(sys.argv[1] if len(sys.argv) > 1 else "build").resolve()
ONE_GPU = {"CUDA_VISIBLE_DEVICES": "0", "NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": "1"}
SHARING = {"NCCL_MULTI_RANK_GPU_ENABLE": "1", "NCCL_MAX_CTAS": "4"}
SIDE = 8192


def check(*options, env=None):
    """The record, and the seconds from launch to exit."""
    with tempfile.TemporaryDirectory() as folder:
        command = [BUILD / "cluster_check", "--record", f"{folder}/record.json", *options]
        start = time.monotonic()
        subprocess.run(command, env={**os.environ, **ONE_GPU, **(env or {})}, capture_output=True, check=False)
        return json.loads(Path(folder, "record.json").read_text()), time.monotonic() - start


def plain_figures():
    """PyTorch's product of the same numbers over the same window, and the best of five plain cudaMemcpy."""
    import torch

    def seconds_of(work, times=1):
        began, ended = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        began.record()
        for _ in range(times):
            work()
        ended.record()
        ended.synchronize()
        return began.elapsed_time(ended) / 1e3 / times

    def copy_rate(target, source):
        return source.numel() / min(seconds_of(lambda: target.copy_(source, non_blocking=True)) for _ in range(5)) / 1e9

    one, other = (torch.zeros(1 << 30, dtype=torch.uint8, device="cuda") for _ in range(2))
    pinned = torch.zeros(256 << 20, dtype=torch.uint8).pin_memory()
    figures = {
        "memory": 2 * copy_rate(one, other),
        "to_gpu": copy_rate(one[: pinned.numel()], pinned),
        "from_gpu": copy_rate(pinned, one[: pinned.numel()]),
    }
    left, right = (torch.randint(-255, 256, (SIDE, SIDE), device="cuda").bfloat16() for _ in range(2))

    def multiply():
        torch.mm(left, right.T, out_dtype=torch.float32)

    multiply()
    each = seconds_of(multiply)
    seconds_of(multiply, round(0.2 / each))
    return {**figures, "compute": 2 * SIDE**3 / seconds_of(multiply, round(0.8 / each)) / 1e12}


def own_figures(record):
    runs = sorted(record["gpu_runs"], key=lambda run: run["figure"])
    best = {run["test"]: run for run in runs}
    return {
        **{test: best[test]["figure"] for test in ("memory", "compute")},
        **{way: best["host_link"][way] for way in ("to_gpu", "from_gpu")},
    }


def report_launches(title, launches):
    passes = sum(record["verdict"] == "PASS" for record, _ in launches)
    times = [seconds for _, seconds in launches]
    print(f"{title}: PASS in {passes} of {len(times)}, in {min(times):.1f} to {max(times):.1f} s")


def main():
    launches = [check() for _ in range(20)]
    report_launches("one rank", launches)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        plain = pool.apply(plain_figures)
    for name, theirs in plain.items():
        ours = sorted(own_figures(record)[name] for record, _ in launches)
        middle = statistics.median(ours)
        print(
            f"{name}: {middle:.1f} ({ours[0]:.1f} to {ours[-1]:.1f}), {middle / theirs:.1%} of the plain {theirs:.1f}"
        )
    report_launches("eight ranks", [check("-g", "8", env=SHARING) for _ in range(3)])
    for title, options, env in (("one rank", (), {}), ("eight ranks", ("-g", "8"), SHARING)):
        record, _ = check("--soak", "10s", *options, env=env)
        watts, limit = record["soak"]["gpus"][0]["mean_watts"], record["nodes"][0]["hardware"]["gpus"][0]["power_limit"]
        print(f"soak of {title}: {record['verdict']}, {watts:.0f} W, {watts / limit:.1%} of the limit of {limit:.0f}")


if __name__ == "__main__":
    main()
