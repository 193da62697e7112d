"""`ferry report` on programs from GCC. Its edits are applied as they are printed, as in test_advice.py."""
import collections
import itertools

import pytest

from gcc_tools import build_text_with_gcc, build_with_gcc, ferry_run
from harness import assert_passed
from report_tools import FILES, apply_edits, edits_of, moved_by, run_report

DUPLICATE, TRIP, AGAIN = "duplicate-transfer", "round-trip", "repeated-allocation"
UNREAD, UNUSED = "unused-transfer", "unused-allocation"
# GCC's descriptors and bounds travel with an array, and no promise counts those bytes.
DESCRIPTOR_BYTES = 1000

# `waste` is all that the edits remove, as the variables of each kind. It lies on the line that holds `place`, which is
# sought from the line that holds `within`. `edits` are all their texts.
Case = collections.namedtuple("Case", "within place waste edits")


def marked(mark, waste, *edits):
    return Case("", f"@{mark}", waste, edits)


def repeated(variable):
    return {TRIP: variable, AGAIN: variable}


OPENACC_FORTRAN = {
    "loopInCaller": marked("addScaled", {DUPLICATE: "source table", **repeated("source table target")},
                           "!$acc data copy(u) copyin(table, v)", "!$acc end data"),
    "hostReads": marked("weigh", {DUPLICATE: "w", TRIP: "x", AGAIN: "w x"},
                        "!$acc data copyin(field, op%weights)", "!$acc update self(x(1:n)) if_present", "!$acc end data"),
    "twoCalls": marked("halve", repeated("values"), "!$acc data copy(a, b)", "!$acc end data"),
    "inKernels": marked("inKernels", {TRIP: "old", AGAIN: "new old"}, "!$acc data copy(new, old)", "!$acc end data"),
    "hostWrites": marked("hostWrites", {AGAIN: "field"}, "!$acc data create(field)", "!$acc update device(field)",
                         "!$acc update self(field)", "!$acc end data"),
    "innerData": marked("innerData", repeated("u"), "!$acc data copyin(u)", "!$acc update self(u)", "!$acc end data"),
    "component": marked("component", repeated("op%weights"), "!$acc data copy(op%weights)", "!$acc end data"),
    "waitsAfterLoop": marked("waitsAfterLoop", repeated("state"),
                             "!$acc enter data copyin(state) wait", "!$acc exit data copyout(state) wait"),
    "waitsInLoop": marked("waitsInLoop", repeated("state"), "!$acc enter data copyin(state) wait",
                          "!$acc update self(state) async(2)", "!$acc exit data delete(state) wait"),
    "bothLanguages": marked("bothLanguages", repeated("state"),
                            "!$acc data copyin(state)", "!$acc update self(state)", "!$acc end data"),
    "scratch": marked("scratch", {AGAIN: "work"}, "!$acc data create(work)", "!$acc end data"),
    "twoRegions": marked("twoRegions", repeated("u"), "!$acc enter data copyin(u)", "!$acc exit data copyout(u)"),
    "readOnly": marked("readOnly", {DUPLICATE: "table"}, "!$acc serial copyin(table)"),
    "updatesAgain": marked("updatesAgain", {DUPLICATE: "given"}, ""),
    "overwritten": marked("overwritten", {UNREAD: "u"}, "!$acc data copyout(u)"),
    "unused": marked("unused", {UNUSED: "spare"}, "", ""),
    "onlyUpdated": marked("onlyUpdated", {UNREAD: "spare"}, "!$acc data create(spare)"),
}
OPENACC_C = {
    "loopInCaller": marked("addScaled", {DUPLICATE: "source", TRIP: "target", AGAIN: "source target"},
                           "#pragma acc data copy(u[0 : LENGTH]) copyin(v[0 : LENGTH])"),
    "hostReads": marked("hostReads", repeated("first"), "#pragma acc data copyin(first)", "#pragma acc update self(first)"),
    "swapsPointers": marked("swapsPointers", repeated("now"), "#pragma acc data copy(next[0 : LENGTH], now[0 : LENGTH])"),
    "throughPointer": marked("throughPointer", repeated("values"), "__auto_type field_values_data = field->values;",
                             "#pragma acc data copy(field_values_data[0 : LENGTH])"),
    "entersAndExits": marked("entersAndExits", repeated("first"), "#pragma acc enter data copyin(first) wait",
                             "#pragma acc update self(first) async(1)", "#pragma acc exit data delete(first) wait"),
    "withHostThreads": marked("withHostThreads", repeated("first"),
                              "#pragma acc enter data copyin(first)", "#pragma acc exit data copyout(first)"),
    "readOnly": marked("readOnly", {DUPLICATE: "first"}, "#pragma acc serial pcopy(second) copyin(first)"),
    "unused": marked("unused", {UNUSED: "spare"}, "#pragma acc data copy(first)"),
}
OPENMP_C = {
    "loopInCaller": Case("void addScaled", "#pragma", {DUPLICATE: "source", TRIP: "target", AGAIN: "source target"},
                         ["#pragma omp target data map(tofrom: u[0 : 10 * width]) map(to: v[0 : 10 * width])"]),
    "hostReads": Case("void hostReads", "#pragma", repeated("first"), ["#pragma omp target data map(to: first[0 : LENGTH])",
                                                                       "#pragma omp target update from(first[0 : LENGTH])"]),
    "kernelSpoils": Case("void kernelSpoils", "#pragma", {AGAIN: "second"},
                         ["#pragma omp target data map(alloc: second)",
                          "#pragma omp target map(from : sum) map(always, to: second)"]),
    "member": Case("void doubleField", "#pragma", repeated("values"),
                   ["#pragma omp target data map(tofrom: field.values[0 : field.count])"]),
    "updatesAgain": Case("void updatesAgain", "update to", {DUPLICATE: "first"}, [""]),
    "overwritten": Case("void overwritten", "#pragma", {UNREAD: "first"}, ["#pragma omp target data map(from: first)"]),
    "unused": Case("void unused", "#pragma", {UNREAD: "second", DUPLICATE: "second", UNUSED: "spare"},
                   ["#pragma omp target data map(first)"]),
}
OPENMP_CPP = {
    "method": Case("void advance", "#pragma", {DUPLICATE: "f", TRIP: "u", AGAIN: "f u"},
                   ["auto *source_data = source;", "auto *state_data = state;",
                    "#pragma omp target data map(tofrom: state_data[0 : count]) map(to: source_data[0 : count])"]),
}
OPENMP_FORTRAN = {
    "loopInCaller": Case("subroutine add_scaled", "!$omp", {DUPLICATE: "source table", **repeated("source table target")},
                         ["!$omp target data map(tofrom: u) map(to: table, v)", "!$omp end target data"]),
    "tasks": Case("subroutine in_task", "!$omp", repeated("u"),
                  ["!$omp target data map(tofrom: state)", "!$omp end target data"]),
    "overwritten": Case("subroutine overwritten", "!$omp", {UNREAD: "u"}, ["!$omp target data map(from: u)"]),
    "unused": Case("subroutine unused", "!$omp", {UNUSED: "spare"}, ["", ""]),
}
CASES = {"openacc.f90": OPENACC_FORTRAN, "openacc.c": OPENACC_C, "advice.c": OPENMP_C, "advice.cpp": OPENMP_CPP,
         "advice.f90": OPENMP_FORTRAN}


