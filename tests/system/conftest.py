import contextlib

import pytest

from cluster_lab import Lab
from harness import end_test
from network import Network
from one_gpu import bad_nic


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Each test runs in an empty folder, and leaves no process behind."""
    monkeypatch.chdir(tmp_path)
    yield
    end_test()


@pytest.fixture(scope="session")
def even(tmp_path_factory):
    """Variables that slow every link alike. Left alone, loopback on busy cores scatters more than a hundredfold."""
    with contextlib.chdir(tmp_path_factory.mktemp("even")):
        return bad_nic("slow")


@pytest.fixture
def network():
    """Call build(hosts) on it."""
    hosts = Network()
    yield hosts
    hosts.remove()


@pytest.fixture
def new_lab():
    """Builds a Lab in a network of its own."""
    networks = []

    def build(hosts, per_leaf=None, folder=".", fabric=Network):
        networks.append(fabric())
        return Lab(networks[-1], hosts, per_leaf, folder)

    yield build
    for network in networks:
        network.remove()
