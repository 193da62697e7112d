"""`ferry check` in CI: the verdict, suppressions, baselines, SARIF, ranks, and `ferry show` of saved findings."""
import json
import shutil
from pathlib import Path

import pytest

from harness import (FERRY, TOOLCHAINS, assert_passed, build, build_text, describe, libomp_directory, require_toolchain, run,
                     run_on_ferry)
from test_check import SOURCES

SOLVER, VERSION_1 = SOURCES / "solver.c", SOURCES / "version-1.json"
AS_RANKS = 'for rank in $1; do PMI_RANK=$rank PMI_SIZE=9 "$0" $2 || exit; done'


@pytest.fixture
def ferry(tmp_path):
    def run_ferry(*words, env=None, version=22):
        return run([FERRY, *words], {"LD_LIBRARY_PATH": libomp_directory(version), **(env or {})}, cwd=tmp_path)
    return run_ferry


@pytest.fixture
def solve(ferry, tmp_path):
    """Checks solver.c with some of its mistakes, and gives the result and the JSON."""
    def check_solver(mistakes, *options, env=None, program=None):
        result = ferry("check", "--json", "last.json", *options, program or build(SOLVER), mistakes, env=env)
        return result, json.loads((tmp_path / "last.json").read_text())
    return check_solver


def kinds(report, which="findings"):
    return [each["kind"] for each in report[which]]


@pytest.mark.parametrize("mistakes, options, status, found", [
    ("-", [], 0, []), ("-", ["--strict"], 0, []), ("d", [], 1, ["stale-host"]), ("l", [], 0, ["leak"]),
    ("l", ["--strict"], 1, ["leak"]), ("x", [], 3, []), ("lx", ["--strict"], 3, [])])
def test_verdict(solve, mistakes, options, status, found):
    result, report = solve(mistakes, *options)
    assert (result.returncode, kinds(report), report["passed"]) == (status, found, status == 0), describe(result)
    assert ("0 errors" in result.stderr) == (status == 0)


def gpu_only():
    return build(SOLVER, 19, "sm_90")


@pytest.mark.parametrize("command, env, reason", [
    (lambda: ["true"], {}, "the program has no offloading code"),
    (lambda: [gpu_only(), "-"], {}, "the program has only GPU code"),
    (lambda: [gpu_only(), "-"], {"OMP_TARGET_OFFLOAD": "mandatory"}, "the program has only GPU code"),
    (lambda: [build(SOLVER), "-"], {"OMP_TARGET_OFFLOAD": "disabled"}, "its regions ran on the host"),
    (lambda: [build(SOLVER), "n"], {}, "no target region ran on a device"),
    (lambda: [build(SOLVER), "nx"], {}, "the program failed before its first kernel"),
    (lambda: ["sh", "-c", '"$0" no; true', build(SOLVER)], {}, "the program failed before its first kernel")])
def test_no_kernel_fails_with_the_true_reason(ferry, command, env, reason):
    result = ferry("check", *command(), env=env)
    assert result.returncode != 0 and f"failed: no kernel was checked: {reason}" in result.stderr, describe(result)
    assert "0 errors" not in result.stderr
    assert ("-fopenmp-targets" in result.stderr.split("no kernel was checked")[1]) == ("program has" in reason)


def test_runtime_error_in_a_child_fails(ferry):
    result = ferry("check", "sh", "-c", '"$0" o; true', build(SOLVER))
    assert result.returncode == 1 and "failed: the runtime stopped the program: " in result.stderr, describe(result)


ENDINGS = """
    #include <stdlib.h>
    #include <unistd.h>
    int main(int argc, char **argv) {
        #pragma omp target
        {}
        switch (*argv[1]) {
        case 'a': abort();
        case 'e': execlp("true", "true", NULL);
        case 'q': quick_exit(0);
        case 'u': _exit(0);
        }
    }"""


@pytest.mark.parametrize("how", ["abort", "exec", "quick_exit", "underscore"])
def test_crash_that_a_script_hides(ferry, how):
    result = ferry("check", "sh", "-c", '"$0" $1; true', build_text(ENDINGS), how)
    crashed = how == "abort"
    assert (result.returncode, "crashed" in result.stderr, "0 errors" in result.stderr) == (crashed, crashed, not crashed)


SUPPRESSIONS = "# known\n\nstale-host  field  solver.c:12  # on purpose\nleak\n"


