"""ferry-cc, ferry-c++ and ferry-fc, under the build systems that projects have."""
import os
import shlex
import shutil

import pytest

from catalogue import CONDA_VERSIONS
from harness import BUILD, ROOT, TOOLCHAINS, assert_passed, describe, require_tool, require_toolchain, run, search_path
from wrapper_tools import PROJECT, architectures_in, require_compilers, shell, user_env

COMPILERS = {"CC": "ferry-cc", "CXX": "ferry-c++", "FC": "ferry-fc"}
RIGHT_ANSWER = "49\n"


@pytest.fixture
def project(tmp_path):
    require_compilers()
    return shutil.copytree(PROJECT, tmp_path / "project")


def shown(*command, **settings):
    return shlex.split(assert_passed(run([*command, "--show"], user_env(**settings))).stdout)


def test_cmake_with_three_languages_and_spaces_in_every_path(project, tmp_path):
    require_tool("cmake")
    tree = tmp_path / "ferry's tree"
    for part in "bin", "lib":
        shutil.copytree(BUILD / part, tree / part, symlinks=True)
    project = project.rename(tmp_path / "my project")
    # The checks of the compilers are quicker for one device.
    shell("cmake -B 'the build' -DCMAKE_BUILD_TYPE=RelWithDebInfo", project, user_env("host", tree, **COMPILERS))
    result = shell("cmake --build 'the build'; 'the build/mixed'", project, user_env("host,sm_90", tree))
    assert result.stdout.endswith(RIGHT_ANSWER) and result.stderr == ""
    for built in "mixed", "libscale.so":
        assert architectures_in(project / "the build" / built) == {"host", "sm_90"}


def test_autotools_with_shared_libraries(project):
    require_tool("autoreconf")
    require_tool("libtoolize")
    shell("autoreconf -i; ./configure", project, user_env("host", **COMPILERS))
    assert shell("make; ./mixed", project, user_env("host gfx90a")).stdout.endswith(RIGHT_ANSWER)
    assert architectures_in(project / ".libs/libshift.so") == {"host", "gfx90a"}


def test_static_libraries_under_a_main_without_offloading(project):
    """As many Makefiles do, it links without the -O0 -g that it compiled with."""
    (project / "plain.c").write_text("double scale(double), shift(double); int main(void) { return shift(scale(3)) < 6.9; }")
    result = shell("ferry-cc -Wall -Werror -O0 -g -c scale.c; ferry-fc -O0 -g -c shift.f90; ar rc libboth.a scale.o shift.o\n"
                   "cc -c plain.c; ferry-fc plain.o -L. -lboth; ./a.out", project, user_env("host sm_80 sm_90 gfx90a"))
    assert result.stderr == "" and architectures_in(project / "a.out") == {"host", "sm_80", "sm_90", "gfx90a"}


def test_a_debug_build_prints_no_warning(project):
    assert shell("ferry-cc -O0 -g -shared -fPIC scale.c -lm", project, user_env("sm_90 gfx90a")).stderr == ""


def test_under_mpis_wrappers(project):
    require_tool("mpifort")
    env = user_env("host,sm_90", MPICH_FC="ferry-fc", MPICH_CC="ferry-cc")
    assert shell("mpifort -g ranks.f90; mpiexec -n 2 ./a.out", project, env).stdout == "21\n"
    assert "pi is 3.141592654" in shell(f"mpicc -O2 '{ROOT}/examples/pi.c'; ./a.out", project, env).stdout


@pytest.mark.parametrize("typed", ["host,sm_90,gfx90a", " Host, SM_90  GFX90A ", "cpu;sm_90;gfx90a;",
                                   '"host sm_90 sm_90 gfx90a"\r'])
def test_the_devices_as_people_type_them(typed):
    require_compilers()
    flags = assert_passed(run(["ferry", "flags", "host", "sm_90", "gfx90a"], user_env())).stdout.split()
    assert shown("ferry-cc", architectures=typed) == ["clang-22", *flags]


@pytest.mark.parametrize("setting, flags, devices", [
    (None, "", "host"),
    (None, "--offload-arch=sm_80,gfx942", "sm_80,gfx942"),
    (None, "-fopenmp-targets=nvptx64-nvidia-cuda -Xopenmp-target=nvptx64-nvidia-cuda -march=sm_80", "sm_80"),
    ("", "-fopenmp-targets=x86_64-pc-linux-gnu --offload-arch=", "host"),
    ("host", "--offload-arch=sm_80", "host"),
])
def test_the_commands_own_devices_count_unless_others_are_set(setting, flags, devices):
    require_compilers()
    command = shown("ferry-fc", "-c", "it's here.f90", *flags.split(), architectures=setting)
    assert f"--ferry-devices={devices}" in command and command[-2:] == ["-c", "it's here.f90"]


