"""Programs from other toolchains: LLVM's C library for GPUs, clang 23, other library names, and a site's ROCm."""
import re
import shutil
import signal

import pytest

from amdgpu_programs import build_amd, run_amd
from catalogue import CHECK_FLAGS
from driver_log import read_calls
from gpu_support import MANDATORY, QUIET, assert_error, assert_unusable, cut_out_image
from harness import (AHEAD, DRIVERS, FERRY, LIB, PLUGIN_TARGETS, ROOT, TOOLCHAINS, assert_passed, build, build_text, describe,
                     libomp_directory, require, require_toolchain, run, run_on_ferry, search_path)
from test_amdgpu_plugin import compile_code_object, run_interface

SOURCES = ROOT / "tests" / "toolchains"
GPUS = ["cuda", "amdgpu"]
WARPS = {"cuda": 32, "amdgpu": 64}


def run_case(filename, plugin, *arguments, version=22, flags=(), **variables):
    program = build(SOURCES / filename, version, PLUGIN_TARGETS[plugin], [*CHECK_FLAGS, *flags])
    return run_on_ferry(program, *arguments, plugin=plugin, env={**QUIET, **MANDATORY, **variables})


def call_host(case, plugin="amdgpu", flags=(), **options):
    return run_case("hostcalls.c", plugin, case, flags=[f"-DWARP={WARPS[plugin]}", *flags], **options)


@pytest.mark.parametrize("plugin, version, way", [
    ("cuda", 22, {}), ("cuda", 22, AHEAD), ("amdgpu", 22, AHEAD), ("amdgpu", 20, {}), ("amdgpu", 21, {})])
def test_kernels_print_through_the_host(plugin, version, way):
    result = assert_passed(call_host("prints", plugin, version=version, **way))
    lines = result.stdout.splitlines()
    assert re.fullmatch(r"-1 2\.5 \[  ab\] \(null\) a string .{80,} to reach the host 1099511627776 100%", lines[2])
    assert lines[:2] + lines[3:] == ["prints", "before", "lane 2", "no values", "-1 2.5 [ab  ] (null)  7 100%", "line", "",
                                     f"after {len(lines[2]) + 1}"]
    assert result.stderr == "error\n"


def test_kernels_allocate_through_the_host():
    assert_passed(call_host("allocates"))
    assert_error(call_host("allocates", "cuda"), "on NVIDIA GPUs only malloc works")


@pytest.mark.parametrize("plugin", GPUS)
@pytest.mark.parametrize("case, status", [("exits", 7), ("aborts", -signal.SIGABRT)])
def test_kernels_end_the_program(plugin, case, status):
    result = call_host(case, plugin, **AHEAD)
    assert (result.returncode, result.stdout) == (status, f"{case}\nbuffered\n"), describe(result)


def test_other_calls_stop_with_their_name():
    assert_error(call_host("opensFile"), "called fopen")


def test_other_releases_stop_with_their_name():
    assert_error(call_host("prints", version=19), "C library of LLVM 19")
    result = call_host("prints", "cuda", version=23, flags=["-DDOORBELL"])
    assert_error(result, "C library of LLVM 23")
    assert "before" in result.stdout


@pytest.mark.parametrize("plugin", GPUS)
def test_image_that_makes_no_call_pays_nothing(plugin, tmp_path):
    def calls_with(*flags):
        log = tmp_path / f"log{len(flags)}"
        assert_passed(run_case("silent.c", plugin, flags=flags, TEST_DRIVER_LOG=log))
        return [call.name for call in read_calls(log)]
    program = build(SOURCES / "silent.c", 22, PLUGIN_TARGETS[plugin], CHECK_FLAGS)
    assert " __llvm_rpc_client\n" in run(["nm", cut_out_image(program, tmp_path)]).stdout
    assert calls_with() == calls_with("-D__llvm_rpc_client=someOtherVariable")


def run_openmp60(plugin, case):
    return run_case("openmp60.c", plugin, case, version=23, flags=["-fopenmp-version=61"], TEST_DRIVER_DEVICES=2)


