"""The library that shows one GPU as eight must object to each misuse. CUDA and NCCL are stand-ins here."""

import subprocess
import sys

import pytest

from harness import BUILD, Process

CREATING = ["cudaMalloc", "cudaStreamCreateWithFlags", "cudaEventCreateWithFlags", "ncclCommInitRank"]
OTHERS = ["cudaSetDevice", "cudaEventRecord", "cudaMemsetAsync", "cudaLaunchKernel", "cudaStreamQuery"]
OTHERS += ["ncclGroupStart", "ncclGroupEnd", "ncclAllGather"]
PRELUDE = """
import ctypes, os, threading, time, types
lib, pointer = ctypes.CDLL(None), ctypes.c_void_p
class Id(ctypes.Structure): _fields_ = [("bytes", ctypes.c_char * 128)]
class Dimensions(ctypes.Structure): _fields_ = [(axis, ctypes.c_uint) for axis in "xyz"]
def make(create, *arguments):
    made = pointer()
    create(ctypes.byref(made), *arguments)
    return made
def rank(device):
    lib.cudaSetDevice(device)
    return types.SimpleNamespace(
        memory=make(lib.cudaMalloc, ctypes.c_size_t(64)), stream=make(lib.cudaStreamCreateWithFlags, 0),
        event=make(lib.cudaEventCreateWithFlags, 0), comm=make(lib.ncclCommInitRank, 2, Id(), 0))
def gather(of, stream=None, memory=None):
    lib.ncclAllGather(of.memory, memory or of.memory, 1, 0, of.comm, stream or of.stream)
def group(*ranks):
    lib.ncclGroupStart()
    for each in ranks: gather(each)
    lib.ncclGroupEnd()
def launch(stream): lib.cudaLaunchKernel(None, Dimensions(), Dimensions(), None, 0, stream)
def in_thread(*steps):
    thread = threading.Thread(target=lambda: [step() for step in steps])
    thread.start()
    thread.join()
    # Python's join returns before the destructors that free the thread's device have run.
    while os.path.exists(f"/proc/self/task/{thread.native_id}"): time.sleep(0.001)
a, b = rank(2), rank(3)
"""


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    library = tmp_path_factory.mktemp("stand_in") / "stand_in.so"
    source = "static char* last = (char*)4096;"
    source += "".join(f"int {name}(void** made) {{ *made = last += 4096; return 0; }}" for name in CREATING)
    source += "".join(f"int {name}(void) {{ return 0; }}" for name in OTHERS)
    subprocess.run(["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", library], input=source, text=True, check=True)
    return library


def run_program(stand_in, code, **env):
    preload = f"{BUILD}/tests/eight_gpus.so {stand_in}"
    return Process([sys.executable, "-S", "-c", PRELUDE + code], {"LD_PRELOAD": preload, **env}).wait()


def test_right_use_passes(stand_in):
    code = """
gather(b); group(a, b); launch(b.stream); lib.cudaEventRecord(b.event, b.stream); lib.cudaStreamQuery(a.stream)
for _ in range(2): in_thread(lambda: lib.cudaSetDevice(2), lambda: gather(a))
"""
    result = run_program(stand_in, code)
    assert (result.code, result.err) == (0, "")


@pytest.mark.parametrize(
    ("code", "objection"),
    [
        ("launch(a.stream)", "cudaLaunchKernel: the stream is of device 2, but the current one is device 3"),
        ("lib.cudaEventRecord(a.event, b.stream)", "cudaEventRecord: the event is of device 2"),
        ("lib.cudaMemsetAsync(pointer(a.memory.value + 63), 0, 1, b.stream)", "the destination is of device 2"),
        ("gather(a)", "ncclAllGather: the communicator is of device 2, but the current one is device 3"),
        ("gather(b, stream=a.stream)", "the stream is of device 2, but the communicator is of device 3"),
        ("gather(b, memory=a.memory)", "the output is of device 2"),
        ("group(a)", "device 3 is current, but has no operation in the group"),
        ("in_thread(lambda: group(a))", "ncclAllGather: this thread has chosen no device"),
        (
            "in_thread(lambda: lib.cudaSetDevice(2), lambda: in_thread(lambda: lib.cudaSetDevice(2)))",
            "device 2 belongs to another thread",
        ),
        ("lib.cudaSetDevice(0)", "device 0 was touched, but never had a communicator"),
    ],
)
def test_each_misuse_ends_the_program(stand_in, code, objection):
    result = run_program(stand_in, code)
    assert result.code == 99 and objection in result.err, result


def test_the_rules_can_be_turned_off_for_timing(stand_in):
    assert run_program(stand_in, "launch(a.stream); lib.cudaSetDevice(0)", EIGHT_GPUS_RULES=0).code == 0
