"""The benchmarks run, check their results and judge rightly. No test here depends on a time."""
import os
import sys
from dataclasses import replace

import pytest

from gcc_tools import NVPTX, gcc_driver
from harness import (BUILD, DRIVERS, FERRY, ROOT, assert_passed, build_text, describe, libomp_directory, locked,
                     require_plugin, require_tool, require_toolchain, run, search_path)

sys.path.append(str(ROOT / "bench"))
import cpu  # noqa: E402
import cpu_rows  # noqa: E402
import gpu_rows  # noqa: E402
import sides  # noqa: E402
import table  # noqa: E402


def make(*arguments):
    with locked(BUILD / "bench"):
        assert_passed(run(["make", "-s", "-C", ROOT, f"BUILD={os.path.relpath(BUILD, ROOT)}", *arguments], timeout=600))


def cells_by_workload(output):
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in output.splitlines() if line.startswith("| `")]
    return {cells[0].split("`")[1]: cells[1:] for cells in rows}


def light_names(rows):
    return [row.name for row in rows if not row.is_heavy]


def is_figure(cell):
    return cell.endswith((" ns", " ms", " B"))


@pytest.fixture
def cpu_programs():
    require_toolchain(22)
    make("bench-programs", "BENCH_CLANGS=22")


def run_cpu(*arguments):
    return run([sys.executable, ROOT / "bench/cpu.py", "--build", BUILD, *arguments], timeout=300)


def test_every_light_workload_checks_out_on_ferry(cpu_programs):
    cells = cells_by_workload(assert_passed(run_cpu("--quick", "--ferry-only")).stdout)
    assert list(cells) == light_names(row for rows in cpu_rows.TABLES.values() for row in rows)
    assert all(is_figure(row[0]) for row in cells.values())


def test_chosen_workloads_run_beside_llvm(cpu_programs):
    cells = cells_by_workload(assert_passed(run_cpu("--quick", "--llvm", "22", "Empty", "memset-s*")).stdout)
    assert list(cells) == ["empty", "memset-small"]
    assert all(map(is_figure, cells["empty"][:2] + cells["memset-small"][:3]))


def report_cost(*command, env):
    return run([sys.executable, ROOT / "bench/report_cost.py", "--ferry", FERRY, "--pairs", "2", "--", *command], env)


@pytest.mark.parametrize("version", [19, 22])
def test_report_cost_is_measured_on_the_paced_driver(version):
    require_plugin("cuda")
    make("paced-driver")
    program = build_text("""int main(void) {
            double sum = 0;
            #pragma omp target teams distribute parallel for reduction(+ : sum)
            for (int i = 0; i < 1000; i++) sum += i;
            return sum != 1; /* the stand-in's answer, which neither a device nor the host would give */
        }""", version=version, targets="sm_90")
    env = {"LD_LIBRARY_PATH": search_path(BUILD / "bench/paced", libomp_directory(version))}
    assert " added " in assert_passed(report_cost(program, env=env)).stdout


@pytest.mark.parametrize("command, complaint", [("true", "ran nothing on a device"), ("false", "ended with status 1")])
def test_report_cost_of_a_failed_run_is_refused(command, complaint):
    result = report_cost(command, env={})
    assert (result.returncode, result.stdout) == (1, "") and complaint in result.stderr


def test_unknown_workload_is_refused():
    result = run_cpu("--list", "emtpy")
    assert result.returncode != 0 and "no workload is called 'emtpy'" in result.stderr


@pytest.mark.parametrize("changes, workload, verdict", [
    ({"runtime": "ferry"}, "empty", "misplaced"),
    ({"processor": "gpu"}, "empty", "misplaced"),
    ({"variables": (("OMP_TARGET_OFFLOAD", "disabled"),)}, "empty", "misplaced"),
    ({"variables": (("OMP_DEFAULT_DEVICE", "99"),)}, "empty", "crashes"),
    ({}, "no-such-workload", "absent"),
])
def test_faulty_side_gets_a_verdict_and_no_figure(cpu_programs, changes, workload, verdict):
    servers = sides.Servers()
    try:
        [result] = sides.measure(servers, [sides.Job(replace(cpu.llvm_side(BUILD, 22), **changes), "plain", workload)], 0)
    finally:
        servers.close()
    assert (result.failure.verdict, result.figure) == (verdict, None)


@pytest.mark.parametrize("ferry, fastest, bound, met", [
    (50, 100, 10, "yes"), (51, 100, 10, "NO"), (51, 100, 47, "yes"), (51, 100, 46, "NO"),
    (None, 100, 10, "NO"), (51, None, 47, "yes"), (51, None, 10, "no peer"),
])
def test_target_is_met_by_speedup_or_by_bound(ferry, fastest, bound, met):
    assert table.judge(table.Row("row", "", 2, bound="bound", slack=1.1), ferry, fastest, bound) == met


@pytest.mark.parametrize("plugin, arch, launch", [("cuda", "sm_90", "cuLaunchKernel"), ("amdgpu", "gfx90a", "dispatch")])
def test_gpu_kit_runs_on_the_driver_double(plugin, arch, launch, tmp_path):
    require_toolchain(19, arch)
    require_plugin(plugin)
    gcc_rows = gpu_rows.GCC if plugin == "cuda" else []
    if gcc_rows:
        gcc_driver("gfortran", NVPTX)
    make("pack-gpu-kit", f"GPU_ARCH={arch}", "KIT_TWINS=1", "KIT_XZ_LEVEL=0", "KIT_TESTS=map_types structs",
         f"KIT={tmp_path}/packed")
    kit = (tmp_path / "packed").rename(tmp_path / "moved kit")
    log = tmp_path / "calls"
    env = {"LD_LIBRARY_PATH": search_path(DRIVERS), "TEST_DRIVER_LOG": log}

    result = assert_passed(run([kit / "run", "--quick", "--unpack", tmp_path / "work"], env, timeout=300))
    assert "2 passed, 0 failed" in result.stdout
    cells = cells_by_workload(result.stdout)
    assert list(cells) == light_names(gpu_rows.AHEAD + gpu_rows.GPU + gpu_rows.REPORT + gpu_rows.TRACING + gcc_rows)
    assert all(is_figure(cell) for row in gpu_rows.AHEAD for cell in cells[row.name][:3]), describe(result)
    assert all(is_figure(cell) for row in gpu_rows.REPORT + gpu_rows.TRACING + gcc_rows
               for cell in cells[row.name][:2]), describe(result)
    for row in (row for row in gpu_rows.GPU if not row.is_heavy):
        llvm, ferry, limit = map(is_figure, cells[row.name][:3])
        assert llvm and ferry and (plugin != "cuda" or limit == bool(row.bound)), describe(result)

    # A twin cannot tell the double from a CPU device, so the driver's log shows where each side ran.
    for launcher, runtime in ("on-llvm", "llvm"), ("on-ferry", "ferry"):
        log.unlink()
        alone = assert_passed(run([tmp_path / "work" / launcher, tmp_path / "work/ferry/programs/gpu", "empty", "0"], env))
        assert f"on {runtime} " in alone.stdout and launch in log.read_text()


def test_gccs_workloads_check_out_on_ferry_and_on_libgomp():
    require_tool("gfortran-12")
    make("bench-gcc-programs")
    output = assert_passed(run([sys.executable, ROOT / "bench/gcc.py", "--build", BUILD, "--quick"], timeout=300)).stdout
    cells = cells_by_workload(output)
    assert len(cells) == 34 and all(is_figure(row[0]) and is_figure(row[1]) for row in cells.values())