@pytest.mark.parametrize("content", [
    SUPPRESSIONS.encode(), SUPPRESSIONS.encode("utf-8-sig"), SUPPRESSIONS.encode("utf-16"),
    SUPPRESSIONS.replace("\n", "\r\n").encode(), SUPPRESSIONS.replace("\n", "\r").rstrip().encode(),
    SUPPRESSIONS.replace("  ", "\t").encode(), SUPPRESSIONS.replace("  ", "\u00a0").encode(),
    SUPPRESSIONS.replace("known", "déjà vu").encode("latin-1"), b" Stale-Host: field[0 : 1000] check\\solver.c:10-14 \nleak * *",
    b'stale-host,"field",dropResult\nleak,,', b"stale* f* */check/*.c\n* table"])
def test_suppressions_however_saved(solve, tmp_path, content):
    (tmp_path / "known").write_bytes(content)
    result, report = solve("dl", "--strict", "--suppress", "known")
    assert (result.returncode, kinds(report), kinds(report, "excused")) == (0, [], ["stale-host", "leak"]), describe(result)


@pytest.mark.parametrize("line", ["stale-device", "stale-host fiel", "* * solver.c:13", "* * olver.c", "* * readPastEnd"])
def test_suppression_of_something_else(solve, tmp_path, line):
    (tmp_path / "known").write_text(line)
    result, report = solve("d", "--suppress", "known")
    assert (result.returncode, kinds(report)) == (1, ["stale-host"]) and "known:1 suppresses nothing" in result.stderr


@pytest.mark.parametrize("options, content, complaint", [
    (["--suppress"], b"leak\r\nstale_host a", "given:2: 'stale_host' is no kind"),
    (["--suppress"], b"leak a solver.c:twelve", "given:1: 'solver.c:twelve' is no place"),
    (["--suppress"], "leak".encode("utf-16-le"), "is not text"),
    (["--baseline"], b'{"format": "ferry-report"}', "does not hold findings"),
    (["--baseline"], b'{"format": "ferry-check", "version": 2}', "has version 2"),
    (["--baseline"], b'{"format": "ferry-check", "version": 1, "findings": [3]}', "is damaged"),
    (["--json", "given", "--baseline"], VERSION_1.read_bytes(), "will not write given"),
    (["--sarif", "given", "--suppress"], b"leak", "will not write given")])
def test_bad_file_stops_before_the_run(ferry, tmp_path, options, content, complaint):
    (tmp_path / "given").write_bytes(content)
    result = ferry("check", *options, "given", "echo", "ran")
    assert (result.returncode, result.stdout) == (1, "") and complaint in result.stderr, describe(result)
    assert (tmp_path / "given").read_bytes() == content


@pytest.mark.parametrize("is_version_1", [False, True])
def test_baseline_fails_only_on_what_is_new(solve, tmp_path, is_version_1):
    solve("dl")
    shutil.copy(VERSION_1 if is_version_1 else tmp_path / "last.json", tmp_path / "base.json")
    moved = build_text("\n\n\n" + SOLVER.read_text(), "solver.c")
    result, report = solve("dl", "--strict", "--baseline", "base.json", program=moved)
    assert (result.returncode, kinds(report, "excused")) == (0, ["stale-host", "leak"]), describe(result)
    # A run that passed by its baseline is a baseline too.
    shutil.copy(tmp_path / "last.json", tmp_path / "base.json")
    result, report = solve("dp", "--baseline", "base.json")
    assert (result.returncode, kinds(report)) == (1, ["out-of-bounds"]), describe(result)
    assert solve("dx", "--baseline", "base.json")[0].returncode == 3


def test_sarif(ferry, tmp_path):
    source = tmp_path / "my src" / "solver{é}.c"
    source.parent.mkdir()
    shutil.copy(SOLVER, source)
    (tmp_path / "known").write_text("leak")
    assert ferry("check", "--sarif", "out.sarif", "--suppress", "known", build(source), "dl").returncode == 1
    log = json.loads((tmp_path / "out.sarif").read_text())
    (only,) = log["runs"]
    error, leak = only["results"]
    assert (log["version"], error["ruleId"], error["level"], error["suppressions"]) == ("2.1.0", "stale-host", "error", [])
    assert error["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20src/solver%7B%C3%A9%7D.c", "uriBaseId": "SRCROOT"}, "region": {"startLine": 12}}
    assert only["originalUriBaseIds"]["SRCROOT"]["uri"] == tmp_path.as_uri() + "/"
    assert (leak["level"], leak["suppressions"][0]["kind"]) == ("warning", "external")
    manual = (SOURCES.parent.parent / "docs" / "check.md").read_text()
    assert [rule["id"] for rule in only["tool"]["driver"]["rules"] if f"`{rule['id']}`" not in manual] == []


