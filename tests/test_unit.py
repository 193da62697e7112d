"""Runs the cmocka program that `make unit-tests` builds from each tests/unit/test_*.c."""
import pytest

from harness import BUILD, ROOT, assert_passed, run

UNIT_TESTS = sorted(source.stem for source in (ROOT / "tests" / "unit").glob("test_*.c"))


@pytest.mark.parametrize("name", UNIT_TESTS)
def test_unit(name):
    assert_passed(run([BUILD / "tests" / "unit" / name]))
