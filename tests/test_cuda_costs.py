"""On a GPU the runtime's cost is its driver calls, so these are counted on the double."""
import pytest

from cuda_programs import CHEAP, WAITS, build_cuda, run_cuda
from driver_log import named, read_parts
from harness import assert_passed

REPEATS = 10


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    log = tmp_path_factory.mktemp("costs") / "log"
    result = assert_passed(run_cuda(build_cuda("costs.c"), TEST_DRIVER_LOG=log, FERRY_COPY_THREADS=2))
    return read_parts(log), result.stdout.strip()


@pytest.fixture
def parts(outcome):
    return outcome[0]


@pytest.mark.parametrize("workload, copies, launches, waits", [
    ("emptyRegion", 0, 1, 1),
    ("sevenPresentArrays", 0, 1, 1),
    ("sevenSmallArrays", 2, 1, 1),
    ("reduction", 2, 1, 1),
    ("stridedHalo", 2, 0, 2),
    ("mapper", 8, 1, 2),
    ("programPinned", 2, 1, 1),
])
def test_calls_per_repeat(parts, workload, copies, launches, waits):
    calls = parts[workload]
    assert len(named(calls, "cuLaunchKernel")) == launches * REPEATS
    assert len(named(calls, "cuMemcpy")) <= copies * REPEATS
    assert len(named(calls, *WAITS)) <= waits * REPEATS
    assert named(calls, "cuLaunchKernel", "cuMemcpy", *WAITS, *CHEAP) == calls


def test_large_pageable_memory_is_staged_without_allocation(parts):
    copies = named(parts["largePageable"], "cuMemcpy")
    assert len(copies) > 2 * REPEATS and {call.fields["host"] for call in copies} == {"pinned"}
    assert not named(parts["largePageable"], "cuMemAlloc_v2", "cuMemFree", "cuMemHostRegister")


def test_memory_that_the_program_pinned_is_copied_directly(outcome):
    parts, address = outcome
    assert {call.fields["address"] for call in named(parts["programPinned"], "cuMemcpy")} == {address}


def test_no_driver_call_before_main(parts):
    assert "" not in parts and parts["main"][0].name == "cuInit"


def test_one_survivor_does_not_hold_its_whole_batch(parts):
    # 2,000 whole batches would be 28 MB.
    assert sum(int(call.fields["bytes"]) for call in named(parts["survivors"], "cuMemAlloc_v2")) <= 4 << 20
