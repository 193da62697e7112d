"""The advice of `ferry report`, applied as it is printed: the program must compute the same, and save what was promised."""
import functools
import json
import shutil
from pathlib import Path

import pytest

from harness import FERRY, PLUGIN_TARGETS, assert_passed, build, build_text, ferry_env, require_plugin, run
from report_tools import FILES, apply_edits, edits_of, moved_by, only, run_report

DUPLICATE, TRIP, AGAIN = "duplicate-transfer", "round-trip", "repeated-allocation"
UNREAD, UNUSED = "unused-transfer", "unused-allocation"
# For each case, the kinds of waste that its edits remove, and a directive that they must hold.
CASES = {
    "advice.c": {
        "loopInCaller": ({DUPLICATE, TRIP, AGAIN}, "target data map(tofrom: u[0 : 10 * width]) map(to: v[0 : 10 * width])"),
        "hostReads": ({TRIP, AGAIN}, "map(always, from: first[0 : LENGTH])"),
        "hostReadsByAnotherName": ({TRIP, AGAIN}, "map(always, from: u[0 : LENGTH])"),
        "hostWrites": ({AGAIN}, "map(always, to: first)"),
        "kernelSpoils": ({AGAIN}, "map(always, to: second)"),
        "swapsPointers": ({TRIP, AGAIN}, "target data map(tofrom: next[0 : LENGTH], now[0 : LENGTH])"),
        "scratch": ({AGAIN}, "target exit data map(release: work)"),
        "twoRegions": ({TRIP, AGAIN}, "target exit data map(from: first)"),
        "member": ({TRIP, AGAIN}, "target data map(tofrom: field.values[0 : field.count])"),
        "throughCast": ({TRIP, AGAIN}, "Row *flat_data = (Row *)flat;"),
        "readsMember": ({AGAIN}, "map(always, tofrom: table)"),
        "sharesConstruct": ({TRIP, AGAIN}, "target data map(tofrom: first[0 : LENGTH])"),
        "readOnly": ({DUPLICATE}, "map(to: first)"),
        "updatesAgain": ({DUPLICATE}, ""),
        "overwritten": ({UNREAD}, "target data map(from: first)"),
        "unused": ({UNREAD, UNUSED, DUPLICATE}, "target data map(first)"),
    },
    "advice.cpp": {
        "vectors": ({TRIP, AGAIN}, "enter data map(to: next_data[0 : now.size()], now_data[0 : now.size()])"),
        "method": ({DUPLICATE, TRIP, AGAIN}, "target data map(tofrom: state[0 : count]) map(to: source[0 : count])"),
        "object": ({TRIP, AGAIN}, "target data map(tofrom: grid.cells[0 : grid.count])"),
        "hostReads": ({TRIP, AGAIN}, "map(always, from: data[0 : length])"),
        "libraryReads": ({AGAIN}, "map(always, tofrom: data[0 : length])"),
        "lambdaReads": ({AGAIN}, "map(always, tofrom: values)"),
        "scratch": ({AGAIN}, "target data map(alloc: work)"),
        "readOnly": ({DUPLICATE}, "target map(to: input)"),
        "dropped": ({UNREAD}, ""),
        "unused": ({UNUSED}, "target enter data map(to : values)"),
    },
    "advice.f90": {
        "loopInCaller": ({DUPLICATE, TRIP, AGAIN}, "!$omp target data map(tofrom: u) map(to: table, v)"),
        "hostReads": ({DUPLICATE, TRIP, AGAIN}, "!$omp target data map(to: field, op%weights)"),
        "twoCallers": ({DUPLICATE, TRIP, AGAIN}, "!$omp target data map(tofrom: a, b)"),
        "typeBound": ({TRIP, AGAIN}, "!$omp target data map(tofrom: op%weights)"),
        "tasks": ({TRIP, AGAIN}, "!$omp target data map(tofrom: state)"),
        "inCommon": ({TRIP, AGAIN}, "map(always, from: field)"),
        "scratch": ({AGAIN}, "!$omp target data map(alloc: work)"),
        "twoRegions": ({TRIP, AGAIN}, "!$omp target enter data map(to: u)"),
        "readOnly": ({DUPLICATE}, "!$omp target map(to: table)"),
        "overwritten": ({UNREAD}, "!$omp target data map(from: u)"),
        "unused": ({UNUSED}, ""),
    },
}
# A Fortran array's descriptor travels with it, and no promise counts those bytes.
DESCRIPTOR_BYTES = 1000


def report_on(directory, program, *arguments, **settings):
    result, report = run_report(directory, program, *arguments, options=["--all"], **settings)
    assert report["constructs"] and not report["hostRegions"]
    return assert_passed(result), report