def flags_for(name, *more):
    languages = {"openacc.f90": ["-fopenacc"], "openacc.c": ["-fopenacc", "-fopenmp"]}
    return [*languages.get(name, ["-fopenmp"]), f"-I{FILES}", *more]


def report_on(directory, program, *arguments):
    result, report = run_report(directory, program, *arguments, plugin=None, options=["--all"])
    assert report["constructs"] and not report["hostRegions"]
    return assert_passed(result), report


def report_on_case(directory, name, case, *flags):
    return report_on(directory, build_with_gcc(FILES / name, flags=flags_for(name, *flags)), case)


def line_of(name, within, place):
    lines = itertools.dropwhile(lambda pair: within not in pair[1], enumerate((FILES / name).read_text().splitlines(), 1))
    return next(number for number, text in lines if place in text)


def check_promise(directory, before, mended, *arguments):
    """Queues defer their work only outside the report, so the result is checked there too."""
    (old, old_report), (new, new_report) = before, report_on(directory, mended, *arguments)
    assert new.stdout == assert_passed(ferry_run(mended, *arguments)).stdout == old.stdout != ""
    promised = sum(fix["savedBytes"] for fix in old_report["fixes"])
    assert abs(moved_by(old_report) - moved_by(new_report) - promised) <= DESCRIPTOR_BYTES
    assert new_report["waste"] == []


