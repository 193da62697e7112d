"""What the summary says of endings, of many ranks, and of findings. The page is drawn from the same sheet."""
import json
import re
import signal

import pytest

from harness import FERRY, ferry_env, require_tool, run
from report_tools import habits, only, run_report
from saved_reports import (ENDINGS, MS, construct, endings, fix, joined, piece, report, save, save_ranks, section_of, show,
                           shown)

SLEPT_NS = 1000 * MS
CRASH_LINE = ENDINGS.read_text().splitlines().index("#pragma omp target // @crash") + 1
IN_KERNEL = rf"during target at endings\.c:{CRASH_LINE} in crashInKernel \(running for \d"


@pytest.mark.parametrize("ending, status, fields, words", [
    ("kernel", -signal.SIGSEGV, {"ending": "signal", "signal": 11}, rf"killed by SIGSEGV after [\d.]+ s, {IN_KERNEL}"),
    ("host", -signal.SIGKILL, {"ending": "signal", "signal": 9}, r"killed by SIGKILL after [\d.]+ s, outside any construct"),
    ("_exit", 3, {"ending": "exit", "exitStatus": 3}, r"exited with status 3 after [\d.]+ s"),
])
def test_an_ending_has_its_true_time_and_manner(tmp_path, ending, status, fields, words):
    result, saved = run_report(tmp_path, endings(), ending)
    assert result.returncode == status and only(saved["processes"], **fields)["wallNs"] > SLEPT_NS
    assert re.search(words, result.stderr.splitlines()[1]) and shown(tmp_path / "report.json") == result.stderr


def test_a_process_under_a_script_has_its_own_time_of_death(tmp_path):
    script = '"$0" kernel; status=$?; sleep 2; date +%s%N > slept; exit $status'
    result = run([FERRY, "report", "--json", "run.json", "sh", "-c", script, endings()], ferry_env(), cwd=tmp_path)
    process = only(json.loads((tmp_path / "run.json").read_text())["processes"], ending="abrupt", commandStatus=139)
    assert process["wallNs"] > SLEPT_NS
    assert process["startUnixUs"] * 1000 + process["wallNs"] < int((tmp_path / "slept").read_text())
    assert re.search(f"ended abruptly.* {IN_KERNEL}", result.stderr) and "how a shell reports SIGSEGV" in result.stderr


def test_a_good_ending_needs_no_words(tmp_path):
    result, saved = run_report(tmp_path, habits(), "forks")
    assert [process["ending"] for process in saved["processes"]] == ["exit", "exit"] and result.stderr.splitlines()[1] == ""


def test_ranks_that_ended_alike_get_one_line_which_names_the_first(tmp_path):
    paths = [save(tmp_path / f"{rank}.json", report([construct(10)], rank=rank, ending="signal", signal=11 if rank == 4 else 15,
                                                    wallNs=(50 if rank == 4 else 100 - rank) * MS)) for rank in range(20)]
    assert shown(*paths).splitlines()[1:4] == [
        "rank 4 was killed by SIGSEGV after 50.0 ms, outside any construct.",
        "rank 19 was killed by SIGTERM after 81.0 ms, outside any construct. It was the first of 19 that ended so.", ""]


@pytest.mark.parametrize("processes, wall", [
    ([(0, 0, 30), (1, 5, 40)], "40.0 ms"),
    ([(None, 0, 30), (None, 500, 40)], "70.0 ms"),
    ([(None, 0, 30), (None, 5, 10)], "30.0 ms"),
], ids=["ranks", "script", "fork"])
def test_wall_time_counts_no_moment_twice(tmp_path, processes, wall):
    paths = [save(tmp_path / f"{at}.json", report([construct(10)], rank=rank, startUnixUs=start * 1000, wallNs=length * MS))
             for at, (rank, start, length) in enumerate(processes)]
    assert shown(*paths).startswith(f"ferry report: solver, 2 processes, {wall}; in all of them: kernels 2.00 ms,")


def test_copies_between_devices_have_their_bytes(tmp_path):
    result, _ = run_report(tmp_path, habits(), "routines")
    assert result.stderr.splitlines()[0].endswith("between them 3.91 KiB") and "between devices" in result.stderr
    assert [row[-3:] for row in section_of(result.stderr, "Constructs")].count(["-", "-", "3.91 KiB"]) == 1


