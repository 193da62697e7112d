"""`ferry check` lets correct programs pass, whatever they ask of the system, and tells copies from uses."""
import re
import sys

import pytest

from harness import FERRY, build, build_text, describe, libomp_directory, run
from test_check import FLAGS, SMALL, SOURCES, assert_finds, assert_silent, check, marked_bugs  # noqa: F401

SYSTEM, COPIES, FORTRAN = SOURCES / "system.c", SOURCES / "copies.cpp", SOURCES / "correct.f90"
# Each makes other instructions of the same copy.
OPTIMIZATIONS = ["-O0", "-O2", "-O3 -march=native"]


def correct_cases(source):
    names = re.findall(r"^(?:CASE\(|  subroutine )(\w+)", source.read_text(), re.MULTILINE)
    return [name for name in names if name not in marked_bugs(source)]


def build_copies(optimization):
    return build(COPIES, flags=[*FLAGS, "-std=c++17", *optimization.split()])


@pytest.mark.parametrize("case", correct_cases(SYSTEM))
def test_demands_on_the_system(check, case):  # noqa: F811
    assert_silent(check(build(SYSTEM, flags=FLAGS), case, SMALL))


@pytest.mark.parametrize("optimization, length", [*((each, SMALL) for each in OPTIMIZATIONS), ("-O2", 30_001)])
@pytest.mark.parametrize("case", correct_cases(COPIES))
def test_copy_of_unwritten_bytes(check, case, optimization, length):  # noqa: F811
    assert_silent(check(build_copies(optimization), case, length))


@pytest.mark.parametrize("optimization", OPTIMIZATIONS)
@pytest.mark.parametrize("case", marked_bugs(COPIES))
def test_use_of_unwritten_bytes(check, case, optimization):  # noqa: F811
    assert_finds(check(build_copies(optimization), case, SMALL), COPIES, case)


@pytest.mark.parametrize("case", correct_cases(FORTRAN))
def test_fortran(check, case):  # noqa: F811
    assert_silent(check(build(FORTRAN, flags=["-fopenmp-version=52"]), case, SMALL))


def test_the_hosts_limit_on_threads_binds_no_kernel(check):  # noqa: F811
    assert_silent(check(build(SYSTEM, flags=FLAGS), "oneThreadForEachElement", SMALL,
                        env={"OMP_THREAD_LIMIT": 2, "OMP_NUM_THREADS": 1, "OMP_DYNAMIC": "true"}))


@pytest.mark.parametrize("preparation", ["signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())",
                                         "resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))",
                                         "os.close(0); os.close(1)"])
def test_what_the_launcher_has_set(check, preparation):  # noqa: F811
    launcher = f"import os, resource, signal, sys; {preparation}; os.execv(sys.argv[1], sys.argv[1:])"
    assert_silent(check(sys.executable, "-c", launcher, build(SYSTEM, flags=FLAGS), "scratchAsPath", SMALL))


def test_openmp_program_that_does_not_offload():
    program = build_text("""
        #include <stdio.h>
        int main(void) {
            int threads = 0;
            #pragma omp parallel num_threads(2) reduction(+: threads)
            threads++;
            printf("%d threads\\n", threads);
        }""", flags=["-Wl,--as-needed"])
    result = run([FERRY, "check", program], {"LD_LIBRARY_PATH": libomp_directory(22)})
    assert (result.returncode, result.stdout) == (1, "2 threads\n"), describe(result)


def test_image_larger_than_a_file_may_be(check):  # noqa: F811
    result, _ = check("sh", "-c", 'ulimit -f 4; "$0" scratchAsPath 1', build(SYSTEM, flags=FLAGS))
    assert result.returncode != 0 and "more than `ulimit -f` allows" in result.stderr, describe(result)


def test_death_of_the_device_process(check):  # noqa: F811
    result, _ = check(build_text("""
        #include <signal.h>
        int main(void) {
            #pragma omp target
            raise(SIGKILL);
        }"""))
    assert result.returncode != 0 and "the device's process has died" in result.stderr, describe(result)
