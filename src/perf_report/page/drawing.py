"""The bridge from matplotlib to the page."""

from __future__ import annotations

import io
import re
import warnings

import matplotlib
from matplotlib.figure import Figure

from ..wording import printable
from .markup import Markup


def inline_svg(figure: Figure) -> Markup:
    output = io.StringIO()
    # Text stays text, so that the browser finds a host name, and draws scripts that matplotlib has no font for.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "perf_report"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph|Matplotlib currently does not support")
        figure.savefig(output, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    svg = output.getvalue()
    opening, _, rest = svg[svg.index("<svg") :].partition(">")
    return Markup(re.sub(r' xmlns(?::\w+)?="[^"]*"', "", opening) + ">" + rest)


def use_default_style() -> None:
    """A user's matplotlibrc could send host names through TeX."""
    matplotlib.rcdefaults()


def literal(text: str) -> str:
    """Keeps matplotlib from reading text between dollar signs as a formula."""
    return printable(text).replace("$", r"\$")
