"""Builds small inputs in each format that perf_report reads."""

from __future__ import annotations

import io
import json
import tracemalloc
from pathlib import Path

from perf_report.model import Run
from perf_report.read.files import read_stream

REPOSITORY = Path(__file__).resolve().parents[2]
# Real logs and released files, which are no part of the repository. Tests skip where they are absent.
SHARED = REPOSITORY.parent / "shared"
MIB = 1 << 20
# Size to time in microseconds: two latency-bound sizes, then two bandwidth-bound ones.
TIMES = {2048: 10.0, 131072: 20.0, 8 * MIB: 120.0, 512 * MIB: 5000.0}
HEADER = (
    "#                       out-of-place                  in-place\n"
    "#  size  count  type  redop  root  time  algbw  busbw  #wrong  time  algbw  busbw  #wrong\n"
    "#  (B)  (elements)  (us)  (GB/s)  (GB/s)  (us)  (GB/s)  (GB/s)\n"
)


def footer(average: float) -> str:
    return f"# Out of bounds values : 0 OK\n# Avg bus bandwidth    : {average:.3g} \n#\n"


FOOTER = footer(69.0)  # of TIMES, with 4 ranks


def runs_in(content: str | bytes) -> list[Run]:
    return read_stream(io.BytesIO(content.encode() if isinstance(content, str) else content), "input").benchmarks


def only_run(content: str | bytes) -> Run:
    (run,) = runs_in(content)
    return run


