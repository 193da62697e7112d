"""Exactly the named elements move, or the program stops with the section's text and a way to write it."""
import re

import pytest

from harness import CHECK_FLAGS, FERRY, PROGRAMS, assert_passed, assert_passes_both_ways, build, describe, run, run_on_ferry

SECTIONS = PROGRAMS / "driven" / "sections.cpp"
CASES = re.findall(r"RUN\((\w+)\)", SECTIONS.read_text())
# For each case that some releases lose: the last of them, and the text that the refusal quotes.
REFUSED = {
    "variableLength": (21, "line[i:n:2]"),
    "variableStep": (22, "line[1:4:step]"),
    "variableOuterStep": (22, "matrix[1:n:step][2:3]"),
    "leadingIndex": (23, "cube[1][2:2][3:2]"),
    "shiftedBase": (23, "(matrix + 1)[0:2][3:2]"),
    "beforeAMember": (21, "matrix[0:2][2:3]"),
    "afterAMember": (23, "matrix[0:2][2:3]"),
    "member": (21, "record.matrix[1:3][2:4]"),
    "lengthRoundedToZero": (23, "blocks[0:1:step][1::2][1:2]"),
    "rowOfTwoBytes": (21, "rows[first:length - 1:3]"),
    "beforeAMemberOfNamedLength": (21, "rows[1:2][2:3]"),
}


def assert_refused(result, *words):
    assert result.returncode == 1 and result.stderr.startswith("ferry: error: "), describe(result)
    assert all(word in result.stderr for word in [*words, "fix: "]), result.stderr


@pytest.mark.parametrize("version", [14, 18, 21, 22, 23])
def test_c_sections(version):
    program = build(SECTIONS, version, flags=CHECK_FLAGS)
    for case in CASES:
        last_release, text = REFUSED.get(case, (0, ""))
        if version <= last_release:
            assert_refused(run_on_ferry(program, case), text)
        else:
            assert_passes_both_ways(program, case)


def test_without_names_only_a_section_with_one_reading_moves():
    program = build(SECTIONS, flags=[*CHECK_FLAGS, "-g0"])
    for case in ("noOuterOffset", "neighbours", "literalStep", "variableLength"):
        assert_passes_both_ways(program, case)
    for case in ("outerStep", "rowOfTwoBytes"):
        assert_refused(run_on_ferry(program, case), "-g", "ferry flags")


def test_the_flags_keep_the_names_without_debug_information():
    flags = assert_passed(run([FERRY, "flags", "host"])).stdout.split()
    program = build(SECTIONS, flags=[*CHECK_FLAGS, "-g0", *flags])
    assert ".debug_info" not in assert_passed(run(["readelf", "-SW", program])).stdout
    assert_passes_both_ways(program, "outerStep")


@pytest.mark.parametrize("case, words", [
    ("pointer", ["row is not contiguous"]),
    ("row", ["fixed(i,:) is not contiguous"]),
    ("block", ["fixed(2:3,2:4) is not contiguous"]),
    ("unproven", ["fixed(1:n,1:j)", '":"']),
    ("element", ["grid(i,j)", "i:i"]),
    ("argument", ["refused_sections.f90:", "x(2,3)", "i:i"]),
    ("shape", ["grid(1:n,1:j)", "pointer"]),
])
def test_fortran_refusals(case, words):
    sources = [PROGRAMS / "fortran" / "checks.f90", PROGRAMS / "driven" / "refused_sections.f90"]
    assert_refused(run_on_ferry(build(sources, flags=["-fopenmp-version=52"], name="refused"), case), *words)
