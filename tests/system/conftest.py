import pytest

from harness import end_test
from network import Network


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Each test runs in an empty folder, and leaves no process behind."""
    monkeypatch.chdir(tmp_path)
    yield
    end_test()


@pytest.fixture
def network():
    """Call build(hosts) on it."""
    hosts = Network()
    yield hosts
    hosts.remove()
