"""The GPU device runtime, as far as it can be checked without a GPU."""
import re
import struct

import pytest

from catalogue import CHECK_FLAGS, GPU_CLANG_VERSION, device_runtime_builds
from driver_log import named, read_calls
from gpu_support import QUIET, cut_out_image
from harness import BUILD, ROOT, assert_passed, build, build_text, require_plugin, require_toolchain, run, run_on_ferry

SOURCES = ROOT / "tests" / "devicertl"
GPUS = ["sm_90", "gfx90a"]
KERNEL = re.compile(r"__omp_offloading_\w+?_\w+?_(\w+)_l\d+$")
OWN_PROGRAMS = ("loop_schedules", "parallel_regions", "reductions", "classes-", "device_identity", "loops", "mapping")


@pytest.mark.parametrize("name", sorted(source.stem for source in SOURCES.glob("test_*.c")))
def test_on_the_simulator(name):
    assert_passed(run([BUILD / "tests" / "devicertl" / name]))


def read_elf(option, image):
    return assert_passed(run(["llvm-readelf-22", "--wide", option, image])).stdout


def symbols_of(program, directory, kind=r"\w+"):
    """Names, with whether each is defined."""
    table = read_elf("--symbols", cut_out_image(program, directory))
    return {name: place != "UND" for place, name in re.findall(rf"\d {kind} .* (\w+) (\S+)$", table, re.MULTILINE)}


@pytest.mark.parametrize("arch, program", [pytest.param(arch, program, id=f"{program.name}-{arch}") for arch in GPUS
                                           for program in device_runtime_builds(arch)
                                           if program.name.startswith(OWN_PROGRAMS)])
def test_program_links(arch, program, tmp_path):
    symbols = symbols_of(build(program.sources, program.version, arch, [*program.flags, "-g0"]), tmp_path)
    assert symbols["__ferry_deviceRuntime"] and any(map(KERNEL.match, symbols))
    assert [name for name, is_defined in symbols.items() if not is_defined and re.search("kmpc|omp_|ferry", name)] == []


def nvidia_resources(image):
    """Registers come from attribute 0x2f of .nv.info, and shared memory has a section for each kernel."""
    data = image.read_bytes()
    sections = {name: (int(offset, 16), int(size, 16)) for name, offset, size in
                re.findall(r"\] (\S+) +\S+ +\w{16} (\w+) (\w+)", read_elf("--sections", image))}
    names = dict(re.findall(r"(\d+): .* FUNC .* (\S+)$", read_elf("--symbols", image), re.MULTILINE))
    offset, size = sections[".nv.info"]
    attributes = struct.iter_unpack("<BBHII", data[offset:offset + size])
    return {names[str(symbol)]: (value, sections.get(f".nv.shared.{names[str(symbol)]}", (0, 0))[1])
            for _, attribute, _, symbol, value in attributes if attribute == 0x2f}


def amd_resources(image):
    kernels = re.findall(r"group_segment_fixed_size: (\d+).*?\.symbol: +(\w+).*?\.vgpr_count: +(\d+)",
                         read_elf("--notes", image), re.DOTALL)
    return {name: (int(registers), int(shared)) for shared, name, registers in kernels}


def resources_of(version, arch, directory):
    """(registers, shared bytes) by the function that holds each kernel."""
    image = cut_out_image(build(SOURCES / "spmd.c", version, arch, ["-g0"]), directory)
    found = nvidia_resources(image) if arch.startswith("sm_") else amd_resources(image)
    return {KERNEL.match(name)[1]: resources for name, resources in found.items() if KERNEL.match(name)}


@pytest.mark.parametrize("arch", GPUS)
def test_spmd_kernels_call_nothing(arch, tmp_path):
    program = build(SOURCES / "spmd.c", 22, arch, ["-g0"])
    functions = symbols_of(program, tmp_path, "FUNC")
    assert len(functions) == 3 and all(map(KERNEL.match, functions))
    assert not {"__omp_rtl_device_memory_pool", "__ferry_printBuffer"} & set(symbols_of(program, tmp_path))


