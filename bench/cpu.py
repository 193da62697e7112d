#!/usr/bin/env python3
"""Times Ferry beside LLVM's runtimes on the CPU device. `make bench` builds the programs and runs this."""
import argparse
import os
import shlex
import sys
from dataclasses import replace
from pathlib import Path

from cpu_rows import TABLES
from sides import Side
from table import Lineup, add_options, choose, print_names, print_tables

VERSIONS = [14, 15, 19, 22]
TOOLCHAINS = Path(os.environ.get("TOOLCHAINS")
                  or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ferry")


def llvm_side(build: Path, version: int) -> Side:
    runtime = TOOLCHAINS / f"llvm-{version}"
    return Side(f"LLVM {version}", build / f"bench/clang-{version}", (runtime / "lib", runtime / "libomp"),
                "llvm", "cpu")


def ferry_side(build: Path, version: int) -> Side:
    llvm = llvm_side(build, version)
    return Side("Ferry", llvm.programs, (build / "lib", llvm.libraries[1]), "ferry", "cpu")


def print_commands(side: Side, options: argparse.Namespace) -> None:
    search_path = shlex.quote(side.environment()["LD_LIBRARY_PATH"])
    for rows in choose(TABLES, options).values():
        for row in rows:
            print(f"env LD_LIBRARY_PATH={search_path}", shlex.join([str(side.programs / row.program), row.name]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--clang", type=int, choices=VERSIONS, default=22, help="whose programs Ferry runs")
    parser.add_argument("--llvm", type=int, choices=VERSIONS, action="append", help="a peer (default: all)")
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build", help="make's BUILD")
    parser.add_argument("--command", action="store_true", help="print how to run each workload alone, as for perf")
    options = parser.parse_args()

    build = options.build.resolve()
    ferry = ferry_side(build, options.clang)
    peers = [] if options.ferry_only else [llvm_side(build, version) for version in options.llvm or VERSIONS]
    if options.list:
        print_names(TABLES, options)
        return 0
    if options.command:
        print_commands(ferry, options)
        return 0
    for side in [ferry, *peers]:
        if not side.programs.is_dir():
            sys.exit(f"{side.programs} is missing; `make bench` builds it")
    return 0 if print_tables(TABLES, Lineup(peers, ferry, replace(ferry, label="Bound")), options) else 1


if __name__ == "__main__":
    sys.exit(main())
