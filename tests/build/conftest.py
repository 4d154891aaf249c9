import shutil
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "system"))

from harness import end_test, require_that
from network import Network
from pods import Pods
from trees import HAS_CUDA, Tree


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Each test runs in an empty folder, and leaves neither a process nor a build behind."""
    monkeypatch.chdir(tmp_path)
    yield
    end_test()
    shutil.rmtree(tmp_path)


@pytest.fixture
def tree(tmp_path):
    """A copy of the sources, on a machine with CUDA."""
    require_that(HAS_CUDA, "the CUDA toolkit and NCCL")
    return Tree.copy(tmp_path / "source")


@pytest.fixture
def any_tree(tmp_path):
    """The same on any machine: without CUDA it builds with CUDA=0."""
    return Tree.copy(tmp_path / "source")


@pytest.fixture(scope="session")
def image(tmp_path_factory):
    """What the Dockerfile's first stage hands to its second."""
    require_that(shutil.which("mpicxx"), "an MPI's development package")
    folder = tmp_path_factory.mktemp("image")
    Tree.copy(folder / "source").succeed(["scripts/container/install-programs", folder / "root"])
    shutil.rmtree(folder / "source")
    yield folder / "root"
    shutil.rmtree(folder)


@pytest.fixture
def pods(tmp_path):
    network = Network()
    try:
        yield Pods(network.build(Pods.COUNT), tmp_path)
    finally:
        network.remove()