@pytest.mark.parametrize("plugin", ["host", "cuda"])
@pytest.mark.parametrize("case", ["allocatesOnTheDevice", "sharesWithTheHost", "obeysTraits"])
def test_device_allocators(plugin, case):
    assert_passed(run_openmp60(plugin, case))


def test_dyn_groupprivate():
    assert_passed(run_openmp60("cuda", "findsGroupMemory"))
    assert_error(run_openmp60("cuda", "abortsForGroupMemory"), "1048576 bytes of dynamic shared memory")


@pytest.mark.parametrize("gpu, verdict", [("gfx90a", "suits"), ("gfx942", "the image is for gfx90a,")])
def test_amd_image_of_clang_23(gpu, verdict, tmp_path):
    require_toolchain(23)
    compile_code_object(tmp_path, "gfx90a")  # for its source
    assert_passed(run([TOOLCHAINS / "clang-23" / "bin" / "clang", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib",
                       "-c", "kernel.c"], cwd=tmp_path))
    assert_passed(run(["ld.lld-22", "-shared", "kernel.o", "-o", "kernel.co"], cwd=tmp_path))
    assert b"amdhsa-unknown-gfx90a" in (tmp_path / "kernel.co").read_bytes()
    assert verdict in run_interface(tmp_path, "judgeImage", TEST_IMAGE=tmp_path / "kernel.co", TEST_HSA_TARGET=gpu).stdout


REGION = '#include "check.h"\nint main(int argc, char **argv) { beginChecks(argc, argv); }\n'


def run_needing(name, directory):
    """`ferry run` on a program whose libomptarget has another name."""
    data = build_text(REGION, flags=CHECK_FLAGS).read_bytes()
    usual = b"libomptarget.so.22.1\0"
    assert usual in data and len(name) < len(usual)
    program = directory / "program"
    program.write_bytes(data.replace(usual, name.encode().ljust(len(usual), b"\0")))
    program.chmod(0o755)
    return run([FERRY, "run", program], {"LD_LIBRARY_PATH": libomp_directory(22), "FERRY_PLUGINS": "host"})


def test_any_name_of_a_known_release_is_served(tmp_path):
    assert_passed(run_needing("libomptarget.so.22rc", tmp_path))


def test_development_builds_are_served(tmp_path):
    assert (LIB / "libomptarget.so.19.0git").samefile(LIB / "libomptarget.so")
    (tmp_path / "stub.c").write_text("void __tgt_register_lib(void) {}")
    (tmp_path / "versions").write_text("VERS1.0 { global: *; };")
    names = ["libomptarget.so.19.0git", "libomptarget.so.20.1-rc2"]
    for name in names:
        linking = f"-Wl,-soname,{name},--version-script=versions"
        assert_passed(run(["gcc", "-shared", "stub.c", linking, "-o", name], cwd=tmp_path))
    (tmp_path / "main.c").write_text('#include <dlfcn.h>\nvoid __tgt_register_lib(void);\n'
                                     'int main() { return !dlsym(0, "ferry_version") || '
                                     'dlsym(0, "__tgt_register_lib") != __tgt_register_lib; }')
    assert_passed(run(["gcc", "main.c", "-Wl,--no-as-needed,--disable-new-dtags", *reversed(names), f"-Wl,-rpath,{tmp_path}"],
                      cwd=tmp_path))
    assert_passed(run([FERRY, "run", tmp_path / "a.out"]))


def test_a_script_may_put_another_runtime_first(tmp_path):
    (tmp_path / "main.c").write_text("int main(void) { return 0; }")
    for name in ["libomptarget.so", "libomptarget.so.22.1"]:
        assert_passed(run(["gcc", "-shared", "main.c", "-o", name], cwd=tmp_path))
    program, env = build_text(REGION, flags=CHECK_FLAGS), {"LD_LIBRARY_PATH": libomp_directory(22), "FERRY_PLUGINS": "host"}
    added = run([FERRY, "run", "sh", "-c", 'LD_LIBRARY_PATH="$1:$LD_LIBRARY_PATH" exec "$0"', program, tmp_path], env)
    assert not assert_passed(added).stderr
    overwritten = run([FERRY, "run", "env", f"LD_LIBRARY_PATH={tmp_path}:{libomp_directory(22)}", program], env)
    assert overwritten.returncode and overwritten.stderr.count("has lost Ferry's directory") == 1, describe(overwritten)


