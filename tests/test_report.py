"""`ferry report`: its figures, its findings, and what it survives."""
import json
import os
import signal
import subprocess

import pytest

from driver_log import named, read_calls
from harness import (CHECK_FLAGS, FERRY, ROOT, assert_passed, build, build_text, ferry_env, libomp_directory, require_gpu,
                     require_plugin, run, run_on_ferry)
from report_tools import (ARRAY_BYTES, FILES, HABITS, PLUGINS, STEPS, construct_at, habits, line_of, only, report_on,
                          run_report)

REPEATS = (STEPS - 1) * ARRAY_BYTES
# For each case, its findings: kind, variable, the mark of its line, bytes, and a part of the advice.
WASTE = {
    "duplicate": [("duplicate-transfer", "a", "sum", REPEATS, "target data map(to: a[0 : N])`"),
                  ("repeated-allocation", "a", "sum", REPEATS, "target data map(to: a[0 : N])`")],
    "roundTrip": [("round-trip", "a", "increment", REPEATS, "target data map(tofrom: a[0 : N])`"),
                  ("repeated-allocation", "a", "increment", REPEATS, "target data map(tofrom: a[0 : N])`")],
    "reallocation": [("repeated-allocation", "a", "stream", REPEATS, "target data map(alloc: a[0 : N])`")],
    "overwritten": [("unused-transfer", "a", "overwritten", ARRAY_BYTES, "target data map(alloc: a[0 : N])`")],
    "dropped": [("unused-transfer", "a", "dropped", ARRAY_BYTES, f"remove habits.c:{line_of('dropped')}")],
    "unused": [("unused-transfer", "c", "unused", 2 * ARRAY_BYTES, "enter data map(to : a[0 : N])`"),
               ("unused-allocation", "b", "unused", ARRAY_BYTES, "enter data map(to : a[0 : N])`")],
    "readOnly": [("duplicate-transfer", "a", "readOnly", ARRAY_BYTES, "map(from : b[0 : N]) map(to: a[0 : N])`")],
}


@pytest.mark.parametrize("plugin", PLUGINS)
@pytest.mark.parametrize("case", WASTE)
def test_waste_is_found_and_its_advice_removes_it(tmp_path, case, plugin):
    waste = report_on(tmp_path, case, plugin)["waste"]
    assert len(waste) == len(WASTE[case]), waste
    for kind, variable, mark, size, advice in WASTE[case]:
        finding = only(waste, kind=kind, variable=variable, file=str(HABITS), line=line_of(mark), bytes=size)
        assert advice in finding["fix"]
    assert [finding["timeNs"] for finding in waste] == sorted((finding["timeNs"] for finding in waste), reverse=True)
    assert report_on(tmp_path, case + "Fixed", plugin)["waste"] == []


@pytest.mark.parametrize("plugin", PLUGINS)
@pytest.mark.parametrize("case", ["haloExchange", "indirectUse", "libraryUse", "manyThreads"])
def test_thrifty_programs_show_no_waste(tmp_path, case, plugin):
    assert report_on(tmp_path, case, plugin)["waste"] == []


@pytest.mark.parametrize("version", [14, 22, 23])
def test_the_example_wastes_until_it_follows_the_advice(tmp_path, version):
    example = ROOT / "examples" / "heat.c"
    before, report = run_report(tmp_path, build(example, version=version))
    assert {(finding["kind"], finding["variable"]) for finding in report["waste"]} == {
        ("round-trip", "heat"), ("round-trip", "next"), ("duplicate-transfer", "conductivity"),
        *(("repeated-allocation", name) for name in ("heat", "next", "conductivity"))}
    (fix,) = report["fixes"]
    (edit,) = fix["edits"]
    thrifty, _, loop = example.read_text().splitlines()[edit["line"] - 3:edit["line"]]
    assert fix["function"] == "main" and "for (int step" in loop and edit["text"] == thrifty.replace(" :", ":")
    after, report = run_report(tmp_path, build(example, version=version, flags=["-DTHRIFTY"]))
    assert report["waste"] == [] and assert_passed(after).stdout == assert_passed(before).stdout


def test_fortran_arrays_have_their_names_and_lines(tmp_path):
    source = FILES / "arrays.f90"
    result, report = run_report(tmp_path, build(source))
    assert "-g" not in assert_passed(result).stderr
    finding = only(report["waste"], kind="round-trip")
    assert (finding["variable"], finding["file"], finding["line"], finding["bytes"]) == ("a", str(source), 10, 32000)
    assert "map(tofrom: a(1:1000))" in finding["fix"] and {each["variable"] for each in report["waste"]} == {"a"}
    assert only(report["variables"], name="b")["bytesToDevice"] >= 8000


