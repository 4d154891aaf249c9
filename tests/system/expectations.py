"""What the tests of the benchmarks expect, written from the interface of nccl-tests and not from busbar's code."""

from harness import run, run_job

TYPES = {
    "int8": 1,
    "uint8": 1,
    "int32": 4,
    "uint32": 4,
    "int64": 8,
    "uint64": 8,
    "half": 2,
    "float": 4,
    "double": 8,
    "bfloat16": 2,
    "f8e4m3": 1,
    "f8e5m2": 1,
}
OPS = ["sum", "prod", "max", "min", "avg", "mulsum"]
WHOLE = ["all_reduce", "reduce", "broadcast", "sendrecv"]
IN_PARTS = ["all_gather", "reduce_scatter", "gather", "scatter", "alltoall", "alltoallv", "hypercube"]
COLLECTIVES = WHOLE + IN_PARTS
WITH_OP = ["all_reduce", "reduce", "reduce_scatter", "sendrecv"]
WITH_ROOT = ["reduce", "broadcast", "gather", "scatter"]
UNCHECKED_IN_PLACE = ["alltoall", "alltoallv", "sendrecv"]

SMALL = "-b 4K -e 4K -n 2"
OUT_OF_PLACE, IN_PLACE = "out_of_place", "in_place"


def first_of_job(processes, line, env=None):
    """What the first process printed. The others must print nothing and exit as it does."""
    first, *others = [run(line, env)] if processes == 1 else run_job(processes, line, env)
    assert [(other.code, other.out, other.err) for other in others] == [(first.code, "", "")] * len(others), first
    return first


def sizes(result):
    return [int(row[0]) for row in result.rows]


def assert_one_line_has(text, *facts):
    assert any(all(fact in line for fact in facts) for line in text.splitlines()), text


def assert_passed(result):
    assert result.code == 0 and not result.failures, result
    assert result.rows and "# Out of bounds values : 0 OK\n" in result.out
    result.assert_safe_for_parsers()


def assert_refused(result, code, *parts):
    """Once, with each of the parts in the message, and with nothing that could pass for a result."""
    assert result.code == code, result
    [cause] = result.failures
    assert all(part in cause for part in parts), cause
    assert not result.rows and " OK" not in result.out
    result.assert_safe_for_parsers()
