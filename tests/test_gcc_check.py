"""`ferry check` on GCC's OpenMP and OpenACC. The OpenMP cases are the ones that clang's programs are held to."""
import json
import re
import signal

import pytest

from gcc_tools import GCC_PROGRAMS, GCC_VERSIONS, build_text_with_gcc, build_with_gcc, ferry_run
from harness import CHECK_FLAGS, FERRY, build, describe, libomp_directory, run
from test_check import LARGE, SMALL, SOURCES, marked_bugs
from test_check_causes import STORAGE_BUGS
from test_gcc import C_FLAGS, build_library

FLAGS = (*C_FLAGS, "-rdynamic", "-w", "-lm")
FORTRAN = GCC_PROGRAMS / "bugs.f90"
each_gcc = pytest.mark.parametrize("version", GCC_VERSIONS)


@pytest.fixture
def check(tmp_path):
    """Runs `ferry check`, and gives its result and its findings."""
    def run_check(*command, env=None):
        saved = tmp_path / "findings.json"
        result = run([FERRY, "check", "--json", saved, "--", *command], env)
        return result, json.loads(saved.read_text())["findings"]
    return run_check


def cases_of(source, but=()):
    return [case for case in re.findall(r"^(?:CASE\(|  subroutine )(\w+)", source.read_text(), re.MULTILINE) if case not in but]


def summaries(findings):
    return [(each["severity"], each["kind"], each["variable"], each["line"]) for each in findings]


def assert_as_marked(outcome, source, case):
    result, findings = outcome
    expected = [marked_bugs(source)[case]] if case in marked_bugs(source) else []
    assert summaries(findings) == expected, describe(result)
    assert all(each["file"].endswith(source.name) for each in findings)
    assert result.returncode == any(each[0] == "error" for each in expected), describe(result)


def assert_speaks_openacc(outcome):
    for finding in outcome[1]:
        assert not re.search(r"map\(|target (data|update|exit)|taskwait|nowait|omp_", finding["message"] + finding["fix"])


@pytest.mark.parametrize("version, length, flag", [(12, SMALL, "-O2"), (15, LARGE, "-O2"), (15, SMALL, "-no-pie")])
@pytest.mark.parametrize("case", cases_of(FORTRAN))
def test_openacc_in_fortran(check, case, version, length, flag):
    outcome = check(build_with_gcc(FORTRAN, version, ("-fopenacc", flag)), case, length)
    assert_as_marked(outcome, FORTRAN, case)
    assert_speaks_openacc(outcome)


@pytest.mark.parametrize("case", cases_of(GCC_PROGRAMS / "queues.c"))
def test_openacc_in_c(check, case):
    outcome = check(build_with_gcc(GCC_PROGRAMS / "queues.c", 12, FLAGS), case, SMALL)
    assert_as_marked(outcome, GCC_PROGRAMS / "queues.c", case)
    assert_speaks_openacc(outcome)


@pytest.mark.parametrize("case, message, fix", [
    ("short_section", "a kernel reads a(9), past the end of a(1:n-1) (a(1) to a(8))", "lengthen the section"),
    ("forgotten_update_self", "the host reads a(9), whose newer value is on the device", "add update self(a)"),
    ("forgotten_update_device", "a kernel reads a(9), which the host has changed", "add update device(a)"),
    ("copyout_for_copy", "a kernel uses a(1), which nothing has written", "use copyin(a) or copy"),
    ("released_component", "a kernel writes mesh%cells(9)", "keep mesh%cells on the device"),
    ("host_does_not_wait", "the host reads a(9), but an async construct writes it", "put a wait"),
])
def test_wording(check, case, message, fix):
    [finding] = check(build_with_gcc(FORTRAN, 12, ("-fopenacc", "-O2")), case, SMALL)[1]
    assert finding["message"].startswith(message) and finding["fix"].startswith(fix)


@pytest.mark.parametrize("version, length, flag", [(12, SMALL, "-no-pie"), (15, LARGE, "-O2")])
@pytest.mark.parametrize("case", cases_of(SOURCES / "bugs.c"))
def test_openmp(check, case, version, length, flag):
    assert_as_marked(check(build_with_gcc(SOURCES / "bugs.c", version, (*FLAGS, flag)), case, length), SOURCES / "bugs.c", case)


