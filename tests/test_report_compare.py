"""`ferry show --compare` and `--fail-if-slower`."""
import random

import pytest

from harness import assert_passed, build, build_text
from report_tools import run_report
from saved_reports import MS, SAMPLE, construct, report, save, section_of, show, shown

BEFORE = """#include <omp.h>
static double a[1000], b[2000], c[4000];
int main(void) {
    int isOnHost = 1;
    for (int step = 0; step < 3; step++) {
        #pragma omp target map(tofrom: a)
        a[0]++;
        #pragma omp target map(tofrom: b)
        b[0]++;
    }
    #pragma omp target map(from: isOnHost)
    isOnHost = omp_is_initial_device();
    return isOnHost || c[0];
}
"""
# The region for `a` comes to stand where that for `b` was.
AFTER = BEFORE.replace("    for", "    #pragma omp target data map(tofrom: b)\n\n    for")


def record(directory, name, program):
    assert_passed(run_report(directory, program)[0])
    return (directory / "report.json").rename(directory / name)


def test_constructs_and_variables_are_followed_after_lines_have_moved(tmp_path):
    text = shown("--compare", "--all", record(tmp_path, "before", build_text(BEFORE)),
                 record(tmp_path, "after", build_text(AFTER)))
    rows = sorted([*row[:3], *row[-2:]] for row in section_of(text, "Constructs"))
    assert rows == [["program.c:10", "program.c:8", "target", "93.8 KiB", "-"],
                    ["program.c:13", "program.c:11", "target", "4 B", "4 B"],
                    ["program.c:5", "(new)", "enter data", "-", "15.6 KiB"],
                    ["program.c:5", "(new)", "exit data", "-", "15.6 KiB"],
                    ["program.c:8", "program.c:6", "target", "46.9 KiB", "46.9 KiB"]]
    assert section_of(text, "Variables")[0][:6] == ["b", "program.c:2", "6 to 2", "93.8 KiB", "31.2 KiB", "-62.5 KiB"]
    assert ["to devices", "70.3 KiB", "39.1 KiB", "-31.2 KiB", "-44.4%"] in section_of(text, "Totals")


def test_programs_without_debugging_information_are_followed_too(tmp_path):
    paths = []
    for name, source in ("before", AFTER), ("after", AFTER.replace("int main(void) {", "\n\nint main(void) {\n a[1] = 2;")):
        (tmp_path / "program.c").write_text(source)
        paths.append(record(tmp_path, name, build(tmp_path / "program.c", flags=["-g0"])))
    text = shown("--compare", "--all", *paths)
    assert "(new)" not in text and "(gone)" not in text
    assert len(section_of(text, "Constructs")) == 5 and all(row[-1] == row[-2] for row in section_of(text, "Constructs"))


def moves(directory, before, after):
    paths = save(directory / "before", report(before)), save(directory / "after", report(after))
    return {row[0]: row[1] for row in section_of(shown("--compare", "--all", *paths), "Constructs")}


@pytest.mark.parametrize("before, after, expected", [
    ([construct(10, items="a"), construct(20, items="b")], [construct(10, items="b"), construct(20, items="a")],
     {"solver.c:10": "solver.c:20", "solver.c:20": "solver.c:10"}),
    ([construct(10, items="a, b")], [construct(8, items="x"), construct(12, items="a, b, c")],
     {"solver.c:8": "(new)", "solver.c:12": "solver.c:10"}),
    ([construct(10, items="a")], [construct(11, items="b")], {"solver.c:10": "(gone)", "solver.c:11": "(new)"}),
    ([construct(10, items="a")], [construct(30, items="a", function="renamed")], {"solver.c:30": "solver.c:10"}),
    ([construct(10)], [construct(3, file="/src/step.c")], {"step.c:3": "solver.c:10"}),
    ([construct(10, file="/ci/1/solver.c", count=5), construct(20, file="/ci/1/solver.c", count=7)],
     [construct(11, count=7, items="a")], {"solver.c:11": "solver.c:20", "solver.c:10": "(gone)"}),
], ids=["swapped", "edited", "replaced", "renamed", "other-file", "version-1"])
def test_rows_are_matched_by_what_an_edit_keeps(tmp_path, before, after, expected):
    assert moves(tmp_path, before, after) == expected


