"""Where the outcome of a data directive may surprise, Ferry says so there, once."""
import pytest

from harness import CHECK_FLAGS, PROGRAMS, assert_passed, build, run_on_ferry


def run_case(case, version):
    return assert_passed(run_on_ferry(build(PROGRAMS / "driven" / "counts.c", version, flags=CHECK_FLAGS), case))


@pytest.mark.parametrize("version", [14, 22])
@pytest.mark.parametrize("case, words", [
    ("enterTogetherAndLeaveApart", "is unmapped here, but would stay mapped on LLVM"),
    ("enterApartAndLeaveTogether", "stays mapped here, but would be unmapped on LLVM"),
    ("releaseMoreThanIsMapped", "only partly mapped, so the directive acts on the 20 bytes"),
])
def test_one_warning_at_the_directive(case, words, version):
    result = run_case(case, version)
    [warning] = [line for line in result.stderr.splitlines() if "warning" in line]
    assert f"counts.c:{result.stdout.split()[-1]}:" in warning and "slab" in warning and words in warning


@pytest.mark.parametrize("version", [14, 22])
def test_no_warning_where_the_counts_agree_in_effect(version):
    assert run_case("enterAndLeaveTogether", version).stderr == ""
