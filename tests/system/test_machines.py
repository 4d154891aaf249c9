"""cluster_check itself on made-up machines: it finds sysfs, nccl.conf and NVML where they really are."""

import json
import shutil
from pathlib import Path

from harness import BUILD, Process, free_port, program, rendezvous_variables, require

CHECK = "cluster_check -g 2 -b 64K -n 1 --tolerance 99 --record record.json --bad-hosts bad"
WITH_OWN_DEVICES = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /sys/class && exec "$@"']


def write_devices(folder, states, storage_gigabits=100):
    """Two InfiniBand cards and a storage card, as a sandbox shows them: without their PCI bus."""
    cards = [("InfiniBand", 400, "MT_0000000838")] * 2 + [("Ethernet", storage_gigabits, "MT_0000000437")]
    for number, ((link_layer, gigabits, board), state) in enumerate(zip(cards, states, strict=True)):
        device = Path(folder, "infiniband", f"mlx5_{number}")
        (device / "ports/1").mkdir(parents=True)
        (device / "board_id").write_text(f"{board}\n")
        (device / "node_guid").write_text(f"a088:c203:0000:000{number}\n")
        (device / "ports/1/link_layer").write_text(f"{link_layer}\n")
        (device / "ports/1/rate").write_text(f"{gigabits} Gb/sec (4X NDR)\n")
        (device / "ports/1/state").write_text({"up": "4: ACTIVE\n", "down": "1: DOWN\n"}[state])
    return folder


def gpus(of_second=""):
    healthy = "name=NVIDIA H100 80GB HBM3;links=18;active_links=18;link_speed=26562;remap_pending=0"
    lines = [f"pci=0000:10:00.0;uuid=GPU-aaaa;{healthy}", f"pci=0000:11:00.0;uuid=GPU-bbbb;{healthy};{of_second}"]
    return {"LD_LIBRARY_PATH": BUILD / "tests/nvml", "STAND_IN_NVML": "\n".join(lines)}


def check(nodes):
    """Each node is the states of its ports, and its variables."""
    require("unshare", "mount", root=True)
    port = free_port()
    job = []
    for rank, (states, variables) in enumerate(nodes):
        command = [*WITH_OWN_DEVICES, write_devices(f"class{rank}", states.split()), *program(CHECK)]
        job.append(Process(command, {**rendezvous_variables(rank, len(nodes), port), **variables}))
    results = [process.wait() for process in job]
    return results[0], json.loads(Path("record.json").read_text())


def inventory_findings(record):
    """Only these: on a busy machine, loopback can be slow enough for findings of its own."""
    return [(each["issue"]["kind"], each["hosts"], each["blamed"]) for each in record["findings"] if each["issue"]]


def test_a_compute_port_and_a_gpu_fail_their_hosts_but_a_storage_port_does_not():
    nodes = [
        ("up up up", gpus()),
        ("up down up", gpus()),
        ("up up up", gpus("remap_pending=1")),
        ("up up down", gpus()),
    ]
    result, record = check(nodes)
    assert result.code == 7, result.out
    assert inventory_findings(record) == [("ports_down", ["n1"], True), ("remap_pending", ["n2"], True)]
    assert {"n1", "n2"} <= set(Path("bad").read_text().split())
    assert "NIC mlx5_1 port 1 (GUID 0xa088c20300000001)" in result.out
    assert "GPU 1 (GPU-bbbb, PCI 0000:11:00.0)" in result.out
    assert "host n3: the compute ports are in order" in result.out
    assert record["nodes"][0]["line_rate"] == 50
    assert record["nodes"][0]["hardware"]["gpus"][0]["nvlink_rate"] == 450
    assert record["nodes"][0]["hardware"]["watched_seconds"] > 0
    assert record["nodes"][0]["inventory"]["RDMA port mlx5_2:1"] == "ACTIVE at 100 Gb/s"

    judged = Process(program("cluster_check --judge record.json --record again.json")).wait()
    assert judged.code == 7, judged.out
    assert json.loads(Path("again.json").read_text())["findings"] == record["findings"]


def test_a_stale_filter_in_nccls_file_fails_the_cluster_and_blames_no_host():
    Path("nccl.conf").write_text("NCCL_IB_HCA=ibp\n")
    result, record = check([("up up up", {**gpus(), "NCCL_CONF_FILE": "nccl.conf"})] * 2)
    assert (result.code, inventory_findings(record)) == (7, [("filter_leaves_no_port", [], False)]), result.out
    assert "every node: NCCL_IB_HCA='ibp' leaves NCCL no active compute port" in result.out


def test_a_storage_port_in_a_baseline_of_the_first_release_is_not_missed_as_a_compute_port():
    require("unshare", "mount", root=True)
    on_node = [*WITH_OWN_DEVICES, write_devices("class", ["up"] * 3, storage_gigabits=400)]
    live = f"{CHECK} -g 1"  # with two GPUs, a third port would count as a spare
    Process([*on_node, *program(live)], gpus()).wait()
    old = json.loads(Path("record.json").read_text()) | {"findings": [], "outcome": {"status": "pass"}}
    (node,) = old["nodes"]
    node["inventory"]["the GPU model"] = node.pop("hardware")["gpus"][0]["model"]
    Path("old.json").write_text(json.dumps(old))
    Path("record.json").rename("new.json")
    for line in (live, "cluster_check --judge new.json --record record.json"):
        Process([*on_node, *program(f"{line} --baseline old.json")], gpus()).wait()
        assert inventory_findings(json.loads(Path("record.json").read_text())) == []
    shutil.rmtree("class/infiniband/mlx5_1")
    Process([*on_node, *program(f"{live} --baseline old.json")], gpus()).wait()
    assert [kind for kind, *_ in inventory_findings(json.loads(Path("record.json").read_text()))] == ["ports_missing"]


def test_a_fast_storage_port_does_not_stand_in_for_a_compute_card_that_the_baseline_had():
    require("unshare", "mount", root=True)
    command = [*WITH_OWN_DEVICES, write_devices("class", ["up"] * 3, storage_gigabits=400), *program(f"{CHECK} -g 1")]
    Process(command, gpus()).wait()
    Path("record.json").rename("good.json")
    shutil.rmtree("class/infiniband/mlx5_1")
    assert Process([*command, "--baseline", "good.json"], gpus()).wait().code == 7
    assert [kind for kind, *_ in inventory_findings(json.loads(Path("record.json").read_text()))] == ["ports_missing"]
