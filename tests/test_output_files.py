"""The files that `ferry report`, `show`, `check` and LIBOMPTARGET_PROFILE write: what they may replace, and how."""
import json
import os
import resource
import shutil
import signal
import stat
import subprocess

import pytest

from harness import FERRY, assert_passed, describe, ferry_env, run
from report_tools import FILES, habits

SAMPLE = FILES / "version-1.json"
# Each way to write a file, which is the last word, and what follows it. The programs print "ran".
WRITERS = {
    "show-json": (["show", "--json"], [SAMPLE]),
    "show-html": (["show", "--html"], [SAMPLE]),
    "report-json": (["report", "--json"], ["echo", "ran"]),
    "report-html": (["report", "--html"], ["echo", "ran"]),
    "check-json": (["check", "--json"], ["echo", "ran"]),
}
RUNNERS = [writer for writer in WRITERS if not writer.startswith("show")]
MARKS = {"show-json": '"ferry-report"', "report-json": '"ferry-report"', "check-json": '"ferry-check"',
         "show-html": "<!doctype html>", "report-html": "<!doctype html>", "trace": '"traceEvents"'}
SECOND_OF_TWO_RANKS = {"PMI_RANK": "1", "PMI_SIZE": "2"}


def ferry(directory, *words, env=None, **options):
    return run([FERRY, *words], {**ferry_env(), **(env or {})}, cwd=directory, **options)


def shell(directory, script, *words):
    return run(["bash", "-c", script, FERRY, *words], ferry_env(), cwd=directory)


def write(directory, writer, name, *more, env=None, **options):
    if writer == "trace":
        variables = {**ferry_env(), "LIBOMPTARGET_PROFILE": name, **(env or {})}
        return run([habits(), "launches", *more], variables, cwd=directory, **options)
    before, after = WRITERS[writer]
    if writer == "check-json" and "preexec_fn" not in options:  # it fails if no kernel runs, and none can under a tiny limit
        after = ["sh", "-c", 'echo ran; exec "$0" launches > /dev/null', habits()]
    return ferry(directory, *before, name, *after, *more, env=env, **options)


def contents_of(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.is_file()}


def assert_refused(directory, attempt, complaint, status=1):
    """No file has changed, and no program has run. Only a refused trace lets its program run, with status 0."""
    before = contents_of(directory)
    result = attempt()
    assert result.returncode == status and complaint in result.stderr, describe(result)
    assert status == 0 or result.stdout == ""
    assert contents_of(directory) == before


def assert_writer_refuses(directory, writer, name, complaint, *more, **options):
    assert_refused(directory, lambda: write(directory, writer, name, *more, **options), complaint, int(writer != "trace"))


def split_sample_by_rank(directory):
    report = json.loads(SAMPLE.read_text())
    paths = []
    for rank in range(3):
        process = {**report["processes"][0], "rank": rank, "pid": 100 + rank}
        paths.append(directory / f"run.{rank}.json")
        paths[-1].write_text(json.dumps({**report, "processes": [process]}))
    return paths


@pytest.mark.parametrize("option, complaint", [("--html", "holds a saved report"), ("--json", "the other files lack")])
def test_a_pattern_after_the_option_costs_no_rank_its_report(tmp_path, option, complaint):
    paths = split_sample_by_rank(tmp_path)
    assert_refused(tmp_path, lambda: ferry(tmp_path, "show", option, *paths), complaint)


def test_a_merge_may_be_made_again(tmp_path):
    paths = split_sample_by_rank(tmp_path)
    for inputs in paths[:1], paths[:2], paths[2:]:
        assert_passed(ferry(tmp_path, "show", "--json", "merged.json", *inputs))
        assert len(json.loads((tmp_path / "merged.json").read_text())["processes"]) == len(inputs)


@pytest.mark.parametrize("layout", [{}, {"indent": 4, "sort_keys": True}])
@pytest.mark.parametrize("writer", ["show-html", "report-html", "check-json", "trace"])
def test_a_saved_report_is_not_replaced_by_another_kind(tmp_path, writer, layout):
    (tmp_path / "saved").write_text(json.dumps(json.loads(SAMPLE.read_text()), **layout))
    assert_writer_refuses(tmp_path, writer, "saved", "holds a saved report")


