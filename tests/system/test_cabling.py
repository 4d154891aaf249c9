"""cluster_check with the output of ibnetdiscover as its topology."""

import json
from pathlib import Path

from expectations import assert_one_line_has, first_of_job
from harness import BUILD, Process


def write_dump(leaves_of_hosts):
    """`leaves_of_hosts` gives the leaf of each NIC of n0, n1 and so on."""
    lines = []
    for leaf in sorted(set(leaves_of_hosts[0])):
        lines.append(f'Switch\t65 "S-{leaf + 1:016x}"\t# "leaf{leaf}" enhanced port 0 lid 1 lmc 0')
        for host, leaves in enumerate(leaves_of_hosts):
            nic = leaves.index(leaf)
            guid = 0x100 + 0x10 * host + nic
            lines.append(f'[{host + 1}]\t"H-{guid:016x}"[1]({guid:x}) \t# "n{host} mlx5_{nic}" lid 9 4xNDR')
    Path("fabric.txt").write_text("\n".join(lines))


def test_swapped_cables_fail_the_check_and_its_record_and_blame_no_host(even):
    write_dump([[0, 1, 2, 3], [0, 1, 2, 3], [0, 1, 3, 2], [0, 1, 2, 3]])
    options = "-b 64K -n 1 --tolerance 99 --topology fabric.txt --record check.json --bad-hosts bad"
    live = first_of_job(4, f"cluster_check {options}", even)
    stored = Process([BUILD / "cluster_check", "--judge", "check.json"]).wait()
    for result in (live, stored):
        assert result.code == 7
        assert_one_line_has(result.out, "mlx5_2:1", "0x0000000000000122", "port 3 of leaf3", "belongs in leaf2")
        assert_one_line_has(result.out, "ibnetdiscover", "1 leaf", "cables of 4 nodes")
    (finding,) = json.loads(Path("check.json").read_text())["findings"]
    assert (finding["hosts"], finding["blamed"], Path("bad").read_text()) == (["n2"], False, "")
