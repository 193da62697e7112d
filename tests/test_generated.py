"""Generated programs, through the real compilers. GENERATED_SEEDS=100 runs the first hundred seeds instead of one."""
import os
import re

import pytest

from catalogue import CLANG_VERSIONS
from generator.case import Compiler
from generator.fortran import fortran_program
from generator.regions import regions_program
from generator.strided import strided_program
from harness import (BUILD, PLUGIN_TARGETS, ROOT, assert_passed, build_text, describe, locked, run, run_on_ferry,
                     ways_to_run)

SOURCES = ROOT / "tests" / "generator"
SEEDS = range(int(os.environ.get("GENERATED_SEEDS", 1)))
# The compiler, whether it passes names, and the plugin.
CLANG_BUILDS = [*((version, True, "host") for version in CLANG_VERSIONS), (19, False, "host"), (22, False, "host"),
                (23, False, "host"), (19, True, "cuda"), (19, True, "amdgpu")]


@pytest.fixture(scope="module")
def observer():
    directory = BUILD / "programs" / "generated"
    with locked(directory):
        assert_passed(run(["gcc", "-O2", "-fPIC", "-D_GNU_SOURCE", "-c", SOURCES / "observe.c", "-o", directory / "new.o"]))
        return (directory / "new.o").rename(directory / "observe.o")


def fault_in(result, case, compiler):
    """A case is right to its end, or right until it stops at a list item that the compiler is known to lose."""
    if result.returncode == 0:
        return case.first_difference(result.stdout, is_complete=True)
    if result.returncode != 1 or not case.may_refuse:
        return case.first_difference(result.stdout, is_complete=False) or "it must not stop"
    error = re.search(r"^ferry: error: (.*)(?:\n.*)*?\nferry: +fix: \w", result.stderr, re.MULTILINE)
    if not error or compiler.has_names and not case.may_refuse & set(re.findall(r"\w+", error[1])):
        return f"a refusal must name one of {case.may_refuse}, and a fix"
    return case.first_difference(result.stdout, is_complete=False)


def check_program(generated, filename, compiler, plugin, flags):
    text, cases = generated
    flags = [*flags, "-g" if compiler.has_names else "-g0", "-w"]
    if plugin == "amdgpu":
        # LLVM 19's device runtime calls a C library that is absent, unless the link optimises those calls away.
        flags.append("-Wl,--opt-level=O2")
    program = build_text(text, filename, version=compiler.version, targets=PLUGIN_TARGETS[plugin], flags=flags)
    faults = []
    for case in cases:
        for way in ways_to_run(plugin):
            result = run_on_ferry(program, case.name, plugin=plugin, env=way)
            fault = fault_in(result, case, compiler)
            if fault:
                result.stdout = ""
                faults.append(f"{case.name} {way}: {fault}\n{describe(result)}\n{case.text()[:3000]}")
                break
    if faults:
        pytest.fail(f"{len(faults)} of {len(cases)} cases fail\n" + "\n".join(faults[:3]), pytrace=False)


def clang_flags(observer, seed):
    return [observer, f"-I{SOURCES}", "-fopenmp-version=51", "-O1" if seed % 4 == 3 else "-O0"]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("version, has_names, plugin", CLANG_BUILDS)
def test_strided_updates(observer, version, has_names, plugin, seed):
    seed = 101 * seed + version
    compiler = Compiler(version, has_names, is_cpp=seed % 3 != 0)
    check_program(strided_program(seed, compiler), "strided.cpp" if compiler.is_cpp else "strided.c", compiler, plugin,
                  clang_flags(observer, seed))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("version, has_names, plugin", CLANG_BUILDS)
def test_regions(observer, version, has_names, plugin, seed):
    seed = 101 * seed + version + 50 * has_names
    lengths = [32, 64, 300] if seed % 5 == 2 and plugin == "host" else [32, 64]
    check_program(regions_program(seed, lengths), "regions.cpp", Compiler(version, has_names), plugin,
                  clang_flags(observer, seed))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("level", [0, 2])
def test_fortran_arrays(observer, level, seed):
    check_program(fortran_program(2 * seed + level // 2), "arrays.f90", Compiler(22), "host",
                  [observer, "-fopenmp-version=52", f"-O{level}"])
