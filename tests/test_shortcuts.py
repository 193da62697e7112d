"""A shortcut does what the full way does, and LIBOMPTARGET_INFO describes it without turning it off."""
import re

import pytest

from harness import CHECK_FLAGS, PROGRAMS, SHORTCUTS_ON_AND_OFF, assert_passed, assert_passes_both_ways, build, run_on_ferry

REPEATS = PROGRAMS / "driven" / "repeats.cpp"


@pytest.mark.parametrize("version", [18, 19, 22, 23])
def test_repeated_regions_behave_like_the_first(version):
    assert_passes_both_ways(build(REPEATS, version, flags=CHECK_FLAGS))


def repeats_take_another_way(env):
    """The first run of a region goes the full way. A kernel's frame lies elsewhere if other functions have led to it."""
    result = run_on_ferry(build(REPEATS, flags=CHECK_FLAGS), "lambdaOverPresentData", env=env)
    first, second, third = assert_passed(result).stdout.split()[1:]
    assert second == third
    return first != second


def test_info_leaves_the_shortcut_on_and_the_switch_turns_it_off():
    assert repeats_take_another_way({}) and repeats_take_another_way({"LIBOMPTARGET_INFO": "all"})
    assert not repeats_take_another_way({"FERRY_TEST_SHORTCUTS": "off"})


def test_info_tells_of_the_descriptors_that_a_shortcut_maps():
    sources = [PROGRAMS / "fortran" / "checks.f90", PROGRAMS / "fortran" / "repeats.f90"]
    program = build(sources, flags=["-O2", "-fopenmp-version=52"])

    def story(env):
        result = run_on_ferry(program, env={**env, "LIBOMPTARGET_INFO": 127 - 4})
        return sorted(re.sub(r"0x\w+", "ADDRESS", assert_passed(result).stderr).splitlines())

    with_shortcuts, without = map(story, SHORTCUTS_ON_AND_OFF)
    assert with_shortcuts == without and any("Removing" in line for line in without)


@pytest.mark.parametrize("source", [REPEATS, PROGRAMS / "structs.c"], ids=lambda source: source.stem)
def test_info_tells_the_same_story_both_ways(source):
    def story(env):
        result = run_on_ferry(build(source, flags=CHECK_FLAGS), env={**env, "LIBOMPTARGET_INFO": 127 - 4})
        return re.sub(r"0x\w+", "ADDRESS", assert_passed(result).stderr).splitlines()

    with_shortcuts, without = map(story, SHORTCUTS_ON_AND_OFF)
    assert with_shortcuts == without and any("Mapping exists" in line for line in without)
