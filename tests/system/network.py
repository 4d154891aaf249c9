"""Test hosts in network namespaces, joined by bridges that have a namespace of their own."""

import itertools
import os
import subprocess

import pytest


def ip(*arguments):
    subprocess.run(["ip", *map(str, arguments)], check=True, capture_output=True)


def limit_rate(namespace, device, mbit):
    """The burst is small, so that a short probe sees the rate. The queue is long, so that TCP loses nothing."""
    bucket = f"tbf rate {mbit}mbit burst 16kb limit 8mb"
    subprocess.run(["tc", "-n", namespace, "qdisc", "replace", "dev", device, "root", *bucket.split()], check=True)


class Network:
    """Host i has the address 10.77.0.(i + 1) at eth0. Nothing in it can reach this machine's own network."""

    numbers = itertools.count()

    def __init__(self):
        self.prefix = f"busbar{os.getpid()}-{next(Network.numbers)}"
        self.switch = f"{self.prefix}-switch"
        self.namespaces = []

    def build(self, hosts, per_leaf=None, mtu=1500):
        """With `per_leaf`, that many hosts in a row share a leaf switch, and each leaf has an uplink to the spine."""
        self._add_namespace(self.switch)
        ip("-n", self.switch, "link", "add", "bridge0", "up", "type", "bridge")
        for leaf in range(hosts // per_leaf if per_leaf else 0):
            self._add_leaf(leaf, mtu)
        for host in range(hosts):
            self.add_host(host, f"leaf{host // per_leaf}" if per_leaf else "bridge0", mtu)
        return self

    def add_host(self, host, bridge, mtu):
        name = self._add_namespace(self.namespace(host))
        ip("-n", self.switch, "link", "add", f"port{host}", "type", "veth", "peer", "eth0", "netns", name)
        ip("-n", self.switch, "link", "set", f"port{host}", "master", bridge, "mtu", mtu, "up")
        ip("-n", name, "address", "add", f"{self.address(host)}/24", "dev", "eth0")
        ip("-n", name, "link", "set", "eth0", "mtu", mtu, "up")

    def _add_leaf(self, leaf, mtu):
        ip("-n", self.switch, "link", "add", f"leaf{leaf}", "up", "type", "bridge")
        ip("-n", self.switch, "link", "add", f"up{leaf}", "type", "veth", "peer", f"down{leaf}")
        ip("-n", self.switch, "link", "set", f"up{leaf}", "master", f"leaf{leaf}", "mtu", mtu, "up")
        ip("-n", self.switch, "link", "set", f"down{leaf}", "master", "bridge0", "mtu", mtu, "up")

    def _add_namespace(self, name):
        try:
            ip("netns", "add", name)
        except (OSError, subprocess.CalledProcessError):
            if os.environ.get("CI") or self.namespaces:
                raise
            pytest.skip("network namespaces need root and iproute2")
        self.namespaces.append(name)
        ip("-n", name, "link", "set", "lo", "up")
        return name

    def namespace(self, host):
        return f"{self.prefix}-{host}"

    def use_reno(self, host):
        """Every kernel has it. Under BBR, flows that share a link scatter more."""
        subprocess.run(self.inside(host, ["sysctl", "-qw", "net.ipv4.tcp_congestion_control=reno"]), check=True)

    def switch_of(self, host):
        return self.switch

    @staticmethod
    def address(host):
        return f"10.77.0.{host + 1}"

    def inside(self, host, command):
        return ["ip", "netns", "exec", self.namespace(host), *command]

    def shape(self, host, send_mbit, receive_mbit):
        limit_rate(self.namespace(host), "eth0", send_mbit)
        limit_rate(self.switch_of(host), f"port{host}", receive_mbit)

    def shape_uplink(self, leaf, mbit):
        for device in (f"up{leaf}", f"down{leaf}"):
            limit_rate(self.switch, device, mbit)

    def cut(self, first, second):
        """Packets between the two vanish, as in a switch: neither host gets an error."""
        for host, peer in ((first, second), (second, first)):
            nowhere = "02:00:00:00:00:99"
            ip("-n", self.namespace(host), "neighbour", "replace", self.address(peer), "lladdr", nowhere, "dev", "eth0")

    def remove(self):
        for name in self.namespaces:
            ip("netns", "delete", name)