@pytest.mark.parametrize("name, version, level", [
    ("openacc.f90", 12, "-O2"), ("openacc.f90", 15, "-O0"), ("openacc.c", 12, "-O2"), ("advice.c", 12, "-O2"),
    ("advice.c", 15, "-O2"), ("advice.cpp", 12, "-O2"), ("advice.f90", 12, "-O2")])
def test_the_printed_edits_keep_the_result_and_save_what_they_promise(tmp_path, name, version, level):
    source, settings = FILES / name, {"version": version, "flags": flags_for(name, level)}
    program = build_with_gcc(source, **settings)
    before = {case: report_on(tmp_path, program, case) for case in CASES[name]}
    edits = [edit for _, report in before.values() for edit in edits_of(report)]
    mended = build_text_with_gcc(apply_edits(source.read_text(), edits), name, **settings)
    for case, expected in CASES[name].items():
        result, report = before[case]
        (fix,) = report["fixes"]
        assert [edit["text"] for edit in fix["edits"]] == list(expected.edits), case
        assert all(edit["text"] in result.stderr and f"{name}:{edit['line']}" in result.stderr for edit in fix["edits"])
        line = line_of(name, expected.within, expected.place)
        assert {(row["kind"], row["variable"], row["file"], row["line"]) for row in report["waste"]} == {
            (kind, variable, str(source), line) for kind, names in expected.waste.items() for variable in names.split()}, case
        check_promise(tmp_path, before[case], mended, case)


@pytest.mark.parametrize("name, case, reason", [
    ("openacc.f90", "twoQueues", "another queue"), ("openacc.f90", "asksIfPresent", "asks what is mapped"),
    ("openacc.f90", "byRoutines", "a routine maps it"), ("openacc.c", "noRoomForUpdate", "no room"),
    ("openacc.c", "finalizes", "`finalize`"), ("openacc.c", "inHostTeam", "inside an OpenMP region"),
    ("openacc.f90", "ofConstant", "is a constant"), ("openacc.f90", "byDeclare", "`declare`"),
    ("advice.f90", "typeBound", "before release 15")])
def test_no_directive_is_given_where_it_would_be_wrong(tmp_path, name, case, reason):
    (fix,) = report_on_case(tmp_path, name, case, "-O2")[1]["fixes"]
    assert (fix["edits"], fix["savedBytes"]) == ([], 0) and reason in fix["advice"]


@pytest.mark.parametrize("case, function, kinds", [
    ("updatesAgain", "updates_again", ["acc data", "acc end data", "acc update device", "acc serial", "acc update self"]),
    ("scratch", "scratch", ["acc enter data", "acc serial", "acc exit data"]),
    ("byRoutines", "by_routines", ["acc_copyin", "acc serial", "acc_delete"]),
    ("component", "component", ["acc parallel"]), ("inKernels", "in_kernels", ["acc kernels"])])
def test_rows_speak_openacc(tmp_path, case, function, kinds):
    report = report_on_case(tmp_path, "openacc.f90", case, "-O2")[1]
    rows = sorted(report["constructs"], key=lambda row: (row["line"], row["kind"]))
    assert [row["kind"] for row in rows] == kinds and {row["function"] for row in rows} == {function}
    lines = (FILES / "openacc.f90").read_text().splitlines()
    assert all(row["kind"].replace("end ", "") in lines[row["line"] - 1] for row in rows)


@pytest.mark.parametrize("flag", ["-O2", "-g0"])
def test_descriptors_and_bounds_are_no_waste(tmp_path, flag):
    report = report_on_case(tmp_path, "openacc.f90", "onlyDescriptors", flag)[1]
    assert report["waste"] == report["fixes"] == []
    if flag != "-g0":
        assert {row["name"]: row["transfersToDevice"] for row in report["variables"]} == {"u": 1, "v": 1}


