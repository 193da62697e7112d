"""Programs in which the obvious data region would change the result, fail to compile or save nothing."""
import collections
import re

import pytest

from gcc_tools import build_text_with_gcc, build_with_gcc
from harness import build, build_text, source_with
from report_tools import FILES, apply_edits, edits_of, moved_by, run_report

TRAPS = FILES / "traps"
# The cases that get no edits, with their reasons. Every other case must get some.
REFUSED = {
    "macroReturns": "`CHECKED` on line", "loopHint": "governs it", "calleeJumps": "`longjmp`",
    "shiftedSections": "different sections", "boundInMacro": "address or size changed", "threadsTakeTurns": "threads of a team",
    "fetchesWhatItSent": "needed at other times", "calleeThrows": "`throw`", "attributeOnLoop": "governs it",
    "lambdaShadows": "no way to name it", "inNamespace": "no way to name it", "read_jumps": "would jump out",
    "labelled_loop": "refers to a label", "strided_actual": "no way to name it",
    "asksIfPresent": "asks what is mapped", "boundInArray": "`n` may change", "exitRunsHandler": "`exit`",
    "loopChosenByIf": "branches of an `#if`", "optionalArray": "may be null", "afterTask": "an earlier task",
    "updateFindsNothing": "finds nothing mapped", "boundIsHiddenLater": "`count` may change",
    "object_assigned": "`grid` may change", "array_grows": "`cells` may change", "constant_actual": "is a constant",
    "inPlace": "under two names", "inPlaceByAlias": "may be a part of it", "deviceAddressIfMapped": "its device address",
    "interiorInPlace": "only a part", "interiorIsSwapped": "different sections", "aliasFindsNothing": "finds nothing mapped",
    **dict.fromkeys(["throughVoid", "boundIsReal", "macroOfLocals", "clauseInMacro", "throughBaseClass", "throughFriend",
                     "throughSmartPointer", "throughConversion", "templateBound", "declarationInCase", "private_component",
                     "parent_type", "renamed_away", "other_module"], "no way to name it")}
# In these the host leaves the array alone, so it must be copied only once each way.
HARMLESS = {"onlyLogs", "directiveChosenByIf", "jumpStaysInside", "loopInLambda", "part_of_a_large_array",
            "pointerToOtherStruct", "exported_again", "inPlaceOnDevice", "boundBranches", "boundMayThrow"}
ARRAY_BYTES = 8000
DESCRIPTOR_BYTES = 1000


def build_version(name, text):
    if name.endswith(".F90"):
        return build([TRAPS / "state.f90", source_with(text, name)], flags=[f"-I{TRAPS}"])
    return build_text(text, name, flags=[build(TRAPS / "plain.c", flags=["-g0", "-c"])] if name.endswith(".c") else [])


@pytest.mark.parametrize("name", ["traps.c", "traps.cpp", "traps.F90", "modules.f90"])
def test_the_edits_keep_the_result_or_none_are_given(tmp_path, name):
    text = (TRAPS / name).read_text()
    program = build_version(name, text)
    cases = re.findall(r'(?:    CASE\(|name == ")(\w+)', text)
    before = {case: run_report(tmp_path, program, case, options=["--all"]) for case in cases}
    # Cases that leave their shared directive alike can be mended in one build.
    shared_line = text[:text.index("omp target")].count("\n") + 1
    groups = collections.defaultdict(list)
    for case, (result, report) in before.items():
        assert result.returncode == 0 and result.stdout, case
        if case in REFUSED:
            assert edits_of(report) == [] and REFUSED[case] in result.stderr, case
        else:
            assert edits_of(report), case
            groups[tuple(edit["text"] for edit in edits_of(report) if edit["line"] == shared_line)].append(case)
    for group in groups.values():
        mended = build_version(name, apply_edits(text, [edit for case in group for edit in edits_of(before[case][1])]))
        for case in group:
            (old, old_report), (new, new_report) = before[case], run_report(tmp_path, mended, case)
            assert (new.returncode, new.stdout) == (0, old.stdout), case
            promised = sum(fix["savedBytes"] for fix in old_report["fixes"])
            assert abs(moved_by(old_report) - moved_by(new_report) - promised) <= DESCRIPTOR_BYTES, case
            assert case not in HARMLESS or moved_by(new_report) <= 2 * ARRAY_BYTES + DESCRIPTOR_BYTES, case


FIXED_FORM = """\
      real*8 u(1000)
      u = 0
      do 10 k = 1, 6
!$acc serial copy(u)
      u(3) = u(3) + 1
!$acc end serial
{}
   10 continue
   20 print *, u(3)
      end
"""


def report_with_gcc(directory, text, name):
    program = build_text_with_gcc(text, name, flags=["-fopenacc", *(["-ffixed-line-length-132"] * name.endswith(".f"))])
    return run_report(directory, program, plugin=None, options=["--all"])


@pytest.mark.parametrize("name, text", [
    ("wide.f", FIXED_FORM.format("      print *," + " " * 70 + "u(3)")),
    ("rows.c", """
        #include <stdio.h>
        double grid[20][50];
        void bump(double *values, int count)
        {
            #pragma acc serial copy(values[0:count])
            values[60]++;
        }
        int main(void)
        {
            for (int step = 0; step < 6; step++)
                bump(&grid[0][0], 1000);
            printf("%g", grid[1][10]);
        }""")], ids=["long lines", "rows as one array"])
def test_gcc_takes_the_edits(tmp_path, name, text):
    result, report = report_with_gcc(tmp_path, text, name)
    assert edits_of(report)
    mended, after = report_with_gcc(tmp_path, apply_edits(text, edits_of(report)), name)
    assert mended.stdout == result.stdout != ""
    assert moved_by(report) - moved_by(after) == sum(fix["savedBytes"] for fix in report["fixes"])


def test_an_array_in_two_clauses_keeps_its_copy_back(tmp_path):
    result, report = report_with_gcc(tmp_path, """
        subroutine scale(old, new)
          real(8) :: old(1000), new(1000)
          !$acc serial copyin(old) copyout(new)
          new = old + 1
          !$acc end serial
        end
        program main
          real(8) :: u(1000) = 0
          do k = 1, 6
            call scale(u, u)
            print *, u(3)
          end do
        end""", "twice.f90")
    assert edits_of(report) == [] and "under two names" in result.stderr


def test_an_arithmetic_if_may_leave_the_loop(tmp_path):
    result, report = report_with_gcc(tmp_path, FIXED_FORM.format("      if (k - 5) 10, 20, 20"), "jumps.f")
    assert edits_of(report) == [] and "the `if` on line 7 would jump out" in result.stderr


def test_a_name_from_the_callees_included_file_is_not_the_callers(tmp_path):
    (tmp_path / "fields.inc").write_text("real(8) :: u(1000)\ncommon /fields/ u\n")
    (tmp_path / "main.f90").write_text("""
        subroutine advance()
          include "fields.inc"
          !$acc serial copy(u)
          u(3) = u(3) + 1
          !$acc end serial
        end
        program main
          u = 1
          do k = 1, 6
            call advance()
          end do
        end""")
    result, report = run_report(tmp_path, build_with_gcc(tmp_path / "main.f90"), plugin=None)
    assert edits_of(report) == [] and "no way to name it" in result.stderr
