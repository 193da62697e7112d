"""The AMD plugin on the double: its table, the images that it accepts, zero-copy, and its messages."""
import os
import re

import pytest

from amdgpu_programs import build_amd, image_settings, run_amd
from catalogue import CHECK_FLAGS
from driver_log import named, read_calls, read_parts
from gpu_support import MANDATORY, assert_error, assert_unusable, place_of
from harness import (BUILD, FERRY, LIB, PROGRAMS, assert_passed, build, describe, libomp_directory, require_plugin, run,
                     search_path)
from test_sanitizers import runtime_of

PLUGIN = LIB / "ferry" / "libferry-amdgpu.so"
MI300A = {"TEST_HSA_TARGET": "gfx942:sramecc+:xnack-"}


def run_interface(directory, *arguments, **variables):
    program = build_amd("interface.c")
    settings = {"TEST_PLUGIN": PLUGIN, "TEST_DRIVER_DEVICES": 2, **image_settings(program, directory), **variables}
    return assert_passed(run_amd(program, *arguments, TEST_DRIVER_LOG=directory / "log", **settings))


def test_interface(tmp_path):
    run_interface(tmp_path, TEST_HSA_QUEUE_SIZE=64)
    assert "hsa_queue_load_read_index_scacquire full" in (tmp_path / "log").read_text()
    assert {call.fields["queue"] for call in named(read_calls(tmp_path / "log"), "dispatch")} == {"0", "1", "2", "3"}
    assert named(read_parts(tmp_path / "log")["narrow"], "hsa_amd_memory_async_copy_rect")


def test_interface_under_the_address_sanitizer(tmp_path):
    run_interface(tmp_path, TEST_PLUGIN=BUILD / "asan" / PLUGIN.relative_to(BUILD), LD_PRELOAD=runtime_of("asan"),
                  ASAN_OPTIONS="allocator_may_return_null=1:detect_leaks=0")  # queues and events are never destroyed


def test_rows_are_copied_without_copy_engines(tmp_path):
    run_interface(tmp_path, "copiesRowsAtOddPitches", HSA_ENABLE_SDMA=0)


def compile_code_object(directory, processor, *flags):
    (directory / "kernel.c").write_text("__attribute__((amdgpu_kernel)) void kernel(int *value) { ++*value; }")
    assert_passed(run(["clang-19", "--target=amdgcn-amd-amdhsa", f"-mcpu={processor}", "-nogpulib", "-O2", *flags,
                       "kernel.c", "-o", "kernel.co"], cwd=directory))
    return directory / "kernel.co"


@pytest.mark.parametrize("image, gpu, verdict", [
    ("gfx90a", "gfx90a:sramecc-:xnack+", "suits"),
    ("gfx90a:sramecc+:xnack-", "gfx90a:sramecc+:xnack-", "suits"),
    ("gfx90a:xnack+", "gfx90a:sramecc+:xnack-", "for gfx90a:xnack+, and the GPU is gfx90a:sramecc+:xnack-; HSA_XNACK=1"),
    ("gfx90a:xnack-", "gfx90a:sramecc+:xnack+", "HSA_XNACK=0"),
    ("gfx90a:sramecc-", "gfx90a:sramecc+:xnack-", "for gfx90a:sramecc-, and"),
    ("gfx90a:sramecc+", "gfx90a:sramecc-:xnack-", "for gfx90a:sramecc+, and"),
    ("gfx908", "gfx90a:sramecc+:xnack-", "--offload-arch=gfx90a\n"),
    ("gfx1100", "gfx1100", "suits"),
    ("gfx1100 -mwavefrontsize64", "gfx1100", "wavefronts of 64 threads, and the GPU's have 32"),
    ("gfx11-generic -mcode-object-version=6", "gfx1101,gfx11-generic", "suits"),
    ("gfx11-generic -mcode-object-version=6", "gfx1101", "--offload-arch=gfx1101"),
])
def test_images_are_matched_to_the_gpu(image, gpu, verdict, tmp_path):
    build_amd("interface.c")  # skips without clang 19
    code_object = compile_code_object(tmp_path, *image.split())
    assert verdict in run_interface(tmp_path, "judgeImage", TEST_IMAGE=code_object, TEST_HSA_TARGET=gpu).stdout


