"""Two stand-in nodes of a Runpod cluster. Only ens1 joins them, but eth0 comes first."""

import subprocess

from harness import wait_until
from network import ip

ADDRESSES = ["10.65.0.2", "10.65.0.3"]


def is_running(namespace):
    return "state UP" in subprocess.check_output(["ip", "-n", namespace, "link", "show", "ens1"], text=True)


def build_runpod(network):
    network.build(2).cut(0, 1)
    ip("-n", network.namespace(0), "link", "add", "ens1", "type", "veth", "peer", "ens1", "netns", network.namespace(1))
    for node, address in enumerate(ADDRESSES):
        ip("-n", network.namespace(node), "address", "add", f"{address}/24", "dev", "ens1")
        ip("-n", network.namespace(node), "link", "set", "ens1", "up")
    # The kernel notes a carrier late, and NCCL looks for its interface only once.
    wait_until(lambda: all(is_running(network.namespace(node)) for node in (0, 1)))
    return network


def runpod_variables(node):
    """NCCL_HOSTID stands for the host name, which the namespaces share."""
    cluster = {"MASTER_ADDR": ADDRESSES[0], "MASTER_PORT": 29500, "NUM_NODES": 2, "NUM_TRAINERS": 1, "WORLD_SIZE": 2}
    return {**cluster, "NODE_RANK": node, "NODE_ADDR": ADDRESSES[node], "NCCL_HOSTID": f"node-{node}"}
