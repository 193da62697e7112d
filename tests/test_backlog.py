"""Which waits the host makes on a GPU, by default and when it runs ahead. They are counted on the doubles."""
import pytest

from cuda_programs import WAITS
from driver_log import named, read_parts
from gpu_support import QUIET, assert_error, build_for, place_of
from harness import (AHEAD, CHECK_FLAGS, DRIVER_DOUBLES, FERRY, assert_passed, build_text, describe, ferry_env, run,
                     run_on_ferry)

CELLS, REGIONS = 10000, 1000
on_each_double = pytest.mark.parametrize("plugin", DRIVER_DOUBLES)
PRINTING = """#include "check.h"
    __attribute__((noinline)) static void say(int number) { printf("kernel %d\\n", number); }
    int main(int argc, char **argv) {
        beginChecks(argc, argv);
        for (int i = 0; i < 2; i++) {
            #pragma omp target
            #pragma omp parallel num_threads(1)
            say(i);
            printf("host %d\\n", i);
        }
        for (int i = 0; i < 100; i++) {
            #pragma omp target
            {}
        }
    }"""
PRINTED = "kernel 0\nhost 0\nkernel 1\nhost 1\n"


def run_case(plugin, case, **variables):
    return run_on_ferry(build_for(plugin, "backlog.c"), case, plugin=plugin, env={**QUIET, **variables})


def counted_calls(plugin, case, tmp_path, **variables):
    assert_passed(run_case(plugin, case, TEST_DRIVER_LOG=tmp_path / "log", **variables))
    return read_parts(tmp_path / "log")["counted"]


def waits_in(calls):
    return len(named(calls, *WAITS, "hsa_signal_wait"))


@on_each_double
def test_a_deep_copy_makes_few_calls(plugin, tmp_path):
    assert len(counted_calls(plugin, "deepCopyAndBack", tmp_path)) < 0.05 * CELLS


@on_each_double
def test_a_larger_deep_copy_sends_few_copies(plugin, tmp_path):
    calls = counted_calls(plugin, "largerDeepCopyAndBackInReverse", tmp_path)
    # Reading the context, and asking what an address is, do not reach the GPU.
    queries = named(calls, "cuCtxGetCurrent", "cuPointerGetAttributes", "hsa_amd_pointer_info", "hsa_amd_svm")
    assert len(calls) - len(queries) < 0.05 * CELLS and len(queries) < 1.5 * CELLS


@on_each_double
def test_by_default_each_region_is_waited_for(plugin, tmp_path):
    assert waits_in(counted_calls(plugin, "regionsOnPresentData", tmp_path)) == REGIONS


@on_each_double
@pytest.mark.parametrize("case", ["regionsOnPresentData", "regionsWithUploads", "regionsAfterHarmlessAddresses",
                                  "regionsAfterAnotherThread"])
def test_the_host_runs_ahead_but_not_without_limit(plugin, case, tmp_path):
    assert 3 <= waits_in(counted_calls(plugin, case, tmp_path, **AHEAD)) <= 0.05 * REGIONS


@on_each_double
@pytest.mark.parametrize("case", ["regionsBesideAnInteropObject", "regionsOfATeamOnOneGpu"])
def test_the_host_waits_if_others_may_share_the_gpu(plugin, case, tmp_path):
    assert waits_in(counted_calls(plugin, case, tmp_path, **AHEAD)) == REGIONS


@on_each_double
def test_memory_in_flight_is_reclaimed_before_an_allocation_fails(plugin):
    assert_passed(run_case(plugin, "memoryInFlightIsReclaimed", TEST_DRIVER_MEMORY="64M", **AHEAD))


@on_each_double
@pytest.mark.parametrize("case", ["faultBeforeAnUpdate", "faultBeforeARoutine", "faultBeforeExit"])
def test_a_fault_names_the_regions_in_flight(plugin, case):
    harmless, faulty = (place_of(comment, "backlog.c") for comment in ("/* harmless */", "/* faults */"))
    result = run_case(plugin, case, **AHEAD)
    assert_error(result, f"{harmless}: target in launchTwoAndAFault, 2 launches",
                 f"{faulty}: target in launchTwoAndAFault, 1 launch\n", "without --ahead")
    assert "ran ahead" in result.stdout
    result = run_case(plugin, case)
    assert_error(result, faulty)
    assert "ran ahead" not in result.stdout and "in flight" not in result.stderr


@on_each_double
def test_a_wrong_map_is_not_blamed_on_regions_in_flight(plugin):
    result = run_case(plugin, "wrongMapAfterRegions", **AHEAD)
    assert_error(result, "present modifier")
    assert "in flight" not in result.stderr, describe(result)


@pytest.mark.parametrize("version, arch, cuda", [(19, 90, 12), (22, 80, 13), (22, 90, 12)])
def test_only_a_kernel_that_prints_is_waited_for(version, arch, cuda, tmp_path):
    program = build_text(PRINTING, version=version, targets=f"cpu+sm_{arch}", flags=CHECK_FLAGS, cuda=cuda)
    env = {**ferry_env("cuda", version), "TEST_DRIVER_SM": arch, "TEST_DRIVER_LOG": tmp_path / "log"}
    result = assert_passed(run([FERRY, "run", "--ahead", program], env))
    assert result.stdout == PRINTED
    assert waits_in(read_parts(tmp_path / "log")[""]) < 20