@pytest.mark.parametrize("arch", GPUS)
def test_spmd_kernels_need_no_more_than_with_llvm(arch, tmp_path):
    ours, theirs = resources_of(22, arch, tmp_path), resources_of(GPU_CLANG_VERSION, arch, tmp_path)
    assert set(ours) == set(theirs) == {"triad", "scale", "addUp"}
    assert all(mine <= other for name in ours for mine, other in zip(ours[name], theirs[name])), (ours, theirs)


@pytest.mark.parametrize("arch", GPUS)
def test_a_debug_build_can_trace(arch, tmp_path):
    require_toolchain(22, arch)
    command = [ROOT / "scripts/ompcc", 22, arch, "-O2", SOURCES / "spmd.c", "-o", tmp_path / "traced"]
    assert_passed(run(command, {"DEVICE_DEBUG": 1, "BUILD": BUILD}))
    assert b"__kmpc_for_static_init_4\0" in cut_out_image(tmp_path / "traced", tmp_path).read_bytes()
    assert ("vprintf" if arch == "sm_90" else "__ferry_printBuffer") in symbols_of(tmp_path / "traced", tmp_path)


LIBRARY_CALLS = """
#include <assert.h>
#include <math.h>
#include <stdio.h>
int main(int argc, char **argv)
{
#pragma omp target
    {
        assert(argc > 0);
        printf("%s %f\\n", "value", MATHS(argc));
    }
}
"""


def test_maths_comes_from_libdevice(tmp_path):
    symbols = symbols_of(build_text(LIBRARY_CALLS, targets="sm_90", flags=["-DMATHS=sin", "-lm"]), tmp_path)
    assert {"vprintf", "__assertfail"} <= set(symbols) and "sin" not in symbols
    fortran = "real(8) :: x\nx = 1\n!$omp target map(x)\nx = sin(x) + x**1.5d0\n!$omp end target\nprint *, x\nend\n"
    symbols = symbols_of(build_text(fortran, "maths.f90", targets="sm_90"), tmp_path)
    assert any(map(KERNEL.match, symbols)) and not {"sin", "__nv_sin", "__nv_tgamma"} & set(symbols)


def test_an_empty_print_buffer_costs_no_copy(tmp_path):
    """The double runs the x86-64 twin, which prints for itself. test_device_library.py has the buffer filled."""
    require_plugin("amdgpu")
    for name, flags in ("printing", []), ("silent", ["-Dprintf(...)=0", "-DNDEBUG"]):
        text = LIBRARY_CALLS.replace("#include <stdio.h>", "int (printf)(const char *, ...);")
        program = build_text(text, targets="cpu+gfx90a", flags=["-DMATHS=(double)", "-w", *flags])
        result = assert_passed(run_on_ferry(program, plugin="amdgpu", env={"TEST_DRIVER_LOG": tmp_path / name}))
        assert result.stdout == ("value 1.000000\n" if name == "printing" else "")
        assert ("__ferry_printBuffer" in symbols_of(program, tmp_path)) == (name == "printing")
        assert "memory_async_copy" not in (tmp_path / name).read_text().partition("dispatch")[2]


def calls_of_last_run(case, log):
    require_plugin("cuda")
    program = build(SOURCES / "launches.c", 22, "cpu+sm_90", CHECK_FLAGS)
    assert_passed(run_on_ferry(program, case, plugin="cuda", env={"TEST_DRIVER_LOG": log, **QUIET}))
    calls = read_calls(log)
    launches = named(calls, "cuLaunchKernel")
    between = calls[[id(call) for call in calls].index(id(launches[-2])):][:-1]
    return launches[-1], [call for call in between if call.name.startswith("cuMemcpy")]


def test_long_loops_get_four_iterations_a_thread(tmp_path):
    launch, _ = calls_of_last_run("longLoop", tmp_path / "log")
    assert (launch.fields["blocks"], launch.fields["threads"]) == (f"{-(-4000000 // 512)},1,1", "128,1,1")


def test_small_reductions_need_no_copies(tmp_path):
    launch, copies = calls_of_last_run("smallResults", tmp_path / "log")
    assert launch.fields["blocks"] == f"{132 * 16},1,1" and copies == []


@pytest.mark.parametrize("case", ["presentResult", "resultBesideACounter", "resultWithAPointerToIt"])
def test_other_reductions_are_mapped_as_usual(case, tmp_path):
    assert calls_of_last_run(case, tmp_path / "log")[1]
