"""Ferry keeps idle memory, pinned staging and descriptors only as far as the program needs them and others can spare them."""
import re
import shutil

import pytest

from driver_log import named, read_calls, read_parts
from gpu_support import MANDATORY, build_for
from harness import CHECK_FLAGS, DRIVER_DOUBLES, ROOT, assert_passed, build, ferry_env, require_tool, run, run_on_ferry
from test_sanitizers import RUNTIMES, run_sanitized

HOST = ROOT / "tests" / "host"
on_each_gpu = pytest.mark.parametrize("plugin", DRIVER_DOUBLES)


@pytest.mark.parametrize("case", re.findall(r"RUN\((\w+)\)", (HOST / "idle_memory.c").read_text()))
def test_cpu_device(case):
    assert_passed(run_on_ferry(build(HOST / "idle_memory.c", flags=CHECK_FLAGS), case))


def run_on_gpu(plugin, case, **variables):
    env = {"TEST_DRIVER": DRIVER_DOUBLES[plugin] + ".1", **variables}
    assert_passed(run_on_ferry(build_for(plugin, "idle.c"), case, plugin=plugin, env=env))


@on_each_gpu
@pytest.mark.parametrize("case", ["growingBuffer", "smallPhaseAfterLargeOne", "noConstructAfterLargeOne"])
def test_gpu(plugin, case):
    run_on_gpu(plugin, case)


@on_each_gpu
def test_gpu_that_others_have_nearly_filled(plugin):
    run_on_gpu(plugin, "growingBufferWithLittleRoom", TEST_DRIVER_OTHERS="3500M")


@on_each_gpu
def test_loop_over_one_array_makes_no_driver_call(plugin, tmp_path):
    run_on_gpu(plugin, "sameArrayAgain", TEST_DRIVER_LOG=tmp_path / "log")
    assert read_parts(tmp_path / "log")["loop"] == []


def test_timer_does_not_disturb_a_graph_capture(tmp_path):
    run_on_gpu("cuda", "noConstructAfterLargeOne", TEST_DRIVER_LOG=tmp_path / "log")
    calls = named(read_calls(tmp_path / "log"), "cuThreadExchangeStreamCaptureMode")
    assert {call.fields["mode"] for call in calls} == {"2"}  # relaxed


@pytest.mark.parametrize("tree", RUNTIMES)
@pytest.mark.parametrize("case", ["smallPhaseAfterLargeOne", "noConstructAfterLargeOne"])
def test_sweeps_under_a_sanitizer(case, tree):
    run_sanitized(tree, "cuda", [build_for("cuda", "idle.c"), case], TEST_DRIVER="libcuda.so.1")


def many_libraries(tmp_path, count, used):
    library = build(HOST / "counter_library.c", flags=["-shared", "-fPIC"])
    for number in range(count):
        shutil.copy(library, tmp_path / f"{number}.so")
    return [build(HOST / "many_libraries.c", flags=CHECK_FLAGS), tmp_path, count, used]


@pytest.mark.parametrize("used", [1, 300])
def test_300_libraries_fit_in_1024_descriptors(used, tmp_path):
    assert assert_passed(run_on_ferry(*many_libraries(tmp_path, 300, used), env=MANDATORY)).stderr == ""


@pytest.mark.parametrize("count", [1, 36], ids=["every image keeps its file", "the last images do not"])
def test_debugger_finds_device_functions(count, tmp_path):
    require_tool("gdb")
    commands = ["set breakpoint pending on", f"break countOnDevice if amount == {count - 1 + 3}", "run", "info symbol $pc"]
    result = run(["gdb", "-nx", "-batch", *(f"-ex={command}" for command in commands), "--args",
                  *many_libraries(tmp_path, count, 1)], ferry_env())
    assert re.search(r"countOnDevice.* in section \.text of /proc/", assert_passed(result).stdout), result.stdout + result.stderr
