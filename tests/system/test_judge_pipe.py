"""cluster_check --judge -, which reads standard input."""

import os
import subprocess
from pathlib import Path

from expectations import assert_refused
from harness import Process, program, run

JUDGE = "cluster_check --judge - --bad-hosts bad"


def test_a_pipe_gets_the_verdict_of_the_file():
    run("faulty flip cluster_check -g 2 -b 32K -n 1 --record r.json", {"NODE_NAME": "a"})
    writer = Process(["cat", "r.json"], stdout=subprocess.PIPE)
    piped = Process(program(JUDGE), stdin=writer.popen.stdout).wait()
    writer.popen.stdout.close()
    assert (piped.code, Path("bad").read_text()) == (7, "a\n")
    assert piped.out.splitlines()[:-1] == run("cluster_check --judge r.json").out.splitlines()[:-1]


def test_an_empty_input_is_refused():
    assert_refused(run(JUDGE), 6, "--judge is '-'", "it is empty")


def test_a_terminal_is_refused_and_not_waited_for():
    keyboard, terminal = os.openpty()
    assert_refused(run(JUDGE, stdin=terminal), 6, "standard input is a terminal")
    os.close(keyboard)
    os.close(terminal)