def check_promise(before, after, slack=0):
    (old, old_report), (new, new_report) = before, after
    assert new.stdout == old.stdout != ""
    promised = sum(fix["savedBytes"] for fix in old_report["fixes"])
    assert abs(moved_by(old_report) - moved_by(new_report) - promised) <= slack
    assert edits_of(new_report) == []


@pytest.mark.parametrize("name, version, plugin, level", [
    ("advice.c", 22, "host", "-O2"), ("advice.c", 14, "host", "-O0"), ("advice.c", 19, "cuda", "-O2"),
    ("advice.c", 16, "host", "-O2"),
    ("advice.cpp", 22, "host", "-O2"), ("advice.f90", 22, "host", "-O2"), ("advice.f90", 22, "host", "-O0")])
def test_the_printed_edits_keep_the_result_and_save_what_they_promise(tmp_path, name, version, plugin, level):
    require_plugin(plugin)
    source = FILES / name
    settings = {"version": version, "targets": PLUGIN_TARGETS[plugin], "flags": [level, f"-I{FILES}"]}
    program = build(source, **settings)
    before = {case: report_on(tmp_path, program, case, plugin=plugin) for case in CASES[name]}
    edits = [edit for _, report in before.values() for edit in edits_of(report)]
    assert {edit["file"] for edit in edits} == {str(source)}
    mended = build_text(apply_edits(source.read_text(), edits), name, **settings)
    for case, (kinds, directive) in CASES[name].items():
        result, report = before[case]
        fixes = [fix for fix in report["fixes"] if fix["edits"]]
        assert len(fixes) == 1, result.stderr
        fix = fixes[0]
        assert {row["kind"] for row in report["waste"] if row["fixId"] == fix["id"]} == kinds, case
        assert any(directive in edit["text"] for edit in fix["edits"]), fix
        assert all(edit["text"] in result.stderr and f"{name}:{edit['line']}" in result.stderr for edit in fix["edits"])
        after = report_on(tmp_path, mended, case, plugin=plugin)
        check_promise(before[case], after, DESCRIPTOR_BYTES * name.endswith(".f90"))
        left = sum(row["bytes"] for row in report["waste"] if row["fixId"] != fix["id"])
        assert sum(row["bytes"] for row in after[1]["waste"]) == left, case


@functools.cache
def program_for(plugin):
    require_plugin(plugin)
    return build(FILES / "advice.c", 22 if plugin == "host" else 19, PLUGIN_TARGETS[plugin], ["-O2", f"-I{FILES}"])


@pytest.mark.parametrize("plugin", ["host", "cuda"])
@pytest.mark.parametrize("case", ["fillsInTurn", "rollsBack", "restoresHost"])
def test_a_transfer_that_changes_the_receiving_side_is_no_waste(tmp_path, case, plugin):
    assert report_on(tmp_path, program_for(plugin), case, plugin=plugin)[1]["waste"] == []


@pytest.mark.parametrize("plugin", ["host", "cuda"])
def test_one_redundant_update_of_many_is_not_to_be_removed(tmp_path, plugin):
    result, report = report_on(tmp_path, program_for(plugin), "oneOfMany", plugin=plugin)
    (finding,) = report["waste"]
    assert (finding["count"], finding["outOf"]) == (1, 10) and "1 of 10" in result.stderr
    assert edits_of(report) == [] and "remove" not in result.stderr


@pytest.mark.parametrize("name, case, reason", [
    ("advice.c", "jumpsOut", "would jump out of the region"), ("advice.c", "sectionMoves", "no way to name it"),
    ("advice.c", "fetchesPart", "may be a part of it"), ("advice.cpp", "hiddenMembers", "no way to name it")])
def test_no_directive_is_given_where_it_would_be_wrong(tmp_path, name, case, reason):
    (fix,) = report_on(tmp_path, build(FILES / name, flags=["-O2", f"-I{FILES}"]), case)[1]["fixes"]
    assert (fix["edits"], fix["savedBytes"], fix["function"]) == ([], 0, case) and reason in fix["advice"]
    assert "for (int step" in (FILES / name).read_text().splitlines()[fix["line"] - 1]


def test_a_librarys_directive_is_shown_at_each_call_of_its_user(tmp_path):
    source = FILES / "advice.cpp"
    rows = report_on(tmp_path, build(source, flags=["-O2", f"-I{FILES}"]), "inLibrary")[1]["constructs"]
    lines = source.read_text().splitlines()
    assert {row["file"] for row in rows} == {str(source)}
    assert sorted((lines[row["line"] - 1].split("@")[1], row["function"]) for row in rows) == [
        ("firstSend", "send in inLibrary"), ("forall", "forall in inLibrary"), ("secondSend", "send in inLibrary")]
    assert only(rows, kind="target")["library"].startswith("library::ParallelForWithALongName<...>::execute at forall.hpp:")


