"""compare, given the figures of each GPU's own tests."""

import json
import random

import pytest

from cluster_samples import check_record, host_names, judged_check
from report_samples import lines_with

HOSTS = host_names(12)
ARGUMENTS = ("compare", "base", "new")
USUAL = {"memory": 4260, "compute": 660, "host_link": 55.4}


def gpu_run(host, gpu, test, share=1, **keys):
    figure, unit = share and share * USUAL[test], "TFLOP/s" if test == "compute" else "GB/s"
    return {"host": host, "gpu": gpu, "test": test, "status": "ok", "figure": figure, "unit": unit, **keys}


def record(*odd_runs, hosts=HOSTS, share=lambda _: 1, **keys):
    """The odd runs take the place of their GPU's usual run of that test."""
    odd = {(run["host"], run["gpu"], run["test"]) for run in odd_runs}
    places = [(host, gpu, test) for host in hosts for gpu in (0, 1) for test in USUAL]
    runs = [gpu_run(*place, share(place[2])) for place in places if place not in odd]
    return check_record(hosts, steps=[0], gpu_runs=[*runs, *odd_runs], **keys)


def odd_gpu(test, *shares, **keys):
    return [gpu_run("n05", 1, test, share, **keys) for share in shares]


def test_all_gpus_decline_together(tool):
    outcome = tool(*ARGUMENTS, base=record(), new=record(share=lambda test: 360 / 660 if test == "compute" else 1))
    slower = lines_with("slower", outcome)
    assert (outcome.code, len(slower), slower[0]) == (1, 13, "n00 GPU compute TFLOP/s 660 360 -45.5% 15% slower")
    assert "Note: the new check blames no host\n" in outcome.out


def test_healthy_scatter_passes_and_hides_no_decline(tool):
    def scattered(seed, *odd_runs):
        chance = random.Random(seed)
        return record(*odd_runs, share=lambda test: chance.uniform(45 / 55.4 if test == "host_link" else 0.97, 1))

    outcome = tool(*ARGUMENTS, "--strict", base=scattered(1), new=scattered(2))
    assert (outcome.code, outcome.out.splitlines()[-1]) == (0, "PASS: 48 same, 0 faster, 0 slower, 0 unclear")
    outcome = tool(*ARGUMENTS, new=scattered(2, *odd_gpu("compute", 0.8, 0.8)))
    assert [line.split(" TFLOP/s")[0] for line in lines_with("slower", outcome)] == ["n05 GPU compute"]


@pytest.mark.parametrize(
    ("test", "healthy", "slow"), [("memory", 0.86, 0.84), ("compute", 0.86, 0.84), ("host_link", 0.51, 0.49)]
)
def test_lone_gpu_is_held_to_the_checks_margins(tool, test, healthy, slow):
    def lone(share):
        runs = [gpu_run("vm", 0, one, share if one == test else 1) for one in USUAL]
        return check_record(["vm"], rails=1, steps=[0], measurements=[], gpu_runs=runs)

    assert [tool(*ARGUMENTS, base=lone(1), new=lone(share)).code for share in (healthy, slow)] == [0, 1]
    assert tool(*ARGUMENTS, "--bandwidth-tolerance", "60").code == 0


RUNS = {
    "slow twice": (odd_gpu("compute", 0.5, 0.5), "slower"),
    "slow once": (odd_gpu("compute", 0.5), "unclear"),
    "two GPUs slow once": ([*odd_gpu("compute", 0.5), gpu_run("n05", 0, "compute", 0.5)], "slower"),
    "a retest clears it": (odd_gpu("compute", 0.5, 1), None),
    "computes well only alone": (odd_gpu("compute", 0.5, 0.5) + odd_gpu("compute", 1, alone=True), "slower"),
    "shares its way to the host": (odd_gpu("host_link", 0.4, 0.4) + odd_gpu("host_link", 1, alone=True), None),
    "hangs": (odd_gpu("memory", None, status="hang"), "slower"),
}


@pytest.mark.parametrize(("runs", "verdict"), RUNS.values(), ids=RUNS)
def test_host_counts_with_its_slowest_gpu_and_a_gpu_with_its_best_run(tool, runs, verdict):
    outcome = tool(*ARGUMENTS, base=record(), new=record(*runs))
    lines = [line.split() for line in lines_with("slower", outcome) + lines_with("unclear", outcome)]
    assert [(line[0], line[-1]) for line in lines] == ([("n05", verdict)] if verdict else [])


def with_tenant(text, busy_percent):
    document = json.loads(text)
    document["nodes"][5]["hardware"] = {
        "gpus": [{}, {"tenants": {"used_bytes": 1 << 30, "busy_percent": busy_percent}}]
    }
    return json.dumps(document)


SLOW = odd_gpu("compute", 0.5, 0.5)
SET_ASIDE = {
    "shared run": record(*odd_gpu("compute", 0.5, shared=True)),
    "shared in other tests": record(*SLOW, *odd_gpu("memory", 1, 1, shared=True)),
    "shared in the soak": record(*SLOW, soak={"gpus": [{"host": "n05", "gpu": 1, "shared_rounds": 2}]}),
    "busy at the start": with_tenant(record(*SLOW), 90),
    "not judged": record(*SLOW, checks=[judged_check("not_judged", key="compute", hosts=["n05"])]),
}


@pytest.mark.parametrize("disturbed", SET_ASIDE.values(), ids=SET_ASIDE)
def test_gpu_that_was_used_or_not_judged_is_left_out_on_either_side(tool, disturbed):
    for base, new in ((record(), disturbed), (disturbed, record(*SLOW))):
        outcome = tool(*ARGUMENTS, "--strict", base=base, new=new)
        assert (outcome.code, "Note: not compared on GPUs of n05 " in outcome.out) == (0, True)


def test_idle_tenant_or_busy_neighbour_excuses_nothing(tool):
    assert tool(*ARGUMENTS, base=record(), new=with_tenant(record(*SLOW), 0)).code == 1
    assert tool(*ARGUMENTS, new=record(*SLOW, gpu_run("n05", 0, "compute", shared=True))).code == 1


def test_nothing_left_to_compare_is_refused_with_the_reason(tool):
    def lone(shared):
        runs = [gpu_run("vm", 0, test, shared=shared) for test in USUAL]
        return check_record(["vm"], rails=1, steps=[0], measurements=[], gpu_runs=runs)

    outcome = tool(*ARGUMENTS, base=lone(False), new=lone(True))
    assert (outcome.code, "GPUs of vm that another process used" in outcome.err) == (2, True)


def test_baseline_without_the_tests_serves_but_a_new_check_owes_them(tool):
    without = check_record(HOSTS, steps=[0])
    expected = tool(*ARGUMENTS, base=without, new=without).out
    assert [tool(*ARGUMENTS, new=new).out for new in (record(), SET_ASIDE["shared run"])] == [expected] * 2
    outcome = tool(*ARGUMENTS, base=record(), new=without)
    assert (outcome.code, "did not measure n00 GPU memory" in outcome.out) == (1, True)
    outcome = tool(*ARGUMENTS, new=record(share=lambda test: None if test == "compute" else 1))
    assert (outcome.code, "did not measure n00 GPU compute" in outcome.out) == (1, True)
