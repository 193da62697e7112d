"""`ferry check`: each kind of bug on its line, silence on correct programs, and the command itself."""
import json
import re
import signal
from pathlib import Path

import pytest

from catalogue import fortran_builds, self_checking_programs
from harness import FERRY, build, build_text, describe, libomp_directory, run, run_on_ferry, version_of
from test_libraries import LOADER, library

SOURCES = Path(__file__).parent / "check"
SMALL, LARGE = 9, 300_001
FLAGS = ("-D_GNU_SOURCE", "-rdynamic", "-fopenmp-version=51", "-pthread", "-lm")


@pytest.fixture
def check(tmp_path):
    """Runs `ferry check`, and gives its result and its JSON."""
    def run_check(program, *arguments, precise=False, env=None):
        saved, scratch = tmp_path / "findings.json", tmp_path / "scratch"
        scratch.mkdir(exist_ok=True)
        result = run([FERRY, "check", *["--precise"] * precise, "--json", saved, "--", program, *arguments],
                     {"LD_LIBRARY_PATH": libomp_directory(version_of(program)), "TMPDIR": scratch, "KMP_BLOCKTIME": 0,
                      **(env or {})})
        assert not list(scratch.iterdir())
        return result, json.loads(saved.read_text())
    return run_check


def marked_bugs(source):
    """By case: the severity, kind, variable and line that its comment gives."""
    bugs, case = {}, None
    for line, text in enumerate(source.read_text().splitlines(), 1):
        if heading := re.match(r"(?:CASE\(|  subroutine )(\w+)", text):
            case = heading[1]
        if case and (mark := re.search(r"(?://|!) (finds|warns) (\S+) (\S+)$", text)):
            bugs[case] = ("error" if mark[1] == "finds" else "warning", mark[2], None if mark[3] == "-" else mark[3], line)
    return bugs


def assert_finds(outcome, source, case):
    result, report = outcome
    found = [(each["severity"], each["kind"], each["variable"], each["line"]) for each in report["findings"]]
    assert found == [marked_bugs(source)[case]], describe(result)
    assert report["findings"][0]["file"].endswith(source.name)
    assert result.returncode == (found[0][0] == "error"), describe(result)


def assert_silent(outcome):
    result, report = outcome
    assert (result.returncode, report["findings"]) == (0, []), describe(result)
    assert report["launches"] > 0


def build_bugs(version=22, *flags):
    return build(SOURCES / "bugs.c", version, flags=(*FLAGS, *flags))


@pytest.mark.parametrize("length", [SMALL, LARGE])
@pytest.mark.parametrize("case", marked_bugs(SOURCES / "bugs.c"))
def test_bug_in_c(check, case, length):
    assert_finds(check(build_bugs(), case, length), SOURCES / "bugs.c", case)


@pytest.mark.parametrize("length", [SMALL, LARGE])
@pytest.mark.parametrize("case", marked_bugs(SOURCES / "bugs.cpp"))
def test_bug_in_cpp(check, case, length):
    assert_finds(check(build(SOURCES / "bugs.cpp", 19, flags=FLAGS), case, length), SOURCES / "bugs.cpp", case)


@pytest.mark.parametrize("length", [SMALL, LARGE])
@pytest.mark.parametrize("case", [*marked_bugs(SOURCES / "bugs.f90"), "correct"])
def test_fortran(check, case, length):
    outcome = check(build(SOURCES / "bugs.f90", flags=["-fopenmp-version=52"]), case, length)
    assert_silent(outcome) if case == "correct" else assert_finds(outcome, SOURCES / "bugs.f90", case)


@pytest.mark.parametrize("version, flag", [(14, "-O0"), (23, "-O3")])
@pytest.mark.parametrize("case", ["forgottenMap", "readAfterEnd", "fromForToFrom", "staleGlobal", "toForToFrom"])
def test_other_compilers(check, case, version, flag):
    assert_finds(check(build_bugs(version, flag), case, SMALL), SOURCES / "bugs.c", case)


@pytest.mark.parametrize("length, precise", [(SMALL, False), (2001, True), (LARGE, False)])
@pytest.mark.parametrize("case", re.findall(r"^CASE\((\w+)", (SOURCES / "correct.c").read_text(), re.MULTILINE))
def test_no_false_alarm(check, case, length, precise):
    outcome = check(build(SOURCES / "correct.c", flags=FLAGS), case, length, precise=precise)
    assert_silent(outcome)
    assert outcome[0].stdout == ("host xxx label 1 host\n" if case == "libraryCallsInKernels" else "")


