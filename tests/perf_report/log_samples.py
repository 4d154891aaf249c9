"""Builds the logs of a folder of runs, each of one size."""

import re
from itertools import combinations
from pathlib import Path

from report_samples import HEADER, MIB, footer

H100 = "NVIDIA H100 80GB HBM3"
FIVE_HOSTS = [f"gpu0{number}" for number in range(1, 6)]
PARAMETERS = "# nThread 1 nGpus 1 warmup iters: 5 iters: 20 agg iters: 1 validation: 1 graph: 0\n# Using devices\n"


def log(hosts, busbw=48.0, *, gpus=8, collective="all_reduce", named=True, size=1024 * MIB, info=(), model=H100):
    """`gpus` may be a function of the host. `info` has NCCL's messages."""
    places = [(host, gpu) for host in hosts for gpu in range(gpus(host) if callable(gpus) else gpus)]
    share = (len(places) - 1) / len(places)
    algbw = busbw / ({"all_reduce": 2 * share, "sendrecv": 1}.get(collective, share) or 1)
    count = size // 4
    if collective in ("all_gather", "alltoall"):
        size -= size % (16 * len(places))
        count = size // 4 // len(places)
    cell = f"  {size / algbw / 1000:.1f}  {algbw:.2f}  {busbw:.2f}"
    redop = "none" if collective in ("all_gather", "alltoall") else "sum"
    in_place = "N/A" if collective in ("alltoall", "sendrecv") else 0
    return "".join(
        [
            f"# Collective test starting: {collective}_perf\n" if named else "",
            PARAMETERS,
            *(
                f"#  Rank {rank} Group 0 Pid 7 on {host} device {gpu} [0000:{gpu:02x}:00] {model}\n"
                for rank, (host, gpu) in enumerate(places)
            ),
            *(f"{hosts[0]}:7:7 [0] NCCL INFO {message}\n" for message in info),
            HEADER,
            f"  {size}  {count}  float  {redop}  -1{cell}  0{cell}  {in_place}\n",
            footer(busbw),
        ]
    )


def variable(setting):
    return "{} set by environment to {}.".format(*setting.split("="))


def connection(path):
    return f"Channel 00/0 : 0[0] -> 8[0] [send] via {path}"


def died_early(host):
    return (
        f"{PARAMETERS}{host}: Test CUDA failure common.cu:9 'system not yet initialized'\n"
        f" .. {host} pid 7: Test failure common.cu:8\n"
    )


def all_pairs(log_of, hosts=FIVE_HOSTS, prefix=""):
    return {f"{prefix}{'_'.join(pair)}.log": log_of(pair) for pair in combinations(hosts, 2)}


def by_job_number(logs):
    return {f"slurm-{number}.out": text for number, text in enumerate(logs.values(), 1000)}


def with_dead_node(dead):
    return by_job_number(all_pairs(lambda pair: died_early(dead) if dead in pair else log(pair, 480)))


def with_host_on_sockets(odd, hosts=FIVE_HOSTS):
    def log_of(pair):
        if odd in pair:
            return log(pair, 2, info=[variable("NCCL_IB_DISABLE=1"), "Using network Socket"])
        return log(pair, 480, info=[variable("NCCL_IB_DISABLE=0"), "Using network IB"])

    return all_pairs(log_of, hosts)


def unnamed_with_slow_node():
    """busbw / algbw is 1.75, and rounding takes it to either side."""
    rates = (468.1, 468.3, 468.4, 468.6, 234.1)
    return {f"{host}.log": log([host], busbw, named=False) for host, busbw in zip(FIVE_HOSTS, rates)}


def unchanged(text):
    return text


def two_unnamed_collectives(name_of, edit=unchanged):
    """all_gather among four hosts, and a far slower alltoall of the first with each. Logs of one name are joined."""
    logs = {}
    pairs = list(combinations(FIVE_HOSTS[:4], 2))
    for collective, busbw, members in (("all_gather", 176, pairs), ("alltoall", 40, pairs[:3])):
        for pair in members:
            name = name_of(collective, "_".join(pair))
            logs[name] = logs.get(name, "") + edit(log(pair, busbw, collective=collective, named=False))
    return logs


def unchecked(text):
    return re.sub(r"(\.\d\d)  0\b(?!\.)", r"\1  N/A", text).replace("validation: 1", "validation: 0")


def write_folder(logs):
    Path("logs").mkdir()
    for name, text in logs.items():
        Path("logs", name).parent.mkdir(exist_ok=True)
        Path("logs", name).write_text(text)
