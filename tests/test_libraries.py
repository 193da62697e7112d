"""Ferry as a shared library, and device code in the shared libraries of several compilers."""
import re
import sys

import pytest

from catalogue import DEBIAN_VERSIONS
from harness import (CHECK_FLAGS, CLANG_VERSIONS, LIB, PLUGIN_TARGETS, PROGRAMS, TOOLCHAINS, assert_passed,
                     assert_passes_both_ways, build, build_text, ferry_env, libomp_directory, require_toolchain, run,
                     run_on_ferry, search_path)

LOADER = PROGRAMS / "driven" / "loader.c"


def library(version):
    flags = [*CHECK_FLAGS, "-shared", "-fPIC", "-Wl,-Bsymbolic"]
    return build(PROGRAMS / "driven" / "library.cpp", version, flags=flags, name=f"library{version}.so")


@pytest.fixture(scope="module")
def plain_loader(tmp_path_factory):
    program = tmp_path_factory.mktemp("loader") / "loader"
    assert_passed(run(["gcc", "-pthread", LOADER, "-o", program]))
    return program


def numbers_after(word, result):
    return [int(number) for number in re.findall(rf"^{word} (\d+)$", assert_passed(result).stdout, re.MULTILINE)]


def assert_mixed(result, versions, sign):
    expected = [1000 * version + 2 for version in versions]
    assert numbers_after("called", result) == expected
    assert f"values {sign * 2 * len(versions)} {2 * len(versions)}\n" in result.stdout
    assert sorted(numbers_after("destroyed", result)) == sorted(expected)


@pytest.mark.parametrize("versions", [DEBIAN_VERSIONS, DEBIAN_VERSIONS[::-1], [23]], ids=str)
def test_compilers_mix_in_a_program_without_openmp(plain_loader, versions):
    assert_mixed(run_on_ferry(plain_loader, "mix", *map(library, versions)), versions, 1)


@pytest.mark.parametrize("versions", [CLANG_VERSIONS, CLANG_VERSIONS[::-1]], ids=str)
def test_all_compilers_mix_on_one_libomp(plain_loader, versions, tmp_path):
    """conda-forge's ask for libomp by another name than Debian's, and two of those cannot share a process."""
    libraries = [library(version) for version in versions]
    for name in ("libomp.so", "libomp.so.5"):
        (tmp_path / name).symlink_to(libomp_directory(23) / "libomp.so")
    result = run_on_ferry(plain_loader, "mix", *libraries, env={"LD_LIBRARY_PATH": search_path(LIB, tmp_path)})
    assert_mixed(result, versions, 1)


@pytest.mark.parametrize("linked", [False, True], ids=["opened", "linked"])
def test_compilers_mix_in_an_openmp_program(linked):
    libraries = [library(version) for version in DEBIAN_VERSIONS]
    flags = [*CHECK_FLAGS, *(["-Wl,--no-as-needed,--allow-shlib-undefined", *libraries] if linked else [])]
    assert_mixed(run_on_ferry(build(LOADER, flags=flags), "mix", *libraries), DEBIAN_VERSIONS, -1)


@pytest.mark.parametrize("versions", [[14], [16], [22], [23], DEBIAN_VERSIONS], ids=str)
def test_reopened_library_starts_afresh(plain_loader, versions):
    result = run_on_ferry(plain_loader, "reopen", *map(library, versions))
    expected = [1000 * version + 1 for version in versions] * 3
    assert numbers_after("called", result) == expected and numbers_after("destroyed", result) == expected


def test_threads_open_and_close_libraries_while_others_offload(plain_loader):
    result = run_on_ferry(plain_loader, "race", *map(library, DEBIAN_VERSIONS))
    destroyed = numbers_after("destroyed", result)
    for version in DEBIAN_VERSIONS:
        assert sum(number % 1000 for number in destroyed if number // 1000 == version) == 200


def test_python_loads_device_code():
    script = """if True:
        import ctypes, sys
        values = (ctypes.c_int * 3)(1, 2, 3)
        for path in sys.argv[1:]:
            print("called", ctypes.CDLL(path).addOne(values, 3), flush=True)
        assert list(values) == [3, 4, 5]
    """
    result = run([sys.executable, "-c", script, library(15), library(22)], ferry_env())
    assert numbers_after("called", result) == [15001, 22001]


def test_rdynamic_keeps_host_and_device_variables_apart():
    for version in (14, 16, 22):
        assert_passed(run_on_ferry(build(PROGRAMS / "globals.c", version, flags=[*CHECK_FLAGS, "-rdynamic"])))


@pytest.mark.parametrize("plugin, version", [("host", 14), ("host", 22), ("cuda", 19), ("amdgpu", 22)])
def test_variable_that_two_libraries_define_is_one_variable(plugin, version):
    source, targets = PROGRAMS / "driven" / "duplicates.cpp", PLUGIN_TARGETS[plugin]
    flags = [*CHECK_FLAGS, "-std=c++17"]
    shared = build(source, version, targets, [*flags, "-DLIBRARY", "-shared", "-fPIC"], name="duplicates.so")
    program = build(source, version, targets, [*flags, "-rdynamic"])
    for case in re.findall(r"RUN\((\w+)\)", source.read_text()):
        assert_passes_both_ways(program, case, shared, plugin=plugin)


def exports(path):
    return set(re.findall(r" [TW] (\w+)@@VERS1\.0$", assert_passed(run(["nm", "-D", path])).stdout, re.MULTILINE))


def test_every_export_of_llvm_22_is_there():
    require_toolchain(22)
    wanted = exports(TOOLCHAINS / "llvm-22" / "lib" / "libomptarget.so")
    assert len(wanted) > 70 and wanted - exports(LIB / "libomptarget.so") == set()


def test_every_soname_is_the_same_file():
    for suffix in ("15", "16", "17", "18.1", "19.1", "20.1", "21.1", "22.1", "23.1"):
        assert (LIB / f"libomptarget.so.{suffix}").samefile(LIB / "libomptarget.so")


def test_nothing_links_llvm_libomp_or_a_vendor_library():
    for path in [LIB / "libomptarget.so", *(LIB / "ferry").glob("libferry-*.so")]:
        needed = re.findall(r"NEEDED.*\[(.*)\]", assert_passed(run(["readelf", "-d", path])).stdout)
        assert "libc.so.6" in needed and not re.search(r"LLVM|stdc\+\+|libomp|cuda|hsa", " ".join(needed))


@pytest.mark.parametrize("function", ["__tgt_activate_record_replay", "__tgt_target_kernel_replay", "llvmLaunchKernel"])
def test_absent_feature_refuses_by_name(function):
    program = build_text("""
        #include "check.h"
        int main(int argc, char **argv)
        {
            beginChecks(argc, argv);
            return ((int (*)(void))dlsym(RTLD_DEFAULT, argv[1]))() != 0;
        }
    """, flags=CHECK_FLAGS)
    result = run_on_ferry(program, function)
    assert result.returncode == 1 and result.stderr.startswith("ferry: ") and function in result.stderr