def test_unknown_release_is_named(tmp_path):
    result = run_needing("libomptarget.so.31.1", tmp_path)
    assert result.returncode == 127 and "needs libomptarget.so.31.1, which is from a release of LLVM that" in result.stderr


@pytest.mark.parametrize("library, vendor", [("libacccuda.so", "nvfortran"), ("libcrayacc_amdgpu.so", "Cray")])
def test_vendor_runtimes_are_named(library, vendor, tmp_path):
    (tmp_path / "main.c").write_text("int main(void) { return 0; }")
    assert_passed(run(["gcc", "-shared", "main.c", "-o", library], cwd=tmp_path))
    assert_passed(run(["gcc", "main.c", "-Wl,--no-as-needed", "-L.", f"-l:{library}"], cwd=tmp_path))
    result = assert_passed(run([FERRY, "run", tmp_path / "a.out"], {"LD_LIBRARY_PATH": tmp_path}))
    assert len(result.stderr.splitlines()) == 1 and "does not serve" in result.stderr and vendor in result.stderr


def test_intel_compilers_are_named():
    program = build_text('__asm__(".ident \\"Intel(R) oneAPI DPC++/C++ Compiler 2025.0.0\\"");\n' + REGION,
                         flags=[*CHECK_FLAGS, "-g0"])
    unsigned = program.with_name("unsigned")
    unsigned.write_bytes(program.read_bytes().replace(b"clang version", b"other version"))
    unsigned.chmod(0o755)
    assert_error(run_on_ferry(unsigned, env=MANDATORY), "does not serve Intel's icx")


def run_with_rocm(root, *path, **variables):
    env = {"LD_LIBRARY_PATH": search_path(LIB, *path, libomp_directory(19)), "FERRY_PLUGINS": "amdgpu", "ROCM_PATH": root}
    return run([build_amd("mishaps.c"), "oneRegion"], {**env, **variables})


def test_runtime_is_found_in_rocm_path(tmp_path):
    build_amd("mishaps.c")
    library = tmp_path / "lib" / "libhsa-runtime64.so.1.14.60200"
    library.parent.mkdir()
    shutil.copy(DRIVERS / "libhsa-runtime64.so.1", library)
    library.with_name("libhsa-runtime64.so.1").symlink_to(library.name)
    assert assert_passed(run_with_rocm(f"{tmp_path}/")).stdout.endswith("device\n")
    failing = {"TEST_DRIVER_FAIL": "hsa_executable_freeze", **MANDATORY}
    assert_error(run_with_rocm(tmp_path, **failing), str(library))
    assert_error(run_with_rocm(tmp_path, DRIVERS, **failing), str(DRIVERS))


def test_symbols_of_a_recent_rocm():
    root = TOOLCHAINS / "rocr"
    require((root / ".complete").exists(), "conda-forge's rocr-runtime is not installed (scripts/setup test)")
    result = assert_passed(run_with_rocm(root, ROCR_VISIBLE_DEVICES=""))
    assert "lists no GPU" in result.stderr or f"in {root}/lib/libhsa-runtime64.so.1." in result.stderr, describe(result)
    assert "too old" not in result.stderr


@pytest.mark.parametrize("interface", [0, 4])
def test_code_object_6_needs_a_recent_rocm(interface):
    program = build_amd("mishaps.c", flags=["-mcode-object-version=6"])
    assert_unusable(lambda **env: run_amd(program, "oneRegion", TEST_HSA_INTERFACE=interface, **env),
                    "needs ROCm 6.2", "libhsa-runtime64.so.1 is older", "-mcode-object-version=5")
    assert assert_passed(run_amd(build_amd("mishaps.c"), "oneRegion", TEST_HSA_INTERFACE=interface)).stdout.endswith("device\n")


@pytest.mark.parametrize("case, xnack", [("fillsOrdinaryMemory", 1), ("locksForTwoGpus", 0)])
def test_ordinary_memory_on_amd(case, xnack):
    result = assert_passed(run_case("memory.c", "amdgpu", case, HSA_XNACK=xnack, TEST_DRIVER_DEVICES=2))
    assert not result.stderr
