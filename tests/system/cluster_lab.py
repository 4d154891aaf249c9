"""Runs cluster_check on the host backend in shaped namespaces, and reads its files.

Speeds are judged only where tc sets them, far below what two busy cores reach.
"""

import json
from pathlib import Path

from harness import TIMEOUT_SECONDS, Process, program, rendezvous_variables

FILES = "--record record.json --bad-hosts bad --prometheus metrics.prom"
# A fault that stands for health inside one process, where busy cores would scatter speeds more than a hundredfold.
PACED = "slow,seconds=0.003"
RATE = 20  # Mbit/s
MTU = 4000  # large, as each packet wakes its receiver
GIGABYTES_PER_SECOND = RATE / 8000


def record(folder="."):
    return json.loads(Path(folder, "record.json").read_text())


def findings(folder="."):
    return [(found["kind"], found["hosts"], found["blamed"]) for found in record(folder)["findings"]]


def components(folder="."):
    return [(found["component"]["kind"], found["component"]["name"]) for found in record(folder)["findings"]]


def assert_host_or_its_leaf(result, host):
    """For a host that is alone under its leaf."""
    assert_verdict(result, "FAIL", 7)
    assert (findings(), components()) == ([("slow", [f"n{host}"], False)], [("host", None)])
    assert record()["findings"][0]["alternatives"] == [{"kind": "leaf", "name": f"leaf{host}", "hosts": [f"n{host}"]}]
    assert f"host n{host} or its leaf, leaf{host}, " in result.out


def assert_verdict(result, verdict, code, bad_hosts="", folder="."):
    """The screen, the exit code, all three files and the record judged again must agree."""
    seen = (result.code, record(folder)["verdict"], Path(folder, "bad").read_text())
    assert seen == (code, verdict, bad_hosts), result.out
    assert f"\nVerdict: {verdict}" in result.out
    assert f'busbar_cluster_verdict{{verdict="{verdict}"}} 1\n' in Path(folder, "metrics.prom").read_text()
    again = Process(program("cluster_check --judge record.json --bad-hosts bad-again"), cwd=folder).wait()
    assert f"\nVerdict: {verdict}" in again.out and Path(folder, "bad-again").read_text() == bad_hosts, again.out


class Lab:
    """Hosts n0, n1 and so on, whose links all have the same rate until a test changes one."""

    def __init__(self, network, hosts, per_leaf=None, folder="."):
        self.network = network.build(hosts, per_leaf, MTU)
        self.hosts, self.per_leaf, self.folder = hosts, per_leaf, Path(folder)
        self.folder.mkdir(exist_ok=True)
        self.job = []
        for host in range(hosts):
            network.shape(host, RATE, RATE)

    def topology(self):
        """The option that gives it, in Slurm's format."""
        leaves = range(self.hosts // self.per_leaf)
        spans = [f"{leaf * self.per_leaf}-{(leaf + 1) * self.per_leaf - 1}" for leaf in leaves]
        lines = [f"SwitchName=leaf{leaf} Nodes=n[{spans[leaf]}]\n" for leaf in leaves]
        (self.folder / "topology.conf").write_text("".join(lines) + f"SwitchName=spine Switches=leaf[0-{leaves[-1]}]\n")
        return "--topology topology.conf"

    def start(self, options="", env=lambda host: {}):
        command = program(f"cluster_check -b 128K -n 3 --tolerance 30 {FILES} {options}")
        self.job = []
        for host in range(self.hosts):
            variables = {**rendezvous_variables(host, self.hosts, 29500, self.network.address(0)), **env(host)}
            self.job.append(Process(self.network.inside(host, command), variables, cwd=self.folder))

    def wait(self, timeout=TIMEOUT_SECONDS):
        first, *others = [process.wait(timeout) for process in self.job]
        assert [other.code for other in others] == [first.code] * len(others), first.out
        print(first.out)
        return first

    def check(self, options="", env=lambda host: {}, timeout=TIMEOUT_SECONDS):
        self.start(options, env)
        return self.wait(timeout)
