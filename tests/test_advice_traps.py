"""Programs in which the obvious data region would change the result, fail to compile or save nothing."""
import collections
import re

import pytest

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
    "asksIfPresent": "asks what is mapped", "boundInArray": "`n` may change", "exitRunsHandler": "`exit`"}
# In these the host leaves the array alone, so it must be copied only once each way.
HARMLESS = {"onlyLogs", "directiveChosenByIf", "jumpStaysInside", "loopInLambda", "part_of_a_large_array",
            "pointerToOtherStruct"}
ARRAY_BYTES = 8000
DESCRIPTOR_BYTES = 1000


def build_version(name, text):
    if name.endswith(".F90"):
        return build([TRAPS / "state.f90", source_with(text, name)], flags=[f"-I{TRAPS}"])
    return build_text(text, name, flags=[build(TRAPS / "plain.c", flags=["-g0", "-c"])] if name.endswith(".c") else [])


@pytest.mark.parametrize("name", ["traps.c", "traps.cpp", "traps.F90"])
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