def test_sarif_of_a_failed_run(ferry, tmp_path):
    ferry("check", "--sarif", "out.sarif", "true")
    (invocation,) = json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["invocations"]
    assert not invocation["executionSuccessful"]
    assert "no kernel was checked" in invocation["toolExecutionNotifications"][0]["message"]["text"]


def test_ranks_under_one_check(ferry):
    result = ferry("check", "sh", "-c", AS_RANKS, build(SOLVER), "5 1 0 2", "d")
    assert result.stderr.count("error: stale-host") == 1 and "    on ranks 0-2, 5\n" in result.stderr, describe(result)
    assert "    on rank 2\n" in result.stderr and "2 errors" in result.stderr


def test_ranks_with_a_check_each(ferry, tmp_path):
    def check_rank(rank, *options):
        return ferry("check", *options, build(SOLVER), "d" if rank else "n", env={"PMI_RANK": rank, "PMI_SIZE": 3})
    assert [check_rank(rank, "--json", "f.json").returncode for rank in range(3)] == [0, 1, 1]
    assert_passed(check_rank(2, "--baseline", "f.json"))
    shown = assert_passed(ferry("show", "--json", "all.json", "--sarif", "all.sarif", "f.2.json", "f.0.json", "f.1.json"))
    merged = json.loads((tmp_path / "all.json").read_text())
    assert [(each["kind"], each["ranks"]) for each in merged["findings"]] == [("stale-host", [1, 2]), ("out-of-bounds", [2])]
    assert "    on ranks 1-2\n" in shown.stdout and ferry("show", "all.json").stdout == shown.stdout
    assert len(json.loads((tmp_path / "all.sarif").read_text())["runs"][0]["results"]) == 2
    assert "failed: no kernel was checked" in ferry("show", "f.0.json").stdout
    assert "will not replace f.0.json" in ferry("show", "--json", "f.0.json", "f.1.json", "f.2.json").stderr


def test_version_1_opens_whole(ferry, tmp_path):
    shown = assert_passed(ferry("show", "--json", "again.json", VERSION_1))
    assert shown.stdout == VERSION_1.with_suffix(".txt").read_text()
    old, new = json.loads(VERSION_1.read_text()), json.loads((tmp_path / "again.json").read_text())
    assert {key: new[key] for key in old} == old


RACE = """
    int main(int argc, char **argv) {
        enum { N = 100000 };
        static double a[N];
        double sum = 0;
        #pragma omp target teams distribute parallel for reduction(+: sum) num_teams(4) nowait
        for (int i = 0; i < N; i++) sum += a[i] = i;
        #pragma omp taskwait
        #pragma omp target parallel num_threads(3) reduction(+: sum)
        {
            #pragma omp for
            for (int i = 0; i < N; i++) a[i] += 1;
            sum += a[N / 2];
        }
        if (argc > 1) {
            #pragma omp target teams distribute parallel for num_teams(2)
            for (int i = 0; i < N; i++) a[i % 100] += i;
        }
        return sum == 0;
    }"""


@pytest.mark.parametrize("is_racy", [False, True])
def test_thread_sanitizer_sees_races_inside_a_kernel(is_racy):
    require_toolchain(21)
    sanitizer = Path(run(["clang-19", "-print-file-name=libclang_rt.tsan-x86_64.so"]).stdout.strip())
    program = build_text(RACE, version=19, flags=["-O1", "-fsanitize=thread", "-shared-libsan", f"-Wl,-rpath,{sanitizer.parent}"])
    symbolizer = shutil.which("llvm-symbolizer-22")
    options = f"ignore_noninstrumented_modules=1:report_thread_leaks=0:external_symbolizer_path={symbolizer}"
    # conda-forge ships Archer under this name, so that libomp does not load it by itself.
    env = {"TSAN_OPTIONS": options, "OMP_TOOL_LIBRARIES": TOOLCHAINS / "clang-21/lib/libarcher.so.bak", "OMP_NUM_THREADS": 4}
    result = run_on_ferry(program, *["racy"] * is_racy, env=env)
    assert (result.returncode, "ThreadSanitizer: data race" in result.stderr) == (66 * is_racy, is_racy), describe(result)
    assert ("program.c:17" in result.stderr) == is_racy