@pytest.mark.parametrize("version", [3, 7])
def test_other_code_object_versions_are_refused(version, tmp_path):
    data = bytearray(image_settings(build_amd("interface.c"), tmp_path)["TEST_IMAGE"].read_bytes())
    data[8] = version - 2
    (tmp_path / "other").write_bytes(data)
    result = run_interface(tmp_path, "judgeImage", TEST_IMAGE=tmp_path / "other")
    assert f"version {version}, and Ferry reads 4 to 6" in result.stdout


def run_mishap(case, **variables):
    return run_amd(build_amd("mishaps.c"), case, **variables)


def test_wrong_processor_is_explained():
    assert_unusable(lambda **env: run_mishap("oneRegion", **MI300A, **env), "is for gfx90a", "--offload-arch=gfx942")


def test_runtime_without_a_gpu_is_explained():
    assert_unusable(lambda **env: run_mishap("oneRegion", TEST_DRIVER_DEVICES=0, **env), "lists no GPU")


def test_memory_fault_names_the_kernel_and_the_construct():
    result = run_mishap("kernelFault")
    assert_error(result, place_of("/* faults */"), "memory fault on AMD GPU 0", "the GPU has no memory there")
    assert re.search(r"in kernel __omp_offloading_\w+_kernelFault_l\d+", result.stderr) and "survived" not in result.stdout


def test_queue_error_names_the_kernel_and_the_construct():
    result = run_mishap("oneRegion", TEST_DRIVER_FAIL="dispatch")
    assert_error(result, "check.h:", "AMD GPU 0 stopped, in kernel __omp_offloading_", "HSA_STATUS_ERROR_EXCEPTION")


@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_copy_that_fails_later_is_reported(number):
    assert_error(run_mishap("oneRegion", TEST_HSA_FAILED_COPY=number, **MANDATORY), "a copy failed")


def test_kernels_still_run_from_exit_handlers():
    assert assert_passed(run_mishap("launchAfterTheDriverHasGone")).stdout.endswith("device\ndevice\n")


@pytest.mark.parametrize("peers, direct", [(1, True), (0, False)])
def test_copies_between_gpus(peers, direct, tmp_path):
    log = tmp_path / "log"
    result = assert_passed(run_amd(build_amd("tour.cpp"), TEST_DRIVER_DEVICES=2, TEST_DRIVER_PEERS=peers, TEST_DRIVER_LOG=log))
    assert result.stdout.splitlines() == ["device", *2 * ["destroyed 3", "destroyed 2", "destroyed 1"]]
    assert ("hsa_amd_memory_async_copy path=GPU-to-GPU" in log.read_text()) == direct


def build_unified():
    require_plugin("amdgpu")
    return build(PROGRAMS / "unified_memory.c", 19, "cpu+gfx942", CHECK_FLAGS)


def test_unified_memory_on_an_apu(tmp_path):
    assert_passed(run_amd(build_unified(), HSA_XNACK=1, **MI300A))


def test_unified_memory_copies_nothing(tmp_path):
    log = tmp_path / "log"
    assert_passed(run_amd(build_unified(), "kernelsUseHostStorage", HSA_XNACK=1, TEST_DRIVER_LOG=log, **MI300A))
    calls = read_calls(log)
    afterwards = calls[calls.index(named(calls, "dispatch")[0]):]
    assert len(named(afterwards, "dispatch")) > 1
    assert not named(afterwards, "hsa_amd_memory_async_copy", "hsa_amd_memory_pool_allocate")


def test_unified_memory_needs_xnack():
    assert_error(run_amd(build_unified(), **MI300A, **MANDATORY), "unified_shared_memory", "HSA_XNACK=1")


def test_real_runtime_without_a_gpu():
    """Debian's libhsa-runtime64, which comes with the headers. With a GPU, the kernel driver is there."""
    program = build_amd("mishaps.c")
    env = {"LD_LIBRARY_PATH": search_path(LIB, libomp_directory(19)), "FERRY_PLUGINS": "amdgpu", "ROCR_VISIBLE_DEVICES": ""}
    cause = "lists no GPU" if os.access("/dev/kfd", os.R_OK | os.W_OK) else "hsa_init cannot open /dev/kfd"
    assert_unusable(lambda **more: run([program, "oneRegion"], {**env, **more}), cause)
    listing = run([FERRY, "devices"], env)
    assert cause in listing.stdout, describe(listing)
