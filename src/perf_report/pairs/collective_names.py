"""Names the collective of a run. Old logs do not, but busbw / algbw follows from it and from the number of ranks."""

from __future__ import annotations

from ..model import IN_PLACE, OUT_OF_PLACE, Run

_UNNAMED = "unnamed"
# Half of busbw's last digit; and the share by which a printed time may be off.
_BUSBW_ROUNDING = 0.005
_TOLERANCE = 0.01


def collective_of(run: Run) -> str:
    """Where the log leaves it open, a label that is the same for every run of that collective."""
    if run.collective:
        return run.collective
    cells = (cell for row in run.rows for cell in row.cells.values())
    algbw, busbw = max(((cell.algbw, cell.busbw) for cell in cells if cell.algbw and cell.busbw), default=(0.0, 0.0))
    if not algbw or not run.ranks:
        return _UNNAMED
    share = (run.ranks - 1) / run.ranks
    # The first that fits counts. So all_reduce needs the others ruled out, which two ranks cannot do.
    factors = {
        f"{_UNNAMED} (busbw/algbw (n-1)/n{_in_place_remark(run)})": share,
        f"{_UNNAMED} (busbw/algbw 1{_in_place_remark(run)})": 1.0,
        "all_reduce": 2 * share,
    }
    for name, factor in factors.items():
        if abs(busbw - factor * algbw) <= _BUSBW_ROUNDING * (1 + factor) + _TOLERANCE * busbw:
            return name
    return _UNNAMED


def _in_place_remark(run: Run) -> str:
    """It tells alltoall from all_gather, and sendrecv from reduce."""
    checked = {placement: cell.checked for placement, cell in run.rows[0].cells.items()}
    return ", in place unchecked" if checked == {OUT_OF_PLACE: True, IN_PLACE: False} else ""
