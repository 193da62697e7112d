"""A fatal mistake ends the program with status 1 and one message that says where, what and how to mend it."""
import re

import pytest

from harness import CHECK_FLAGS, PLUGIN_TARGETS, PROGRAMS, assert_passed, build, describe, run_on_ferry

FAULTS = PROGRAMS / "driven" / "faults.c"
DAMAGED_IMAGE = PROGRAMS / "driven" / "damaged_image.c"
CASES = re.findall(r"RUN\((\w+)\)", FAULTS.read_text())
MANDATORY = {"OMP_TARGET_OFFLOAD": "mandatory"}


def assert_refused(result):
    assert result.returncode == 1, describe(result)
    assert all(line.startswith("ferry: ") for line in result.stderr.splitlines()), result.stderr
    assert result.stderr.count("ferry: error: ") == 1, result.stderr


def assert_explained(result):
    assert_refused(result)
    numbers = {int(word, 16 if word.startswith("0x") else 10) for word in re.findall(r"0x[0-9a-f]+|\d+", result.stderr)}
    demands = re.findall(r"^(mentions|number) (.*)$", result.stdout, re.MULTILINE)
    assert demands, "the program's buffered output was lost"
    for kind, text in demands:
        assert text in result.stderr if kind == "mentions" else int(text, 0) in numbers, f"no {text} in:\n{result.stderr}"
    assert "fix: " in result.stderr


@pytest.mark.parametrize("case", CASES)
def test_message(case):
    assert_explained(run_on_ferry(build(FAULTS, flags=CHECK_FLAGS), case))


@pytest.mark.parametrize("version", [14, 23])
def test_message_under_other_compilers(version):
    assert_explained(run_on_ferry(build(FAULTS, version, flags=CHECK_FLAGS), "sectionExtendedAfter"))


@pytest.mark.parametrize("case", ["sectionExtendedAfter", "deviceMemoryExhausted", "smallBlockFreedTwice"])
@pytest.mark.parametrize("plugin", ["cuda", "amdgpu"])
def test_message_from_a_gpu(plugin, case):
    assert_explained(run_on_ferry(build(FAULTS, 19, PLUGIN_TARGETS[plugin], CHECK_FLAGS), case, plugin=plugin))


def test_message_without_debug_information_says_how_to_get_names():
    result = run_on_ferry(build(FAULTS, flags=[*CHECK_FLAGS, "-g0"]), "presentOnARegion")
    assert_refused(result)
    assert "present" in result.stderr and " -g" in result.stderr


def test_fortran_message_names_the_file_and_the_array():
    result = run_on_ferry(build(PROGRAMS / "driven" / "absent.f90", flags=["-fopenmp-version=52"]))
    assert_refused(result)
    assert "absent.f90:6" in result.stderr and "pressure" in result.stderr


def run_damaged(version, *change, env=MANDATORY):
    return run_on_ferry(build(DAMAGED_IMAGE, version, flags=CHECK_FLAGS), *change, env=env)


# clang 15 registers a container, and 14 and 22 the ELF file itself.
@pytest.mark.parametrize("version", [14, 15, 22])
def test_truncated_image_is_refused(version):
    assert assert_passed(run_damaged(version, 1000)).stdout == "device\n"
    for permille in (0, 1, 3, 10, 100, 250, 500, 900, 995):
        result = run_damaged(version, permille)
        assert_refused(result)
        assert "image" in result.stderr


@pytest.mark.parametrize("version, offset, data", [
    pytest.param(22, 0, "00", id="magic"),
    pytest.param(22, 4, "01", id="class"),
    pytest.param(22, 18, "b700", id="machine"),
    pytest.param(22, 32, "f8ffffffffffffff", id="segment-table-offset"),
    pytest.param(22, 40, "0000001000000000", id="section-table-offset"),
    pytest.param(22, 56, "f07f", id="segment-count"),
    pytest.param(22, 60, "f07f", id="section-count"),
    pytest.param(15, 4, "63", id="container-version"),
    pytest.param(15, 16, "f8ffffffffffffff", id="container-entry-offset"),
    pytest.param(15, 56, "0000001000000000", id="container-payload-offset"),
    pytest.param(15, 64, "ffffffffffffffff", id="container-payload-size"),
])
def test_corrupt_image_is_refused(version, offset, data):
    result = run_damaged(version, 1000, offset, data)
    assert_refused(result)
    assert "image" in result.stderr


def test_bitcode_image_is_refused_by_name():
    result = run_damaged(22, 1000, 0, "4243c0de")
    assert_refused(result)
    assert "bitcode" in result.stderr


def test_damaged_image_falls_back_by_default():
    result = assert_passed(run_damaged(22, 500, env=None))
    assert result.stdout == "host\n"
    assert len(result.stderr.splitlines()) == 1 and "image" in result.stderr
