"""Finds the hosts of a job that died before it listed its devices, from how the other logs are named."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..model import Run


@dataclass(frozen=True)
class NamedJob:
    hosts: list[str]
    # The first run of a log whose name differs in nothing but the hosts.
    like: Run


class FileNames:
    """From logs/g8_n1_n2.log, a run on n1 and n2, it learns that logs/g8_n1_n7.log was one on n1 and n7."""

    def __init__(self) -> None:
        # By the text before, between and after the hosts.
        self._examples: dict[tuple[str, ...], Run] = {}
        self._shapes_of_hosts: set[str] = set()
        self._shapes_of_files: set[str] = set()

    def learn(self, run: Run, hosts: Sequence[str]) -> None:
        self._shapes_of_hosts.update(map(_shape, hosts))
        self._shapes_of_files.add(_shape(run.file))
        if len(hosts) > 2:
            return
        names = "|".join(map(re.escape, sorted(hosts, key=len, reverse=True)))
        pieces = re.split(f"(?<![A-Za-z0-9])({names})(?![A-Za-z0-9])", run.file)
        if sorted(pieces[1::2]) == sorted(hosts):
            self._examples.setdefault(tuple(pieces[::2]), run)

    def is_like_a_log(self, path: str) -> bool:
        """It differs from one only in its numbers, as slurm-8.out does from slurm-7.out."""
        return _shape(path) in self._shapes_of_files

    def job_of(self, path: str) -> NamedJob | None:
        """None unless the name reads in exactly one way. A host that never ran must at least look like the others."""
        jobs = [
            NamedJob(hosts, example)
            for pieces, example in self._examples.items()
            for hosts in _readings(path, pieces)
            if len(set(hosts)) == len(hosts) and self._shapes_of_hosts.issuperset(map(_shape, hosts))
        ]
        return jobs[0] if len(jobs) == 1 else None


def _shape(name: str) -> str:
    return re.sub(r"\d+", "0", name)


def _readings(path: str, pieces: tuple[str, ...]) -> Iterator[list[str]]:
    before, *between, after = pieces
    if not path.startswith(before) or not path.endswith(after):
        return
    middle = path[len(before) : len(path) - len(after)]
    if not between:
        yield [middle]
        return
    for separator in re.finditer(re.escape(between[0]), middle):
        yield [middle[: separator.start()], middle[separator.end() :]]
