"""Ferry beside LLVM 19, whose AMD plugin works on hardware: the same binaries, on the same double."""
import pytest

from amdgpu_programs import build_amd, run_amd, run_amd_on_llvm
from driver_log import named, read_calls, read_parts
from harness import assert_passed

REPEATS = 10


def log_of(run, program, log, *arguments, **variables):
    assert_passed(run(program, *arguments, TEST_DRIVER_LOG=log, **variables))
    return log


def dispatches(run, program, log, **variables):
    """Every field of each packet, and every word of its arguments."""
    return [call.fields for call in named(read_calls(log_of(run, program, log, **variables)), "dispatch")]


def as_llvm_would(packet):
    """Undoes the two differences. LLVM leaves the hidden queue pointer null, and counts the frame as stack."""
    stack = int(packet["private"]) - int(packet["frame"])
    return {**packet, "arguments": packet["arguments"].replace("queue", "0"), "private": str(stack or packet["frame"])}


def assert_dispatched_alike(program, llvm_program, directory, **variables):
    ferry = dispatches(run_amd, program, directory / "ferry", **variables)
    assert list(map(as_llvm_would, ferry)) == dispatches(run_amd_on_llvm, llvm_program, directory / "llvm", **variables)
    return ferry


def test_every_shape_of_construct_is_dispatched_alike(tmp_path):
    program = build_amd("shapes.c")
    assert len(assert_dispatched_alike(program, program, tmp_path)) > 250


@pytest.mark.parametrize("processor, version, settings", [
    # A frame of version 4 includes 16 KB for recursion, which LLVM's default stack is too small to hold.
    pytest.param("gfx90a", 4, {"LIBOMPTARGET_STACK_SIZE": 20000}, id="version4"),
    pytest.param("gfx90a", 5, {}, id="version5"),
    pytest.param("gfx90a", 6, {}, id="version6"),
    pytest.param("gfx1100", 5, {"TEST_HSA_TARGET": "gfx1100"}, id="wave32"),
    pytest.param("gfx942:xnack+", 5, {"TEST_HSA_TARGET": "gfx942:sramecc+:xnack+"}, id="xnack"),
])
def test_every_kind_of_code_object_is_dispatched_alike(processor, version, settings, tmp_path):
    # LLVM 19 refuses version 6, whose kernels are called just as those of version 5 are.
    programs = [build_amd("dispatches.cpp", processor, [f"-mcode-object-version={each}"]) for each in (version, min(version, 5))]
    packets = assert_dispatched_alike(*programs, tmp_path, **settings)
    assert [packets[0]["kernel"], packets[-1]["kernel"], len(packets)] == ["amdgcn.device.init", "amdgcn.device.fini", 7]
    [recursive] = [packet for packet in packets if "recurses" in packet["kernel"]]
    assert int(recursive["private"]) == int(recursive["frame"]) + settings.get("LIBOMPTARGET_STACK_SIZE", 16384)


def hsa_calls(calls):
    return len(named(calls, "hsa_")) / REPEATS


def test_small_arrays_take_under_a_quarter_of_the_calls(tmp_path):
    logs = (log_of(run, build_amd("costs.c"), tmp_path / run.__name__, "sevenSmallArrays") for run in (run_amd, run_amd_on_llvm))
    ferry, llvm = (hsa_calls(read_parts(log)["sevenSmallArrays"]) for log in logs)
    assert 0 < ferry <= llvm / 4


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    log = tmp_path_factory.mktemp("costs") / "log"
    assert_passed(run_amd(build_amd("costs.c"), TEST_DRIVER_LOG=log))
    return read_parts(log)


@pytest.mark.parametrize("workload, calls, waits", [
    ("emptyRegion", 4, 1),
    ("sevenPresentArrays", 4, 1),
    ("sevenSmallArrays", 8, 1),
    ("reduction", 8, 1),
    ("stridedHalo", 6, 2),
    ("mapper", 24, 2),
    ("programPinned", 8, 1),
])
def test_calls_per_repeat(parts, workload, calls, waits):
    assert 0 < hsa_calls(parts[workload]) <= calls
    assert len(named(parts[workload], "hsa_signal_wait")) <= waits * REPEATS
    assert not named(parts[workload], "hsa_amd_memory_pool", "hsa_amd_memory_lock", "hsa_signal_create")
