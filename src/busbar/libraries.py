"""Finds the NCCL and cuBLAS of this Python environment. Importing PyTorch to ask would take seconds."""

from __future__ import annotations

import ctypes
import functools
import importlib.util
import sys
from pathlib import Path

NCCL = "libnccl.so.2"
# Where NVIDIA's wheels for CUDA 13 and 12 put their libraries, and where some builds of PyTorch bundle them.
FOLDERS_OF_WHEELS = ["nvidia/nccl/lib", "nvidia/cu13/lib", "nvidia/cublas/lib", "torch/lib"]


@functools.cache
def library_folders() -> list[Path]:
    """Those beside PyTorch come first, as it looks there first."""
    torch = importlib.util.find_spec("torch")
    sites = [Path(torch.origin).parents[1]] if torch and torch.origin else []
    sites += [Path(entry).absolute() for entry in sys.path]
    folders = [site / folder for site in sites for folder in FOLDERS_OF_WHEELS]
    if Path(sys.prefix, "conda-meta").is_dir():
        folders.append(Path(sys.prefix, "lib"))
    return folders


def find(*names: str) -> Path | None:
    places = (folder / name for folder in library_folders() for name in names)
    return next((place for place in places if place.is_file()), None)


def system_nccl_problem() -> str | None:
    """Why the loader finds none by itself, in LD_LIBRARY_PATH or on the system."""
    try:
        ctypes.CDLL(NCCL)
    except OSError as error:
        return str(error)
    return None