@pytest.mark.parametrize("version", [12, 15])
def test_a_declared_allocatable_and_a_dummy_have_one_row_each(tmp_path, version):
    program = build_text_with_gcc("""module fields
          real, allocatable :: u(:)
          !$acc declare create(u)
        contains
          subroutine add(v)
            real :: v(:)
            !$acc update device(u(1:2))
            !$acc kernels copyin(v) present(u)
            u = u + v
            !$acc end kernels
            !$acc kernels copyout(v) present(u)
            v = u
            !$acc end kernels
          end subroutine
        end module
        use fields
        real :: w(100) = 1
        allocate(u(100), source=1.0)
        call add(w)
        end
        """, "rows.f90", version=version, flags=["-fopenacc"])
    assert sorted((row["name"], row["line"]) for row in report_on(tmp_path, program)[1]["variables"]) == [("u", 2), ("v", 5)]


def test_a_loop_in_a_file_without_openacc_gets_no_directive(tmp_path):
    kernel = build_text_with_gcc("void step(double *u)\n{\n#pragma acc serial copy(u[0:100])\nu[0]++;\n}\n",
                                 flags=["-fopenacc", "-c"])
    program = build_text_with_gcc("""void step(double *);
        int main(void)
        {
            double u[100] = {0};
            for (int i = 0; i < 5; i++)
                step(u);
        }""", "main.c", flags=[kernel, "-lgomp"])
    (fix,) = report_on(tmp_path, program)[1]["fixes"]
    assert fix["edits"] == [] and "compiled without -fopenacc" in fix["advice"]


def test_a_variable_that_is_also_sent_with_its_common_block_keeps_its_upload(tmp_path):
    text = """
        real(8) :: a(500), b(500)
        common /block/ a, b
        a = 1; b = 2
        !$omp target
        b(1) = a(1) + 5
        !$omp end target
        print *, sum(b)
        end
        """
    before = report_on(tmp_path, build_text_with_gcc(text, "block.f90", flags=["-fopenmp"]))
    edits = edits_of(before[1])
    assert [edit["text"] for edit in edits] == ["!$omp target map(to: a)"]
    check_promise(tmp_path, before, build_text_with_gcc(apply_edits(text, edits), "block.f90", flags=["-fopenmp"]))


def test_fixed_form_with_a_common_block_gets_lines_that_fit(tmp_path):
    names = [f"field_number_{number}" for number in range(6)]
    text = "\n".join(["      program fixed", *(f"      real(8) {name}(200)" for name in names), "      integer k",
                      f"      common /fields/ {names[0]}, {names[1]}",
                      *(f"      {name} = 0" for name in names), "      do 10 k = 1, 5",
                      "c$acc serial", f"c$acc& copy({names[2]})",
                      *(f"      {name}(1) =\n     &  {name}(1) + k" for name in names), "c$acc end serial",
                      f"      print *, {names[0]}(1), {names[2]}(1),", f"     &  {names[3]}(1), {names[4]}(1)",
                      "   10 continue", f"      print *, {names[1]}(1), {names[5]}(1)", "      end", ""])
    before = report_on(tmp_path, build_text_with_gcc(text, "fixed.f", flags=["-fopenacc"]))
    edits = edits_of(before[1])
    assert sum(edit["text"].startswith("!$acc& ") for edit in edits) >= 2
    check_promise(tmp_path, before, build_text_with_gcc(apply_edits(text, edits), "fixed.f", flags=["-fopenacc"]))


def test_a_fortran_variable_has_one_row_however_it_is_spelled(tmp_path):
    program = build_text_with_gcc("""
        real(8) :: Field(100) = 0
        !$acc serial copy(FIELD)
        Field(1) = 1
        !$acc end serial
        !$acc serial
        Field(2) = 2
        !$acc end serial
        end""", "spelling.f90")
    rows = run_report(tmp_path, program, plugin=None)[1]["variables"]
    assert [(row["name"], row["transfersToDevice"]) for row in rows] == [("field", 2)]
