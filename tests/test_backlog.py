"""Which waits the host makes on a GPU, by default and when it runs ahead. They are counted on the doubles."""
import pytest

from cuda_programs import WAITS
from driver_log import named, read_parts
from gpu_support import QUIET, assert_error, build_for, place_of
from harness import (AHEAD, CHECK_FLAGS, DRIVER_DOUBLES, FERRY, assert_passed, build_text, describe, ferry_env, run,
                     run_on_ferry)

CELLS, REGIONS = 10000, 1000
HOST_ACCESS = {"TEST_DRIVER_HOST_ACCESS": 1}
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


def counted_calls(plugin, case, tmp_path, part="counted", **variables):
    assert_passed(run_case(plugin, case, TEST_DRIVER_LOG=tmp_path / "log", **variables))
    return read_parts(tmp_path / "log")[part]


def waits_in(calls):
    return len(named(calls, *WAITS, "hsa_signal_wait"))


@on_each_double
def test_a_deep_copy_makes_few_calls(plugin, tmp_path):
    assert len(counted_calls(plugin, "deepCopyAndBack", tmp_path, "deep copy")) < 0.05 * CELLS


@on_each_double
def test_a_larger_deep_copy_sends_few_copies(plugin, tmp_path):
    calls = counted_calls(plugin, "largerDeepCopyAndBackInReverse", tmp_path, "deep copy")
    # Reading the context, and asking what an address is, do not reach the GPU.
    queries = named(calls, "cuCtxGetCurrent", "cuPointerGetAttributes", "hsa_amd_pointer_info", "hsa_amd_svm")
    assert len(calls) - len(queries) < 0.05 * CELLS and len(queries) < 1.5 * CELLS


@on_each_double
def test_by_default_each_region_is_waited_for(plugin, tmp_path):
    assert waits_in(counted_calls(plugin, "regionsOnPresentData", tmp_path)) == REGIONS


@on_each_double
@pytest.mark.parametrize("case", ["regionsOnPresentData", "regionsWithUploads", "regionsAfterHarmlessAddresses",
                                  "regionsAfterALeftoverAddress", "regionsWithNarrowArguments",
                                  "regionsAfterAnotherThread"])
def test_the_host_runs_ahead_but_not_without_limit(plugin, case, tmp_path):
    assert 3 <= waits_in(counted_calls(plugin, case, tmp_path, **AHEAD)) <= 0.05 * REGIONS


def test_the_driver_is_not_asked_about_integers(tmp_path):
    calls = counted_calls("cuda", "regionsWithIntegerUploads", tmp_path, **AHEAD)
    assert waits_in(calls) <= 0.05 * REGIONS and len(named(calls, "cuPointerGetAttributes")) < REGIONS


@pytest.mark.parametrize("case", ["hostMemoryBehindAMemberSeesTheKernel", "hostMemoryKeptByAKernelSeesLaterKernels",
                                  "hostMemoryAtAChosenAddressSeesTheKernel"])
def test_the_host_waits_if_kernels_can_reach_its_memory(case):
    assert_passed(run_case("cuda", case, **HOST_ACCESS, **AHEAD))


def test_attached_pointers_do_not_count_as_host_memory_that_kernels_can_reach(tmp_path):
    assert len(counted_calls("cuda", "deepCopyAndBack", tmp_path, "deep copy", **HOST_ACCESS)) < 0.05 * CELLS
    assert waits_in(counted_calls("cuda", "regionsAfterADeepCopy", tmp_path, **HOST_ACCESS, **AHEAD)) <= 0.05 * REGIONS


@on_each_double
def test_the_variable_that_ends_running_ahead_is_named(plugin):
    result = assert_passed(run_case(plugin, "blockInsideAStruct", LIBOMPTARGET_DEBUG=1, **AHEAD))
    [line] = [line for line in result.stderr.splitlines() if "no construct runs ahead" in line]
    assert place_of("sends the block's address", "backlog.c") in line and "holder holds the address" in line


def test_deferred_uploads_are_not_sent_at_exit(tmp_path):
    assert not named(counted_calls("cuda", "uploadBeforeExit", tmp_path), "cuMemcpy")


def test_deferred_uploads_still_reach_a_destructor():
    assert_passed(run_case("amdgpu", "uploadComesBackInADestructor"))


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
