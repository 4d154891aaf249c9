"""Forming a job without MPI."""

import contextlib
import random
import resource
import socket
import struct
import time

import pytest

from expectations import assert_one_line_has, assert_refused
from harness import Process, free_port, program, rendezvous_variables, run, start_job, wait_until

BRIEF = "all_reduce_perf -b 1K -e 1K -n 1"


def start(rank, size, port, line=BRIEF, **env):
    return Process(program(line), {**rendezvous_variables(rank, size, port), **env})


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def call(port):
    wait_until(lambda: is_listening(port))
    return socket.create_connection(("127.0.0.1", port), timeout=60)


def frame(payload):
    return struct.pack("=I", len(payload)) + payload


def hello(rank, size):
    key_without_token = 0xCBF29CE484222325  # FNV-1a of nothing
    return frame(b"busbarH1" + struct.pack("=Qii", key_without_token, rank, size))


def hears_nothing(connection):
    try:
        return connection.recv(100) == b""
    except ConnectionResetError:
        return True


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 0, 2)])
def test_any_start_order_forms_one_job(order):
    port, job = free_port(), {}
    for rank in order:
        job[rank] = start(rank, 3, port)
        time.sleep(0.3)
    results = [job[rank].wait() for rank in range(3)]
    assert [result.code for result in results] == [0, 0, 0]
    assert [int(pid) for _, _, pid in results[0].ranks] == [job[rank].popen.pid for rank in range(3)]
    assert results[1].out == results[2].out == ""


def test_the_deadline_names_the_ranks_that_never_came():
    port = free_port()
    job = [start(rank, 6, port, f"{BRIEF} -g 2 -T 3") for rank in (0, 2, 5)]
    results = [process.wait() for process in job]
    for result in results:
        assert (result.code, result.failures) == (4, ["timeout in rendezvous: ranks 2-3,6-9 never joined"])
        result.assert_safe_for_parsers()
    assert "# Waiting: ranks 0-1,4-5,10-11 (hosts n0, n2, n5), in rendezvous.\n" in results[0].out


def test_the_deadline_says_why_the_first_process_is_out_of_reach():
    port = free_port()
    result = start(1, 2, port, f"{BRIEF} -T 1").wait()
    assert (result.code, result.failures) == (4, ["timeout in rendezvous: rank 0 never joined"])
    assert_one_line_has(result.out, "127.0.0.1", str(port), "Connection refused")


def test_strangers_and_garbage_are_ignored():
    port = free_port()
    first = start(0, 2, port)
    noise = random.Random(1)
    for garbage in (
        b"GET / HTTP/1.1\r\n\r\n",
        b"\xff\xff\xff\xff",
        frame(b""),
        frame(b"busbarH1"),
        frame(noise.randbytes(24)),
        frame(noise.randbytes(513)),
    ):
        with call(port) as stranger:
            stranger.sendall(garbage)
            assert hears_nothing(stranger)
    mutes = [socket.create_connection(("127.0.0.1", port)) for _ in range(300)]
    mutes[-1].sendall(hello(1, 2)[:10])
    assert start(1, 2, port).wait().code == 0
    assert (first.wait().code, len(first.so_far().ranks)) == (0, 2)
    for mute in mutes:
        mute.close()


@pytest.mark.parametrize("rank", [-1, 0, 2, 2**31 - 1])
def test_a_rank_outside_the_job_is_turned_away(rank):
    port = free_port()
    first = start(0, 2, port)
    with call(port) as caller:
        caller.sendall(hello(rank, 2))
        assert f"number {rank}".encode() in caller.recv(200)
    assert (start(1, 2, port).wait().code, first.wait().code) == (0, 0)


def test_an_oversized_message_ends_the_job_at_once():
    port = free_port()
    first = start(0, 2, port, f"{BRIEF} -T 0")
    with call(port) as member:
        member.sendall(hello(1, 2))
        assert b"busbarW1" in member.recv(200)
        member.sendall(struct.pack("=I", (16 << 20) + 1))
        result = first.wait()
    assert (result.code, result.failures) == (4, ["lost rank 1 in rendezvous"])


def test_the_port_closes_once_all_have_joined():
    port = free_port()
    endless = "all_reduce_perf -b 1K -e 1K -N 0 -n 200"
    first = start(0, 2, port, endless)
    wait_until(lambda: is_listening(port))
    start(1, 2, port, endless)
    first.wait_for_rows()
    assert not is_listening(port)


def test_a_token_keeps_another_job_out():
    port = free_port()
    first = start(0, 2, port, BUSBAR_JOB_TOKEN="ours")
    wait_until(lambda: is_listening(port))
    outsiders = [start(1, 2, port, f"{BRIEF} -T 2", BUSBAR_JOB_TOKEN=token) for token in ("theirs", "")]
    for result in [outsider.wait() for outsider in outsiders]:
        assert result.code == 4 and "BUSBAR_JOB_TOKEN differs" in result.out
    member = start(1, 2, port, BUSBAR_JOB_TOKEN="ours")
    assert first.wait().code == 0
    assert int(first.so_far().ranks[1][2]) == member.popen.pid


def test_a_second_claim_to_a_rank_and_another_job_size_are_refused():
    port = free_port()
    first = start(0, 3, port)
    twins = [start(1, 3, port), start(1, 3, port)]
    wait_until(lambda: any(twin.popen.poll() is not None for twin in twins))
    refused = next(twin.so_far() for twin in twins if twin.popen.poll() is not None)
    assert_refused(refused, 6, "already joined", "number 1")
    misfit = start(2, 4, port).wait()
    assert misfit.code == 6 and "a job of 4 processes, the first one of 3" in misfit.failures[0]
    assert (start(2, 3, port).wait().code, first.wait().code) == (0, 0)


def test_a_port_in_use_is_refused_with_the_way_out():
    with socket.create_server(("127.0.0.1", 0)) as occupant:
        result = start(0, 2, occupant.getsockname()[1]).wait()
    assert result.code == 5 and "Address already in use" in result.failures[0]
    assert "BUSBAR_RENDEZVOUS" in result.out


def test_another_service_at_the_port_is_not_taken_for_the_job():
    with socket.create_server(("127.0.0.1", 0)) as service:
        service.settimeout(0.1)
        caller = start(1, 2, service.getsockname()[1], f"{BRIEF} -T 1")
        connections = []

        def has_given_up():
            with contextlib.suppress(OSError):
                connections.append(service.accept()[0])
                connections[-1].sendall(b"SSH-2.0-OpenSSH\r\n")
            return caller.popen.poll() is not None

        wait_until(has_given_up)
    result = caller.wait()
    assert result.code == 4 and "the answer is not busbar's" in result.out
    for connection in connections:
        connection.close()


def test_too_few_descriptors_are_refused_at_once():
    def lower_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    result = run(BRIEF, rendezvous_variables(0, 1000, free_port()), preexec_fn=lower_limit)
    assert result.code == 5 and "needs ulimit -n 1128" in result.failures[0]


def test_256_processes_form_one_job():
    job = start_job(256, "sendrecv_perf -b 64 -e 64 -n 1 -w 0")
    results = [process.wait() for process in job]
    assert {result.code for result in results} == {0}
    assert [int(pid) for _, _, pid in results[0].ranks] == [process.popen.pid for process in job]
    assert results[0].rows[0][8] == "0"
