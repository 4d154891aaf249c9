"""Test hosts in network namespaces, joined by a bridge that has a namespace of its own."""

import os
import subprocess

import pytest


def ip(*arguments):
    subprocess.run(["ip", *map(str, arguments)], check=True, capture_output=True)


class Network:
    """Host i has the address 10.77.0.(i + 1) at eth0. Nothing in it can reach this machine's own network."""

    def __init__(self):
        self.prefix = f"busbar{os.getpid()}"
        self.switch = f"{self.prefix}-switch"
        self.namespaces = []

    def build(self, hosts):
        try:
            self._add_namespace(self.switch)
        except (OSError, subprocess.CalledProcessError):
            if os.environ.get("CI"):
                raise
            pytest.skip("network namespaces need root and iproute2")
        ip("-n", self.switch, "link", "add", "bridge0", "up", "type", "bridge")
        for host in range(hosts):
            name = self._add_namespace(self.namespace(host))
            ip("-n", self.switch, "link", "add", f"port{host}", "type", "veth", "peer", "eth0", "netns", name)
            ip("-n", self.switch, "link", "set", f"port{host}", "master", "bridge0", "up")
            ip("-n", name, "address", "add", f"{self.address(host)}/24", "dev", "eth0")
            ip("-n", name, "link", "set", "eth0", "up")
        return self

    def _add_namespace(self, name):
        ip("netns", "add", name)
        self.namespaces.append(name)
        ip("-n", name, "link", "set", "lo", "up")
        return name

    def namespace(self, host):
        return f"{self.prefix}-{host}"

    @staticmethod
    def address(host):
        return f"10.77.0.{host + 1}"

    def inside(self, host, command):
        return ["ip", "netns", "exec", self.namespace(host), *command]

    def shape(self, host, send_mbit, receive_mbit):
        for namespace, device, rate in (
            (self.namespace(host), "eth0", send_mbit),
            (self.switch, f"port{host}", receive_mbit),
        ):
            bucket = f"tbf rate {rate}mbit burst 128kb latency 200ms"
            ip("netns", "exec", namespace, "tc", "qdisc", "replace", "dev", device, "root", *bucket.split())

    def cut(self, first, second):
        """Packets between the two vanish, as in a switch: neither host gets an error."""
        for host, peer in ((first, second), (second, first)):
            nowhere = "02:00:00:00:00:99"
            ip("-n", self.namespace(host), "neighbour", "replace", self.address(peer), "lladdr", nowhere, "dev", "eth0")

    def remove(self):
        for name in self.namespaces:
            ip("netns", "delete", name)