# GCC's asynchronous copies are made at once; see docs/check-gcc.md.
UNSEEN_WAITS = ("asynchronousCopy",)


@pytest.mark.parametrize("name, case", [
    *(("waits.c", case) for case in cases_of(SOURCES / "waits.c", but=UNSEEN_WAITS)),
    *(("ordered.c", case) for case in cases_of(SOURCES / "ordered.c", but=["kernelWaitsForTheHost"])),
    *(("correct.c", case) for case in cases_of(SOURCES / "correct.c"))])
def test_openmp_waits_and_correct_programs(check, name, case):
    assert_as_marked(check(build_with_gcc(SOURCES / name, 15, FLAGS), case, SMALL), SOURCES / name, case)


@pytest.mark.parametrize("case", cases_of(SOURCES / "storage.c"))
def test_openmp_storage(check, case):
    result, findings = check(build_with_gcc(SOURCES / "storage.c", 12, (*FLAGS, "-O0")), case, SMALL)
    found = [each for each in summaries(findings) if each[1] != "leak"]
    assert found == ([STORAGE_BUGS[case]] if case in STORAGE_BUGS else []), describe(result)


# These prove that memory is separate: they change one copy, and check that the other has kept its old value.
ON_PURPOSE = {
    "openacc.c": {"clausesCopyWhatTheySay", "presentDataStaysOnTheDevice", "theTwoCountsAreApart", "eachMemberHasItsOwnCount",
                  "aDataRegionKeepsWhatWasPresent", "deviceAddressesGoBothWays"},
    "openmp.c": {"mapTypesCopyWhatTheySay", "countsAndModifiers", "membersAndAttachedPointers", "workArraysComeAndGo"},
    "variables.c": {"eachDeviceHasItsOwn", "theFirstValueIsTheInitializer", "aLibrarySeesTheDevicesCopy", "openAccDeclaresToo"},
}


@each_gcc
@pytest.mark.parametrize("name", ON_PURPOSE)
def test_own_programs(check, name, version):
    libraries = [build_library(version)] * (name == "variables.c")
    program = build_with_gcc(GCC_PROGRAMS / name, version, (*C_FLAGS, *libraries))
    result, findings = check("sh", "-c", '"$0"; echo "status $?"', program)
    assert result.stdout.endswith("status 0\n"), describe(result)
    for finding in findings:
        functions = {place["function"] for place in [*finding["stack"], finding["region"], finding["mapped"]] if place}
        assert finding["kind"].startswith("stale-"), describe(result)
        assert functions & {"beginGccChecks", "counterOn", *ON_PURPOSE[name]}, describe(result)


@each_gcc
@pytest.mark.parametrize("flags", [("-fopenacc", "-O0"), ("-fopenmp", "-O2")])
def test_own_fortran_program(check, flags, version):
    source = GCC_PROGRAMS / "arrays.F90"
    result, findings = check(build_with_gcc(source, version, flags))
    on_purpose = {line for line, text in enumerate(source.read_text().splitlines(), 1) if "the host has changed" in text}
    assert {(each["kind"], each["line"]) for each in findings} == {("stale-host", line) for line in on_purpose}, describe(result)
    assert "failed" not in result.stderr


@each_gcc
@pytest.mark.parametrize("name, language", [("allocatables.f90", "-fopenacc"), ("commons.f90", "-fopenmp"),
                                            ("contains.f90", "-fopenacc"), ("contains.f90", "-fopenmp")])
def test_fortran_storage(check, name, language, version):
    result, findings = check(build_with_gcc(GCC_PROGRAMS / name, version, [language]))
    assert (result.returncode, findings) == (0, []), describe(result)


@each_gcc
def test_a_declared_allocatable_that_is_never_sent(check, version):
    result, findings = check(build_text_with_gcc("""
        module tables
          real, allocatable :: weights(:)
          !$acc declare create(weights)
        end module
        use tables
        allocate(weights(8), source=1.0)
        !$acc serial present(weights) copyout(total)
        total = merge(1, 2, sum(weights) > 0)
        !$acc end serial
        end
        """, "unsent.f90", version=version))
    assert [(each["kind"], each["line"]) for each in findings] == [("uninitialized", 9)], describe(result)
    assert "update device(weights)" in result.stderr


