"""Runs each self-checking program under every compiler and plugin that its header allows."""
import pytest

from catalogue import GPU_CLANG_VERSION, self_checking_programs
from harness import DRIVER_DOUBLES, PLUGIN_TARGETS, assert_passed, build, run_on_ferry

# Two of the compilers also stand for other ways of building. -g0 passes no names.
BUILD_STYLES = {15: ["-O0"], 16: ["-g0"]}


def configurations():
    for program in self_checking_programs():
        for plugin in PLUGIN_TARGETS:
            for version in program.compilers:
                if plugin in program.plugins and (plugin not in DRIVER_DOUBLES or version == GPU_CLANG_VERSION):
                    yield pytest.param(program, plugin, version, id=f"{program.source.stem}-{plugin}-clang{version}")


@pytest.mark.parametrize("program, plugin, version", list(configurations()))
def test_program(program, plugin, version):
    binary = build(program.source, version, PLUGIN_TARGETS[plugin], [*BUILD_STYLES.get(version, []), *program.flags])
    assert_passed(run_on_ferry(binary, plugin=plugin, env=program.env))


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
