"""The device library: Fortran's runtime, and the parts of the C and C++ libraries that kernels call.

Its C also builds for the host. A CPU image that is linked with that build runs the real calls of the real compilers,
and a program compares what they give with the host's own libraries. On a driver double, that image is a GPU's twin.
"""
import pytest

from catalogue import device_library_builds
from gpu_support import QUIET, cut_out_image
from harness import BUILD, TOOLCHAINS, assert_passed, build, describe, require, require_toolchain, run, run_on_ferry
from test_device_runtime import KERNEL, SOURCES, amd_resources, nvidia_resources, read_elf, symbols_of

LIBRARY = BUILD / "tests" / "devicertl" / "library"
UNOPTIMISED, OPTIMISED = device_library_builds("-O0"), device_library_builds("-O2")
ARCHITECTURES = {"cuda": "sm_90", "amdgpu": "gfx90a"}


def build_for_cpu(sources, flags):
    # The object is named as well, so that a new one makes a new program.
    return build(sources, flags=[*flags, "-Xoffload-linker", LIBRARY.with_suffix(".o"), f"@{LIBRARY}.flags"])


def require_amd_maths():
    require((TOOLCHAINS / "rocm" / ".complete").exists(), "AMD's maths library is not installed (scripts/setup test)")


def run_on_double(plugin, sources, flags, *arguments, env=None):
    twin = build_for_cpu(sources, flags)
    program = build(sources, targets=ARCHITECTURES[plugin], flags=flags)
    return run_on_ferry(program, *arguments, plugin=plugin, env={**QUIET, "TEST_DRIVER_TWIN": twin, **(env or {})})


@pytest.mark.parametrize("topic", ["arrays", "numbers", "reductions", "library"])
def test_values_are_those_of_the_host(topic, tmp_path):
    program = build_for_cpu(UNOPTIMISED[topic].sources, UNOPTIMISED[topic].flags)
    assert_passed(run_on_ferry(program))
    contents = program.read_bytes()
    (tmp_path / "image").write_bytes(contents[contents.index(b"\x7fELF\2\1", 1):])
    symbols = read_elf("--symbols", tmp_path / "image")
    assert "__wrap__FortranAAssign" in symbols and " _FortranA" not in symbols


@pytest.mark.parametrize("arch, program", [
    ("sm_90", UNOPTIMISED["arrays"]),
    ("gfx90a", UNOPTIMISED["reductions"]),
    ("sm_90", OPTIMISED["numbers"]),
    ("gfx90a", UNOPTIMISED["numbers"]),
    ("sm_90", OPTIMISED["library"]),
    ("sm_90", UNOPTIMISED["clauses"]),
    ("gfx90a", OPTIMISED["clauses"]),
], ids=lambda value: getattr(value, "name", value))
def test_program_links(arch, program, tmp_path):
    """The GPU kit has every program at both levels."""
    require_amd_maths()
    symbols = symbols_of(build(program.sources, targets=arch, flags=program.flags), tmp_path)
    from_driver = {"malloc", "free", "vprintf", "__assertfail"}
    assert {name for name, is_defined in symbols.items() if not is_defined and name[0] != "."} <= from_driver
    assert "__ferry_printBuffer" not in symbols, "only PRINT and STOP make the host wait for every kernel"


@pytest.mark.parametrize("arch", ARCHITECTURES.values())
def test_a_kernel_beside_one_that_uses_the_library_keeps_its_registers(arch, tmp_path):
    found = []
    for flags in [], ["-DWITH_LIBRARY"]:
        image = cut_out_image(build(SOURCES / "neighbours.F90", targets=arch, flags=[*flags, "-g0"]), tmp_path)
        resources = nvidia_resources(image) if arch == "sm_90" else amd_resources(image)
        found.append({KERNEL.match(name)[1]: used for name, used in resources.items() if KERNEL.match(name)})
    alone, beside = found
    assert len(alone) == 2 and len(beside) == 3 and alone.items() <= beside.items(), found


