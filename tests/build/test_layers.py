"""Dependencies between the folders of src/ point down one list, that of doc/contributing/architecture.md."""

import re
from pathlib import Path

from harness import ROOT

# From the top. Folders in one entry stand side by side, and know nothing of each other. A folder that is not listed
# belongs to the nearest one above it.
LAYERS = [
    "apps",
    "benchmark comm_ops",
    "cluster",
    "cluster/rejudge",
    "cluster/execute",
    "cluster/discover cluster/topology_files",
    "cluster/report",
    "cluster/record",
    "cluster/stages",
    "cluster/blame cluster/checks",
    "cluster/judge",
    "cluster/model",
    "runtime",
    "measure",
    "collectives",
    "backend",
    "job",
    "cli",
    "vendor",
    "model",
    "util",
    "verifiable",
]
DEPTH = {folder: depth for depth, layer in enumerate(LAYERS) for folder in layer.split()}

# What a folder must not know, although it lies below.
UNKNOWN_TO = {
    "benchmark": ["cluster"],
    "comm_ops": ["cluster"],
    "cluster/execute": ["cluster/report"],
    "cluster/stages": ["job", "backend"],
    "cluster/blame": ["job", "backend"],
    "cluster/checks": ["job", "backend"],
    "cluster/judge": ["job", "backend"],
    "cluster/report": ["measure", "backend"],
    "cluster/record": ["measure", "backend"],
}


def layer_of(path):
    return next((str(folder) for folder in Path(path).parents if str(folder) in DEPTH), None)


def is_allowed(source, included):
    upper, lower = layer_of(source), layer_of(included)
    if upper is None or lower is None:
        return False
    if any(included.startswith(f"{folder}/") for folder in UNKNOWN_TO.get(upper, [])):
        return False
    return upper == lower or DEPTH[upper] < DEPTH[lower]


def includes():
    """Each source with each of the project's headers that it includes, both as an include would spell them."""
    for base, folder in ((ROOT / "src", "."), (ROOT, "verifiable")):
        for path in (base / folder).rglob("*"):
            if path.suffix in {".h", ".cc", ".cu", ".cuh"}:
                for included in re.findall(r'^\s*#\s*include "([^"]+)"', path.read_text(), re.MULTILINE):
                    yield str(path.relative_to(base)), included


def test_dependencies_point_down():
    found = list(includes())
    assert ("job/job.cc", "job/job.h") in found
    assert [f"{source} includes {included}" for source, included in found if not is_allowed(source, included)] == []


def test_the_rule_forbids_upward_sideways_and_unlisted():
    assert is_allowed("cluster/judge/inventory/a.cc", "cluster/model/b.h")
    assert not is_allowed("cluster/model/a.cc", "cluster/judge/inventory/b.h")
    assert not is_allowed("comm_ops/a.cc", "benchmark/b.h")
    assert not is_allowed("benchmark/a.cc", "cluster/model/b.h")
    assert not is_allowed("cluster/judge/a.cc", "job/b.h")
    assert not is_allowed("cluster/execute/a.cc", "cluster/report/b.h")
    assert not is_allowed("elsewhere/a.cc", "util/b.h")