def test_a_source_that_changed_since_the_build_gets_no_edits(tmp_path):
    source = Path(shutil.copy(FILES.parent.parent / "examples" / "heat.c", tmp_path))
    program = build(source)
    source.write_text("\n" + source.read_text())
    (fix,) = report_on(tmp_path, program)[1]["fixes"]
    assert fix["edits"] == [] and fix["function"] == "main" and "has changed" in fix["advice"]


def test_without_names_an_item_is_told_by_its_symbol_or_size(tmp_path):
    result, report = report_on(tmp_path, build(FILES / "advice.c", flags=["-g0"]), "unused")
    assert {row["variable"].split(" at ")[0] for row in report["waste"]} == {"second", "(8000 bytes"}
    assert edits_of(report) == [] and "item" not in result.stderr


def test_ranks_with_other_sizes_give_one_fix(tmp_path):
    program = build_text("""
        #include <stdlib.h>
        int main(int argc, char **argv)
        {
            int m = atoi(argv[1]), n = atoi(argv[2]);
            double *u = calloc(m, sizeof *u), *v = calloc(n, sizeof *v);
            for (int step = 0; step < 5; step++) {
                #pragma omp target map(u[0:m], v[0:n])
                u[0] += ++v[0];
            }
        }""")
    fixes = [report_on(tmp_path, program, *sizes)[1]["fixes"] for sizes in (("100", "200"), ("200", "100"))]
    assert len({fix["id"] for (fix,) in fixes}) == 1


def test_ranks_that_disagree_give_no_edit_that_one_of_them_cannot_take(tmp_path):
    program = build_text("""
        #include <stdlib.h>
        double seen[100], unseen[100];
        static void add(double *values, int amount) { *values += amount; }
        int main(int argc, char **argv)
        {
            int amount = atoi(argv[1]);
            for (int step = 0; step < 5; step++) {
                #pragma omp target map(seen)
                seen[0] += amount;
            }
            for (int step = 0; step < 5; step++) {
                #pragma omp target map(unseen)
                add(unseen, amount);
            }
        }""")
    for rank in "01":
        result = assert_passed(run([FERRY, "report", "--json", tmp_path / "run.json", program, rank],
                                   {**ferry_env(), "PMI_RANK": rank, "PMI_SIZE": "2"}))
        assert ("this holds for one rank" in result.stderr) == (rank == "0")
    result = assert_passed(run([FERRY, "show", "--all", "--json", "-", *sorted(tmp_path.glob("run.*.json"))]))
    assert [edit["text"] for edit in edits_of(json.loads(result.stdout))] == ["#pragma omp target data map(tofrom: seen)"]
    assert "the processes that ran this disagree" in result.stderr and "map(to: unseen)" not in result.stdout


def test_fixed_form_gets_lines_that_fit(tmp_path):
    names = [f"field_number_{number}" for number in range(6)]
    text = "\n".join(["      program fixed", *(f"      real(8) {name}(200)" for name in names), "      integer k",
                      *(f"      {name} = 0" for name in names), "      do 10 k = 1, 5", "c$omp target",
                      *(f"      {name}(1) =\n     &  {name}(1) + k" for name in names), "c$omp end target",
                      "   10 continue", f"      print *, {names[0]}(1)", "      end", ""])
    empty = tmp_path / "empty.f90"  # its name selects flang
    empty.touch()
    (tmp_path / "before.f").write_text(text)
    before = report_on(tmp_path, build([tmp_path / "before.f", empty]))
    (tmp_path / "after.f").write_text(apply_edits(text, edits_of(before[1])))
    assert len(edits_of(before[1])) > 2
    check_promise(before, report_on(tmp_path, build([tmp_path / "after.f", empty])))


@pytest.mark.parametrize("plugin", ["host", "cuda"])
def test_the_waits_that_running_ahead_would_avoid_are_counted(tmp_path, plugin):
    (process,) = report_on(tmp_path, program_for(plugin), "staysOnDevice", plugin=plugin)[1]["processes"]
    assert process["avoidableWaits"] == (10 if plugin == "cuda" else 0)
    assert (0 < process["aheadSavingNs"] < process["wallNs"]) == (plugin == "cuda")


@pytest.mark.parametrize("plugin", ["host", "cuda"])
def test_a_repeat_of_a_download_that_was_not_hashed_is_found(tmp_path, plugin):
    (finding,) = report_on(tmp_path, program_for(plugin), "fetchesMuchTwice", plugin=plugin)[1]["waste"]
    assert (finding["kind"], finding["count"], finding["outOf"]) == (DUPLICATE, 1, 2)
