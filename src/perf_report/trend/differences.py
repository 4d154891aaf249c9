"""What was done differently from one check to the next."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..cluster.check import ClusterCheck
from ..compare.changes import setting_changes
from ..wording import counted, first_few, hosts_text
from .readings import method_of


def differences_by_night(checks: Sequence[ClusterCheck]) -> dict[int, list[str]]:
    """Against the last check before it that knew its nodes."""
    nights = [night for night, check in enumerate(checks) if check.nodes]
    found = {night: list(_differences(checks[earlier], checks[night])) for earlier, night in zip(nights, nights[1:])}
    return {night: texts for night, texts in found.items() if texts}


def _differences(earlier: ClusterCheck, later: ClusterCheck) -> Iterator[str]:
    before, after = (set(check.machines.values()) for check in (earlier, later))
    for verb, hosts in (("left", before - after), ("joined", after - before)):
        if hosts:
            yield f"{counted(len(hosts), 'host')} {verb}: {first_few(hosts_text(hosts).split(', '), ', ')}"
    old, new = _options(earlier), _options(later)
    changes = [(name, old.get(name, "none"), new.get(name, "none")) for name in {**old, **new}]
    changes += [(one.name, one.baseline, one.new) for one in setting_changes([earlier.run], [later.run])]
    yield from (f"{name}: {was} \N{RIGHTWARDS ARROW} {now}" for name, was, now in changes if was != now)


def _options(check: ClusterCheck) -> dict[str, str]:
    criteria = check.criteria
    return {
        "method": method_of(check),
        "--tolerance": f"{100 * criteria.tolerance:g}",
        "--oversubscription": ",".join(f"{ratio:g}" for ratio in criteria.oversubscription),
        "--baseline": "given" if criteria.has_baseline else "none",
        **criteria.gates,
    }