@pytest.mark.parametrize("writer", [writer for writer in MARKS if writer != "check-json"])
def test_saved_findings_are_not_replaced_by_another_kind(tmp_path, writer):
    assert_passed(write(tmp_path, "check-json", "saved"))
    assert_writer_refuses(tmp_path, writer, "saved", "holds the findings")


@pytest.mark.parametrize("writer", MARKS)
def test_a_file_is_replaced_by_its_own_kind_and_keeps_its_mode_and_link(tmp_path, writer):
    (tmp_path / "elsewhere").mkdir()
    target, link = tmp_path / "elsewhere" / "file", tmp_path / "link"
    link.symlink_to("elsewhere/file")
    assert_passed(write(tmp_path, writer, "link", umask=0o027))
    assert stat.S_IMODE(target.stat().st_mode) == 0o640
    target.chmod(0o604)
    with target.open() as old:
        assert_passed(write(tmp_path, writer, "link"))
        assert os.fstat(old.fileno()).st_ino != target.stat().st_ino
    assert link.is_symlink() and MARKS[writer] in target.read_text() and stat.S_IMODE(target.stat().st_mode) == 0o604
    assert list(target.parent.iterdir()) == [target]


@pytest.mark.parametrize("name", ["input", "./input", "symbolic", "hard"])
@pytest.mark.parametrize("writer", MARKS)
def test_an_input_is_not_replaced(tmp_path, writer, name):
    shutil.copy(SAMPLE if writer.startswith("show") else __file__, tmp_path / "input")
    (tmp_path / "symbolic").symlink_to("input")
    os.link(tmp_path / "input", tmp_path / "hard")
    assert_writer_refuses(tmp_path, writer, name, "also names that file, as 'input'", "input")


@pytest.mark.parametrize("writer", [*RUNNERS, "trace"])
def test_a_file_that_the_program_is_told_to_write_is_left_to_it(tmp_path, writer):
    assert_writer_refuses(tmp_path, writer, "result", "as '--output=./result'", "--output=./result")


def test_standard_input_is_not_replaced(tmp_path):
    (tmp_path / "input").write_text("data")
    assert_refused(tmp_path, lambda: shell(tmp_path, '"$0" report --json input cat < input'), "it is the standard input")


@pytest.mark.parametrize("writer", MARKS)
def test_a_program_is_not_replaced(tmp_path, writer):
    shutil.copy(shutil.which("echo"), tmp_path / "echo")
    (tmp_path / "script").write_text("#!/bin/sh\n")
    (tmp_path / "work").mkdir()
    for name in "../echo", "../script":
        assert_refused(tmp_path, lambda: write(tmp_path / "work", writer, name, env={"PATH": tmp_path}), "holds a program",
                       int(writer != "trace"))


@pytest.mark.parametrize("words, env", [
    (["show", "--json", "a", "--html", "./a", SAMPLE], {}),
    (["show", "--json", "-", "--html", "/dev/stdout", SAMPLE], {}),
    (["report", "--json", "a", "--html", "link", "echo", "ran"], {}),
    (["report", "--json", "a", "echo", "ran"], {"LIBOMPTARGET_PROFILE": "./a", **SECOND_OF_TWO_RANKS}),
    (["check", "--json", "a", "echo", "ran"], {"LIBOMPTARGET_PROFILE": "link"}),
])
def test_two_outputs_never_share_a_file(tmp_path, words, env):
    (tmp_path / "link").symlink_to("a")
    assert_refused(tmp_path, lambda: ferry(tmp_path, *words, env=env), "name the same file", 2)


@pytest.mark.parametrize("writer", ["report-html", "check-json", "trace"])
def test_a_rank_checks_the_file_with_its_own_number(tmp_path, writer):
    shutil.copy(SAMPLE, tmp_path / "run.1.json")
    assert_writer_refuses(tmp_path, writer, "run.json", "run.1.json, which holds a saved report", env=SECOND_OF_TWO_RANKS)


def test_the_rank_of_an_inner_launcher_replaces_no_input(tmp_path):
    (tmp_path / "run.1.json").write_text("data")
    result = ferry(tmp_path, "report", "--json", "run.json", "env", "PMI_RANK=1", habits(), "launches", "run.1.json")
    assert result.returncode == 1 and "will not write run.1.json" in result.stderr
    assert (tmp_path / "run.1.json").read_text() == "data"
    assert json.loads((tmp_path / "run.json").read_text())["processes"][0]["rank"] == 1