# Cases that make a mistake on purpose, by program. Every other case must give no finding at all.
DEVICE, HOST, BOTH = {"stale-device"}, {"stale-host"}, {"stale-device", "stale-host"}
ON_PURPOSE = {
    # These prove that memory is separate: they change one copy, and check that the other has kept its old value.
    "classes": {"methodsUseTheMappedObject": HOST, "lambdaCapturesByReference": BOTH,
                "lambdaCapturesPointersByValue": HOST, "lambdaCapturesThis": HOST,
                "referenceMembersLeadToTheirCopies": HOST},
    "globals": {"deviceCopyStartsFromTheInitialiser": BOTH, "onlyAlwaysCopiesAndNothingUnmaps": BOTH,
                "devicesDoNotShareVariables": HOST, "linkVariableIsMappedOnDemand": DEVICE},
    "kernel_arguments": {"implicitMapUsesThePresentPart": HOST, "firstprivateIgnoresThePresentCopy": DEVICE,
                         "pointersFindTheirMappedStorage": DEVICE},
    "partly_mapped": {"exitLowersEachPartOnce": HOST},
    "mappers": {"clauseAndMapperTypesCombine": HOST, "arrayCountsOncePerConstruct": HOST},
    "memory_routines": {"associatedStorageIsNeverCountedAway": HOST},
    "structs": {"onlyNamedMembersAreCopied": HOST, "membersOfAPresentStructAreNotCopied": BOTH},
    "map_types": {"eachTypeCopiesItsOwnWay": HOST, "onlyTheFirstAndLastReferenceCopy": BOTH,
                  "releaseCountsDownAndDeleteRemoves": HOST, "deleteInsideARegionEndsIt": HOST,
                  "alwaysCopiesJustItsSection": DEVICE, "presentAndCloseUseTheExistingCopy": HOST,
                  "holdOutlastsDelete": HOST, "dynamicCountOutlastsHold": HOST, "aPartNamedBeforeItsWholeSharesIt": HOST,
                  "neighbouringSectionsStayApart": HOST, "leavingThroughAPartCopiesThatPart": HOST,
                  # It keeps its items mapped, so that each gets storage that no other has had.
                  "overalignedItemsStayAligned": {"leak"}},
    # Each block is freed by the thread that replaces it, so the last ones stay.
    "threads": {"blocksMoveBetweenThreads": {"leak"}},
}
SHOW_STATUS = '"$0" $1; echo "status $?"'
OWN_PROGRAMS = {each.source.stem: each for each in self_checking_programs()
                if "host" in each.plugins and 22 in each.compilers}


def build_own(name):
    return build(OWN_PROGRAMS[name].source, 22, "cpu", OWN_PROGRAMS[name].flags)


# The last compares stale copies with its model on purpose, and which of those a sample sees varies.
@pytest.mark.parametrize("name", sorted(OWN_PROGRAMS.keys() - {"overlap", "late_thread", "fork", "random_directives"}))
def test_own_programs(check, name):
    program, env = build_own(name), OWN_PROGRAMS[name].env
    # A program prints the name of each case that its compiler has kept. An empty name runs them all.
    cases = run_on_ferry(program, env=env).stdout.split() if name in ON_PURPOSE else [""]
    found = {}
    for case in cases:
        result, report = check("sh", "-c", SHOW_STATUS, program, case, env=env)
        assert result.stdout.endswith("status 0\n"), describe(result)
        # A thread of `lifetime` is still offloading at exit, and may or may not have a variable mapped just then.
        found[case] = {each["kind"] for each in report["findings"]
                       if (name, each["kind"], each["variable"]) != ("lifetime", "leak", "copy")}
    assert {case: kinds for case, kinds in found.items() if kinds} == ON_PURPOSE.get(name, {})


