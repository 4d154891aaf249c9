"""make install and make dist."""

import shutil
import tarfile

import pytest

from harness import ROOT
from trees import BENCHMARKS, PROGRAMS, SMALL, Tree, assert_passes, execute, require_git_checkout, succeed


def from_make_dist(folder):
    succeed(["make", "-C", ROOT, "dist", f"DISTDIR={folder}", "CUDA_HOME=/nowhere"])
    (tarball,) = folder.glob("busbar-*.tar.gz")
    top = tarball.name.removesuffix(".tar.gz")
    with tarfile.open(tarball) as archive:
        names = archive.getnames()
    assert {f"{top}/{name}" for name in ("LICENSE", "tests/build/test_install.py", "scripts/demo")} <= set(names)
    assert not [name for name in names if not name.startswith(f"{top}/") or name.endswith((".pyc", ".o", "_cache"))]
    succeed(["tar", "-C", folder, "-xf", tarball])
    return Tree(folder / top)


def from_git_url(folder):
    require_git_checkout()
    succeed(["git", "clone", "--depth=1", ROOT.as_uri(), folder / "clone"])
    return Tree(folder / "clone")


@pytest.mark.parametrize("obtain", [from_make_dist, pytest.param(from_git_url, marks=pytest.mark.rebuilds)])
def test_what_is_installed_runs_without_the_sources(obtain, tmp_path):
    tree = obtain(tmp_path)
    tree.make("install", f"PREFIX={tmp_path}/prefix")
    shutil.rmtree(tree.path)
    programs = tmp_path / "prefix/bin"

    for name in BENCHMARKS:
        assert_passes(execute([programs / name, *SMALL, "-g", 2, "--record", f"{name}.json"]), ranks=2)
    table = succeed([programs / "perf_report", "parse", "--strict", *(f"{name}.json" for name in BENCHMARKS)]).out
    assert {f"{line.split(',')[1]}_perf" for line in table.splitlines()[1:]} == set(BENCHMARKS)


@pytest.mark.rebuilds
def test_destdir_stages_files_that_everyone_can_use(any_tree, tmp_path):
    succeed(["chmod", "-R", "go=", any_tree.path])
    any_tree.succeed(["sh", "-c", 'umask 077; make -j2 install DESTDIR="$0"', tmp_path / "a stage"])
    prefix = tmp_path / "a stage/usr/local"
    assert {path.name for path in (prefix / "bin").iterdir()} == {*PROGRAMS, "perf_report"}
    assert (prefix / "share/doc/busbar/LICENSE").is_file()
    assert not [path for path in prefix.rglob("*") if path.stat().st_mode & 0o004 == 0]
    assert "compare" in succeed([prefix / "bin/perf_report", "--help"]).out
