"""scripts/demo, with a stand-in for nvidia-smi."""

import pytest

from trees import SM_90, SMALL, assert_passes, path_with, write_script

pytestmark = pytest.mark.rebuilds

TWO_GPUS = "echo 9.0; echo 9.0"
QUICK_BUILD = {"CXXFLAGS": "-O0"}  # the compiler cache does not know build-host/


def demo(tree, nvidia_smi, *options, **env):
    folder = write_script(tree.path / "bin/nvidia-smi", nvidia_smi).parent
    return tree.execute(["scripts/demo", *options], {"PATH": path_with(folder), "NVCC_GENCODE": "", **env})


@pytest.mark.parametrize(
    ("nvidia_smi", "env", "reason"),
    [
        ("echo No devices were found; exit 6", {}, "# No GPU was found."),
        (TWO_GPUS, {"CUDA_VISIBLE_DEVICES": "-1"}, "# No GPU was found."),
        (TWO_GPUS, {}, "cannot be built for them: nvcc was not found. Tried: /nowhere/bin/nvcc"),
    ],
)
def test_the_host_backend_and_why(any_tree, nvidia_smi, env, reason):
    result = demo(any_tree, nvidia_smi, "-n", 2, CUDA_HOME="/nowhere", **QUICK_BUILD, **env)
    assert_passes(result, ranks=4)
    assert reason in result.out and "# This sweep uses the host backend" in result.out
    assert not any_tree.build.exists()


@pytest.mark.parametrize(("env", "gpus"), [({}, 2), ({"CUDA_VISIBLE_DEVICES": "1"}, 1)])
def test_every_visible_gpu_and_only_their_architecture(tree, env, gpus):
    result = demo(tree, TWO_GPUS, *SMALL, **env)  # the last option wins, so these GPUs are not needed
    assert f"# Running: build/all_reduce_perf -b 8 -e 1G -f 2 -g {gpus} --backend host" in result.out
    assert_passes(result, ranks=gpus)
    assert (tree.build / "obj/cuda.setting").read_text().endswith(f" -Isrc {SM_90}\n")


def test_the_exit_code_is_the_benchmarks(any_tree):
    assert demo(any_tree, "exit 9", *SMALL, "--min-busbw", 100000, **QUICK_BUILD).code == 7
