"""Large cases give the right data, in memory that grows no faster than they do. Quadratic time would hit the timeout."""
import pytest

from harness import CHECK_FLAGS, PLUGIN_TARGETS, PROGRAMS, assert_passed, build, run_on_ferry

SCALE = PROGRAMS / "driven" / "scale.c"


def peak_kib(program, case, count, plugin="host"):
    return int(assert_passed(run_on_ferry(program, case, count, plugin=plugin)).stdout.split()[-2])


@pytest.mark.parametrize("version", [19, 22])
@pytest.mark.parametrize("case", ["liveMappings", "mapperOverAnArray", "linkedList", "attachmentsDownwards"])
def test_a_million(case, version):
    program = build(SCALE, version, flags=CHECK_FLAGS)
    assert peak_kib(program, case, 1_000_000) < 11 * peak_kib(program, case, 100_000)


def test_section_over_4_gib():
    assert peak_kib(build(SCALE, flags=CHECK_FLAGS), "hugeSection", 4200) < 4400 * 1024


@pytest.mark.parametrize("plugin", ["cuda", "amdgpu"])
def test_large_mapper_on_a_gpu(plugin):
    assert peak_kib(build(SCALE, 19, PLUGIN_TARGETS[plugin], CHECK_FLAGS), "mapperOverAnArray", 300_000, plugin) > 0
