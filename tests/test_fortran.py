"""The programs in tests/programs/fortran, on the CPU device."""
import pytest

from catalogue import fortran_builds
from harness import assert_passes_both_ways, build


@pytest.mark.parametrize("program", [*fortran_builds(), *fortran_builds("-O0")], ids=lambda program: program.name)
def test_fortran_program(program):
    assert_passes_both_ways(build(program.sources, flags=program.flags), env={"KMP_BLOCKTIME": 0})