def limit_file_size():
    """Room for the counters of `ferry check`, and for no output file."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


@pytest.mark.parametrize("writer", WRITERS)
def test_a_failed_write_leaves_the_old_file_whole(tmp_path, writer):
    (tmp_path / "old").write_text("old" * 1000)
    result = write(tmp_path, writer, "old", preexec_fn=limit_file_size)
    assert result.returncode == 1 and "cannot write old: File too large" in result.stderr, describe(result)
    assert contents_of(tmp_path) == {"old": b"old" * 1000}


def test_a_trace_that_cannot_begin_leaves_the_old_file_whole(tmp_path):
    def fail_large_writes():
        limit_file_size()
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)

    (tmp_path / "old").write_text("old" * 1000)
    # The CPU device could not load its image under the limit, so this program offloads nothing.
    result = write(tmp_path, "trace", "old", env={"OMP_TARGET_OFFLOAD": "disabled"}, preexec_fn=fail_large_writes)
    assert "old: File too large" in result.stderr, describe(result)
    assert contents_of(tmp_path) == {"old": b"old" * 1000}


def test_processes_that_start_together_get_a_trace_each(tmp_path):
    variables = {**ferry_env(), "LIBOMPTARGET_PROFILE": "trace.json"}
    processes = [subprocess.Popen([habits(), "waitsForSignal"], env=variables, cwd=tmp_path, stdout=subprocess.PIPE, text=True)
                 for _ in range(4)]
    try:
        assert all("waiting\n" in iter(process.stdout.readline, "") for process in processes)
    finally:
        for process in processes:
            process.kill()
            process.communicate()
    traces = [json.loads(text)["traceEvents"] for text in contents_of(tmp_path).values()]
    assert len({events[0]["pid"] for events in traces}) == len(traces) == 4


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
@pytest.mark.parametrize("writer", WRITERS)
def test_standard_output_is_an_output_and_gets_no_rank(tmp_path, writer, name):
    result = assert_passed(write(tmp_path, writer, name, env=SECOND_OF_TWO_RANKS))
    text = result.stdout.removeprefix("ran\n")
    assert MARKS[writer] in text and (json.loads(text) if "json" in writer else text.endswith("</script>\n"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "log"])
def test_redirected_output_keeps_what_comes_before_and_after(tmp_path, name):
    assert_passed(shell(tmp_path, '{ echo before; "$0" report --json "$1" echo ran; echo after; } > log', name))
    before, ran, *report, after = (tmp_path / "log").read_text().splitlines()
    assert (before, ran, json.loads("".join(report))["format"], after) == ("before", "ran", "ferry-report", "after")


@pytest.mark.parametrize("script", [
    '"$0" show "$1" --json - | "$0" show - --json out',
    '"$0" show "$1" --json /dev/fd/3 3> out',
    '"$0" show "$1" --json >(cat > out); wait $!',
    'mkfifo fifo; cat fifo > out & "$0" show "$1" --json fifo; wait; test -p fifo',
    '"$0" show "$1" --json /dev/null --html /dev/null && test -c /dev/null && cp "$1" out',
])
def test_pipes_and_devices_are_written_in_place(tmp_path, script):
    assert_passed(shell(tmp_path, script, SAMPLE))
    assert len(json.loads((tmp_path / "out").read_text())["processes"]) == len(json.loads(SAMPLE.read_text())["processes"])


def test_a_trace_goes_to_an_open_file(tmp_path):
    assert_passed(shell(tmp_path, 'LIBOMPTARGET_PROFILE=/dev/fd/3 "$1" launches 3> out', habits()))
    assert json.loads((tmp_path / "out").read_text())["traceEvents"]


@pytest.mark.parametrize("name, complaint", [(".", "Is a directory"), ("loop", "Too many levels"), ("missing/", "No such file"),
                                             ("x" * 300, "too long"), ("dangling", "No such file")])
@pytest.mark.parametrize("writer", ["report-json", "check-json"])
def test_an_impossible_name_is_refused_before_the_run(tmp_path, writer, name, complaint):
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "dangling").symlink_to("missing/file")
    assert_writer_refuses(tmp_path, writer, name, complaint)