def test_imbalance_is_ranked_by_time_lost_and_names_the_rank(tmp_path):
    text = shown(*save_ranks(tmp_path, 100), "--json", tmp_path / "all.json")
    assert section_of(text, "Imbalance") == [["solver.c:10", "step", "198 ms", "rank 7", "300 ms", "102 ms"],
                                             ["solver.c:20", "step", "989 us", "rank 3", "1.00 ms", "11.0 us"]]
    assert ["kernel", "100 ms", "100 ms", "100 ms", "100 ms", "300 ms", "rank 7"] in section_of(text, "Spread")
    assert [row[0] for row in section_of(text, "Processes")[:2]] == ["rank 7", "rank 3"]
    assert shown(tmp_path / "all.json") == text and len(text.splitlines()) < 40


def count_instructions(directory, *arguments):
    require_tool("valgrind")
    result = run(["valgrind", "--tool=callgrind", f"--callgrind-out-file={directory / 'counts'}", FERRY, "show", *arguments])
    assert result.returncode == 0
    return int(re.search(r"Collected : (\d+)", result.stderr)[1])


def test_work_grows_linearly_with_the_ranks(tmp_path):
    paths = save_ranks(tmp_path, 1000)
    few, many = (count_instructions(tmp_path, *paths[:count], "--html", tmp_path / "page.html") for count in (100, 1000))
    assert many < 12 * few


def save_long_runs(directory, count):
    row = construct(10)
    timeline = [piece(row, at * 100, at * 100 + 50) for at in range(2000)]
    return [save(directory / f"run.{rank}.json", report([row], rank=rank, timeline=timeline)) for rank in range(count)]


def test_timelines_of_many_ranks_are_not_parsed_but_are_kept(tmp_path):
    paths = save_long_runs(tmp_path, 40)
    assert count_instructions(tmp_path, *paths) < 2 * count_instructions(tmp_path, paths[0])
    text = shown(*paths, "--json", tmp_path / "all.json")
    assert shown(tmp_path / "all.json", "--json", tmp_path / "again.json") == text
    merged = json.loads((tmp_path / "again.json").read_text())
    assert merged["processes"] == [json.loads(path.read_text())["processes"][0] for path in paths]


@pytest.mark.parametrize("damage, complaint", [('"queue": -1', '"queue" in timeline'), ('"queue" 0', "not valid JSON")])
def test_an_unread_timeline_is_checked_before_it_is_drawn(tmp_path, damage, complaint):
    paths = save_long_runs(tmp_path, 40)
    paths[0].write_text(paths[0].read_text().replace('"queue": 0', damage, 1))
    result = show(*paths, "--html", tmp_path / "page.html")
    assert result.returncode == 1 and complaint in result.stderr and str(paths[0]) in result.stderr
    assert set(tmp_path.iterdir()) == set(paths)


def test_files_of_one_name_are_told_apart(tmp_path):
    files = ["/w/ocean/src/util.c", "/w/ice/src/util.c", "/w/ice/util.c", "util.c", "/w/ice/main.c"]
    text = shown(save(tmp_path / "run.json", report([construct(5, file=file) for file in files])))
    assert [row[0] for row in section_of(text, "Constructs")] == [
        "ocean/src/util.c:5", "ice/src/util.c:5", "ice/util.c:5", "util.c:5", "main.c:5"]


def test_a_fix_is_printed_with_its_edits_and_minor_ones_are_folded(tmp_path):
    path = save(tmp_path / "run.json", report([construct(10, 100 * MS)], joined(fix("small", MS // 2), fix("large", 9 * MS))))
    assert shown(path).split("Waste, by the time it cost\n")[1].splitlines() == [
        "  9.00 ms  main.c:5 in main: keep large on the device (saves 9.00 ms, 2.00 KiB)",
        "      before main.c:5:  #pragma omp target data map(to: a[0:n])",
        "      round-trip: large at solver.c:10, sent again (2.00 KiB, 1 of 50)",
        "  and 1 more, each under 1% (--all)"]
    assert "keep small" in shown("--all", path)


def test_a_fix_that_only_some_ranks_found_says_so(tmp_path):
    paths = [save(tmp_path / f"{rank}.json", report([construct(10)], fix("a", MS) if rank else {}, rank=rank))
             for rank in range(3)]
    assert "established in only 2 of 3 processes" in shown(*paths)
    text = shown(*paths[1:])
    assert "established" not in text and "2.00 ms, 4.00 KiB, summed over the processes" in text and "2 of 100" in text


def test_running_ahead_is_mentioned_if_it_would_save_one_percent(tmp_path):
    texts = [shown(save(tmp_path / "run.json", report([construct(10)], wallNs=100 * MS, aheadSavingNs=ns, avoidableWaits=2000)))
             for ns in (MS, MS - 1)]
    assert "--ahead` would save about 1.00 ms (2,000 waits)" in texts[0] and "--ahead" not in texts[1]
