"""Runs the GPU kit: Ferry's tests, then Ferry beside LLVM 19 and beside the bare driver."""
import argparse
import ctypes
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Optional

from gpu_rows import GCC, HARDWARE_TABLES, TABLES
from sides import Side
from table import Lineup, Row, add_options, choose, print_names, print_tables

KIT = Path(__file__).resolve().parent.parent
STARTED = time.monotonic()
TEST_SECONDS = 45
TESTS_AT_ONCE = 4
# Even when programs hang, the kit ends within eight minutes.
TESTS_DEADLINE = STARTED + 240
ROWS_DEADLINE = STARTED + 380
# LLVM 19 opens the drivers by names that only development packages provide.
DRIVERS = {"cuda": ("libcuda.so.1", "libcuda.so"), "amdgpu": ("libhsa-runtime64.so.1", "libhsa-runtime64.so")}
# In a kit with twins LLVM numbers its four CPU devices first.
LLVM_DEVICE_AFTER_TWINS = "4"


def unpack(archive: str, directory: Path) -> None:
    """Into a directory of its own making, so that a half-unpacked one is never taken for whole."""
    if not directory.exists():
        partial = tempfile.mkdtemp(dir=directory.parent)
        subprocess.run(["tar", "-xf", KIT / archive, "-I", "xz -T0", "-C", partial], check=True)
        os.rename(partial, directory)


def link_driver(plugin: str, directory: Path) -> None:
    installed, wanted = DRIVERS[plugin]
    try:
        library = ctypes.CDLL(installed)
    except OSError as error:
        sys.exit(f"this machine has no GPU driver for the kit's {plugin} programs: {error}")
    found = ctypes.create_string_buffer(4096)
    origin = 6  # RTLD_DI_ORIGIN
    ctypes.CDLL(None).dlinfo(ctypes.c_void_p(library._handle), origin, found)
    (directory / wanted).unlink(missing_ok=True)
    (directory / wanted).symlink_to(Path(os.fsdecode(found.value)).resolve() / installed)


def is_on_stand_in(plugin: str) -> bool:
    """Whether the driver is that of `make paced-driver`."""
    try:
        return hasattr(ctypes.CDLL(DRIVERS[plugin][0]), "isPacedStandIn")
    except OSError:
        return False


def line_up(manifest: dict, work: Path) -> Lineup:
    programs, common = work / "ferry/programs", work / "ferry/common"
    processor = "stand-in" if is_on_stand_in(manifest["plugin"]) else "cpu" if manifest["twins"] else "gpu"
    ferry = Side("Ferry", programs, (work / "ferry/lib", common), "ferry", processor,
                 (("FERRY_PLUGINS", manifest["plugin"]),))
    llvm = Side("LLVM 19", programs, (work / "llvm", common), "llvm", processor,
                (("OMP_DEFAULT_DEVICE", LLVM_DEVICE_AFTER_TWINS),) if manifest["twins"] else ())
    limit = Side("Driver API", programs, (), "driver", "gpu") if (programs / "limit").exists() else None
    return Lineup([llvm], ferry, limit, "limit", keeps_programs=True, deadline=ROWS_DEADLINE)


def with_setting(side: Side, label: str, name: str, value: str) -> Side:
    return replace(side, label=label, variables=(*side.variables, (name, value)))


def running_ahead(ferry: Side) -> Side:
    return with_setting(ferry, "With `--ahead`", "FERRY_RUN_AHEAD", "on")


def line_up_by_title(lineup: Lineup, ledgers: str) -> dict[str, Lineup]:
    """For the tables that do not compare Ferry as it comes with LLVM."""
    ferry = lineup.ferry
    against_itself = replace(lineup, peers=[], bound=ferry, bound_program=None)
    libgomp = Side("libgomp 12", ferry.programs, (ferry.programs.parent / "libgomp", *ferry.libraries[1:]), "libgomp", "gpu")
    preloaded = replace(with_setting(ferry, "Ferry", "LD_PRELOAD", "libferry-gcc.so"), processor="gpu")
    return {"GCC": replace(lineup, peers=[libgomp] if lineup.peers else [], ferry=preloaded, bound=None),
            "Ahead": replace(lineup, peers=[*lineup.peers, ferry], ferry=running_ahead(ferry)),
            "Fortran": replace(against_itself, bound=replace(ferry, label="In C")),
            "Tracing": replace(against_itself, bound=replace(ferry, label="Callbacks alone")),
            "Report": replace(against_itself, ferry=with_setting(ferry, "With a report", "FERRY_REPORT_DIRECTORY", ledgers))}


def run_test(side: Side, test: dict) -> Optional[str]:
    """Returns what went wrong."""
    seconds = min(TEST_SECONDS, TESTS_DEADLINE - time.monotonic())
    if seconds <= 0:
        return "not run: the tests' time is used up"
    environment = side.environment()
    del environment["OMP_TARGET_OFFLOAD"]  # the tests prove for themselves where they run
    try:
        result = subprocess.run([side.programs / "tests" / test["name"]], env={**environment, **test["env"]},
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                timeout=seconds)
        verdict, output = f"status {result.returncode}" if result.returncode else None, result.stdout
    except subprocess.TimeoutExpired as timeout:
        verdict, output = f"no end after {seconds:.0f} s", timeout.output or b""
    last_lines = output.decode(errors="replace").splitlines()[-4:]
    return verdict and "\n    ".join([verdict, *(line[:240] for line in last_lines)])


