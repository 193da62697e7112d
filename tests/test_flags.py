"""`ferry flags`, and the faults of flang that its flags avoid."""
import re
import shutil

import pytest

from catalogue import CHECK_FLAGS
from driver_log import named, read_calls
from gpu_support import cut_out_image
from harness import BUILD, FERRY, ROOT, assert_passed, describe, ferry_env, require_tool, run
from wrapper_tools import PROJECT, architectures_in, require_compilers, shell, user_env


def flags_for(*arguments, env=None):
    return assert_passed(run([FERRY, "flags", *arguments], env)).stdout.split()


def test_flags_are_the_whole_recipe(tmp_path):
    require_compilers()
    flags = [*flags_for("HOST"), *CHECK_FLAGS, "-Werror"]
    assert_passed(run(["clang-22", "-c", ROOT / "tests/programs/launches.c", *flags], cwd=tmp_path))
    assert_passed(run(["clang-22", "launches.o", *flags], cwd=tmp_path))
    assert_passed(run([tmp_path / "a.out"], user_env(KMP_WARNINGS=0)))


@pytest.mark.parametrize("compiler", ["clang-22", "flang-22"])
@pytest.mark.parametrize("devices", ["host", "sm_80 sm_90 gfx90a gfx942", "host sm_80 sm_90 gfx90a gfx942"])
@pytest.mark.parametrize("maths", [{}, {"ROCM_PATH": "/no/such/place"}], ids=["maths", "no-maths"])
def test_no_word_repeats_or_looks_like_a_file(compiler, devices, maths):
    flags = flags_for("--compiler", compiler, "--debug", devices, env=maths)
    assert len(set(flags)) == len(flags) and all(flag.startswith("-") for flag in flags)


def test_the_documented_cmake_recipe(tmp_path):
    require_tool("cmake")
    require_compilers()
    [recipe] = re.findall(r"```cmake\n(.*?)```", (ROOT / "docs/building.md").read_text(), re.DOTALL)
    (tmp_path / "CMakeLists.txt").write_text(recipe)
    shutil.copy(ROOT / "examples/pi.c", tmp_path / "app.c")
    result = shell("cmake -B build -DCMAKE_C_COMPILER=clang-22 '-DOFFLOAD_ARCH=host;sm_90;gfx90a' -DCMAKE_BUILD_TYPE=Release\n"
                   "cmake --build build; build/app", tmp_path, user_env())
    assert "pi is 3.141592654" in result.stdout and result.stderr == ""
    assert architectures_in(tmp_path / "build/app") == {"host", "sm_90", "gfx90a"}


@pytest.mark.parametrize("compiler, same_as", [
    ("clang++-22", "clang-22"), ("CLANG-22", "clang-22"), ("/usr/bin/clang++-22", "clang-22"),
    ("/usr/lib/llvm-22/bin/clang", "clang-22"), ("/usr/lib/llvm-22/bin/flang", "flang-22"), ("flang-new-22", "flang-22")])
def test_a_compiler_has_many_names(compiler, same_as):
    require_compilers()
    assert flags_for("--compiler", compiler, "sm_90") == flags_for("--compiler", same_as, "sm_90")


@pytest.mark.parametrize("plugin, flag", [("cuda", "--offload-arch=sm_90"), ("amdgpu", "--offload-arch=gfx90a"),
                                          ("host", "-fopenmp-targets=x86_64-pc-linux-gnu")])
def test_native_is_this_machines_gpu(plugin, flag):
    assert flags_for("native", env=ferry_env(plugin))[1].startswith(flag)


@pytest.mark.parametrize("variable, below", [("ROCM_PATH", "amdgcn/bitcode"), ("ROCM_PATH", "lib/amdgcn/bitcode"),
                                             ("CONDA_PREFIX", "lib/amdgcn/bitcode")])
def test_amds_maths_is_used_where_it_is_installed(variable, below, tmp_path):
    (tmp_path / below).mkdir(parents=True)
    (tmp_path / below / "oclc_abi_version_600.bc").touch()
    result = assert_passed(run([FERRY, "flags", "gfx90a"], {variable: tmp_path}))
    flags = result.stdout.split()
    assert f"--rocm-device-lib-path={tmp_path}/{below}" in flags and "-nogpulib" not in flags and result.stderr == ""


def test_the_absence_of_amds_maths_is_named(tmp_path):
    result = assert_passed(run([FERRY, "flags", "gfx90a"], {"ROCM_PATH": tmp_path}))
    assert "-nogpulib" in result.stdout.split() and "rocm-device-libs" in result.stderr and "ROCM_PATH" in result.stderr


@pytest.mark.parametrize("arguments, complaint", [
    ("", "no architecture given"),
    ("sm90", "unknown architecture 'sm90'"),
    ("sm_90;true", "unknown architecture 'true'"),
    ("gfx90a:fast", "unknown architecture"),
    ("--compiler gcc sm_90", "unknown compiler 'gcc': it is neither clang nor flang"),
    ("--compiler /no/clang sm_90", "no such program"),
    ("--compiler flang-20 host", "its release is 20"),
    ("--compiler clang-19 sm_90", "needs clang-22"),
    ("--fast sm_90", "cannot use the option '--fast'"),
    ("--compiler clang-23 gfx90a", "clang-23 is not supported for AMD GPUs"),
])
def test_bad_requests_are_refused(arguments, complaint):
    result = run([FERRY, "flags", *arguments.split()])
    assert result.returncode > 0 and complaint in result.stderr and not result.stdout, describe(result)


