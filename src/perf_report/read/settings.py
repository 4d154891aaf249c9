"""Which environment variables a report may show. src/util/environment.cc has the same rules, for the programs."""

from __future__ import annotations

import re

_AFFECTS_RUN = re.compile(
    r"(?:NCCL|RCCL|CUDA|UCX|FI|OFI|GDRCOPY|SHARP|MELLANOX|MLX5|NVSHMEM|HSA|HIP|ROCR)_"
    r"|OMPI_MCA_(?:pml|btl|mtl|coll)|LD_PRELOAD|LD_LIBRARY_PATH|NVIDIA_VISIBLE_DEVICES"
)
_SECRET_MARKS = ("TOKEN", "SECRET", "PASS", "PWD", "KEY", "CRED", "AUTH", "COOKIE", "PRIVATE", "BEARER")
_HARMLESS_WORDS = ("PKEY", "BYPASS", "PASSTHROUGH")


def is_reportable_setting(name: str, value: str) -> bool:
    """nccl-tests writes the whole environment into -J, and a report gets passed around."""
    return bool(_AFFECTS_RUN.match(name)) and not looks_secret(name, value)


def looks_secret(name: str, value: str) -> bool:
    has_login = ":" in value.rpartition("@")[0]  # user:password@host, or https://token@host
    has_query = "?" in value.partition("://")[2]  # a signed URL
    inner_names = value.rpartition("=")[0]  # user=me,password=word
    return has_login or has_query or _names_a_secret(name) or _names_a_secret(inner_names) or _labels_a_secret(value)


def _labels_a_secret(value: str) -> bool:
    """As in `Authorization: word`, `{"password":"word"}` or `--token word`. A folder in a list of paths is no label."""
    labels = re.split(r"[: \t\n\"']", value)[:-1]
    return any(_names_a_secret(label) for label in labels if not label.startswith("/"))


def _names_a_secret(name: str) -> bool:
    words = (word for word in name.upper().split("_") if word not in _HARMLESS_WORDS)
    return any(mark in word for word in words for mark in _SECRET_MARKS)