def test_only_a_link_warns_that_native_is_the_cpu():
    require_compilers()
    assert run(["ferry-cc", "--show", "-c", "a.c"], user_env()).stderr == ""
    assert "no GPU was found" in run(["ferry-cc", "--show", "a.o"], user_env()).stderr


def test_questions_and_plain_builds_go_straight_to_the_compiler():
    require_compilers()
    assert "clang version 22" in assert_passed(run(["ferry-c++", "-v"], user_env())).stderr
    assert shown("ferry-cc", "-fno-openmp", "a.c") == ["clang-22", "-fno-openmp", "a.c"]


@pytest.mark.parametrize("command", ["ferry-cc -E -", "ferry-fc -cpp -E -"])
def test_preprocessing_standard_input(command, project):
    assert "version 202" in shell(f"echo version _OPENMP | {command}", project, user_env("host,sm_90")).stdout


def test_an_error_in_the_source_is_given_once(project):
    (project / "bad.f90").write_text("implicit none\nx = 1\nend\n")
    result = run(["ferry-fc", "-c", "bad.f90"], user_env("host,sm_90"), cwd=project)
    assert result.returncode == 1 and result.stderr.count("No explicit type declared for 'x'") == 1, describe(result)


@pytest.mark.parametrize("wrapper, settings, complaint", [
    ("ferry-cc", {"FERRY_ARCH": "host,h100"}, "unknown architecture 'h100' in FERRY_ARCH"),
    ("ferry-cc", {"FERRY_CC": "gcc"}, "cannot use FERRY_CC='gcc': it is neither clang nor flang"),
    ("ferry-cc", {"FERRY_CC": "ferry-cc"}, "leads back to this wrapper"),
    ("ferry-fc", {"FERRY_FC": "clang-22"}, "it is not flang"),
    ("ferry-c++", {"FERRY_CXX": "clang++-19", "FERRY_ARCH": "sm_90"}, "clang++-19 is release 19"),
    ("ferry-fc", {"PATH": BUILD / "bin"}, "no flang of release 22 is on PATH"),
])
def test_bad_settings_are_named(wrapper, settings, complaint):
    result = run([wrapper, "-c", "a.c"], {**user_env(), **settings})
    assert result.returncode == 1 and complaint in result.stderr, describe(result)


def path_without(directory, *prefixes):
    """A directory with every program of /usr/bin but those."""
    directory.mkdir()
    for name in os.listdir("/usr/bin"):
        if not name.startswith(prefixes):
            (directory / name).symlink_to(f"/usr/bin/{name}")
    return {"PATH": directory, "BUILD": BUILD}


@pytest.mark.parametrize("version", [15, 18, 19])
def test_the_demo_uses_the_clang_that_is_there(version, tmp_path):
    require_toolchain(version)
    env = path_without(tmp_path / "bin", "apt", "dpkg", "clang")
    if version in CONDA_VERSIONS:
        env["PATH"] = search_path(env["PATH"], TOOLCHAINS / f"clang-{version}/bin")
    else:
        (tmp_path / "bin/clang").symlink_to(f"/usr/bin/clang-{version}")
    assert "goes on with what is here" in assert_passed(run([ROOT / "scripts/demo", "prepare"], env)).stdout
    (tmp_path / "build").mkdir()
    (tmp_path / "build/bin").symlink_to(BUILD / "bin")
    result = assert_passed(run([ROOT / "scripts/demo", "run"], {**env, "BUILD": tmp_path / "build"}))
    assert result.stdout.endswith("pi is 3.141592654, computed on device 0 of 4\n")


def test_the_demo_names_what_to_install(tmp_path):
    env = path_without(tmp_path / "bin", "apt", "dpkg", "clang")
    result = run([ROOT / "scripts/demo", "prepare"], {**env, "CPPFLAGS": "-nostdinc"})
    assert result.returncode == 1 and "cannot find jansson.h; install jansson-devel" in result.stderr
    result = run([ROOT / "scripts/demo", "run"], {**env, "BUILD": tmp_path})
    assert result.returncode == 1 and "Install clang 14 to 23" in result.stderr