def build_with_flags(source, level, devices, directory):
    require_compilers()
    (directory / "tmp").mkdir()
    result = shell(f"flang-22 -g {level} -fopenmp-version=52 $(ferry flags --compiler flang-22 {devices}) '{PROJECT / source}'",
                   directory, user_env(TMPDIR=directory / "tmp"))
    assert result.stderr == "" and list((directory / "tmp").iterdir()) == []
    return directory / "a.out"


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_what_flang_alone_cannot_build_for_a_gpu(level, tmp_path):
    program = build_with_flags("numbers.f90", level, "host sm_90 gfx90a", tmp_path)
    assert architectures_in(program) == {"host", "sm_90", "gfx90a"}
    assert_passed(run([program], user_env()))


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_constructs_that_flang_alone_gets_wrong(level, tmp_path):
    assert_passed(run([build_with_flags("constructs.f90", level, "host sm_90 gfx90a", tmp_path)], user_env()))


def test_amds_code_for_those_constructs(tmp_path):
    """No double runs it, so this reads it. LLVM's lint finds a call whose arguments do not suit the function."""
    require_compilers()
    runtime = BUILD / "lib" / "ferry" / "amdgcn-amd-amdhsa" / "libompdevice.a"
    result = shell(f"""ferry-fc -c '{PROJECT}/constructs.f90'
                       llvm-objcopy-22 --dump-section .llvm.offloading=packed constructs.o
                       /usr/lib/llvm-22/bin/llvm-offload-binary packed --image=file=kernels.bc,arch=gfx90a
                       llvm-dis-22 kernels.bc
                       llvm-link-22 --only-needed kernels.bc '{runtime}' | opt-22 -passes=lint -disable-output""",
                   tmp_path, user_env("gfx90a"))
    assert "mismatches" not in result.stderr
    calls = re.findall(r"call .*@__(?:ferry|kmpc)_(isFirstLane|critical|awaitsTurn)", (tmp_path / "kernels.ll").read_text())
    assert sorted(calls) == sorted(["isFirstLane", "critical", "awaitsTurn"] * 3)


def test_an_ordered_region_apart_from_its_loop_is_refused(tmp_path):
    require_compilers()
    (tmp_path / "apart.f90").write_text("subroutine step(n)\n!$omp declare target\n"
                                        "!$omp ordered\nn = n + 1\n!$omp end ordered\nend\n")
    result = run(["ferry-fc", "-c", "apart.f90"], user_env("host"), cwd=tmp_path)
    assert result.returncode == 1 and "`ordered` region of step_" in result.stderr, describe(result)


@pytest.mark.parametrize("around, status", [("parallel", 0), ("target parallel", 1)])
def test_copyprivate_is_refused_only_in_device_code(around, status, tmp_path):
    require_compilers()
    (tmp_path / "copy.f90").write_text(f"""subroutine copy(a)
        real :: a(9)
        !$omp target
        a = 0
        !$omp end target
        !$omp {around} private(x)
        !$omp single
        x = 7
        !$omp end single copyprivate(x)
        a(1) = x
        !$omp end {around}
        end""")
    result = run(["ferry-fc", "-O2", "-c", "copy.f90"], user_env("sm_90"), cwd=tmp_path)
    assert (result.returncode, "`copyprivate` for a device" in result.stderr) == (status, status == 1), describe(result)


def test_a_warning_is_given_once(tmp_path):
    require_compilers()
    (tmp_path / "loop.f90").write_text("real :: a(9)\ndo concurrent (i=1:9)\na(i) = i\nend do\nend\n")
    result = shell("ferry-fc -c -fdo-concurrent-to-openmp=device loop.f90", tmp_path, user_env("host,sm_90"))
    assert result.stderr.count("warning") == 1


@pytest.mark.parametrize("level", ["-O1", "-Os -gline-tables-only"])
def test_a_simd_reduction_in_a_parallel_one(level, tmp_path):
    assert_passed(run([build_with_flags("simd.f90", level, "host", tmp_path)], user_env()))


def test_the_gpu_gets_its_own_image_of_several(tmp_path):
    """The double refuses an image that its GPU cannot run, and takes the kernels from the CPU device's."""
    program = build_with_flags("simd.f90", "-O2", "host sm_80 sm_90", tmp_path)
    for sm in 80, 90:
        log = tmp_path / f"log{sm}"
        assert_passed(run([program], {**user_env(), **ferry_env("cuda"), "TEST_DRIVER_SM": sm, "TEST_DRIVER_LOG": log}))
        assert len(named(read_calls(log), "cuLaunchKernel")) == 2


def test_a_fortran_kernel_for_nvidia_calls_nothing(tmp_path):
    image = cut_out_image(build_with_flags("triad.f90", "-O2", "sm_90", tmp_path), tmp_path)
    table = assert_passed(run(["llvm-readelf-22", "--wide", "--symbols", image])).stdout
    [function] = re.findall(r" FUNC .* (\S+)$", table, re.MULTILINE)
    assert function.startswith("__omp_offloading_")
