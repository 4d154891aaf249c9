"""HTML pieces. A plain string is always escaped; only Markup passes as it is."""

from __future__ import annotations

import html
from collections.abc import Iterable, Sequence

from ..wording import printable


class Markup(str):
    pass


def joined(parts: Iterable[str]) -> Markup:
    return Markup("".join(part if isinstance(part, Markup) else html.escape(printable(part)) for part in parts))


def element(tag: str, *children: str, kind: str = "", style: str = "") -> Markup:
    attributes = "".join(
        f' {name}="{html.escape(value)}"' for name, value in (("class", kind), ("style", style)) if value
    )
    return Markup(f"<{tag}{attributes}>{joined(children)}</{tag}>")


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], kind: str = "") -> Markup:
    head = element("tr", *(element("th", heading) for heading in headings))
    body = (element("tr", *(element("td", cell) for cell in row)) for row in rows)
    return element("div", element("table", head, *body, kind=kind), kind="scroll")


def bullets(items: Iterable[str]) -> Markup:
    return element("ul", *(element("li", item) for item in items))


def folded(title: str, *children: str) -> Markup:
    return element("details", element("summary", title), *children)
