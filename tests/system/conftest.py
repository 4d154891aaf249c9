import pytest

from harness import Process, reserved_ports
from network import Network


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Each test runs in an empty folder, and leaves no process behind."""
    monkeypatch.chdir(tmp_path)
    yield
    while Process.started:
        Process.started.pop().end()
    while reserved_ports:
        reserved_ports.pop().close()


@pytest.fixture
def network():
    """Call build(hosts) on it."""
    hosts = Network()
    yield hosts
    hosts.remove()
