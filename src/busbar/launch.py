"""The wheel's commands. Each becomes its compiled program, which so keeps the launcher's pid, signals and files."""

from __future__ import annotations

import functools
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from . import libraries

PROGRAMS = Path(__file__).with_name("programs")
EXIT_UNAVAILABLE = 5


def refuse(reason: str) -> NoReturn:
    print(f"# busbar: {reason}", file=sys.stderr)
    sys.exit(EXIT_UNAVAILABLE)


def choose_libraries(cuda_major: str) -> None:
    nccl = libraries.find(libraries.NCCL)
    if nccl:
        # Last, so that an NCCL which the user has put there wins.
        folders = [os.environ.get("LD_LIBRARY_PATH"), str(nccl.parent)]
        os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, folders))
    elif problem := libraries.system_nccl_problem():
        refuse(
            f"there is no NCCL in {sys.prefix}, in LD_LIBRARY_PATH or on the system ({problem}). "
            f"Install busbar beside PyTorch, or run: pip install nvidia-nccl-cu{cuda_major}"
        )
    os.environ["BUSBAR_PYTHON_NCCL"] = str(nccl or "none")
    cublas = libraries.find(f"libcublas.so.{cuda_major}", "libcublas.so.13", "libcublas.so.12")
    if cublas and not os.environ.get("BUSBAR_CUBLAS_LIBRARY"):
        os.environ["BUSBAR_CUBLAS_LIBRARY"] = str(cublas)


def become(name: str) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback
    cuda_major = (PROGRAMS / "cuda_major").read_text()
    if cuda_major:
        choose_libraries(cuda_major)
    # Python ignores these, and exec keeps that. A program sets them itself only once its watchdog starts.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    try:
        os.execv(PROGRAMS / name, sys.argv)
    except OSError as error:
        refuse(f"cannot start {PROGRAMS / name}: {error.strerror}")


def perf_report() -> int:
    from perf_report.cli import main

    return main(sys.argv[1:])


def __getattr__(name: str) -> Callable[[], NoReturn]:
    """Each compiled program is an entry point of this module."""
    if not (PROGRAMS / name).is_file():
        raise AttributeError(name)
    return functools.partial(become, name)
