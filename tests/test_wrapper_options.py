"""The wrappers with options that a compiler cannot apply to each device."""
import pytest

from harness import describe, require_tool, require_toolchain, run
from wrapper_tools import architectures_in, require_compilers, shell, user_env

SUM_IN_C = r"""
#include <stdio.h>
#include <stdlib.h>
#include "limit.h"
int main(int argc, char **argv)
{
    int *sum = calloc(1, sizeof *sum);
#pragma omp target map(sum[:1])
    for (int i = 1; i <= LIMIT; i++)
        *sum += i;
    printf("%d\n", sum[argc - 1]);
    free(sum);
}
"""
SUM_IN_FORTRAN = """
integer :: total(3)
total = 0
!$omp target teams distribute parallel do reduction(+: total)
do i = 1, 10
  total = total + i
end do
print '(i0)', total(2)
end
"""


@pytest.fixture
def project(tmp_path):
    require_compilers()
    (tmp_path / "sum.c").write_text(SUM_IN_C)
    (tmp_path / "sum.f90").write_text(SUM_IN_FORTRAN)
    (tmp_path / "limit.h").write_text("#pragma once\n#define LIMIT 10\n")
    return tmp_path


@pytest.mark.parametrize("commands", [
    "ferry-fc -g sum.f90",
    "ferry-fc -O2 -g sum.f90",
    "ferry-cc -g -gsplit-dwarf sum.c",
    "cat sum.c | ferry-cc -x c -",
    "cat sum.f90 | ferry-fc -ffree-form - -o a.out",
    "ferry-cc limit.h -o limit.h.gch; ferry-cc -include limit.h sum.c",
])
def test_it_builds_for_every_device(commands, project):
    result = shell(f"{commands}; ./a.out", project, user_env("host,sm_90,gfx90a"))
    assert (result.stdout, result.stderr) == ("55\n", "")
    assert architectures_in(project / "a.out") == {"host", "sm_90", "gfx90a"}


def test_cmakes_precompiled_headers(project):
    require_tool("cmake")
    (project / "CMakeLists.txt").write_text("cmake_minimum_required(VERSION 3.19)\nproject(sum C)\n"
                                            "add_executable(sum sum.c)\ntarget_precompile_headers(sum PRIVATE limit.h)\n")
    shell("cmake -B build", project, user_env("host", CC="ferry-cc"))
    assert shell("cmake --build build; build/sum", project, user_env("host,sm_90")).stdout.endswith("55\n")


def test_the_host_is_sanitized_and_counted(project):
    """Of the tests' compilers, clang 19 has the libraries."""
    require_toolchain(19)
    env = user_env("host", FERRY_CC="clang-19", ASAN_OPTIONS="detect_leaks=0")
    assert shell("ferry-cc -g -fsanitize=address --coverage sum.c; ./a.out", project, env).stdout == "55\n"
    assert list(project.glob("*.gcda"))
    result = run(["./a.out", "beyond"], env, cwd=project)
    assert "heap-buffer-overflow" in result.stderr, describe(result)


def test_gpu_code_is_not_instrumented(project):
    result = shell("ferry-cc -fPIC -fsanitize=address --coverage -c sum.c; ferry-cc -shared sum.o; nm sum.o", project,
                   user_env("sm_90,gfx90a"))
    assert "__asan_init" in result.stdout and "llvm_gcda" in result.stdout and result.stderr == ""


@pytest.mark.parametrize("command", ["ferry-fc -save-temps sum.f90", "ferry-cc -save-temps sum.c",
                                     "ferry-cc -include-pch limit.pch sum.c"])
def test_what_cannot_work_is_refused_by_name(command, project):
    wrapper, option, *rest = command.split()
    result = run([wrapper, option, *rest], user_env("sm_90"), cwd=project)
    assert result.returncode == 1 and result.stderr.startswith(f"{wrapper}: {option} "), describe(result)
