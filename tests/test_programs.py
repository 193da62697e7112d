"""Runs each self-checking program under every compiler and plugin that its header allows."""
import re

import pytest

from catalogue import CLANG_VERSIONS, GPU_CLANG_VERSION, self_checking_programs
from harness import LIB, PLUGIN_TARGETS, assert_passed, assert_passes_both_ways, build, run, run_on_ferry

PROGRAMS = {program.source.stem: program for program in self_checking_programs()}
# Two of the compilers also stand for other ways of building. -g0 passes no names.
BUILD_STYLES = {15: ["-O0"], 16: ["-g0"]}
RUNS_EVERY_PROGRAM = {"host": CLANG_VERSIONS, "cuda": (15, 16, 19, 22), "amdgpu": (19, 22)}
# These have no device runtime of their own, and run only the programs that depend on how a kernel is described.
RUNS_KERNEL_PROGRAMS = {"host": (), "cuda": (17,), "amdgpu": (18, 20, 21)}
KERNEL_PROGRAMS = ("kernel_arguments", "launches")
AMD_LINKER = "-Xoffload-linker-amdgcn-amd-amdhsa"
AMD_FLAGS = {
    # No device runtime here suits it. The double runs the x86-64 image, and so does not miss one.
    18: [AMD_LINKER, "-Wl,--unresolved-symbols=ignore-all"],
    # It wants a constant from ROCm's libraries, and its linker rejects the debug information of a reduction.
    21: [AMD_LINKER, "--unresolved-symbols=ignore-all", "-g0"],
}


def configurations():
    for name, program in PROGRAMS.items():
        for plugin in PLUGIN_TARGETS:
            versions = RUNS_EVERY_PROGRAM[plugin] + (RUNS_KERNEL_PROGRAMS[plugin] if name in KERNEL_PROGRAMS else ())
            for version in program.compilers:
                if plugin in program.plugins and version in versions:
                    yield pytest.param(program, plugin, version, id=f"{name}-{plugin}-clang{version}")


@pytest.mark.parametrize("program, plugin, version", list(configurations()))
def test_program(program, plugin, version):
    targets, flags, env = PLUGIN_TARGETS[plugin], [*BUILD_STYLES.get(version, []), *program.flags], program.env
    if (plugin, version) == ("cuda", 15):  # older than sm_90
        targets, env = "cpu+sm_80", {**env, "TEST_DRIVER_SM": 80}
    if plugin == "amdgpu":
        flags += AMD_FLAGS.get(version, [])
    assert_passes_both_ways(build(program.source, version, targets, flags), plugin=plugin, env=env)


@pytest.mark.parametrize("version, name", [(15, "15"), (16, "16"), (17, "17"), (18, "18.1"), (19, "19.1"), (22, "22.1")])
def test_ferry_has_the_name_that_a_release_asks_for(version, name):
    """These are the releases that link against their own runtime here."""
    program = PROGRAMS["launches"]
    binary = build(program.source, version, flags=[*BUILD_STYLES.get(version, []), *program.flags])
    [needed] = re.findall(r"NEEDED.*\[(libomptarget.*)\]", assert_passed(run(["readelf", "-d", binary])).stdout)
    assert needed == f"libomptarget.so.{name}" and (LIB / needed).samefile(LIB / "libomptarget.so")


@pytest.mark.parametrize("setting", [
    "LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD=0", "LIBOMPTARGET_LOCK_MAPPED_HOST_BUFFERS=on", "LIBOMPTARGET_DEBUG=1",
    "FERRY_POOL_LIMIT=0", "FERRY_COPY_THREADS=1", "FERRY_COPY_THREADS=5", "LIBOMP_USE_HIDDEN_HELPER_TASK=0",
])
@pytest.mark.parametrize("plugin", ["host", "cuda"])
def test_setting_changes_no_result(plugin, setting):
    name, value = setting.split("=")
    for program in self_checking_programs():
        if program.source.stem in ("launches", "map_types", "memory_routines", "structs"):
            binary = build(program.source, GPU_CLANG_VERSION, PLUGIN_TARGETS[plugin], program.flags)
            assert_passed(run_on_ferry(binary, plugin=plugin, env={**program.env, name: value}))
