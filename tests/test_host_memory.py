"""Each host allocation of Ferry's fails in turn."""
import itertools
import re

import pytest

from harness import PLUGIN_TARGETS, PROGRAMS, ROOT, assert_passed, build, describe, run, run_on_ferry


@pytest.mark.parametrize("plugin", ["host", "cuda", "amdgpu"])
def test_each_failed_allocation_ends_in_the_right_answer_or_a_message(plugin, tmp_path):
    preload = tmp_path / "failing_malloc.so"
    assert_passed(run(["gcc", "-shared", "-fPIC", "-D_GNU_SOURCE", PROGRAMS / "driven" / "failing_malloc.c", "-o", preload]))
    program, faults = build(ROOT / "tests" / "gpu" / "tour.cpp", 19, PLUGIN_TARGETS[plugin]), []
    for number in itertools.count(1):
        result = run_on_ferry(program, plugin=plugin,
                              env={"LD_PRELOAD": preload, "TEST_FAILED_ALLOCATION": number, "TEST_DRIVER_DEVICES": 2})
        if "allocation refused" not in result.stderr:
            break
        answered = result.returncode == 0 and "device\n" in result.stdout
        explained = result.returncode in (0, 1) and re.search("(?si)ferry: .*(memory|out_of_resources)", result.stderr)
        if not (answered or explained):
            faults.append(f"{number}: {describe(result)}")
    assert number > 20 and "device\n" in assert_passed(result).stdout
    assert not faults, "\n".join(faults)
