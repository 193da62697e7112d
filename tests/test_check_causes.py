"""`ferry check`: missing waits, lost scalars and outlived mappings, and messages that name the cause."""
import re

import pytest

from harness import assert_passed, build, build_text, describe, run
from test_check import FLAGS, LARGE, SMALL, SOURCES, assert_finds, assert_silent, check, marked_bugs  # noqa: F401

# flake8: noqa: F811


def cases_of(name):
    return re.findall(r"^CASE\((\w+)", (SOURCES / name).read_text(), re.MULTILINE)


def line_with(source, text):
    return next(line for line, each in enumerate(source.read_text().splitlines(), 1) if text in each)


@pytest.mark.parametrize("length", [SMALL, LARGE])
@pytest.mark.parametrize("case", cases_of("waits.c"))
def test_missing_wait(check, case, length):
    assert_finds(check(build(SOURCES / "waits.c", flags=FLAGS), case, length), SOURCES / "waits.c", case)


@pytest.mark.parametrize("length", [SMALL, 30_001])
@pytest.mark.parametrize("case", cases_of("ordered.c"))
def test_ordered_program_is_silent(check, case, length):
    assert_silent(check(build(SOURCES / "ordered.c", flags=FLAGS), case, length))


@pytest.mark.parametrize("length", [SMALL, 30_001])
@pytest.mark.parametrize("case", cases_of("waits.cpp"))
def test_waits_in_cpp(check, case, length):
    source = SOURCES / "waits.cpp"
    outcome = check(build(source, flags=(*FLAGS, "-w")), case, length)
    assert_finds(outcome, source, case) if case in marked_bugs(source) else assert_silent(outcome)


ORDERED_AND_NOT = """
    #include <stdlib.h>
    int main(void) {
        volatile double *a = calloc(1000, 8), *b = calloc(1000, 8), sum = 0;
        #pragma omp target map(from: a[0:1000]) nowait depend(out: a[0])
        for (int i = 0; i < 1000; i++) a[i] = i;
        #pragma omp target map(to: a[0:1000]) map(from: b[0:1000]) nowait depend(in: a[0]) depend(out: b[0])
        for (int i = 0; i < 1000; i++) b[i] = a[i];
        #pragma omp task if(0) depend(in: a[0])
        {}
        sum += a[5];
        sum += b[5];
        #pragma omp taskwait
    }"""


@pytest.mark.parametrize("version", [14, 16, 18, 23])
def test_missing_wait_with_other_compilers(check, version):
    result, report = check(build_text(ORDERED_AND_NOT, version=version))
    assert [(each["kind"], each["variable"], each["line"], each["deferred"]["line"]) for each in report["findings"]] == [
        ("missing-wait", "b", 12, 7)], describe(result)


def test_result_on_the_stack_is_watched_for_long(check, tmp_path):
    source = tmp_path / "probe.c"
    source.write_text("""#include <linux/perf_event.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        int main(int count) {
            struct perf_event_attr a = {.type = PERF_TYPE_BREAKPOINT, .size = sizeof a, .bp_type = 3, .bp_len = 4,
                                        .bp_addr = (long)&count, .exclude_kernel = 1, .remove_on_exec = 1, .sigtrap = 1};
            return syscall(SYS_perf_event_open, &a, 0, -1, -1, 0) < 0;
        }""")
    assert_passed(run(["gcc", "-w", source, "-o", tmp_path / "probe"]))
    has_watchpoints = run([tmp_path / "probe"]).returncode == 0
    result, report = check(build_text("""
        int main(void) {
            volatile double sum = 0, other = 0;
            #pragma omp target map(sum) nowait
            sum = 1;
            for (int i = 0; i < 100000; i++) other += 1;
            other = sum;
            #pragma omp taskwait
        }"""))
    # Where a container forbids watchpoints, the manual says that this is not seen.
    assert [(each["kind"], each["line"]) for each in report["findings"]] == [("missing-wait", 7)] * has_watchpoints


def test_without_ompt_the_note_says_so(check):
    result, report = check(build_text(ORDERED_AND_NOT), env={"OMP_TOOL": "disabled"})
    assert "missing-wait was not looked for" in result.stderr
    assert "missing-wait" not in [each["kind"] for each in report["findings"]]


STORAGE = SOURCES / "storage.c"
# Its finding is in a function that it calls.
STORAGE_BUGS = {**marked_bugs(STORAGE), "deadFrameOverlaps": ("error", "outlived-map", "old", line_with(STORAGE, "map(to : fresh)"))}