def test_any_shift_with_new_and_removed_constructs_is_followed(tmp_path):
    chance = random.Random(1)
    for _ in range(20):
        before, after, expected = [], [], {}
        for at in range(12):
            fields = {"items": chance.choice(["u", "u, v", "v, w"]), "bytesToDevice": 1000 + at}
            old, new = 10 * at + 1, 10 * at + 202
            before.append(construct(old, chance.randrange(MS), **fields))
            if chance.random() < 0.2:
                expected[f"solver.c:{old}"] = "(gone)"
            else:
                after.append(construct(new, chance.randrange(MS), **fields))
                expected[f"solver.c:{new}"] = f"solver.c:{old}"
        assert moves(tmp_path, before, after) == expected


def test_the_largest_change_comes_first(tmp_path):
    before = save(tmp_path / "before", report([construct(10, 90 * MS), construct(20, 5 * MS), construct(30, 20 * MS)]))
    after = save(tmp_path / "after", report([construct(10, 91 * MS), construct(20, 15 * MS), construct(30, 17 * MS)]))
    text = shown("--compare", before, after)
    assert text.startswith("ferry comparison: solver: 119 ms before, 127 ms after (+6.7%)\n")
    assert [[row[0], *row[4:7]] for row in section_of(text, "Constructs")] == [
        ["solver.c:20", "5.00 ms", "15.0 ms", "+10.0 ms"], ["solver.c:30", "20.0 ms", "17.0 ms", "-3.00 ms"],
        ["solver.c:10", "90.0 ms", "91.0 ms", "+1.00 ms"]]


def test_a_report_of_version_1_equals_itself():
    text = shown("--compare", "--fail-if-slower", "0", SAMPLE, SAMPLE)
    assert "(same)" in text and "(new)" not in text and " was " not in text


@pytest.mark.parametrize("percent, after, complaint", [
    ("10", {"wallNs": 110 * MS}, None),
    (" 10 %", {"wallNs": 50 * MS}, None),
    ("9.5%", {"wallNs": 110 * MS}, "slower than the 9.5% allowed: the wall time went from 100 ms to 110 ms (+10.0%)"),
    ("10", {"wallNs": MS, "ending": "signal", "signal": 11}, "did not end well"),
    ("10", {"wallNs": MS, "ending": "exit", "exitStatus": 1}, "did not end well"),
    ("10", {"wallNs": MS, "ending": "abrupt", "commandStatus": 0, "unfinishedConstructs": 1}, "did not end well"),
    ("10", {"lists": {"processes": []}}, "recorded nothing"),
])
def test_fail_if_slower(tmp_path, percent, after, complaint):
    paths = save(tmp_path / "a", report([construct(1)], wallNs=100 * MS)), save(tmp_path / "b", report([construct(1)], **after))
    result = show("--compare", *paths, "--fail-if-slower", percent, "--html", tmp_path / "page.html")
    assert result.returncode == bool(complaint) and (complaint in result.stderr if complaint else not result.stderr)
    assert "Totals" in result.stdout and (tmp_path / "page.html").exists()


@pytest.mark.parametrize("arguments, complaint", [
    (["--compare", SAMPLE], "needs two files"),
    (["--compare", SAMPLE, SAMPLE, SAMPLE], "first merge the ranks"),
    (["--fail-if-slower", "5", SAMPLE], "needs --compare"),
    (["--compare", SAMPLE, SAMPLE, "--json", "-"], "cannot be saved with --json"),
    (["--compare", SAMPLE, SAMPLE, "--fail-if-slower"], "needs a percentage"),
    *((["--compare", "--fail-if-slower", text, SAMPLE, SAMPLE], f"not '{text}'") for text in ("-1", "nan", "2,5", "5x", "0x5")),
])
def test_misuse(arguments, complaint):
    result = show(*arguments)
    assert (result.returncode, result.stdout) == (2, "") and complaint in result.stderr
