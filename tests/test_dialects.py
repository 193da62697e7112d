"""A library's dialect comes from what its compiler wrote, and one that Ferry does not know is refused by name."""
import re

import pytest

from harness import (CHECK_FLAGS, PLUGIN_TARGETS, PROGRAMS, assert_passed, build, build_text, describe, run, run_on_ferry,
                     ferry_env, version_of)

OBSERVED = PROGRAMS / "driven" / "observed.c"


def run_edited(program, edit, tmp_path, plugin="host"):
    edited = tmp_path / "edited"
    edited.write_bytes(edit(program.read_bytes()))
    edited.chmod(0o755)
    assert edited.read_bytes() != program.read_bytes()
    return run([edited], {**ferry_env(plugin, version_of(program)), "OMP_TARGET_OFFLOAD": "mandatory"})


def assert_refused(result, words):
    assert result.returncode == 1 and words in result.stderr and result.stdout == "", describe(result)


@pytest.mark.parametrize("signature, name", [(b"clang version 24", "clang 24"), (b"clang version 13", "clang 13"),
                                             (b"flang version 23", "flang 23")])
def test_unknown_compiler(signature, name, tmp_path):
    program = build(OBSERVED, flags=CHECK_FLAGS)
    assert_refused(run_edited(program, lambda code: code.replace(b"clang version 22", signature), tmp_path),
                   f"{name} is not supported")


def test_an_nvidia_image_is_told_by_the_hosts_signature(tmp_path):
    program = build(OBSERVED, 19, "sm_90", CHECK_FLAGS)
    result = run_edited(program, lambda code: code.replace(b"clang version 19", b"clang version 24"), tmp_path, "cuda")
    assert_refused(result, "clang 24 is not supported")


def test_without_a_signature_only_a_launch_with_one_reading_runs():
    def run_unsigned(version):
        return run_on_ferry(build(OBSERVED, version, flags=[*CHECK_FLAGS, "-fno-ident"]))

    assert assert_passed(run_unsigned(19)).stdout.startswith("device")
    assert_refused(run_unsigned(18), "-fno-ident")


@pytest.mark.parametrize("plugin", ["cuda", "amdgpu"])
@pytest.mark.parametrize("mode", [4, 5, 7, 8])
def test_unknown_kernel_mode(plugin, mode, tmp_path):
    """The clause gives the kernel's record a number by which to find it."""
    program = build_text("""
        int main(void)
        {
            int values[8];
        #pragma omp target teams distribute parallel for num_teams(12345) map(from : values)
            for (int i = 0; i < 8; i++)
                values[i] = i;
            return values[7] != 7;
        }
    """, version=19, targets=PLUGIN_TARGETS[plugin])
    record = re.compile(rb"\x02(.{9}\x39\x30\0\0\x39\x30\0\0)", re.DOTALL)
    result = run_edited(program, lambda code: record.sub(lambda found: bytes([mode]) + found[1], code), tmp_path, plugin)
    assert_refused(result, f"execution mode {mode} is not supported")


def test_c_beside_fortran_is_read_as_c(tmp_path):
    """The C array begins with a whole, valid descriptor."""
    in_c = build_text("""
        #include <omp.h>
        int isRightInC(void)
        {
            long words[6] = {(long)words, 8, 20240719 + (1L << 32), 1, 1, 8}, *pointer = words;
            int isRight;
        #pragma omp target data map(always, to : pointer[0 : 6]) use_device_ptr(pointer)
            isRight = pointer == omp_get_mapped_ptr(words, 0) && pointer != words;
            return isRight;
        }
    """, flags=["-c"], name="in_c.o")
    main = tmp_path / "main.f90"
    main.write_text("""
        program main
          use checks
          interface
            integer function is_right_in_c() bind(c, name='isRightInC')
            end function
          end interface
          integer, target :: c(3, 3) = 1
          integer, pointer :: row(:)
          call begin_checks()
          call check(is_right_in_c() == 1, 'C')
          row => c(2, :)
          !$omp target data map(to: c)
          c = 0
          !$omp target update from(row)
          !$omp end target data
          call check(sum(c) == 3 .and. all(row == 1), 'Fortran')
        end program
    """)
    assert_passed(run_on_ferry(build([PROGRAMS / "fortran" / "checks.f90", main], flags=["-fopenmp-version=52", in_c])))