@each_gcc
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_only_the_named_scalars_of_async_kernels_need_a_wait(check, level, version):
    result, findings = check(build_text_with_gcc("""
        real :: a(100) = 0, step = 2, total = 0, weights(8) = 1
        !$acc data copy(a)
        !$acc kernels async
        do i = 1, 100
          a(i) = a(i) + step
        end do
        !$acc end kernels
        !$acc parallel loop async firstprivate(weights)
        do i = 1, 100
          a(i) = a(i) * weights(mod(i, 8) + 1)
        end do
        weights = 0
        !$acc kernels async copy(total)
        total = sum(a)
        !$acc end kernels
        print *, total, weights
        !$acc wait
        !$acc end data
        end
        """, "scalars.f90", version=version, flags=["-fopenacc", level]))
    assert summaries(findings) == [("error", "missing-wait", "total", 17)], describe(result)
    assert "in the main program" in result.stderr and "main__" not in result.stderr


@each_gcc
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_contained_procedure_that_cannot_have_its_variables_is_named(check, level, version):
    program = build_text_with_gcc("""
        subroutine solve(n)
          real :: a(100), weights(100)
          weights = n
          !$acc data copyout(a) copyin(weights)
          !$acc parallel loop
          do i = 1, 100
            a(i) = weight(i) + weights(1)
          end do
          !$acc end data
          print *, sum(a)
        contains
          real function weight(i)
            !$acc routine seq
            weight = weights(i) * n
          end function
        end subroutine
        call solve(command_argument_count())
        end
        """, "contained.f90", version=version, flags=["-fopenacc", level])
    result, [finding] = ferry_run(program), check(program)[1]
    assert result.returncode == -signal.SIGSEGV and f"ferry: error: {finding['message']}\n" in result.stderr, result.stderr
    assert "calls a contained procedure" in finding["message"] and finding["line"] in (8, 15)


COMBINED = """
    real :: a(5000) = 1
    !$omp target data map(alloc: a)
    !$omp parallel num_threads(2)
    !$omp single
    do k = 1, 3
      !$omp target update to(a) nowait depend(out: a)
      !$omp target teams distribute parallel do %s
      do i = 1, 5000
        a(i) = a(i) * 2
      end do
      !$omp target update from(a) nowait depend(inout: a)
    end do
    !$omp end single
    !$omp end parallel
    !$omp end target data
    print *, nint(sum(a))
    end
    """


@each_gcc
@pytest.mark.parametrize("clauses, flag", [("nowait depend(inout: a)", "-g"), ("depend(inout: a)", "-g"),
                                           ("nowait depend(inout: a)", "-g0")])
def test_a_dependence_that_gfortran_drops_is_kept(check, clauses, flag, version):
    program = build_text_with_gcc(COMBINED % clauses, "combined.f90", version=version, flags=["-fopenmp", flag])
    result, findings = check(program)
    assert (result.returncode, findings) == (0, []), describe(result)
    assert result.stdout.split() == ferry_run(program).stdout.split() == ["40000"]


def test_a_fortran_region_without_a_dependence_misses_its_wait(check):
    findings = check(build_text_with_gcc(COMBINED % "nowait", "combined.f90", flags=["-fopenmp"]))[1]
    assert "missing-wait" in {finding["kind"] for finding in findings}


UNATTACHED = """
template <class Body> void each(Body body) {
    #pragma acc parallel loop copyin(body)
    #pragma omp target teams distribute
    for (int i = 0; i < 8; i++)
        body(i);
}
struct Span {
    int *at;
    void fill() { each([this](int i) { at[i] = i; }); }
};
int main() {
    int *p = new int[8]();
    Span span = {p};
    #pragma acc data copy(p[0:8])
    #pragma omp target data map(p[0:8])
    {
        %s
    }
    return p[7] != 7;
}
"""
THROUGH_MEMBER = "#pragma acc serial copyin(span) %s\n#pragma omp target map(to: span) %s\nspan.at[7] = 7;"
BY_VALUE = "{ each([=](int i) { p[i] = i; }); }"


