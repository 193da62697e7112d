"""The CUDA plugin on the double: its table, its life beside other CUDA users, and its messages."""
import re
from collections import Counter

import pytest

from cuda_programs import build_cuda, run_cuda
from driver_log import named, read_calls, read_parts
from gpu_support import SHARED, assert_error, assert_unusable, cut_out_image, place_of
from harness import (CHECK_FLAGS, LIB, TOOLCHAINS, assert_passed, build, describe, ferry_env, require_plugin,
                     require_toolchain, run)

PLUGIN = LIB / "ferry" / "libferry-cuda.so"


def run_interface(directory, cuda=12, **variables):
    """Gives the kinds of copy that moved the many narrow rows."""
    program, log = build_cuda("interface.c", cuda=cuda), directory / "log"
    assert_passed(run_cuda(program, TEST_PLUGIN=PLUGIN, TEST_DRIVER_DEVICES=2, TEST_DRIVER_LOG=log,
                           TEST_IMAGE=cut_out_image(program, directory), **variables))
    return Counter(call.name for call in named(read_parts(log)["narrow"], "cuLaunchKernel", "cuMemcpy2D"))


@pytest.mark.parametrize("cuda", [12, 13])
def test_interface(cuda, tmp_path):
    assert run_interface(tmp_path, cuda) == {"cuLaunchKernel": 15, "cuMemcpy2DAsync_v2": 3}


def test_rows_are_copied_without_a_ptx_compiler(tmp_path):
    assert run_interface(tmp_path, TEST_DRIVER_FAIL="cuModuleLoadData:1") == {"cuMemcpy2DAsync_v2": 18}


@pytest.mark.parametrize("cuda, architecture", [(12, "sm_50"), (13, "sm_120")])
def test_row_kernel_assembles(cuda, architecture, tmp_path):
    require_plugin("cuda")
    require_toolchain(19, architecture, cuda)
    (tmp_path / "rows.ptx").write_bytes(re.search(rb"\.version \d[^\0]*", PLUGIN.read_bytes())[0])
    assert_passed(run([TOOLCHAINS / f"cuda-{cuda}" / "bin" / "ptxas", f"-arch={architecture}", "rows.ptx"], cwd=tmp_path))


@pytest.mark.parametrize("cuda", [12, 13])
def test_constructors_and_destructors_run(cuda):
    result = assert_passed(run_cuda(build_cuda("tour.cpp", cuda=cuda)))
    assert result.stdout.splitlines() == ["device", "destroyed 3", "destroyed 2", "destroyed 1"]


@pytest.mark.parametrize("kernel, status, kind", [("init", 1, "error"), ("fini", 0, "warning")])
def test_missing_structor_kernel_is_reported(kernel, status, kind, tmp_path):
    name, damaged = f"nvptx$device${kernel}", tmp_path / "damaged"
    damaged.write_bytes(build_cuda("tour.cpp").read_bytes().replace(name.encode(), name.upper().encode()))
    damaged.chmod(0o755)
    result = run([damaged], ferry_env("cuda", 19))
    assert result.returncode == status and f"ferry: {kind}: " in result.stderr and name in result.stderr, describe(result)


@pytest.mark.parametrize("case", ["memoryIsSharedBothWays", "currentContextIsLeftAlone", "oneBufferIsLockedForTwoGpus"])
def test_beside_another_library(case):
    assert_passed(run_cuda(build_cuda("sharing.c"), case, TEST_DRIVER_DEVICES=2))


def log_of_sharing(case, directory, **variables):
    assert_passed(run_cuda(build_cuda("sharing.c"), case, TEST_DRIVER_LOG=directory / "log", **variables))
    return directory / "log"


def test_pinning_is_not_remembered(tmp_path):
    parts = read_parts(log_of_sharing("pinningIsNotRemembered", tmp_path))
    direct = [call for call in named(parts["pinned"], "cuMemcpy") if call.fields["bytes"] == str(1 << 20)]
    assert len(direct) == 2 and direct[0].fields["address"] == direct[1].fields["address"]
    assert all(call.fields["host"] == "pinned" for call in named(parts["unpinned"], "cuMemcpy"))


@pytest.mark.parametrize("failure, calls", [(None, ["cuLaunchKernel"]), ("cuModuleLoadData", 3 * ["cuMemcpyDtoDAsync_v2"])])
def test_a_refused_pitch_has_another_way(failure, calls, tmp_path):
    log = log_of_sharing("rectangleIsCopiedWithinAGpu", tmp_path, TEST_DRIVER_PITCH=512, TEST_DRIVER_FAIL=failure)
    assert [call.name for call in named(read_parts(log)["within"], "cuMemcpy", "cuLaunch")] == ["cuMemcpy2DAsync_v2", *calls]


def test_only_used_devices_are_started(tmp_path):
    calls = read_calls(log_of_sharing("onlyTheLastDeviceIsUsed", tmp_path, TEST_DRIVER_DEVICES=4))
    assert [call.fields["device"] for call in named(calls, "cuDevicePrimaryCtxRetain")] == ["3"]
    assert len(named(calls, "cuModuleLoad")) == 1
    assert {call.fields["flags"] for call in named(calls, "cuStreamCreate")} == {"1"}


