"""Builds judged records of cluster checks, as doc/cluster-record.md describes them."""

import json

USUAL_BUSBW = 48.0


def host_names(count):
    return [f"n{index:0{len(str(count))}}" for index in range(count)]


def finding(component, hosts, summary, **keys):
    blamed = component in ("gpu", "rail", "host")
    common = {"kind": "slow", "hosts": hosts, "blamed": blamed, "summary": summary, "next_step": "call them"}
    return {**common, "component": {"kind": component}, "identifiers": [], **keys}


def check_record(hosts, *, rails=2, leaf_size=4, steps=None, speed=None, latency=None, findings=(), **overrides):
    """Each host sends to those that lie `steps` after it; by default two in its leaf and one in the next.

    `speed(sender, receiver, rail)` gives a share of the usual speed, or None for a hang.
    """

    def partners(place):
        first = place - place % leaf_size
        near = [first + (place + step) % leaf_size for step in (1, -1)]
        return [(place + step) % len(hosts) for step in steps] if steps else [*near, (place + leaf_size) % len(hosts)]

    def measurement(sender, receiver, rail):
        share = speed(sender, receiver, rail) if speed else 1
        result = {"status": "hang"} if share is None else {"status": "ok", "busbw": share * USUAL_BUSBW}
        if latency:
            result["latency_us"] = latency(sender, receiver)
        return {"stage": "rail", "test": "send", "hosts": [sender, receiver], "gpus": [rail], **result}

    inside = {"stage": "node", "test": "all_reduce", "gpus": list(range(rails)), "status": "ok", "busbw": 360}
    measurements = [{**inside, "hosts": [host]} for host in hosts] + [
        measurement(host, hosts[partner], rail)
        for place, host in enumerate(hosts)
        for partner in partners(place)
        for rail in range(rails)
        if partner != place
    ]
    nodes = [
        {"name": host, "gpus": rails, "location": {"switches": [f"leaf{place // leaf_size}", "spine"]}}
        for place, host in enumerate(hosts)
    ]
    record = {
        "format": "busbar-record",
        "version": 1,
        "kind": "cluster_check",
        "outcome": {"status": "fail", "exit_code": 7} if findings else {"status": "pass", "exit_code": 0},
        "command": ["cluster_check", "--record", "my check.json"],
        "start_time": "2026-01-31T12:00:00Z",
        "versions": {"busbar": "0.2.0", "nccl": "2.30.7"},
        "devices": [{"host": host, "model": "Acme G1"} for host in hosts],
        "probe_bytes": 1 << 28,
        "verdict": "FAIL" if findings else "PASS",
        "findings": list(findings),
        "bad_hosts": [host for one in findings if one["blamed"] for host in one["hosts"]],
        "nodes": nodes,
        **overrides,
    }
    lines = ",\n".join(map(json.dumps, record.pop("measurements", measurements)))
    return json.dumps(record, indent=1).removesuffix("\n}") + f',\n "measurements": [\n{lines}\n ]\n}}\n'


def slow_rail(host, slow, share):
    return lambda sender, receiver, rail: share if rail == slow and host in (sender, receiver) else 1


def slow_uplink(members, share):
    return lambda sender, receiver, rail: share if (sender in members) != (receiver in members) else 1


def judged_check(result, subject="all-reduce inside nodes", **keys):
    texts = {"result_text": result.replace("_", " "), "measured_text": "431 GB/s", "expected_text": "at least 225"}
    figures = dict.fromkeys(("unit", "median", "worst", "expected", "limit", "reference"))
    return {"key": "k", "subject": subject, "over": "all 12", "result": result, **texts, **figures, "why": "", **keys}
