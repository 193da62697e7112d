"""Saved reports: `ferry show` and MPI ranks."""
import json
import random
import re

import pytest

from harness import FERRY, ROOT, assert_passed, ferry_env, require_tool, run
from report_tools import construct_at, habits, line_of, only, report_on, run_report
from saved_reports import SAMPLE, show


def test_version_1_always_opens(tmp_path):
    text = assert_passed(show(SAMPLE, "--all", "--html", tmp_path / "page.html")).stdout
    assert re.search(r"habits\.c:\d+ +target +increment +10 .* 39\.1 KiB +39\.1 KiB", text)
    for words in "duplicate-transfer", "round-trip", "repeated-allocation", "unused-transfer", "unused-allocation":
        assert words in text
    assert "chose the host" in text and "rank 1" in text


def with_points(text):
    return re.sub(r'(":\d+)([,}])', r"\1.0\2", text)


@pytest.mark.parametrize("save", [
    lambda text: text.encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    lambda text: ("\ufeff" + text).encode("utf-16-be"),
    lambda text: json.dumps(json.loads(text), indent=4, sort_keys=True).encode() + b"\n\n",
    lambda text: with_points(text).encode(),
], ids=["mark", "powershell", "big-endian", "indented", "points"])
def test_version_1_opens_whole_however_it_was_saved_again(tmp_path, save):
    path = tmp_path / "saved.json"
    path.write_bytes(save(SAMPLE.read_text()))
    again, clean = (assert_passed(show("--all", each, "--json", "-")) for each in (path, SAMPLE))
    assert (json.loads(again.stdout), again.stderr) == (json.loads(clean.stdout), clean.stderr)
    assert "holds a saved report" in show(SAMPLE, "--html", path).stderr


def field_names(value):
    if isinstance(value, list):
        return {name for each in value for name in field_names(each)}
    if isinstance(value, dict):
        return {f"{key}.{name}" for key, each in value.items() for name in field_names(each)} | value.keys()
    return set()


def test_every_field_of_version_1_is_still_written_and_documented(tmp_path):
    written = set().union(*(field_names(report_on(tmp_path, case)) for case in ("roundTrip", "onHost")))
    assert written >= field_names(json.loads(SAMPLE.read_text()))
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("report*.md"))
    assert [name for name in written if f"`{name.split('.')[-1]}`" not in manual] == []


def test_show_prints_what_report_printed(tmp_path):
    result, report = run_report(tmp_path, habits(), "roundTrip")
    assert assert_passed(show(tmp_path / "report.json", "--json", tmp_path / "again.json")).stdout == result.stderr
    assert json.loads((tmp_path / "again.json").read_text()) == report


def test_merging_adds_rows_up(tmp_path):
    paths = []
    for at, case in enumerate(["roundTrip", "roundTrip", "unused"]):
        report_on(tmp_path, case)
        paths.append((tmp_path / "report.json").rename(tmp_path / f"{at}.json"))
    assert_passed(show(*paths, "--json", tmp_path / "merged.json"))
    merged = json.loads((tmp_path / "merged.json").read_text())
    assert len(merged["processes"]) == 3 and construct_at(merged, "increment")["count"] == 20
    assert only(merged["waste"], kind="round-trip")["bytes"] == 72000
    assert only(merged["variables"], name="a")["bytesToDevice"] == 84000
    twice = show(paths[0], tmp_path / "merged.json")
    assert twice.returncode == 1 and "counted twice" in twice.stderr


@pytest.mark.parametrize("launcher_is_outside", [True, False])
def test_each_mpi_rank_has_a_file_and_the_merge_shows_imbalance(tmp_path, launcher_is_outside):
    require_tool("mpiexec.mpich")
    launcher = ["mpiexec.mpich", "-launcher", "fork", "-localhost", "127.0.0.1", "-hosts", "127.0.0.1", "-n", "2"]
    report = [FERRY, "report", "--json", "run.json", "--"]
    command = [*launcher, *report] if launcher_is_outside else [*report, *launcher]
    variables = {**ferry_env(), "LAUNCHES": 2000, "LIBOMPTARGET_PROFILE": "trace.json"}
    result = assert_passed(run([*command, habits(), "launches"], variables, cwd=tmp_path))
    assert result.stderr.count("ferry report:") == 1
    assert sorted(path.name for path in tmp_path.glob("trace*")) == ["trace.0.json", "trace.1.json"]
    paths = [tmp_path / f"run.{rank}.json" for rank in (0, 1)]
    rows = [construct_at(json.loads(path.read_text()), "launch") for path in paths]
    assert [row["count"] for row in rows] == [2000, 8000]
    costs = [row["kernelNs"] + row["copyNs"] + row["overheadNs"] for row in rows]
    text = assert_passed(show(*paths)).stdout
    assert re.search(rf"habits\.c:{line_of('launch')} .* 10,000 .* {max(costs) * 2 / sum(costs):.2f}x\n", text)
    assert re.search(r"imbalance: rank \d offloads for .* the mean", text)


def changed(change):
    report = json.loads(SAMPLE.read_text())
    change(report)
    return json.dumps(report)


@pytest.mark.parametrize("contents, complaint", [
    (lambda: "", "is truncated"),
    (lambda: SAMPLE.read_text()[:1001], "is truncated"),
    (lambda: "Makefile: all of it\n", "is not a Ferry report"),
    (lambda: '{"traceEvents": []}', "is not a Ferry report"),
    (lambda: "[1]", "is not a Ferry report"),
    (lambda: changed(lambda report: report.update(version=2)), "has format version 2, and this Ferry reads version 1"),
    (lambda: changed(lambda report: report.update(version="1")), '"version" is not a number'),
    (lambda: changed(lambda report: report.pop("waste")), '"waste" in the report is missing'),
    (lambda: changed(lambda report: report["constructs"][0].update(count=-1)), '"count" in constructs is not a count'),
    (lambda: None, "No such file"),
])
def test_a_bad_file_gets_one_clear_line(tmp_path, contents, complaint):
    path = tmp_path / "bad.json"
    if contents() is not None:
        path.write_text(contents())
    result = show(SAMPLE, path)
    (line,) = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (1, "") and str(path) in line and complaint in line


def test_no_damaged_value_crashes_show_or_reaches_the_terminal(tmp_path):
    chance = random.Random(1)

    def damage(report):
        row = chance.choice(report[chance.choice(["constructs", "variables", "waste", "hostRegions", "processes"])])
        row[chance.choice(list(row))] = chance.choice([None, 0, 2**63 - 1, 1.5, "", "\033[2J\t%n" * 50, "é" * 99, [], [0], {}])

    for _ in range(150):
        (tmp_path / "bad.json").write_text(changed(damage))
        result = show("--all", tmp_path / "bad.json")
        assert result.returncode in (0, 1) and "\033" not in result.stdout
