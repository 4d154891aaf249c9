"""The host that is blamed is the right one, by a name that its scheduler knows. Each node has namespaces of its own."""

from pathlib import Path

import pytest

from cluster_lab import FILES, assert_verdict, findings, record
from harness import LAUNCHERS, Process, free_port, program, rendezvous_variables, require

CHECK = f"cluster_check -b 32K -n 1 --tolerance 99 {FILES}"


def slurms_variables_on(node):
    place = {"SLURM_TOPOLOGY_ADDR": f"spine.leaf0.{node}", "SLURM_TOPOLOGY_ADDR_PATTERN": "switch.switch.node"}
    return {"SLURMD_NODENAME": node, **place}


def on_machine(host, machine):
    """The start of a command. `host` may use the shell's variables, and `machine` is a digit."""
    require("unshare", "mount", "hostname", root=True)
    boot_id = f"00000000-0000-4000-8000-00000000000{machine}"
    own_id = f"echo {boot_id} >id.$$ && mount --bind id.$$ /proc/sys/kernel/random/boot_id"
    return ["unshare", "--uts", "--mount", "sh", "-c", f'hostname {host} && {own_id} && exec "$@"', "sh"]


def first_of(hosts, line, env, machine=None):
    """`hosts` has a host name for each process, or None if it never starts. `env` is a function of the rank."""
    port = free_port()

    def start(rank, host):
        variables = {**rendezvous_variables(rank, len(hosts), port), "NCCL_HOSTID": "", **env(rank)}
        return Process([*on_machine(host, machine or hosts.index(host)), *program(line)], variables)

    first, *_ = [start(rank, host) for rank, host in enumerate(hosts) if host]
    return first.wait()


def assert_n2_is_blamed_and_nobody_is_placed(result):
    assert_verdict(result, "FAIL", 7, "n2\n")
    assert [(node["scheduler_name"], node["location"]["switches"]) for node in record()["nodes"]] == [(None, [])] * 4
    assert "gave several machines SLURMD_NODENAME=" in result.out


def test_slurms_variables_that_mpich_copies_are_not_used(even):
    """The hosts are on one machine, as MPI could not join several over loopback."""
    require("mpiexec.hydra")
    command = [*on_machine("n$PMI_RANK", 1), *program(f"faulty flip,rank=2 {CHECK}")]
    job = Process([*LAUNCHERS["mpich"].split(), "-np", "4", *command], even | slurms_variables_on("n0"))
    assert_n2_is_blamed_and_nobody_is_placed(job.wait())


def test_a_name_that_several_machines_share_is_not_used(even):
    hosts = [f"n{node}" for node in range(4)]
    result = first_of(hosts, f"faulty flip,rank=2 {CHECK}", lambda rank: even | slurms_variables_on("gpu0"))
    assert_n2_is_blamed_and_nobody_is_placed(result)


def test_pods_of_one_machine_are_blamed_by_its_name(even):
    pods = [f"pod{pod}" for pod in range(4)]
    result = first_of(pods, f"faulty flip,rank=2 {CHECK}", lambda rank: {**even, "NODE_NAME": "gpu0"}, machine=1)
    assert_verdict(result, "FAIL", 7, "gpu0\n")


def test_hosts_that_differ_only_in_their_domains_are_blamed_by_their_full_names(even):
    result = first_of([f"gpu1.rack{rack}" for rack in range(4)], f"faulty flip,rank=2 {CHECK}", lambda rank: even)
    assert_verdict(result, "FAIL", 7, "gpu1.rack2\n")


@pytest.mark.parametrize(("local_size", "bad_hosts"), [(2, "rack2-gpu1\n"), ("", "")])
def test_an_incomplete_node_is_blamed_only_if_the_launcher_says_that_it_is(even, local_size, bad_hosts):
    """Otherwise the nodes might have 2, 2, 1 and 1 processes, and the last be missing."""
    hosts = ["gpu1.rack0"] * 2 + ["gpu1.rack1"] * 2 + ["gpu1.rack2", None]

    def env(rank):
        return {**even, "NODE_NAME": f"rack{rank // 2}-gpu1", "LOCAL_WORLD_SIZE": local_size}

    result = first_of(hosts, f"{CHECK} --join-timeout 4", env)
    assert (result.code, Path("bad").read_text()) == (7, bad_hosts)
    assert ("lost", ["gpu1.rack2"], bool(bad_hosts)) in findings()
    assert ("set LOCAL_WORLD_SIZE" in result.out) == (not bad_hosts)