@pytest.mark.parametrize("program", fortran_builds(), ids=lambda program: program.name)
def test_own_fortran_programs(check, program):
    result, report = check("sh", "-c", SHOW_STATUS, build(program.sources, flags=program.flags))
    found = {}
    for each in report["findings"]:
        found.setdefault((each["region"] or each["stack"][0])["function"], set()).add(each["kind"])
    # Like the C programs, these read an old value to prove that memory is separate.
    on_purpose = {"mapping": {"allocatables": HOST, "double_on_device": DEVICE, "pointers": HOST,
                              "derived_types": BOTH, "module_variables": DEVICE},
                  "sections": {"strided_arguments": HOST},
                  "repeats": {"probe": DEVICE, "add_shape": DEVICE, "arguments_of_changing_shape": HOST}}
    assert found == on_purpose.get(program.sources[-1].stem, {}), describe(result)
    assert result.stdout.endswith("status 0\n"), describe(result)


def test_own_program_whose_kernels_meet_in_host_memory(check):
    result, report = check(build_own("overlap"))
    lines = OWN_PROGRAMS["overlap"].source.read_text().splitlines()
    assert [(each["kind"], "meetingPlace" in lines[each["line"] - 1]) for each in report["findings"]] == [
        ("unmapped-access", True)], describe(result)


def test_own_program_that_offloads_after_fork(check):
    result, report = check(build_own("fork"))
    assert "before fork" in result.stderr and report["errors"] == 0, describe(result)


def test_mpi_may_fetch_the_current_part_of_a_page(check):
    assert_silent(check(build_text("""
        #include <fcntl.h>
        #include <stdlib.h>
        #include <sys/uio.h>
        #include <unistd.h>
        void MPI_Init(void) {}
        int main(void) {
            double *a = calloc(2000, sizeof *a);
            int ends[2];
            #pragma omp target data map(to: a[0:2000])
            {
                #pragma omp target
                for (int i = 0; i < 2000; i++) a[i] = 1;
                #pragma omp target update from(a[1000:10])
                if (pipe(ends) || vmsplice(ends[1], &(struct iovec){a + 1000, 80}, 1, 0) != 80) exit(3);
            }
        }""", flags=FLAGS)))


@pytest.mark.parametrize("way", ["mix", "reopen"])
def test_libraries_opened_by_a_program_without_openmp(check, tmp_path, way):
    assert run(["gcc", "-pthread", LOADER, "-o", tmp_path / "loader"]).returncode == 0
    result, report = check(tmp_path / "loader", way, library(14), library(22))
    # It looks at its own copy, to see that nothing has been copied back.
    assert (result.returncode, [each["kind"] for each in report["findings"]]) == (1, ["stale-host"]), describe(result)
    assert result.stdout.count("destroyed") == (2 if way == "mix" else 6)


def test_library_with_its_own_fault_handler(check, tmp_path):
    source, handler = tmp_path / "handler.c", tmp_path / "libhandler.so"
    source.write_text("#include <signal.h>\n#include <unistd.h>\n"
                      "__attribute__((constructor)) void install(void) { signal(SIGSEGV, _exit); }\n")
    assert run(["gcc", "-shared", "-fPIC", source, "-o", handler]).returncode == 0
    program = build_text(ENDINGS, flags=[f"-L{tmp_path}", "-lhandler"])
    result, report = check(program, "overrun", env={"LD_LIBRARY_PATH": f"{tmp_path}:{libomp_directory(22)}"})
    assert [each["kind"] for each in report["findings"]] == ["out-of-bounds"], describe(result)


def test_unified_shared_memory(check):
    outcome = check(build_text("""
        #pragma omp requires unified_shared_memory
        int main(void) {
            int a[9] = {0}, *p = a;
            #pragma omp target
            p[8] = 1;
            return a[8] != 1;
        }"""))
    assert_silent(outcome)
    assert "with unified_shared_memory, only" in outcome[0].stderr


def test_finding_in_full(check):
    result, report = check(build_bugs(), "forgottenUpdateTo", SMALL)
    line = marked_bugs(SOURCES / "bugs.c")["forgottenUpdateTo"][3]
    text = re.sub(r"\S*/bugs", "bugs", result.stderr)
    assert text.startswith(
        "ferry check: error: stale-device: a kernel reads element 4 of a, which the host has changed since the last transfer\n"
        f"    at bugs.c:{line}\n"
        f"    in the region at bugs.c:{line - 2} in forgottenUpdateTo\n"
        f"    put on the device at bugs.c:{line - 5} in forgottenUpdateTo\n"
        f"    last copied to the device at bugs.c:{line - 5} in forgottenUpdateTo\n"
        "    fix: add target update to(a[0:n]) after the change, or use map(always, to: a[0:n])\n\n"
        "ferry check: 1 error and 0 warnings; 1 of 1 launch watched byte by byte\n"
        "ferry check: note: only --precise")
    assert {key: report[key] for key in ("format", "version", "level", "errors", "warnings")} == {
        "format": "ferry-check", "version": 1, "level": "default", "errors": 1, "warnings": 0}
    finding = report["findings"][0]
    assert (finding["element"], finding["movedTo"], finding["released"]) == (4, "device", None)
    manual = (SOURCES.parent.parent / "docs" / "check-ci.md").read_text()
    assert [key for key in (*report, *finding) if f"`{key}`" not in manual] == []


