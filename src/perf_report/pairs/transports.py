"""Picks the weakest transport that any rank of a run used, as that one sets the pace."""

from __future__ import annotations

from typing import NamedTuple

from ..model import Run
from ..read.facts import GPUDIRECT

SOCKETS = "NET/Socket"
_TCP = (SOCKETS, "HOST/TCP")
_NVLINK_BETWEEN_NODES = "P2P/MNNVL"
_HOST_MEMORY = ("SHM/", "HOST/memory")


class Transport(NamedTuple):
    # Empty if the log shows none.
    label: str = ""
    # The log names the network, but none of its connections.
    gpudirect_unknown: bool = False


def transport_of(run: Run, nodes: int) -> Transport:
    if nodes == 1:
        # NCCL names a network even where it uses none.
        return Transport(min(run.transports, key=_strength, default=""))
    networks = {f"NET/{name}" for name in run.networks}
    connections = {label for label in run.transports if not label.startswith(("P2P/", *_HOST_MEMORY))}
    if connections:
        return Transport(min(connections | (networks & {SOCKETS}), key=_strength))
    if _NVLINK_BETWEEN_NODES in run.transports:
        return Transport(_NVLINK_BETWEEN_NODES)
    label = min(networks, key=_strength, default="")
    return Transport(label, gpudirect_unknown=label not in ("", SOCKETS))


def _strength(label: str) -> tuple[bool, bool, bool, bool, str]:
    """From TCP, by networks without and with GPUDirect and by host memory, up to peer access."""
    return label.startswith("P2P/"), label.startswith(_HOST_MEMORY), label.endswith(GPUDIRECT), label not in _TCP, label