def test_one_changed_element_makes_a_transfer_necessary(tmp_path):
    (finding,) = report_on(tmp_path, "sparseChanges")["waste"]
    assert (finding["kind"], finding["line"], finding["count"]) == ("duplicate-transfer", line_of("sparse"), 1)


@pytest.mark.parametrize("plugin", PLUGINS)
def test_routines_have_rows_and_lines(tmp_path, plugin):
    report = report_on(tmp_path, "routines", plugin)
    row = construct_at(report, "routine")
    assert (row["kind"], row["count"], row["bytesToDevice"]) == ("memcpy", STEPS, STEPS * ARRAY_BYTES)
    assert sum(row["bytesBetweenDevices"] for row in report["constructs"]) == ARRAY_BYTES
    (finding,) = report["waste"]
    assert (finding["kind"], finding["line"], finding["bytes"]) == ("duplicate-transfer", line_of("routine"), REPEATS)
    assert report["processes"][0]["devices"][0]["peakBytes"] == 2 * ARRAY_BYTES


@pytest.mark.parametrize("plugin", PLUGINS)
def test_figures_are_per_variable_within_a_batch(tmp_path, plugin):
    report = report_on(tmp_path, "unused", plugin)
    a, b, c = (only(report["variables"], name=name) for name in "abc")
    assert [row["bytesToDevice"] for row in (a, b, c)] == [ARRAY_BYTES, 0, 2 * ARRAY_BYTES]
    assert a["copyNs"] > 0 and a["copyNs"] + c["copyNs"] == construct_at(report, "unused")["copyNs"]
    assert report["processes"][0]["devices"][0]["peakBytes"] == 4 * ARRAY_BYTES + 4


@pytest.mark.parametrize("plugin", PLUGINS)
def test_a_long_kernel_is_kernel_time(tmp_path, plugin):
    report = report_on(tmp_path, "longKernel", plugin)
    row = construct_at(report, "long")
    assert (row["function"], row["count"], row["estimatedCount"]) == ("longKernel", 1, 0)
    assert 10e6 < row["kernelNs"] < report["processes"][0]["wallNs"]  # 20 million dependent operations


def test_a_rare_long_kernel_is_kernel_time_though_no_sample_has_one(tmp_path):
    row = construct_at(report_on(tmp_path, "unevenKernels", "cuda"), "uneven")
    assert row["estimatedCount"] > 0 and row["kernelNs"] > 8 * 10e6  # each has 20 million dependent operations


def work_in(log):
    return [call.name for call in read_calls(log) if call.name.startswith(("cuMemcpy", "cuLaunchKernel"))]


def test_counts_agree_with_the_driver(tmp_path):
    log = tmp_path / "driver.log"
    report = report_on(tmp_path, "launches", "cuda", env={"LAUNCHES": 500, "TEST_DRIVER_LOG": log})
    calls = read_calls(log)
    assert sum(row["count"] for row in report["constructs"]) == len(named(calls, "cuLaunchKernel")) == 501
    received = sum(int(call.fields["bytes"]) for call in named(calls, "cuMemcpyDtoH"))
    assert report["processes"][0]["bytesFromDevice"] == received
    # The device's clock is read for a sample: three phases each, of an upload, a kernel and a download.
    row = construct_at(report, "launch")
    assert 300 < row["estimatedCount"] <= 500 - 17
    assert len(named(calls, "cuEventElapsedTime")) == 3 * (501 - row["estimatedCount"])


def test_the_report_leaves_a_reduction_its_short_cut_and_counts_its_results(tmp_path):
    require_plugin("cuda")
    program = build(ROOT / "tests/devicertl/launches.c", 22, "cpu+sm_90", CHECK_FLAGS)
    assert_passed(run_on_ferry(program, "smallResults", plugin="cuda", env={"TEST_DRIVER_LOG": tmp_path / "alone"}))
    figures, work = {}, {"alone": work_in(tmp_path / "alone")}
    for name, env in ("reported", {}), ("mapped", {"FERRY_TEST_SHORTCUTS": "off"}):
        result, report = run_report(tmp_path, program, "smallResults", plugin="cuda",
                                    env={"TEST_DRIVER_LOG": tmp_path / name, **env})
        assert_passed(result)
        work[name] = work_in(tmp_path / name)
        figures[name] = {row["name"]: {**row, "copyNs": 0} for row in report["variables"]}
    assert work["reported"] == work["alone"] and len(work["mapped"]) > len(work["alone"])
    assert figures["reported"] == figures["mapped"]
    assert [figures["reported"]["sum"][field] for field in ("bytesToDevice", "bytesFromDevice", "allocations")] == [24, 24, 3]