def test_without_debug_information(check):
    result, report = check(build_bugs(14, "-O0", "-g0"), "readAfterEnd", SMALL)
    assert [(each["kind"], each["variable"], each["line"], each["offset"]) for each in report["findings"]] == [
        ("out-of-bounds", None, None, 72)]
    assert result.returncode == 1 and "compile with -g" in result.stderr


def test_storage_that_a_long_loop_uses_again_is_still_checked(check):
    result, report = check(build_text("""
        int main(void) {
            static double work[100000];
            double *place = 0, *before, sum = 0;
            do {
                before = place;
                #pragma omp target map(alloc: work) map(from: place)
                {
                    for (int i = 0; i < 100000; i++)
                        work[i] = i;
                    place = work;
                }
            } while (place != before);
            #pragma omp target map(sum) is_device_ptr(place)
            sum = place[50000];
        }"""))
    assert [(each["kind"], each["variable"]) for each in report["findings"]] == [("use-after-unmap", "work")], describe(result)


def test_precise_sees_one_read_among_many(check):
    program = build_text("""
        #include <stdlib.h>
        int main(void) {
            enum { N = 50000 };
            volatile double *a = malloc(N * sizeof *a), sum = 0;
            #pragma omp target data map(alloc: a[0:N])
            {
                #pragma omp target
                for (int i = 0; i < N; i++) if (i != N / 2) a[i] = i;
                #pragma omp target map(sum)
                for (int i = 0; i <= N; i++) sum += a[N / 2 - (i < N)];
            }
        }""")
    result, report = check(program, precise=True)
    assert [(each["kind"], each["element"], each["line"]) for each in report["findings"]] == [("uninitialized", 25000, 11)]
    assert report["level"] == "precise" and "--precise" not in result.stderr


ENDINGS = """
    #include <stdlib.h>
    #include <sys/wait.h>
    #include <unistd.h>
    int main(int argc, char **argv) {
        char how = argv[1][0];
        int status = 0, a[9] = {0};
        for (int i = 0; i < 3; i++) {
            #pragma omp target map(tofrom: a[0:8])
            { if (how == 'e') exit(5); if (how == 'a') abort(); if (how == 'o') a[8 + (i > 9)] = 1; }
        }
        if (how == 'f' && fork() == 0) {
            #pragma omp target map(tofrom: a)
            a[0] = 1;
        }
        wait(&status);
        if (how == 'o') _exit(0);
        return how == 'f' ? WEXITSTATUS(status) : 7;
    }"""


@pytest.mark.parametrize("how, status, errors", [("return", 7, 0), ("exit", 5, 0), ("abort", -signal.SIGABRT, 0),
                                                 ("overrun", 1, 1), ("fork", 1, 0)])
def test_exit_status(check, how, status, errors):
    result, report = check(build_text(ENDINGS), how)
    assert (result.returncode, report["errors"], report["passed"]) == (status, errors, False), describe(result)
    assert "0 errors" not in result.stderr
    assert ("before fork" in result.stderr) == (how == "fork")


def test_processes_are_folded_together(check):
    result, report = check("sh", "-c", '"$0" o; "$0" o', build_text(ENDINGS))
    assert (result.returncode, report["errors"], report["launches"]) == (1, 1, 6)


@pytest.mark.parametrize("arguments, status, message", [
    ([], 2, "no program given"), (["--json"], 2, "--json needs"), (["--quick", "true"], 2, "unknown option '--quick'"),
    (["--json", "/missing/findings.json", "true"], 1, "cannot write"), (["./missing"], 127, "cannot run ./missing")])
def test_bad_command_line(arguments, status, message):
    result = run([FERRY, "check", *arguments])
    assert result.returncode == status and message in result.stderr and "0 errors" not in result.stderr
