"""A comparison as JUnit XML: a test case for each row, for the health of the new run, and for each of its checks."""

from __future__ import annotations

from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ..cluster.check import Check
from ..compare.outcome import Comparison, HostLine, Section
from ..compare.verdict import Verdict
from ..wording import printable
from .tables import line_fields


def as_junit(comparison: Comparison) -> str:
    root = Element("testsuites", name="perf_report")
    suite = _add(root, "testsuite", name="runs")
    case = _add(suite, "testcase", classname="runs", name="the new run is complete and correct")
    if comparison.faults:
        _add(case, "failure", message="; ".join(comparison.faults))
    if comparison.notes:
        _add(suite, "system-out").text = "\n".join(map(printable, comparison.notes))
    if comparison.checks:
        _add_checks(root, comparison.checks)
    for section in comparison.sections:
        _add_section(root, section, comparison)
    return _serialised(root)


def refusal_as_junit(message: str) -> str:
    """CI systems take an empty report for a broken one, and would not show the cause."""
    root = Element("testsuites", name="perf_report")
    case = _add(_add(root, "testsuite", name="runs"), "testcase", classname="runs", name="the runs can be compared")
    _add(case, "error", message=message)
    return _serialised(root)


def _add_checks(root: Element, checks: Sequence[Check]) -> None:
    suite = _add(root, "testsuite", name="checks")
    for check in checks:
        case = _add(suite, "testcase", classname="checks", name=", ".join(filter(None, (check.subject, check.over))))
        message = "; ".join(filter(None, (check.result_text, check.measured_text, check.expected_text, check.why)))
        if check.result == "failed":
            _add(case, "failure", message=message)
        elif check.result in ("passed", "warned"):
            _add(case, "system-out").text = printable(message)
        else:
            _add(case, "skipped", message=message)


def _add_section(root: Element, section: Section, comparison: Comparison) -> None:
    suite = _add(root, "testsuite", name=section.title)
    if section.changes:
        properties = _add(suite, "properties")
        for change in section.changes:
            _add(properties, "property", name=change.name, value=f"{change.baseline} -> {change.new}")
    for line in section.lines:
        if isinstance(line, HostLine):
            name = f"{line.host} {line.part}"
            form = "{verdict}: {base} {unit} -> {new} {unit}, {change} ({tolerance})"
        else:
            name = f"{line.point.size} B {line.point.operation} {line.point.placement}"
            form = "{verdict}: {base us} us -> {new us} us, {change} ({tolerance})"
        case = _add(suite, "testcase", classname=section.title, name=name)
        message = form.format_map(line_fields(line))
        if comparison.fails_on(line.verdict):
            _add(case, "failure", message=message)
        elif line.verdict == Verdict.UNCLEAR:
            _add(case, "skipped", message=message)
        else:
            _add(case, "system-out").text = message


def _add(parent: Element, tag: str, **attributes: str) -> Element:
    return ElementTree.SubElement(parent, tag, {name: printable(value) for name, value in attributes.items()})


def _serialised(root: Element) -> str:
    for element in (root, *root):
        for total, tag in {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}.items():
            element.set(total, str(len(element.findall(f".//{tag}"))))
    ElementTree.indent(root)
    # Character references keep the file valid whatever the encoding of standard output.
    body = ElementTree.tostring(root, "unicode").encode("ascii", "xmlcharrefreplace").decode()
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'
