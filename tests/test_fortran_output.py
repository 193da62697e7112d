"""What PRINT and STOP cost the kernels that have none, and what becomes of a program's output when it is stopped."""
import pytest

from driver_log import named, read_calls
from gpu_support import assert_error
from harness import FERRY, describe, run, run_on_ferry
from test_device_library import ARCHITECTURES, run_on_double
from wrapper_tools import require_compilers, shell, user_env

STEPS = 100
GUARDED = f"""
module checks
contains
  recursive subroutine require_small(n, depth)
    !$omp declare target
    integer :: n, depth
    if (depth > 0) call require_small(n, depth - 1)
    if (n >= {STEPS}) stop 7
  end subroutine
end module

use checks
integer :: n(1) = 0
!$omp target enter data map(to: n)
do i = 1, {STEPS}
  !$omp target
  n(1) = n(1) + 1
  !$omp end target
end do
!$omp target
print '(i0)', n(1)
!$omp end target
print '(a)', 'between'
!$omp target
call require_small(n(1), n(1) / 50)
!$omp end target
print '(a)', 'beyond the stop'
end
"""


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("plugin", ARCHITECTURES)
def test_only_kernels_that_print_or_stop_are_waited_for(plugin, level, tmp_path):
    (tmp_path / "guarded.f90").write_text(GUARDED)
    result = run_on_double(plugin, tmp_path / "guarded.f90", [level],
                           env={"FERRY_RUN_AHEAD": "on", "TEST_DRIVER_LOG": tmp_path / "log"})
    assert (result.returncode, result.stdout) == (7, f"{STEPS}\nbetween\n"), describe(result)
    calls = read_calls(tmp_path / "log")
    assert len(named(calls, "cuLaunchKernel", "dispatch")) >= STEPS
    assert len(named(calls, "cuStreamSynchronize", "cuEventSynchronize", "hsa_signal_wait")) < STEPS / 2


FAILING = """
real :: a(10)
open (10, file='log.txt')
write (10, '(a)') 'in a file'
print '(a)', 'before'
print '(f3.1)', first(a)
contains
  real function first(a)
    real :: a(10)
    !$omp target map(present, to: a) map(from: first)
    first = a(1)
    !$omp end target
  end function
end
"""


def assert_output_is_kept(result, directory):
    assert result.stdout.startswith("before\n") and (directory / "log.txt").read_text() == "in a file\n", describe(result)


@pytest.mark.parametrize("commands", [
    "ferry-fc failing.f90; strip a.out",
    # As a program that was linked with LLVM's runtime, it exports nothing.
    "ferry-fc failing.f90 -Wl,--exclude-libs=ALL; test -z \"$(nm -D a.out | grep ProgramEnd)\"",
])
def test_an_error_keeps_what_the_program_wrote(commands, tmp_path):
    require_compilers()
    (tmp_path / "failing.f90").write_text(FAILING)
    shell(commands, tmp_path, user_env("host"))
    result = run_on_ferry(tmp_path / "a.out", cwd=tmp_path)
    assert_error(result, "present modifier")
    assert_output_is_kept(result, tmp_path)


DEVICE_POINTER = """
use iso_c_binding
use omp_lib
real, pointer :: a(:)
open (10, file='log.txt')
write (10, '(a)') 'in a file'
print '(a)', 'before'
call c_f_pointer(omp_target_alloc(40_c_size_t, 0), a, [10])
!$omp target
!$omp end target
print *, a
end
"""


def test_so_does_a_finding_that_ends_a_checked_program(tmp_path):
    require_compilers()
    (tmp_path / "pointer.f90").write_text(DEVICE_POINTER)
    shell("ferry-fc -g pointer.f90", tmp_path, user_env("host"))
    result = run([FERRY, "check", "./a.out"], cwd=tmp_path)
    assert result.returncode == 1, describe(result)
    assert_output_is_kept(result, tmp_path)