@pytest.mark.parametrize("plugin, program", [("cuda", OPTIMISED["output"]), ("amdgpu", UNOPTIMISED["output"])])
def test_a_kernel_writes_what_the_host_would(plugin, program):
    assert_passed(run_on_double(plugin, program.sources, program.flags))


def test_the_cpu_device_writes_to_the_programs_units(tmp_path):
    program = UNOPTIMISED["output"]
    assert_passed(run([BUILD / "bin" / "ferry-fc", *program.sources, *program.flags], {"FERRY_ARCH": "host"}, cwd=tmp_path))
    assert_passed(run_on_ferry(tmp_path / "a.out", cwd=tmp_path))


def end_as(plugin, how):
    return run_on_double(plugin, SOURCES / "stops.f90", ["-O0"], how)


@pytest.mark.parametrize("plugin", ARCHITECTURES)
@pytest.mark.parametrize("how, status, message", [
    ("stop", 0, ""),
    ("code", 3, "Fortran STOP: code 3"),
    ("text", 1, "Fortran ERROR STOP: negative density"),
    ("quiet", 9, ""),
])
def test_stop_ends_the_program_after_the_kernels_output(plugin, how, status, message):
    result = end_as(plugin, how)
    assert (result.returncode, result.stdout) == (status, f"before, kernel: {how}\n"), describe(result)
    assert message in result.stderr and "ferry" not in result.stderr, describe(result)


@pytest.mark.parametrize("plugin", ARCHITECTURES)
def test_a_stop_that_is_not_reached_does_no_harm(plugin):
    assert assert_passed(end_as(plugin, "none")).stdout == "before, kernel: none\nafter\n"


@pytest.mark.parametrize("how, message", [
    ("shapes", "stops.f90:25: DOT_PRODUCT: the vectors differ in size"),
    ("final", "a kernel cannot call a type's FINAL procedure"),
])
def test_fortran_errors_are_named(how, message):
    result = end_as("amdgpu", how)
    assert result.returncode == 1 and message in result.stderr, describe(result)
    assert result.stdout == f"before, kernel: {how}\n"


@pytest.mark.parametrize("how, message", [
    ("at", "std::out_of_range: array::at: __n (which is 7) >= _Nm (which is 3)"),
    ("function", "std::bad_function_call"),
    ("assert", ": holds"),
])
def test_cxx_errors_are_named(how, message):
    """On NVIDIA the driver prints the message, which its double cannot show."""
    require_amd_maths()
    program = UNOPTIMISED["library"]
    result = run_on_double("amdgpu", program.sources, program.flags, "classesWork", env={"TEST_FAILURE": how})
    assert result.returncode == 1 and message in result.stderr, describe(result)


FLOOD = """
!$omp target
do i = 1, 20000
  print '(i0)', i
end do
!$omp end target
!$omp target
print '(a)', 'again'
!$omp end target
end
"""


def test_output_beyond_the_buffer_is_counted(tmp_path):
    (tmp_path / "flood.f90").write_text(FLOOD)
    result = assert_passed(run_on_double("amdgpu", tmp_path / "flood.f90", []))
    *numbers, last = result.stdout.split()
    assert numbers == [str(number + 1) for number in range(len(numbers))] and last == "again"
    assert f"the last {20000 - len(numbers)} printing statements of a kernel were lost" in result.stderr


@pytest.mark.parametrize("arch", ARCHITECTURES.values())
def test_what_is_missing_is_named_by_the_link(arch, tmp_path):
    require_toolchain(22, arch)
    (tmp_path / "lacks.f90").write_text("!$omp target map(x)\ncall random_number(x)\n!$omp end target\nend\n")
    result = run([BUILD / "bin" / "ferry-fc", "lacks.f90"], {"FERRY_ARCH": arch}, cwd=tmp_path)
    assert result.returncode != 0 and "_FortranARandomNumber" in result.stderr, describe(result)
