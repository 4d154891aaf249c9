"""A routed fabric of leaves and spines, in which the kernel hashes each flow onto one of a leaf's uplinks."""

import subprocess
from pathlib import Path

import pytest

from network import Network, ip, limit_rate

ROUTER = [
    "net.ipv4.ip_forward=1",
    "net.ipv4.conf.all.rp_filter=0",
    "net.ipv4.conf.default.rp_filter=0",
    "net.ipv4.fib_multipath_hash_seed=7",
]


def join(first, first_device, second, second_device, mtu):
    ip("-n", first, "link", "add", first_device, "type", "veth", "peer", second_device, "netns", second)
    ip("-n", first, "link", "set", first_device, "mtu", mtu, "up")
    ip("-n", second, "link", "set", second_device, "mtu", mtu, "up")


class HashedNetwork(Network):
    """It is 1:1: there are as many spines as a leaf has hosts, and each leaf has one uplink to each spine."""

    # Addresses alone, and with a fixed seed, so that the same flows collide in every run of a test.
    hashing = "net.ipv4.fib_multipath_hash_policy=0"

    def build(self, hosts, per_leaf, mtu=1500):
        if not Path("/proc/sys/net/ipv4/fib_multipath_hash_seed").exists():
            pytest.skip("needs multipath routes with a seed, from Linux 6.11")
        self.per_leaf, self.leaves = per_leaf, hosts // per_leaf
        for spine in range(per_leaf):
            self._add_router(self._spine(spine), f"10.77.1.{spine + 1}")
        for leaf in range(self.leaves):
            self._add_leaf(leaf, mtu)
        for host in range(hosts):
            self._add_routed_host(host, mtu)
        return self

    def _spine(self, spine):
        return f"{self.prefix}-spine{spine}"

    def _leaf(self, leaf):
        return f"{self.prefix}-leaf{leaf}"

    def _add_router(self, name, address):
        self._add_namespace(name)
        ip("-n", name, "address", "add", address, "dev", "lo")
        subprocess.run(["ip", "netns", "exec", name, "sysctl", "-qw", *ROUTER, self.hashing], check=True)

    def _add_leaf(self, leaf, mtu):
        self._add_router(self._leaf(leaf), f"10.77.2.{leaf + 1}")
        for spine in range(self.per_leaf):
            join(self._leaf(leaf), f"up{spine}", self._spine(spine), f"down{leaf}", mtu)
        ip("-n", self._leaf(leaf), "route", "add", "default", *self._hops(self.per_leaf))

    def _hops(self, spines):
        words = []
        for spine in range(spines):
            words += ["nexthop", "via", f"10.77.1.{spine + 1}", "dev", f"up{spine}", "onlink"]
        return words

    def _add_routed_host(self, host, mtu):
        leaf, address = host // self.per_leaf, self.address(host)
        by_leaf = ["via", f"10.77.2.{leaf + 1}", "onlink"]
        name = self._add_namespace(self.namespace(host))
        join(self._leaf(leaf), f"port{host}", name, "eth0", mtu)
        ip("-n", name, "address", "add", address, "dev", "eth0")
        ip("-n", name, "route", "add", "default", *by_leaf, "dev", "eth0")
        ip("-n", self._leaf(leaf), "route", "add", address, "dev", f"port{host}")
        for spine in range(self.per_leaf):
            ip("-n", self._spine(spine), "route", "add", address, *by_leaf, "dev", f"down{leaf}")

    def switch_of(self, host):
        return self._leaf(host // self.per_leaf)

    def shape_uplink(self, leaf, mbit):
        """The leaf's uplinks share that rate evenly."""
        for spine in range(self.per_leaf):
            self.shape_cable(leaf, spine, mbit / self.per_leaf)

    def shape_cable(self, leaf, spine, mbit):
        limit_rate(self._leaf(leaf), f"up{spine}", mbit)
        limit_rate(self._spine(spine), f"down{leaf}", mbit)

    def lose_cables(self, leaf, count):
        """Its last uplinks go down, and so no route to it or from it passes their spines."""
        hops = self._hops(self.per_leaf - count)
        ip("-n", self._leaf(leaf), "route", "replace", "default", *hops)
        for other in set(range(self.leaves)) - {leaf}:
            for host in range(leaf * self.per_leaf, (leaf + 1) * self.per_leaf):
                ip("-n", self._leaf(other), "route", "add", self.address(host), *hops)

    def kill_last_spine(self, spared_port):
        """It forwards nothing, but stays in the routes. That port takes the first, as over a management network."""
        for leaf in range(self.leaves):
            router = ["-n", self._leaf(leaf)]
            ip(*router, "route", "add", "default", "table", "9", *self._hops(1))
            for host in range(leaf * self.per_leaf, (leaf + 1) * self.per_leaf):
                ip(*router, "route", "add", self.address(host), "dev", f"port{host}", "table", "9")
            for end in ("sport", "dport"):
                ip(*router, "rule", "add", "ipproto", "tcp", end, spared_port, "table", "9")
        spine = self._spine(self.per_leaf - 1)
        subprocess.run(["ip", "netns", "exec", spine, "sysctl", "-qw", "net.ipv4.ip_forward=0"], check=True)


class PortHashedNetwork(HashedNetwork):
    """As real switches do, it takes in the ports, so each connection has a route of its own."""

    hashing = "net.ipv4.fib_multipath_hash_policy=1"
