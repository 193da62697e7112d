"""Runs each self-checking program under every compiler and plugin that its header allows."""
import pytest

from catalogue import GPU_CLANG_VERSION, self_checking_programs
from harness import DRIVER_DOUBLES, PLUGIN_TARGETS, assert_passed, build, run_on_ferry


def configurations():
    for program in self_checking_programs():
        for plugin in PLUGIN_TARGETS:
            for version in program.compilers:
                if plugin in program.plugins and (plugin not in DRIVER_DOUBLES or version == GPU_CLANG_VERSION):
                    yield pytest.param(program, plugin, version, id=f"{program.source.stem}-{plugin}-clang{version}")


@pytest.mark.parametrize("program, plugin, version", list(configurations()))
def test_program(program, plugin, version):
    binary = build(program.source, version, PLUGIN_TARGETS[plugin], program.flags)
    assert_passed(run_on_ferry(binary, plugin=plugin, env=program.env))
