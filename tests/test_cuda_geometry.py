"""Ferry's launch parameters beside those of LLVM 19, for one binary on the double."""
import pytest

from cuda_programs import build_cuda, run_cuda
from driver_log import named, read_parts
from gpu_support import LLVM, QUIET
from harness import assert_passed, run_on_llvm


def read_launches(log):
    """(blocks, threads, shared bytes) by (shape, trip count)."""
    launches = {}
    for name, calls in read_parts(log).items():
        if " " in name:
            shape, trips = name.split()
            [launch] = named(calls, "cuLaunchKernel")
            sizes = (launch.fields[field].removesuffix(",1,1") for field in ("blocks", "threads", "shared"))
            launches[shape, int(trips)] = tuple(map(int, sizes))
    return launches


def same(shape, launch):
    return launch


def with_teams_of_the_clause(shape, launch):
    """OMP_NUM_TEAMS is only for constructs without num_teams. LLVM lets it overrule the clause."""
    return (5000, *launch[1:]) if shape == "spmd-teams-limit" else launch


def with_a_warp_for_the_main_thread(shape, launch):
    """In generic mode one warp holds only the main thread. LLVM counts it against the limit, and loses 32 workers."""
    threads = {"generic": 96, "generic-teams": 96, "target-generic": 96, "teams-generic": 96, "teams-count": 96,
               "generic-limit-variable": 48 + 32}
    return launch[0], threads.get(shape, launch[1]), launch[2]


@pytest.mark.parametrize("settings, amend", [
    pytest.param({}, same, id="defaults"),
    pytest.param({"OMP_NUM_TEAMS": 100}, with_teams_of_the_clause, id="teams"),
    pytest.param({"OMP_TEAMS_THREAD_LIMIT": 64}, with_a_warp_for_the_main_thread, id="threads"),
    pytest.param({"LIBOMPTARGET_MIN_THREADS_FOR_LOW_TRIP_COUNT": 8, "LIBOMPTARGET_SHARED_MEMORY_SIZE": 256}, same, id="tuning"),
])
def test_launches_match_llvm(settings, amend, tmp_path):
    program = build_cuda("shapes.c")
    assert_passed(run_cuda(program, TEST_DRIVER_LOG=tmp_path / "ferry", **QUIET, **settings))
    assert_passed(run_on_llvm(program, doubles=True, env={"TEST_DRIVER_LOG": tmp_path / "llvm", **LLVM, **QUIET, **settings}))
    ferry, llvm = read_launches(tmp_path / "ferry"), read_launches(tmp_path / "llvm")
    assert len(ferry) > 250
    assert ferry == {(shape, trips): amend(shape, launch) for (shape, trips), launch in llvm.items()}