@pytest.mark.parametrize("length", [SMALL, 5001])
@pytest.mark.parametrize("case", cases_of("storage.c"))
def test_storage(check, case, length):
    result, report = check(build(STORAGE, flags=(*FLAGS, "-O0")), case, length)
    found = [(each["severity"], each["kind"], each["variable"], each["line"]) for each in report["findings"]
             if each["kind"] != "leak"]
    assert found == ([STORAGE_BUGS[case]] if case in STORAGE_BUGS else []), describe(result)
    assert result.returncode == len(found)


@pytest.mark.parametrize("length, harm", [(64, "is not copied to the device"), (128, "now overlaps it")])
def test_inner_blocks_share_a_frame(check, length, harm):
    result, report = check(build_text("""
        static inline void use(double *a) {
            #pragma omp target map(tofrom: a[0:8])
            a[0] += 1;
        }
        int main(void) {
            volatile double sum = 0;
            {
                double old[64] = {0};
                #pragma omp target enter data map(to: old)
                use(old);
                use(old);
            }
            {
                double fresh[LENGTH] = {7};
                #pragma omp target map(to: fresh) map(sum)
                sum = fresh[1];
            }
        }""", flags=[f"-DLENGTH={length}"]))
    assert [(each["variable"], each["line"]) for each in report["findings"] if each["kind"] == "outlived-map"] == [
        ("old", 16)] and harm in result.stderr, describe(result)


def test_outlived_mapping_names_its_directive(check):
    _, report = check(build(STORAGE, flags=(*FLAGS, "-O0")), "deadFrameOverlaps", SMALL)
    mapped = report["findings"][0]["mapped"]
    assert (mapped["line"], mapped["function"]) == (line_with(STORAGE, "map(to : old)"), "leaveMapped")


@pytest.mark.parametrize("case, member", [("numberLooksLikeThePointer", "grid.inner[1].weights"),
                                          ("memberBetweenTheMappedOnes", "table.between"),
                                          ("memberAfterTheMappedOnes", "table.last")])
def test_unmapped_member_is_named_by_its_type(check, case, member):
    result, _ = check(build(STORAGE, flags=(*FLAGS, "-O0")), case, SMALL)
    assert f"map(tofrom: {member}[0:length])" in result.stderr, describe(result)


CAUSES = SOURCES / "causes.f90"


def fortran_cases():
    """By case: the line and words of its finding, or None."""
    said, unit = {}, None
    for line, text in enumerate(CAUSES.read_text().splitlines(), 1):
        if heading := re.match(r"  subroutine (\w+)", text):
            unit = heading[1]
        if mark := re.search(r" ! says (.*)", text):
            said[unit] = (line, mark[1])
    said["deadDescriptor"] = said["useLargerFrame"]
    return {case: said.get(case) for case in re.findall(r"case \('(\w+)'\)", CAUSES.read_text())}


# Inlining gives the two procedures of deadDescriptor one frame.
@pytest.mark.parametrize("case, level", [(case, level) for case in fortran_cases() for level in ("-O0", "-O2")
                                         if (case, level) != ("deadDescriptor", "-O2")])
def test_fortran_findings_are_in_fortran(check, case, level):
    flags = ["-fopenmp-version=52", level]
    result, report = outcome = check(build(CAUSES, flags=flags), case)
    if not fortran_cases()[case]:
        return assert_silent(outcome)
    line, words = fortran_cases()[case]
    assert [each["line"] for each in report["findings"]] == [line] and words in result.stderr, describe(result)
    assert not re.search(r"with -g|\[\w*:\w*\]|MAIN|_Q", result.stderr), describe(result)
    if case == "pointerComponent":
        assert "map(op%weights)" in report["findings"][0]["fix"]
        assert report["findings"][0]["region"]["line"] == line - 1


@pytest.mark.parametrize("name", ["program.c", "program.cpp"])
def test_without_debug_information_the_function_is_named(check, name):
    result, report = check(build_text("""
        #include <stdlib.h>
        __attribute__((noinline)) void produce(double *a) {
            #pragma omp target map(to: a[0:1000])
            a[7] = 1;
        }
        __attribute__((noinline)) int consume(double *a) { return a[7] > 2; }
        int main(void) { double *a = (double *)calloc(1000, 8); produce(a); return consume(a) + consume(a + 1); }
        """, name, flags=["-g0"]))
    finding = report["findings"][0]
    assert (finding["function"], finding["mapped"]["function"], finding["file"]) == ("consume", "produce", None)
    assert "    in consume\n    called from main\n" in result.stderr and "compile with -g" in result.stderr
