"""Cuts NCCL's log messages out of a line, and keeps the few facts that they give."""

from __future__ import annotations

import re

from ..model import Run
from .facts import GPUDIRECT, transport_label
from .settings import is_reportable_setting
from .table import REDOPS, TYPE_NAME

_ORIGIN = re.compile(r":\d+:\d+ \[-?\d+\] (?:\S+ ){0,2}[NR]CCL [A-Z]+ ")
_TIMESTAMP_AT_END = re.compile(r"\[[\d:. T-]{8,40}\] $")
_VALUE_BEFORE_HOST = re.compile(r"N/A|\de[+-]\d\d|\d+\.\d\d|-1|0|[1-9]\d*|" + "|".join(REDOPS))
# Another process's message can stop short at the end of a buffer, with the benchmark's own text behind it.
_OWN_TEXT = re.compile(rf"(?<=\s)\d+ +\d+ +{TYPE_NAME} |# +\w|Test (?:\w+ )?(?:failure|timeout)")
_SETTING = re.compile(r"(\w+) set by environment to (.*?)\.?$")
_VERSIONS = {
    "nccl": re.compile(r"[NR]CCL version[ :]+(\d+\.\d+\.\d+)"),
    "cuda_driver": re.compile(r"cudaDriverVersion (\d+)"),
    "network": re.compile(r"Using network (.+)"),
}
_FIRST_WORDS = ("NCCL version", "RCCL version", "cudaDriverVersion", "Using network")
_CONNECTION = re.compile(r"-> .* via (?:(?P<name>[A-Z0-9]+/[^/]+?)(?:/|$| comm 0x)|direct shared memory)")
_LONGEST_HOST = 255


class NcclLog:
    def __init__(self) -> None:
        self.hosts: set[str] = set()
        self._versions: dict[str, str] = {}
        self._settings: dict[str, str] = {}
        self._transports: set[str] = set()
        self._networks: set[str] = set()

    def remove_message(self, text: str) -> str:
        """What the benchmark itself wrote in this line. The cheap tests come first, as a log may have millions."""
        origin = _ORIGIN.search(text) if "CCL " in text else None
        if not origin:
            self._learn(text.strip())
            return text
        message = text[origin.end() :].rstrip()
        self._learn(message)
        before = self._without_host(text[: origin.start()])
        may_hold_own_text = "   " in message or "# " in message or "Test " in message
        if may_hold_own_text and (own_text := _OWN_TEXT.search(message)):
            return f"{before} {message[own_text.start() :]}\n"
        return before

    def hand_facts_to(self, run: Run) -> None:
        run.versions = {**self._versions, **run.versions}
        run.settings = {**self._settings, **run.settings}
        run.transports |= self._transports
        run.networks |= self._networks
        self._versions, self._settings, self._transports, self._networks = {}, {}, set(), set()

    def _learn(self, message: str) -> None:
        if message.startswith(_FIRST_WORDS):
            for key, form in _VERSIONS.items():
                if version := form.match(message):
                    self._versions[key] = version[1]
            if network := _VERSIONS["network"].match(message):
                self._networks.add(network[1])
        elif " via " in message and (connection := _CONNECTION.search(message)):
            self._transports.add(transport_label(connection["name"] or "SHM/direct", GPUDIRECT in message))
        elif " set by env" in message and (setting := _SETTING.match(message)):
            name, value = setting.groups()
            if is_reportable_setting(name, value):
                self._settings.setdefault(name, value)

    def _without_host(self, head: str) -> str:
        """A message inside a row leaves no space between the row's last value and the host name."""
        before, space, word = head.rpartition(" ")
        if not before.strip():
            self.hosts.add(word)
            return ""
        if stamp := _TIMESTAMP_AT_END.search(before + space):
            return before[: stamp.start()]
        for start in range(max(0, len(word) - _LONGEST_HOST), len(word)):
            if word[start:] in self.hosts:
                return before + space + word[:start]
        value = _VALUE_BEFORE_HOST.match(word) or re.match(TYPE_NAME, word)
        return before + space + (value[0] if value else "")