@pytest.mark.parametrize("plugin", PLUGINS)
def test_nowait_regions_of_many_threads_are_all_counted(tmp_path, plugin):
    report = report_on(tmp_path, "manyThreads", plugin)
    row = construct_at(report, "nowait")
    assert (row["count"], row["bytesToDevice"], row["bytesFromDevice"], row["estimatedCount"]) == (100, 0, 400, 0)
    assert report["processes"][0]["unfinishedConstructs"] == 0


def test_hashing_leaves_the_vector_registers_as_sse_code_needs_them(tmp_path):
    waste = report_on(tmp_path, "vectorRegisters")["waste"]
    assert sum(finding["count"] for finding in waste if finding["line"] == line_of("registers")) == STEPS


def test_summary_is_on_standard_error(tmp_path):
    result, _ = run_report(tmp_path, habits(), "roundTrip")
    assert result.stdout == "roundTrip\n"
    row = next(line.split() for line in result.stderr.splitlines() if line.startswith(f"  habits.c:{line_of('increment')} "))
    assert row[1:4] == ["target", "increment", "10"] and row[-4:] == ["39.1", "KiB", "39.1", "KiB"]
    assert "round-trip" in result.stderr and "peak memory" in result.stderr and "-g" not in result.stderr


def test_without_debugging_information(tmp_path):
    result, report = run_report(tmp_path, habits(flags=["-g0"]), "unused")
    assert "-g, which would name the variables" in result.stderr
    assert sorted(row["kind"] for row in report["constructs"]) == ["enter data", "exit data", "target", "target"]
    assert all(row["file"] is None and row["function"] for row in report["constructs"])
    assert len({finding["variable"] for finding in report["waste"]}) == 2


@pytest.mark.parametrize("flags", [[], ["-g0"]])
def test_template_instances_have_stable_rows_of_their_own(tmp_path, flags):
    program = build(FILES / "templates.cpp", flags=[*flags, "-Wl,--no-as-needed", "-lstdc++"])
    first, second = (run_report(tmp_path, program)[1]["constructs"] for _ in range(2))
    assert sorted((row["function"], row["count"]) for row in first) == [("doubled<float>", 1)] * 3 + [("doubled<int>", 2)] * 3
    assert {row["fingerprint"] for row in first} == {row["fingerprint"] for row in second}


def test_host_regions_have_their_reason(tmp_path):
    (region,) = report_on(tmp_path, "onHost")["hostRegions"]
    assert (region["line"], region["count"]) == (line_of("host"), 1) and "chose the host" in region["reason"]
    result, report = run_report(tmp_path, habits(), "onHost", env={"FERRY_HOST_DEVICES": 0})
    assert "FERRY_HOST_DEVICES is 0" in report["hostRegions"][0]["reason"]
    assert "nothing ran on a device" in result.stderr and "Ran on the host" in result.stderr


@pytest.mark.parametrize("ending, status", [(0, 3), (-1, 1), *((n, -n) for n in (signal.SIGSEGV.value, signal.SIGKILL.value))])
def test_report_and_trace_survive_the_ending(tmp_path, ending, status):
    trace = tmp_path / "trace.json"
    result, report = run_report(tmp_path, habits(), "endsEarly", env={"ENDING": ending, "LIBOMPTARGET_PROFILE": trace})
    assert result.returncode == status
    assert construct_at(report, "increment")["count"] == STEPS and "round-trip" in result.stderr
    assert report["processes"][0]["unfinishedConstructs"] == (ending == -1)
    assert sum(event.get("cat") == "kernel" for event in json.loads(trace.read_text())["traceEvents"]) == STEPS + 1


