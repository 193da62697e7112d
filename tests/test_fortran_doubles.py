"""flang's programs on the driver doubles, which take their kernels from a second build, for the CPU."""
import pytest

from catalogue import PROGRAMS, fortran_builds
from cuda_programs import CHEAP, WAITS
from driver_log import named, read_parts
from gpu_support import QUIET, SHARED
from harness import assert_passed, assert_passes_both_ways, build, describe, run_on_ferry

REPEATS, CELLS = 10, 500
ARCHITECTURES = {"cuda": "sm_90", "amdgpu": "gfx90a"}
COSTS = [PROGRAMS / "fortran" / "checks.f90", SHARED / "costs.f90"]
COSTS_FLAGS = ["-fopenmp-version=52", "-fdo-concurrent-to-openmp=device"]


def build_with_twin(plugin, sources, flags):
    """The program for the GPU, and the variables that run it on a double."""
    for_gpu = build(sources, targets=ARCHITECTURES[plugin], flags=flags)
    return for_gpu, {**QUIET, "TEST_DRIVER_TWIN": build(sources, flags=flags)}


@pytest.mark.parametrize("plugin", ARCHITECTURES)
@pytest.mark.parametrize("program", fortran_builds(), ids=lambda program: program.name)
def test_fortran_program(program, plugin):
    for_gpu, variables = build_with_twin(plugin, program.sources, program.flags)
    assert_passes_both_ways(for_gpu, plugin=plugin, env=variables)


def read_costs(plugin, log):
    program, variables = build_with_twin(plugin, COSTS, COSTS_FLAGS)
    assert_passed(run_on_ferry(program, plugin=plugin, env={**variables, "TEST_DRIVER_LOG": log}))
    return read_parts(log)


@pytest.fixture(scope="module")
def cuda_parts(tmp_path_factory):
    return read_costs("cuda", tmp_path_factory.mktemp("costs") / "log")


@pytest.fixture(scope="module")
def hsa_parts(tmp_path_factory):
    return read_costs("amdgpu", tmp_path_factory.mktemp("costs") / "log")


# The most copies in one region. flang maps descriptors in every region, and only a pointer's is sent each time.
copies_per_region = pytest.mark.parametrize("workload, copies", [
    ("explicitShapes", 0),
    ("assumedShapes", 0),
    ("allocatables", 0),
    ("doConcurrent", 0),
    ("components", 0),
    ("componentsByMapper", 0),
    ("swappedPointers", 1),
    ("reduction", 3),
    ("absentAllocatables", 2),
])


@copies_per_region
def test_cuda_calls_per_region(cuda_parts, workload, copies):
    calls = cuda_parts[workload]
    assert len(named(calls, "cuLaunchKernel")) == REPEATS
    assert len(named(calls, "cuMemcpy")) <= copies * REPEATS
    assert len(named(calls, *WAITS)) <= REPEATS
    assert named(calls, "cuLaunchKernel", "cuMemcpy", *WAITS, *CHEAP) == calls


@copies_per_region
def test_hsa_calls_per_region(hsa_parts, workload, copies):
    calls = hsa_parts[workload]
    assert len(named(calls, "dispatch")) == REPEATS
    assert len(named(calls, "hsa_signal_wait")) <= REPEATS
    # A launch and its wait take four calls, and a copy two.
    assert len(named(calls, "hsa_")) <= (4 + 2 * copies) * REPEATS


def test_a_deep_copy_of_components_makes_few_calls(cuda_parts):
    calls = cuda_parts["deepCopy"]
    assert 0 < len(calls) - len(named(calls, *CHEAP)) < 0.05 * CELLS * REPEATS


def test_an_absent_optional_argument_takes_no_copy_of_its_own(tmp_path):
    program, variables = build_with_twin("cuda", [COSTS[0], SHARED / "optional.f90"], ["-fopenmp-version=52", "-O0"])
    assert_passed(run_on_ferry(program, plugin="cuda", env={**variables, "TEST_DRIVER_LOG": tmp_path / "log"}))
    calls = named(read_parts(tmp_path / "log")[""], "cuLaunchKernel", "cuMemcpy")
    last_regions = calls[-2 * (REPEATS - 1) - 1:-1]  # before the final copy back
    assert len(named(last_regions, "cuLaunchKernel")) >= REPEATS - 1


def test_a_twin_that_cannot_serve_is_named(tmp_path):
    program, _ = build_with_twin("cuda", COSTS, COSTS_FLAGS)
    for twin, cause in (tmp_path / "absent", "cannot read"), (program, "has no x86-64 image"):
        result = run_on_ferry(program, plugin="cuda", env={"TEST_DRIVER_TWIN": twin})
        assert result.returncode != 0 and cause in result.stderr and str(twin) in result.stderr, describe(result)
