"""The CUDA double is as strict as the other tests assume, and LLVM's plugin, which works on hardware, runs on it."""
import re
import signal

import pytest

from cuda_programs import SOURCES, build_cuda, run_cuda
from driver_log import read_calls
from gpu_support import cut_out_image
from harness import assert_passed, describe, run_on_llvm

CASES = re.findall(r"RUN\((\w+)\)", (SOURCES / "strictness.c").read_text())
ABORTS = {
    "hostReadsDeviceMemory": "host code touched device memory",
    "threadReadsDeviceMemoryAfterAKernel": "host code touched device memory",
    "hostReadsDeviceVariable": "host code touched device memory",
    "noContext": "no current context",
    "streamOfAnotherContext": "context that is not current",
    "destroyedStream": "not a live stream",
    "freedTwice": "not the start of a live allocation",
    "freedUnderACopy": "is not live",
    "copyOverruns": "overrun the allocation",
    "stagingReusedEarly": "before the copy had finished",
    "unloadedUnderAKernel": "still queued when its module was unloaded",
    "parameterMissing": "takes 16 bytes of parameters, but was given 8",
    "dirtyCounters": "counters in the launch environment are not zero",
    "smallReductionBuffer": "the reduction buffer: 4096 bytes",
    "sharedLaunchEnvironment": "share a launch environment",
}


def run_case(case, directory, **variables):
    program = build_cuda("strictness.c")
    return run_cuda(program, case, TEST_IMAGE=cut_out_image(program, directory), TEST_DRIVER_DEVICES=2,
                    TEST_DRIVER_MEMORY="16M", **variables)


@pytest.mark.parametrize("case", [case for case in CASES if case not in ABORTS])
def test_proper_use(case, tmp_path):
    assert_passed(run_case(case, tmp_path))


@pytest.mark.parametrize("case", ABORTS)
def test_misuse_aborts(case, tmp_path):
    result = run_case(case, tmp_path)
    assert result.returncode == -signal.SIGABRT and ABORTS[case] in result.stderr, describe(result)


@pytest.mark.parametrize("which, calls", [("4", 4), ("cuStreamCreate", 4), ("cuStreamCreate:2", 5), ("cuMemAlloc_v2:1+", 6)])
def test_chosen_call_fails(which, calls, tmp_path):
    log = tmp_path / "log"
    assert run_case("memoryRunsOut", tmp_path, TEST_DRIVER_FAIL=which, TEST_DRIVER_LOG=log).returncode == 1
    assert len(read_calls(log)) == calls and log.read_text().endswith(" injected-failure\n")


def test_llvm_runs_on_the_double(tmp_path):
    log = tmp_path / "log"
    env = {"OMP_DEFAULT_DEVICE": 4, "OMP_TARGET_OFFLOAD": "mandatory", "TEST_DRIVER_LOG": log}
    result = assert_passed(run_on_llvm(build_cuda("tour.cpp"), doubles=True, env=env))
    assert "device\n" in result.stdout
    assert "cuLaunchKernel" in {call.name for call in read_calls(log)}