def run_in_both_modes(ferry: Side, test: dict) -> Optional[str]:
    problem = run_test(ferry, test)
    if problem:
        return problem
    problem = run_test(running_ahead(ferry), test)
    return problem and f"with --ahead: {problem}"


def run_tests(side: Side, tests: list[dict]) -> bool:
    with ThreadPoolExecutor(TESTS_AT_ONCE) as pool:
        problems = list(pool.map(lambda test: run_in_both_modes(side, test), tests))
    failed = [f"- `{test['name']}`: {problem}" for test, problem in zip(tests, problems) if problem]
    print("### Tests\n", *failed, f"{len(tests) - len(failed)} passed, {len(failed)} failed\n", sep="\n", flush=True)
    return not failed


def print_devices(side: Side, manifest: dict) -> None:
    twins = ", with x86-64 twins: for a driver double, so the times mean nothing" if manifest["twins"] else ""
    paced = ", on the paced stand-in, which is NOT A GPU and runs no kernel" if side.processor == "stand-in" else ""
    print(f"Programs for {manifest['arch']}{twins}{paced}\n", flush=True)
    subprocess.run([side.programs.parent / "bin/ferry", "devices"], env=side.environment(), timeout=TEST_SECONDS)
    print()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    add_options(parser)
    parser.add_argument("--tests", nargs="*", metavar="TEST", help="run these tests, or all, and only the named workloads")
    parser.add_argument("--unpack", type=Path, metavar="DIRECTORY",
                        help="unpack there and keep it for later runs; it gets on-ferry and on-llvm, to run any program")
    parser.add_argument("--unpack-only", action="store_true", help="stop after unpacking")
    return parser.parse_args()


def write_launcher(path: Path, side: Side) -> None:
    variables = {"OMP_TARGET_OFFLOAD": "mandatory", **dict(side.variables)}
    search_path = shlex.quote(":".join(map(str, side.libraries)))
    path.write_text(f'#!/usr/bin/env bash\nLD_LIBRARY_PATH={search_path}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}} '
                    + " ".join(f"{name}={value}" for name, value in variables.items()) + ' exec "$@"\n')
    path.chmod(0o755)


def choose_tests(tests: list[dict], names: Optional[list[str]]) -> list[dict]:
    for name in set(names or []) - {test["name"] for test in tests}:
        sys.exit(f"no test is called '{name}'; --list shows the names")
    return [test for test in tests if not names or test["name"] in names]


def tables_of(manifest: dict) -> dict[str, list[Row]]:
    has_gcc = manifest["gcc"] and not is_on_stand_in(manifest["plugin"])
    return {**(TABLES if manifest["twins"] else HARDWARE_TABLES), **({"GCC": GCC} if has_gcc else {})}


def run_kit(options: argparse.Namespace, manifest: dict, work: Path) -> bool:
    wants_all = options.tests is None and not options.names
    tests = choose_tests(manifest["tests"], options.tests) if wants_all or options.tests is not None else []
    benchmarks = (wants_all or options.names) and choose(tables_of(manifest), options)
    if (work / "ferry/programs/gpu").exists():  # from an earlier kit
        shutil.rmtree(work / "ferry")
    unpack("ferry.tar.xz", work / "ferry")
    lineup = line_up(manifest, work)
    if options.unpack or (benchmarks and not options.ferry_only):
        unpack("llvm.tar.xz", work / "llvm")
        link_driver(manifest["plugin"], work / "llvm")
        write_launcher(work / "on-llvm", lineup.peers[0])
        write_launcher(work / "on-ferry", lineup.ferry)
    if options.unpack_only:
        return True
    print_devices(lineup.ferry, manifest)
    passed = not tests or run_tests(lineup.ferry, tests)
    if benchmarks:
        with tempfile.TemporaryDirectory(prefix="ferry-ledgers-") as ledgers:
            lineup = replace(lineup, peers=[]) if options.ferry_only else lineup
            passed &= print_tables(tables_of(manifest), lineup, options, line_up_by_title(lineup, ledgers))
    return passed


def main() -> int:
    options = parse_options()
    if options.unpack_only and not options.unpack:
        sys.exit("--unpack-only needs --unpack DIRECTORY")
    manifest = json.loads((KIT / "manifest.json").read_text())
    if options.list:
        print("### Tests\n", *(test["name"] for test in manifest["tests"]), "", sep="\n")
        print_names(tables_of(manifest), options)
        return 0
    with tempfile.TemporaryDirectory(prefix="ferry-kit-") as scratch:
        work = (options.unpack or Path(scratch)).resolve()
        work.mkdir(parents=True, exist_ok=True)
        return 0 if run_kit(options, manifest, work) else 1


if __name__ == "__main__":
    sys.exit(main())
