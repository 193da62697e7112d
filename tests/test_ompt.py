"""An OMPT tool sees the same story through the plain and the emi callbacks, on a CPU and on a GPU."""
import pytest

from harness import CHECK_FLAGS, PLUGIN_TARGETS, PROGRAMS, assert_passed, build, run_on_ferry

STORY = """\
initialize 0 {architecture}
target 2 begin 0
alloc 40 1>0
map 40 0x1
to 40 1>0
target 2 end 0
load 0
target 1 begin 0
alloc 4 1>0
map 4 0x2
submit 3
from 4 0>1
delete 4 0>-1
target 1 end 0
target 4 begin 0
from 8 0>1
target 4 end 0
target 3 begin 0
map 40 0x10
delete 40 0>-1
target 3 end 0
alloc 12 1>0
to 12 1>0
associate 12 1>0
disassociate 12 1>0
delete 12 0>-1
finalize 0
tool ends
"""


@pytest.mark.parametrize("form", ["plain", "emi"])
@pytest.mark.parametrize("plugin, version, architecture", [
    ("host", 19, "x86_64"), ("host", 22, "x86_64"), ("host", 23, "x86_64"), ("cuda", 19, "sm_90")])
def test_callbacks(plugin, version, architecture, form):
    program = build(PROGRAMS / "driven" / "tool.c", version, PLUGIN_TARGETS[plugin], CHECK_FLAGS)
    result = run_on_ferry(program, plugin=plugin, env={"TOOL_FORM": form, "FERRY_HOST_DEVICES": 1})
    assert assert_passed(result).stdout == STORY.format(architecture=architecture)


@pytest.mark.parametrize("plugin, version", [("host", 22), ("cuda", 19)])
def test_tool_may_use_a_device_as_it_starts_and_loads(plugin, version):
    program = build(PROGRAMS / "driven" / "tool.c", version, PLUGIN_TARGETS[plugin], [*CHECK_FLAGS, "-DWITH_VARIABLE"])
    result = run_on_ferry(program, plugin=plugin, env={"TOOL_ALLOCATES": 1, "FERRY_HOST_DEVICES": 1}, timeout=30)
    lines = assert_passed(result).stdout.splitlines()
    assert lines[1:6] == ["alloc 77 1>0", "delete 77 0>-1", "load 0", "alloc 77 1>0", "delete 77 0>-1"]