def test_devices_copy_by_peer_access(tmp_path):
    calls = read_parts(log_of_sharing("copiesBetweenDevices", tmp_path, TEST_DRIVER_DEVICES=2))["between"]
    names = [call.name for call in named(calls, "cuMemcpy", "cuCtxEnable")]
    assert names == ["cuCtxEnablePeerAccess", *2 * ["cuMemcpyPeerAsync"]]


def test_devices_without_peer_access_copy_through_the_host(tmp_path):
    calls = read_calls(log_of_sharing("copiesBetweenDevices", tmp_path, TEST_DRIVER_DEVICES=2, TEST_DRIVER_PEERS=0))
    assert not named(calls, "cuMemcpyPeer") and len(named(calls, "cuDeviceCanAccessPeer")) == 1


def test_stack_and_heap_sizes_reach_the_driver(tmp_path):
    log = log_of_sharing("onlyTheLastDeviceIsUsed", tmp_path, LIBOMPTARGET_STACK_SIZE=8192, LIBOMPTARGET_HEAP_SIZE=1 << 26)
    assert [call.fields for call in named(read_calls(log), "cuCtxSetLimit")] == [
        {"limit": "0", "value": "8192"}, {"limit": "2", "value": str(1 << 26)}]


def run_mishap(case, cuda=12, **variables):
    return run_cuda(build_cuda("mishaps.c", cuda=cuda), case, **variables)


def test_kernel_fault_names_the_construct():
    assert_error(run_mishap("kernelFault"), place_of("/* faults */"), "CUDA_ERROR_ILLEGAL_ADDRESS", "a kernel faulted")


@pytest.mark.parametrize("cuda, present", [(12, 80), (13, 80), (13, 100)])
def test_wrong_architecture_is_explained(cuda, present):
    assert_unusable(lambda **env: run_mishap("oneRegion", cuda, TEST_DRIVER_SM=present, **env),
                    "is for sm_90", f"--offload-arch=sm_{present}")


def test_image_runs_on_a_later_member_of_its_generation():
    assert assert_passed(run_mishap("oneRegion", TEST_DRIVER_SM=91)).stdout.endswith("device\n")


def build_one_region(architecture, cuda=12, flags=()):
    return build(SHARED / "mishaps.c", 22, f"cpu+sm_{architecture}", [*CHECK_FLAGS, *flags], cuda)


@pytest.mark.parametrize("cuda, built, later", [(12, 90, 91), (12, 100, 103), (13, 100, 103)])
def test_image_for_one_gpu_runs_on_no_later_one(cuda, built, later):
    program = build_one_region(f"{built}a", cuda)
    assert assert_passed(run_cuda(program, "oneRegion", TEST_DRIVER_SM=built)).stdout.endswith("device\n")
    assert_unusable(lambda **env: run_cuda(program, "oneRegion", TEST_DRIVER_SM=later, **env),
                    f"is for sm_{built}a", f"--offload-arch=sm_{later}")


AS_PTX = ["-Xoffload-linker-nvptx64-nvidia-cuda", "--lto-emit-asm"]


def run_ptx(program, *arguments, **variables):
    assembler = TOOLCHAINS / "cuda-12" / "bin" / "ptxas"
    return run_cuda(program, *arguments, **{"TEST_DRIVER_PTXAS": assembler, "TEST_DRIVER_TWIN": program, **variables})


def test_ptx_runs_on_a_newer_gpu(tmp_path):
    program = build(SHARED / "tour.cpp", 22, "cpu+sm_80", [*CHECK_FLAGS, *AS_PTX])
    result = assert_passed(run_ptx(program, TEST_DRIVER_SM=100, TEST_DRIVER_LOG=tmp_path / "log"))
    assert result.stdout.splitlines() == ["device", "destroyed 3", "destroyed 2", "destroyed 1"]
    assert named(read_calls(tmp_path / "log"), "cuLinkComplete")


def test_ptx_that_cannot_run_is_explained():
    program = build_one_region(80, flags=AS_PTX)
    assert_unusable(lambda **env: run_ptx(program, "oneRegion", TEST_DRIVER_SM=75, **env), "is for sm_80")
    assert_error(run_ptx(program, "oneRegion", TEST_DRIVER_PTXAS=None), "cannot compile this PTX")
    assert_error(run_ptx(program, "oneRegion", TEST_DRIVER_SM=99), "compiling its PTX", "sm_99")


def test_missing_device_is_explained():
    assert_unusable(lambda **env: run_mishap("oneRegion", TEST_DRIVER_DEVICES=0, **env), "CUDA_ERROR_NO_DEVICE")


def test_launch_after_the_driver_has_gone_is_refused():
    assert_error(run_mishap("launchAfterTheDriverHasGone"), "CUDA driver has already shut down")
