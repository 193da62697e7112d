"""The programs in tests/programs/fortran, on the CPU device."""
import pytest

from catalogue import fortran_builds
from harness import FERRY, assert_passed, assert_passes_both_ways, build, run


@pytest.mark.parametrize("program", [*fortran_builds(), *fortran_builds("-O0")], ids=lambda program: program.name)
def test_fortran_program(program):
    assert_passes_both_ways(build(program.sources, flags=program.flags), env={"KMP_BLOCKTIME": 0})


@pytest.mark.parametrize("program", [*fortran_builds("-O3"), *fortran_builds("-O0")], ids=lambda program: program.name)
def test_the_flags_put_the_loops_into_the_program(program):
    flags = assert_passed(run([FERRY, "flags", "--compiler", "flang-22", "host"])).stdout.split()
    built = build(program.sources, flags=[*program.flags, *flags])
    assert_passes_both_ways(built, env={"KMP_BLOCKTIME": 0})
    if "-O3" in program.flags:
        assert b"_static_loop_" not in built.read_bytes()