@each_gcc
@pytest.mark.parametrize("language, wrong, advice, right", [
    ("-fopenmp",
     "each([&](int i) { p[i] = i; });", "the host's copy of p, .* a lambda must capture it, and be passed, by value", BY_VALUE),
    ("-fopenacc", "each([&](int i) { p[i] = i; });", "the lambda body .* by value, and inside host_data",
     "#pragma acc host_data use_device(p)\n" + BY_VALUE),
    ("-fopenmp", THROUGH_MEMBER % ("", ""), r"span.at, which is not attached .* map\(span.at\[0:length\]\)",
     THROUGH_MEMBER % ("", "map(span.at[0:8])")),
    ("-fopenacc", THROUGH_MEMBER % ("", ""), r"span.at, which is not attached .* present\(span.at\[0:length\]\)",
     THROUGH_MEMBER % ("present(span.at[0:8])", "")),
    ("-fopenacc", "int *q = p;\n#pragma acc kernels\nq[7] = 7;", r"element 7 of q .* in no clause add present\(q\[first:",
     "int *q = p;\n#pragma acc kernels present(q[0:8])\nq[7] = 7;"),
    ("-fopenmp", "span.fill();", r"the lambda body has captured map .* this\[0:1\]",
     "#pragma omp target data map(span, span.at[0:8])\nspan.fill();")],
    ids=["omp-lambda", "acc-lambda", "omp-member", "acc-member", "acc-kernels", "omp-this"])
def test_a_host_address_of_mapped_data_has_a_fix_that_works(check, language, wrong, advice, right, version):
    [finding], fixed = (check(build_text_with_gcc(UNATTACHED % text, "program.cpp", version=version, flags=[language]))[part]
                        for part, text in ((1, wrong), (0, right)))
    assert finding["kind"] == "unmapped-access" and re.search(advice, f"{finding['message']} {finding['fix']}")
    assert fixed.returncode == 0, describe(fixed)


def test_a_library_that_a_clang_program_opens(check):
    result, findings = check(build(GCC_PROGRAMS / "with_clang.c", flags=CHECK_FLAGS), build_library(12),
                             env={"LD_LIBRARY_PATH": libomp_directory(22)})
    assert {each["kind"] for each in findings} == {"stale-host"} and "failed" not in result.stderr, describe(result)


@each_gcc
def test_a_library_that_brings_libgomp_with_it(check, version):
    library = build_text_with_gcc("""
        int run(void) {
            int values[4] = {0};
            #pragma omp parallel num_threads(2)
            {
                #pragma omp single
                #pragma omp target map(values) nowait
                values[1] = 1;
                #pragma omp master
                values[2] = values[1];
            }
            #pragma omp target map(to: values)
            values[3] = 1;
            return values[2] + values[3];
        }""", version=version, flags=("-fopenmp", "-fPIC", "-shared", "-O0"), name="librun.so")
    program = build_text_with_gcc("""
        #include <dlfcn.h>
        #include <stdio.h>
        __attribute__((constructor)) static void announce(void) { puts("once"); }
        int main(int argc, char **argv) {
            printf("%d\\n", ((int (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "run"))());
        }""", flags=())
    result, findings = check(program, library)
    assert result.stdout == "once\n1\n"
    assert summaries(findings) == [("error", "stale-host", "values", 14)], describe(result)


@each_gcc
def test_teams_get_their_threads(check, version):
    result, _ = check(build_text_with_gcc("""
        int main(void) {
            int count = 0;
            #pragma omp target teams num_teams(3) thread_limit(40) map(count)
            #pragma omp parallel
            #pragma omp atomic
            count++;
            return count != 120;
        }""", version=version))
    assert result.returncode == 0, describe(result)


@each_gcc
def test_a_declared_variable_that_is_always_copied_back_keeps_its_values(check, version):
    result, findings = check(build_text_with_gcc("""
        int counts[4] = {1, 2, 3, 4}, weights[4] = {5, 6, 7, 8};
        #pragma omp declare target(counts, weights)
        int main(void) {
            #pragma omp target map(always, from: counts) map(always, to: weights[0:2])
            counts[0] += weights[3];
            return counts[0] != 9 || counts[3] != 4;
        }""", version=version))
    assert (result.returncode, findings) == (0, []), describe(result)
