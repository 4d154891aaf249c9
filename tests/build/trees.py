"""Source trees outside the checkout, built through the compiler cache that the checkout's own build has filled."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, ROOT, Process

BUILD_TIMEOUT_SECONDS = 1200  # for a build with a cold cache on a busy machine
SM_90 = "-gencode=arch=compute_90,code=sm_90"
# One per line of the catalog, so that a new collective needs no change here. system/expectations.py names those of
# nccl-tests, which must stay.
CATALOG = (ROOT / "src/collectives/catalog.def").read_text()
BENCHMARKS = [f"{name}_perf" for name in re.findall(r"(?m)^BUSBAR_COLLECTIVE\((\w+)\)", CATALOG)]
PROGRAMS = [*BENCHMARKS, "comm_ops_perf", "cluster_check"]
SMALL = ["--backend", "host", "-b", "1K", "-e", "4K", "-f", "2", "-n", "2"]
COMPILER_CACHE = "ccache" if shutil.which("ccache") else ""
HAS_CUDA = (
    subprocess.run(["make", "-n", "-C", ROOT, "CUDA=1"], capture_output=True, timeout=BUILD_TIMEOUT_SECONDS).returncode
    == 0
)


def require_git_checkout():
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        pytest.skip("needs a git checkout")


def cached_settings():
    """The variables that make a tree's compiler commands equal to the checkout's. ccache also compares the locale."""
    settings = {name: value for name, value in os.environ.items() if name.startswith(("CCACHE_", "LANG", "LC_"))}
    settings.update({name: os.environ[name] for name in ("CUDA_HOME", "NCCL_HOME") if name in os.environ})
    settings.update(NVCC_GENCODE=SM_90, MAKEFLAGS=f"LAUNCHER={COMPILER_CACHE}", CUDA=int(HAS_CUDA))
    command = BUILD / "obj/compile.setting"
    return {**settings, "WERROR": int(command.exists() and "-Werror" in command.read_text())}


def execute(command, env=None, **options):
    return Process([str(word) for word in command], env, **options).wait(BUILD_TIMEOUT_SECONDS)


def succeed(command, env=None, **options):
    result = execute(command, env, **options)
    assert result.code == 0, result.out + result.err
    return result


def assert_passes(result, ranks):
    assert result.code == 0, result.out + result.err
    assert len(result.ranks) == ranks and result.rows
    assert result.out.count("# Out of bounds values : 0 OK") == 1


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def path_with(folder):
    return f"{folder}:{os.environ['PATH']}"


class Tree:
    def __init__(self, path):
        self.path = Path(path)
        self.build = self.path / "build"

    @classmethod
    def copy(cls, path):
        """Only what .dockerignore lets into an image."""
        path.mkdir()
        kept = [line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")]
        succeed(["cp", "-R", *(ROOT / name for name in kept if (ROOT / name).exists()), path])
        return cls(path)

    @classmethod
    def from_git_archive(cls, path):
        require_git_checkout()
        succeed(["git", "-C", ROOT, "archive", f"--prefix={path.name}/", "-o", f"{path}.tar", "HEAD"])
        succeed(["tar", "-C", path.parent, "-xf", f"{path}.tar"])
        return cls(path)

    def execute(self, command, env=None):
        return execute(command, {**cached_settings(), **(env or {})}, cwd=self.path)

    def succeed(self, command, env=None):
        return succeed(command, {**cached_settings(), **(env or {})}, cwd=self.path)

    def make(self, *arguments, env=None):
        """Gives the names of the files that it compiled or linked."""
        lines = self.succeed(["make", "-j2", *arguments], env).out.splitlines()
        return {Path(line.split()[1]).name for line in lines if line.startswith(("Compiling ", "Linking "))}

    def plan(self, *arguments, env=None):
        """The command that make would run for each file, by the file's name."""
        commands = [line.split() for line in self.succeed(["make", "-n", *arguments], env).out.splitlines()]
        return {Path(words[-1]).name: words for words in commands if words[-2:-1] == ["-o"]}

    def refusal(self, *arguments, env=None):
        result = self.execute(["make", *arguments], env)
        assert result.code == 2 and not self.build.exists()
        return result.err

    def toolkit(self):
        """The CUDA folder, the nccl.h and the libnccl that make finds here."""
        show = "--eval=show: ; @echo $(CUDA_HOME) $(NCCL_HEADER) $(NCCL_LIBRARY)"
        return [Path(word) for word in self.succeed(["make", show, "show"]).out.split()]

    def nccl_wheel(self, folder):
        """This machine's NCCL, laid out as pip does: there is no libnccl.so."""
        _, header, library = self.toolkit()
        (folder / "lib").mkdir(parents=True)
        (folder / "lib/libnccl.so.2").symlink_to(library)
        (folder / "include").mkdir()
        succeed(["cp", "-RLp", *header.parent.glob("nccl*"), folder / "include"])
        return folder


def loaded_libraries(program, env=None):
    lines = succeed(["ldd", program], {"LD_LIBRARY_PATH": "", **(env or {})}).out.splitlines()
    return {words[0]: words[2] for words in map(str.split, lines) if "=>" in words}
