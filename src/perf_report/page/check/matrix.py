"""The node-by-node matrix. A bad host is a cross, a bad leaf a block, and a bad uplink a cross with a clear centre."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...cluster.check import ClusterCheck, Finding, Node
from ...wording import rate_text
from ..markup import Markup, caption, element
from .links import Link, LinkSet, link_sets
from .matrix_frame import Frame, Span
from .shades import DARK_SHADES, FAILED_MARK, Shades, key_entry

# In pixels: the side of one matrix, and of each of several.
_SIDE = 640
_SIDE_OF_SEVERAL = 420
_SMALLEST_TILE_WITH_FIGURES = 24
_SMALLEST_TILE_WITH_MARKS = 9
_MOST_MATRICES = 24
_MOST_NODES_WITH_TOOLTIPS = 32
_SWITCHES = ("leaf", "domain", "uplinks")
_BLOCKS = (*_SWITCHES, "group")
# For the class `implied`: a pale colour would look like a healthy cell on paper.
_HATCHING = Markup(
    '<svg class="pattern" width="0" height="0"><pattern id="hatching" width="4" height="4" '
    'patternUnits="userSpaceOnUse" patternTransform="rotate(45)"><path d="M1 0v4" stroke="#e9a56d"/></pattern></svg>'
)


def matrix_parts(check: ClusterCheck, nodes: Sequence[Node]) -> Iterator[Markup]:
    yield element("h3", "Node by node")
    sets = sorted(link_sets(check), key=lambda one: -len(one.links))
    if not sets:
        yield element("p", "Nothing was measured between nodes.")
        return
    shown = sorted(sets[:_MOST_MATRICES], key=lambda one: one.title)
    frame = Frame(nodes, _SIDE if len(shown) == 1 else _SIDE_OF_SEVERAL)
    shades = Shades(check.criteria.tolerance)
    yield caption(_explanation(check, frame, len(sets) - len(shown)))
    yield shades.key(*([key_entry("implied", "not measured, but in a finding")] if check.findings else []))
    yield _HATCHING
    yield element("div", *(_figure(check, links, frame, shades) for links in shown), kind="panels")


def _explanation(check: ClusterCheck, frame: Frame, left_out: int) -> str:
    text = (
        "Rows send and columns receive. A cell is the worst probe of its two nodes, against the usual speed. "
        "Outside the findings, a slow probe is set aside if another of the same path was faster."
    )
    if frame.nodes_per_tile > 1:
        text += f" Here a cell has the worst of {frame.nodes_per_tile} rows and {frame.nodes_per_tile} columns."
    of_leaves, *of_higher_tiers = check.criteria.oversubscription
    if of_leaves > 1:
        text += f" Between leaves, 1/{of_leaves:g} of that speed counts as 100%."
    if any(ratio > 1 for ratio in of_higher_tiers):
        text += " A path through higher tiers is allowed their oversubscription too."
    if any(finding.component in _BLOCKS for finding in check.findings):
        text += " A black frame holds the members of a finding."
    if left_out:
        text += f" The {left_out} kinds of run with the fewest pairs are not drawn."
    return text


def _figure(check: ClusterCheck, links: LinkSet, frame: Frame, shades: Shades) -> Markup:
    # Crosses come last, so that the clear centre of an uplink does not cover one.
    findings = [one for one in check.findings if not one.blamed and one.route == links.route]
    findings += [one for one in check.findings if one.blamed]
    drawing = frame.svg(
        *(area for finding in findings for area in _implied(finding, frame)),
        *_tiles(links, frame, shades),
        *frame.borders(),
        *(outline for finding in findings for outline in _outlines(finding, frame)),
        *frame.labels(set(check.bad_hosts), _named_switches(findings, frame)),
    )
    title = f"{links.title}: usually {rate_text(links.usual_busbw)} GB/s" if links.usual_busbw else links.title
    return element("figure", element("figcaption", title), drawing)


def _named_switches(findings: Sequence[Finding], frame: Frame) -> set[str]:
    return {
        frame.section_of(host)
        for one in findings
        if one.component in _SWITCHES and one.component_name and not one.alternatives
        for host in one.hosts
    }


def _implied(finding: Finding, frame: Frame) -> Iterator[Markup]:
    """A check has few rounds, so most cells are empty. This gives each finding its shape all the same."""
    # The cross of a lone host's uplinks would look like that of a bad host.
    if finding.alternatives or (len(finding.hosts) == 1 and not finding.blamed):
        return
    spans, whole = frame.spans(finding.hosts), Span(0, frame.side)
    if finding.blamed or finding.component == "uplinks":
        for span in spans:
            yield frame.rectangle(span, whole, "implied")
            yield frame.rectangle(whole, span, "implied")
    if finding.component in _SWITCHES:
        kind = "blank" if finding.component == "uplinks" else "implied"
        yield from (frame.rectangle(rows, columns, kind) for rows in spans for columns in spans)


def _outlines(finding: Finding, frame: Frame) -> Iterator[Markup]:
    if finding.component in _BLOCKS and not finding.pairs:
        yield from (frame.rectangle(span, span, "outline") for span in frame.spans(finding.hosts))


def _tiles(links: LinkSet, frame: Frame, shades: Shades) -> Iterator[Markup]:
    worst: dict[tuple[int, int], Link] = {}
    for (sender, receiver), link in links.links.items():
        place = (frame.tile_of(sender), frame.tile_of(receiver))
        if place not in worst or link.severity > worst[place].severity:
            worst[place] = link

    # One path per shade keeps the page small.
    squares: dict[str, list[str]] = {}
    for (row, column), link in worst.items():
        squares.setdefault(shades.of(link.share), []).append(frame.square(row, column))
    yield from (element("path", kind=shade, d="".join(paths)) for shade, paths in squares.items())

    for (row, column), link in worst.items():
        if text := _tile_text(link, frame):
            kind = "cell light" if shades.of(link.share) in DARK_SHADES else "cell"
            yield element("text", text, kind=kind, x=(column + 0.5) * frame.tile, y=(row + 0.5) * frame.tile)
        if len(frame.nodes) <= _MOST_NODES_WITH_TOOLTIPS:
            yield frame.rectangle(frame.span_of_tile(row), frame.span_of_tile(column), "", _tooltip(link))


def _tile_text(link: Link, frame: Frame) -> str:
    if link.share is None:
        return FAILED_MARK if frame.tile >= _SMALLEST_TILE_WITH_MARKS else ""
    if frame.tile < _SMALLEST_TILE_WITH_FIGURES:
        return ""
    busbw = link.probe.busbw or 0.0
    return rate_text(busbw) if busbw >= 1 else f"{busbw:.2f}"


def _tooltip(link: Link) -> Markup:
    probe = link.probe
    rail = f", rail {probe.gpus[0]}" if probe.stage != "pair" and probe.gpus else ""
    result = f"{rate_text(probe.busbw)} GB/s" if probe.ended_well else probe.status
    return element("title", f"{' and '.join(probe.hosts)}{rail}: {result}")
