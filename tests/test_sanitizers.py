"""Runs the unit tests and the self-checking programs on a Ferry built with gcc's sanitizers."""
import functools

import pytest

from catalogue import CHECK_FLAGS, GPU_CLANG_VERSION, self_checking_programs
from gcc_tools import GCC_PROGRAMS, build_with_gcc
from harness import BUILD, PLUGIN_TARGETS, ROOT, assert_passed, build, ferry_env, run
from report_tools import habits
from test_gcc import C_FLAGS
from test_lifetime import build_case, build_driven
from test_unit import UNIT_TESTS

# The trees that mk/test.mk builds, and the runtime that a program without sanitizers has to preload.
RUNTIMES = {"asan": "libasan.so", "tsan": "libtsan.so"}
OPTIONS = {
    # gcc 12's sanitizer guesses a thread-local block's size from its address, and its leak check crashes on a wrong guess.
    # Without the guess it still searches those blocks, as memory that the loader allocated.
    "ASAN_OPTIONS": "allocator_may_return_null=1:intercept_tls_get_addr=0",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    # libomp synchronises in ways that the sanitizer cannot see.
    "TSAN_OPTIONS": "halt_on_error=1:allocator_may_return_null=1:ignore_noninstrumented_modules=1",
}
SELF_CHECKING = {program.source.stem: program for program in self_checking_programs()}
SINGLE_THREADED = ["classes", "globals", "kernel_arguments", "map_types", "mappers", "memory_routines", "strided_updates",
                   "structs"]
RUNS = [
    *(("asan", name, "host") for name in [*SINGLE_THREADED, "launches", "lifetime", "threads", "unified_memory"]),
    *(("asan", name, "cuda") for name in [*SINGLE_THREADED, "launches", "threads"]),
    *(("asan", name, "amdgpu") for name in ["classes", "launches", "memory_routines"]),
    *(("tsan", "threads", plugin) for plugin in PLUGIN_TARGETS),
    ("tsan", "lifetime", "host"),
]


@functools.cache
def runtime_of(tree):
    return assert_passed(run(["gcc", f"-print-file-name={RUNTIMES[tree]}"])).stdout.strip()


@pytest.mark.parametrize("name", UNIT_TESTS)
@pytest.mark.parametrize("tree", RUNTIMES)
def test_unit(tree, name):
    assert_passed(run([BUILD / tree / "tests" / "unit" / name], OPTIONS))


@pytest.mark.parametrize("tree, name, plugin", RUNS)
def test_program(tree, name, plugin):
    program = SELF_CHECKING[name]
    version = 22 if plugin == "host" else GPU_CLANG_VERSION
    binary = build(program.source, version, PLUGIN_TARGETS[plugin], program.flags)
    assert (BUILD / tree / "lib" / "libomptarget.so").exists(), "run make test-build"
    env = {**ferry_env(plugin, version, BUILD / tree), **program.env, **OPTIONS, "LD_PRELOAD": runtime_of(tree)}
    assert_passed(run([binary], env))


def run_sanitized(tree, plugin, command, **variables):
    env = {**ferry_env(plugin, GPU_CLANG_VERSION, BUILD / tree), **OPTIONS, "LD_PRELOAD": runtime_of(tree), **variables}
    assert_passed(run(command, env))


@pytest.mark.parametrize("tree, plugin, constructs", [("tsan", "host", 200_000), ("tsan", "cuda", 10_000),
                                                      ("tsan", "amdgpu", 10_000), ("asan", "host", 200_000)])
def test_soak(tree, plugin, constructs):
    run_sanitized(tree, plugin, [build_driven("soak.c", plugin, GPU_CLANG_VERSION), 8, constructs])


@pytest.mark.parametrize("tree, name", [("asan", "teams.c"), ("asan", "cores.c"), ("tsan", "cores.c")])
def test_cpu_teams_and_threads(tmp_path, tree, name):
    program = build(ROOT / "tests" / "host" / name, GPU_CLANG_VERSION, flags=CHECK_FLAGS)
    # libomp never joins its hidden helpers, and starts new threads in a forked child.
    options = OPTIONS["TSAN_OPTIONS"] + ":report_thread_leaks=0:die_after_fork=0"
    # It also leaks a few blocks of its own, also in the host's regions.
    (tmp_path / "leaks").write_text("leak:libomp.so\n")
    run_sanitized(tree, "host", [program], TSAN_OPTIONS=options, LSAN_OPTIONS=f"suppressions={tmp_path / 'leaks'}",
                  KMP_TEAMS_THREAD_LIMIT=8)


@pytest.mark.parametrize("tree, name", [("asan", "openacc.c"), ("asan", "openmp.c"), ("asan", "async.c"), ("asan", "nesting.c"),
                                        ("tsan", "nesting.c")])
def test_gcc(tree, name):
    preloaded = f"{runtime_of(tree)} {BUILD / tree / 'lib' / 'libferry-gcc.so'}"
    run_sanitized(tree, "host", [build_with_gcc(GCC_PROGRAMS / name, 12, C_FLAGS)], LD_PRELOAD=preloaded)


# Only this sanitizer, because the other cannot see the dynamic loader's lock.
@pytest.mark.parametrize("case", ["cycleWhileOthersOffload", "manyThreads", "closeDuringExit", "constructorMeetsImageLoad"])
def test_lifetime(case):
    program, library = build_case("host", GPU_CLANG_VERSION)
    run_sanitized("asan", "host", [program, case, library, 50], RESIDENT_MOMENTS="constructor destructor")


@pytest.mark.parametrize("tree, case, plugin", [("asan", "routines", "cuda"), ("asan", "unused", "host"),
                                                ("asan", "unevenKernels", "cuda"),
                                                ("tsan", "manyThreads", "host"), ("tsan", "manyThreads", "cuda")])
@pytest.mark.parametrize("streams", [False, True])
def test_report(tmp_path, tree, case, plugin, streams):
    env = {**ferry_env(plugin, 22 if plugin == "host" else GPU_CLANG_VERSION, BUILD / tree), **OPTIONS}
    if streams:
        env.update(LIBOMPTARGET_PROFILE=tmp_path / "trace.json", OFFLOAD_REPORT=3)
    env["TSAN_OPTIONS"] += ":report_thread_leaks=0"  # libomp never joins its hidden helpers
    ferry = BUILD / "asan" / "bin" / "ferry"
    program = ["env", "-u", "LD_AUDIT", f"LD_LIBRARY_PATH={env.pop('LD_LIBRARY_PATH')}", f"LD_PRELOAD={runtime_of(tree)}"]
    saved = tmp_path / "report.json"
    assert_passed(run([ferry, "report", "--json", saved, "--", *program, habits(plugin), case], env))
    assert "habits.c" in assert_passed(run([ferry, "show", saved, "--html", tmp_path / "page.html"])).stdout