def with_peak_memory(read):
    """What `read` returns, and the most bytes that it held."""
    tracemalloc.start()
    try:
        return read(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def lines_with(verdict, outcome):
    """Those of the table that `compare` printed, with single blanks."""
    return [" ".join(line.split()) for line in outcome.out.splitlines() if line.endswith(f"  {verdict}")]


def scaled(factor: float, *sizes: int) -> dict[int, float]:
    return {size: time * factor if size in sizes or not sizes else time for size, time in TIMES.items()}


def figures(size: int, time: float, ranks: int = 4) -> tuple[float, float, float]:
    algbw = size / time / 1000
    return time, algbw, algbw * 2 * (ranks - 1) / ranks


def preamble(collective="all_reduce", ranks=4, model="Acme G1", nccl=22803, sizes=tuple(TIMES), host="node-a") -> str:
    """`host` may be several, with blanks between them, which then share the ranks."""
    hosts = [name for name in host.split() for _ in range(ranks // len(host.split()))]
    factor = sizes[1] // sizes[0] if len(sizes) > 1 else 2
    return (
        f"# nccl-tests version 2.19.6 nccl-headers=22803 nccl-library={nccl}\n"
        f"# Collective test starting: {collective}_perf\n"
        f"# nThread 1 nGpus 1 minBytes {sizes[0]} maxBytes {sizes[-1]} step: {factor}(factor) warmup iters: 1 "
        "iters: 20 agg iters: 1 validation: 1 graph: 0\n#\n# Using devices\n"
    ) + "".join(
        f"#  Rank {rank:2} Group  0 Pid {700 + rank:6} on {hosts[rank]:>10} device {rank:2} "
        f"[0000:{0x1B + rank:02x}:00] {model}\n"
        for rank in range(ranks)
    )


def row(size: int, time: float, ranks: int = 4, wrong: int = 0) -> str:
    cell = "  {:7.2f}  {:6.2f}  {:6.2f}  {:6}".format(*figures(size, time, ranks), wrong)
    return f"{size:12}  {size // 4:12}     float     sum      -1{cell}{cell}\n"


def rows(times=TIMES, ranks: int = 4) -> str:
    return "".join(row(size, time, ranks) for size, time in times.items())


def table(times=TIMES, ranks: int = 4) -> str:
    average = sum(figures(size, time, ranks)[2] for size, time in times.items()) / len(times)
    return HEADER + rows(times, ranks) + footer(average)


def text_log(times=TIMES, ranks: int = 4, **identity) -> str:
    return preamble(ranks=ranks, sizes=tuple(times), **identity) + table(times, ranks)


def j_document(**overrides) -> dict:
    def result(size: int, time: float) -> dict:
        cell = {**dict(zip(("time", "alg_bw", "bus_bw"), figures(size, time))), "nwrong": 0.0}
        operation = {"size": size, "count": size // 4, "type": "float", "redop": "sum", "root": "    -1"}
        return {**operation, "out_of_place": cell, "in_place": dict(cell)}

    devices = [{"group": 0, "pid": 700 + rank, "hostname": "node-a", "device_info": "Acme G1"} for rank in range(4)]
    return {
        "version": 3,
        "args": ["/opt/bin/all_reduce_perf_mpi", "-J", "out.json"],
        "env": ["NCCL_ALGO=Ring"],
        "nccl_version": 22803,
        "config": {"nthreads": 1, "ngpus": 1, "iterations": 20, "devices": devices},
        "results": [result(size, time) for size, time in TIMES.items()],
        "out_of_bounds": {"count": 0, "okay": "true"},
        "average_bus_bandwidth": {"bandwidth": 68.9, "okay": "unchecked"},
        "errors": [""],
        "end_time": "2026-01-31 12:00:00",
        **overrides,
    }


def j_file(**overrides) -> str:
    return json.dumps(j_document(**overrides), indent=1)


def _record(kind: str, **keys) -> str:
    common = {
        "format": "busbar-record",
        "version": 1,
        "kind": kind,
        "backend": "nccl",
        "versions": {"busbar": "0.1.0", "nccl": "2.28.3", "driver": "580.1", "mpi": None},
        "settings": {"NCCL_ALGO": "Ring"},
        "devices": [{"rank": rank, "host": "node-a", "model": "Acme G1"} for rank in range(4)],
        "outcome": {"status": "pass", "exit_code": 0, "message": ""},
    }
    return json.dumps({**common, **keys}, indent=1)


def benchmark_record(times=TIMES, iterations=(), **overrides) -> str:
    def entry(size: int, time: float) -> dict:
        cell = dict(zip(("time_us", "algbw", "busbw"), figures(size, time)))
        cell.update(wrong=0, iterations_us=[time * share for share in iterations])
        operation = {"size": size, "count": size // 4, "type": "float", "redop": "sum", "root": -1}
        return {**operation, "out_of_place": cell, "in_place": cell}

    keys = {"collective": "all_reduce", "ranks": 4, "rows": [entry(size, time) for size, time in times.items()]}
    return _record("benchmark", **{**keys, **overrides})


def cluster_record(nodes: list[str], rails: int = 2, slow=None, hung=None, **overrides) -> str:
    """As of 0.1.0. Each node sends to its two neighbours at 48 GB/s. `slow` and `hung` are a (node, rail) each."""

    def measurement(sender: str, receiver: str, rail: int) -> dict:
        ends = {(sender, rail), (receiver, rail)}
        status, busbw = ("hang", None) if hung in ends else ("ok", 20.0 if slow in ends else 48.0)
        link = {"stage": "rail", "test": "send", "hosts": [sender, receiver], "gpus": [rail]}
        return {**link, "status": status, "busbw": busbw}

    blamed = [fault[0] for fault in (slow, hung) if fault]
    keys = {
        "verdict": "FAIL" if blamed else "PASS",
        "nodes": [{"name": node} for node in nodes],
        "measurements": [
            measurement(node, nodes[(index + step) % len(nodes)], rail)
            for index, node in enumerate(nodes)
            for step in (1, -1)
            for rail in range(rails)
        ],
        "findings": [
            {"kind": "slow", "hosts": [node], "blamed": True, "summary": f"{node} is at fault", "next_step": "drain it"}
            for node in blamed
        ],
        "bad_hosts": blamed,
        **({"outcome": {"status": "fail", "exit_code": 7, "message": "verdict FAIL"}} if blamed else {}),
    }
    return _record("cluster_check", **{**keys, **overrides})
