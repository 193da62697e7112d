"""The HSA double is as strict as the other tests assume."""
import signal

import pytest

from amdgpu_programs import build_amd, image_settings, run_amd
from harness import assert_passed, describe

ABORTS = {
    "pageableSource": "is not live device or pinned memory",
    "accessNotAllowed": "GPU 0 was not allowed access",
    "stagingReusedEarly": "changed while the copy was queued",
    "freedUnderACopy": "a queued copy",
    "signalReusedEarly": "queued work still needs the signal",
    "argumentsReusedEarly": "arguments of packet 0 were overwritten",
    "argumentsInOrdinaryMemory": "from the kernarg pool",
    "wrongHiddenArgument": "hidden_block_count_x is 2",
    "missingFences": "without fences of system scope",
    "overfullQueue": "packet 64 was written while the queue was full",
    "unloadedUnderAKernel": "not a kernel of a live, frozen executable",
}


def run_strictness(case, directory):
    program = build_amd("strictness.c")
    return run_amd(program, case, **image_settings(program, directory))


@pytest.mark.parametrize("case", ["onlyAwaitedWorkRuns", "barrierBitWaitsForEarlierPackets"])
def test_work_runs_as_late_as_allowed(case, tmp_path):
    assert_passed(run_strictness(case, tmp_path))


@pytest.mark.parametrize("case, cause", ABORTS.items(), ids=ABORTS)
def test_broken_rule_aborts(case, cause, tmp_path):
    result = run_strictness(case, tmp_path)
    assert result.returncode == -signal.SIGABRT and cause in result.stderr, describe(result)