def test_report_survives_control_c(tmp_path):
    command = [FERRY, "report", "--json", tmp_path / "report.json", habits(), "waitsForSignal"]
    with subprocess.Popen(command, env=ferry_env(), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                          start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        assert "waiting\n" in iter(process.stdout.readline, "")
        os.killpg(process.pid, signal.SIGINT)
        assert "round-trip" in process.communicate(timeout=60)[1]
    assert process.returncode == -signal.SIGINT
    assert construct_at(json.loads((tmp_path / "report.json").read_text()), "increment")["count"] == STEPS


def test_a_forked_child_is_a_process_of_its_own(tmp_path):
    report = report_on(tmp_path, "forks", env={"LAUNCHES": 5, "LIBOMPTARGET_PROFILE": tmp_path / "trace.json"})
    assert construct_at(report, "launch")["count"] == 15
    assert [process["bytesToDevice"] for process in report["processes"]] == [44, 20]
    traces = [json.loads(path.read_text())["traceEvents"] for path in tmp_path.glob("trace*.json")]
    assert sorted(sum(event.get("cat") == "kernel" for event in events) for events in traces) == [5, 11]


def test_a_ledger_grows_and_a_program_outlives_its_loss(tmp_path):
    names = ", ".join(f"v{at}" for at in range(40))
    updates = f"#pragma omp target update to({names})\n" * 30
    program = build_text(f"""#include <stdlib.h>
        int {names};
        int main(int argc, char **argv) {{
            if (argc > 1 && system(argv[1])) return 1;
            #pragma omp target enter data map(alloc: {names})
            {updates}
        }}""")
    result, report = run_report(tmp_path, program)
    assert len(report["constructs"]) == 31 and [row["transfersToDevice"] for row in report["variables"]] == [30] * 40
    assert "and 23 more (--all)" in result.stderr
    result, _ = run_report(tmp_path, program, 'rm "$FERRY_REPORT_DIRECTORY"/*')
    assert "cannot grow" in assert_passed(result).stderr


def test_a_rank_that_cannot_see_the_directory_runs_on(tmp_path):
    result = run([habits(), "launches"], {**ferry_env(), "FERRY_REPORT_DIRECTORY": tmp_path / "elsewhere"})
    assert "is left out of the report" in assert_passed(result).stderr


def peak_memory(launches):
    with subprocess.Popen([FERRY, "report", habits(), "launches"], env={**ferry_env(), "LAUNCHES": str(launches)},
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss


def test_memory_does_not_grow_with_launches():
    assert peak_memory(500000) - peak_memory(20000) < 1024  # KiB, or two bytes a launch


def test_a_long_timeline_is_thinned_and_loses_no_time(tmp_path):
    (process,) = report_on(tmp_path, "launches", env={"LAUNCHES": 50000})["processes"]
    timeline = process["timeline"]
    assert process["resolutionNs"] > 0 and len(timeline) + len(process["memory"]) <= 16384
    assert sum(piece["count"] for piece in timeline) == 3 * 50001
    assert sum(piece["kernelNs"] for piece in timeline) == process["kernelNs"]
    assert all(earlier["endNs"] <= later["beginNs"] for earlier, later in zip(timeline, timeline[1:]))


def test_the_recorder_is_loaded_only_when_asked():
    for level, is_loaded in ("0", False), ("1", True):
        result = assert_passed(run([habits(), "launches"], {**ferry_env(), "LD_DEBUG": "files", "OFFLOAD_REPORT": level}))
        assert ("report.so" in result.stderr) == ("libxxhash" in result.stderr) == is_loaded


@pytest.mark.parametrize("arguments, status, complaint", [
    ([], 2, "no program given"),
    (["--json"], 2, "--json needs the name of a file"),
    (["--html", "--", "true"], 2, "--html needs the name of a file"),
    (["--fast", "true"], 2, "unknown option '--fast'"),
    (["--json", "missing/report.json", "echo", "ran"], 1, "cannot write missing/report.json"),
    (["--json", "report.json", "./missing"], 127, "cannot run ./missing"),
    (["--json", "/dev/full", "true"], 1, "cannot write /dev/full"),
    (["true"], 0, "nothing was recorded"),
])
def test_misuse(tmp_path, arguments, status, complaint):
    result = run([FERRY, "report", *arguments], {"TMPDIR": tmp_path}, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (status, "") and complaint in result.stderr
    assert not list(tmp_path.iterdir())


def test_times_on_a_gpu(tmp_path):
    require_gpu()
    result, report = run_report(tmp_path, habits("cuda"), "longKernel",
                                env={"FERRY_PLUGINS": "cuda", "LD_LIBRARY_PATH": libomp_directory(19)})
    assert_passed(result)
    row = construct_at(report, "long")
    assert row["kernelNs"] > 10 * (row["copyNs"] + row["overheadNs"]) > 0
