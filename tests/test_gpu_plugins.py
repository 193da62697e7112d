"""What every GPU plugin does alike, each on its driver double."""
import re
from collections import Counter

import pytest

from driver_log import named, read_calls
from gpu_support import MANDATORY, QUIET, assert_error, assert_unusable, build_for, place_of
from harness import DRIVER_DOUBLES, assert_passed, describe, ferry_env, run, run_on_ferry

pytestmark = pytest.mark.parametrize("plugin", DRIVER_DOUBLES)

DRIVER_TITLES = {"cuda": "NVIDIA driver", "amdgpu": "HSA runtime"}
# These fail inside the callback of an iteration, which is then the call that the message names.
REPORTED_AS = {"hsa_agent_get_info": "hsa_agent_get_info|hsa_iterate_agents", "hsa_isa_get_info_alt": "hsa_agent_iterate_isas",
               "hsa_amd_memory_pool_get_info": "memory_pool", "dispatch": "in kernel"}


def run_mishap(plugin, case, **variables):
    return run_on_ferry(build_for(plugin, "mishaps.c"), case, plugin=plugin, env=variables)


def test_refused_stack_size_is_explained(plugin):
    assert_error(run_mishap(plugin, "oneRegion", LIBOMPTARGET_STACK_SIZE=1 << 30, **MANDATORY), "stack size")


def test_exhausted_memory_names_the_construct(plugin):
    result = run_mishap(plugin, "exhaustedMemory", TEST_DRIVER_MEMORY="64M")
    assert_error(result, place_of("/* exhausts */"), "enormous", "out of memory")


def test_pool_is_handed_back_before_an_allocation_fails(plugin):
    assert_passed(run_mishap(plugin, "poolIsHandedBack", TEST_DRIVER_MEMORY="64M", FERRY_POOL_LIMIT="1G"))


def test_missing_driver_is_explained(plugin, tmp_path):
    # An empty file ends the loader's search, so a driver that the machine may have is not found.
    program, soname = build_for(plugin, "mishaps.c"), DRIVER_DOUBLES[plugin] + ".1"
    (tmp_path / soname).touch()
    env = ferry_env(plugin, 19)
    env["LD_LIBRARY_PATH"] = f"{tmp_path}:{env['LD_LIBRARY_PATH']}"
    assert_unusable(lambda **more: run([program, "oneRegion"], {**env, **more}), DRIVER_TITLES[plugin], soname)


def test_gpus_are_numbered_before_cpu_devices(plugin, tmp_path):
    program, log = build_for(plugin, "mishaps.c"), tmp_path / "log"
    assert_passed(run_on_ferry(program, "oneRegion", plugin=f"host,{plugin}", env={"TEST_DRIVER_LOG": log}))
    assert named(read_calls(log), "cuLaunchKernel", "dispatch")


@pytest.mark.parametrize("case", ["childOffloadsBeforeItsParent", "childOnlyExits", "releaseAfterTheDriverHasGone"])
def test_harmless_use_around_fork_and_exit_is_quiet(plugin, case):
    result = assert_passed(run_mishap(plugin, case))
    assert result.stderr == "" and "host" not in result.stdout


def test_forked_child_is_refused(plugin):
    result = assert_passed(run_mishap(plugin, "childOffloadsAfterItsParent"))
    assert "forked after the driver started" in result.stderr and "host" not in result.stdout


def failures_to_inject(calls):
    """Every call; but of the two that only switch contexts, which surround all others, every eighth."""
    counts = Counter(call.name for call in calls)
    return [(name, number) for name, count in counts.items()
            for number in range(1, count + 1, 8 if re.fullmatch("cuCtx[GS]etCurrent", name) else 1)]


def test_each_failed_call_ends_in_the_right_answer_or_a_message(plugin, tmp_path):
    def run_tour(**variables):
        return run_on_ferry(program, plugin=plugin, env={"TEST_DRIVER_DEVICES": 2, **QUIET, **variables})

    program, faults = build_for(plugin, "tour.cpp"), []
    assert_passed(run_tour(TEST_DRIVER_LOG=tmp_path / "log"))
    for name, number in failures_to_inject(read_calls(tmp_path / "log")):
        result = run_tour(TEST_DRIVER_FAIL=f"{name}:{number}")
        answered = result.returncode == 0 and "device\n" in result.stdout
        explained = result.returncode in (0, 1) and re.search(f"(?s)ferry: .*({REPORTED_AS.get(name, name)})", result.stderr)
        if not (answered or explained):
            faults.append(f"{name}:{number}: {describe(result)}")
    assert not faults, "\n".join(faults)
