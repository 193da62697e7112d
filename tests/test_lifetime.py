"""Ferry outlives the libraries, threads and processes that call it, and does not grow as they come and go."""
import re

import pytest

from catalogue import GPU_CLANG_VERSION
from driver_log import named, read_calls
from gpu_support import MANDATORY
from harness import (CHECK_FLAGS, DRIVER_DOUBLES, PLUGIN_TARGETS, PROGRAMS, assert_passed, build, describe, require_plugin,
                     run_on_ferry)

KIB = 1024
# Clang 16 unregisters a library from a destructor, and 19 and 22 from an exit handler.
BUILDS = [("host", 16), ("host", GPU_CLANG_VERSION), ("host", 22)]
GPU_BUILDS = [(plugin, GPU_CLANG_VERSION) for plugin in DRIVER_DOUBLES]


def build_driven(name, plugin, version, *flags):
    require_plugin(plugin)
    return build(PROGRAMS / "driven" / name, version, PLUGIN_TARGETS[plugin], [*CHECK_FLAGS, *flags])


def build_case(plugin, version):
    return (build_driven("lifetimes.c", plugin, version, "-Wl,--export-dynamic-symbol=duringConstructor"),
            build_driven("resident.c", plugin, version, "-shared", "-fPIC"))


def run_case(case, plugin="host", version=GPU_CLANG_VERSION, moments="", cycles=0, preloaded=False, **variables):
    program, library = build_case(plugin, version)
    env = {"RESIDENT_MOMENTS": moments, "TEST_DRIVER_DEVICES": 2, "LD_PRELOAD": library if preloaded else None,
           **MANDATORY, **variables}
    return assert_passed(run_on_ferry(program, case, library, cycles, plugin=plugin, env=env, timeout=60))


def assert_offloaded_at(moments, result):
    assert sorted(re.findall(r"^(\w+) 1$", result.stdout, re.MULTILINE)) == sorted(set(moments.split()) - {"thread"})
    assert result.stderr == ""


def growth_in(result):
    return {name: int(amount) for name, amount in re.findall(r"(\w+)=(-?\d+)", result.stdout)}


@pytest.mark.parametrize("moments", ["constructor handler destructor last thread", "handler", "destructor", "last"])
@pytest.mark.parametrize("preloaded", [False, True], ids=["opened", "there from the start"])
@pytest.mark.parametrize("plugin, version", [*BUILDS, ("amdgpu", GPU_CLANG_VERSION)])
def test_library_offloads_until_the_process_ends(plugin, version, preloaded, moments):
    assert_offloaded_at(moments, run_case("leaveOpen", plugin, version, moments, preloaded=preloaded))


@pytest.mark.parametrize("moments", ["constructor worker handler destructor", "destructor"])
@pytest.mark.parametrize("plugin, version", BUILDS + GPU_BUILDS)
def test_library_offloads_while_it_is_opened_and_closed(plugin, version, moments):
    assert_offloaded_at(moments, run_case("openAndClose", plugin, version, moments))


@pytest.mark.parametrize("case", ["closeDuringExit", "exitFromAnotherThread"])
@pytest.mark.parametrize("plugin, version", BUILDS)
def test_unusual_exit(plugin, version, case):
    assert_offloaded_at("destructor last", run_case(case, plugin, version, "destructor last"))


# The CUDA double needs the loader for an image, and holds a lock of its own meanwhile.
@pytest.mark.parametrize("plugin, step", [(plugin, step) for step in ("PluginStart", "DeviceStart", "ImageLoad")
                                          for plugin in PLUGIN_TARGETS if (plugin, step) != ("cuda", "ImageLoad")])
def test_constructor_offloads_while_another_thread_needs_the_loader(plugin, step):
    assert_offloaded_at("constructor", run_case(f"constructorMeets{step}", plugin, moments="constructor"))


@pytest.mark.parametrize("plugin", PLUGIN_TARGETS)
def test_libraries_that_offload_come_and_go_while_others_offload(plugin):
    result = run_case("cycleWhileOthersOffload", plugin, moments="constructor handler destructor", cycles=50)
    assert result.stdout.count("constructor 1") == result.stdout.count("destructor 1") > 0 and result.stderr == ""


@pytest.mark.parametrize("plugin, case", [("host", "manyLibraries"), *((plugin, "manyThreads") for plugin in PLUGIN_TARGETS)])
def test_thousands_of_cycles_leave_nothing_behind(plugin, case):
    cycles = 2000
    result = run_case(case, plugin, cycles=cycles)
    growth = growth_in(result)
    # The smallest block that malloc gives is 32 bytes, and the smallest mapping is a page.
    assert growth["heap"] < 8 * cycles and growth["resident"] < KIB * cycles and growth["descriptors"] == 0, describe(result)


@pytest.mark.parametrize("plugin", DRIVER_DOUBLES)
def test_closed_library_leaves_the_gpu(plugin, tmp_path):
    # A double keeps each image's twin for good, so the driver's calls are counted instead of the memory.
    run_case("cycleLibrary", plugin, moments="constructor", cycles=20, TEST_DRIVER_LOG=tmp_path / "log")
    assert len(named(read_calls(tmp_path / "log"), "cuModuleUnload", "hsa_executable_destroy")) == 20


@pytest.mark.parametrize("plugin", PLUGIN_TARGETS)
def test_child_of_a_busy_parent_offloads_or_is_told_why_not(plugin):
    result = run_case("forkWhileOthersStart", plugin, cycles=30)
    assert result.stdout.count("child 0" if plugin == "host" else "child 1") == 30
    assert result.stderr.count("forked after the driver started") == (0 if plugin == "host" else 30)


def test_copy_threads_do_not_keep_the_process_alive():
    run_case("mainThreadLeavesFirst", FERRY_COPY_THREADS=3)


@pytest.mark.parametrize("plugin, threads, constructs", [("host", 64, 2_000_000), ("host", 3, 2_000_000),
                                                         ("cuda", 8, 30_000), ("amdgpu", 8, 30_000)])
def test_soak(plugin, threads, constructs):
    result = assert_passed(run_on_ferry(build_driven("soak.c", plugin, GPU_CLANG_VERSION), threads, constructs, plugin=plugin))
    growth = growth_in(result)
    assert growth["descriptors"] == 0, describe(result)
    # A GPU's queues are made as threads first overlap, which may be late.
    assert growth["heap"] < (64 * KIB if plugin == "host" else 512 * KIB), describe(result)
