#!/usr/bin/env python3
"""Times GCC's programs on Ferry's CPU device, beside libgomp with memory of its own. `make bench-gcc` runs this."""
import argparse
import sys
from pathlib import Path

from sides import Side
from table import Lineup, Row, add_options, print_names, print_tables


def rows(program: str, present: float, fresh: float) -> list[Row]:
    return [Row(f"{program}-{name}", description, target, program, workload=name) for name, description, target in [
        ("present", "region with 7 present arrays", present),
        ("fresh", "region that maps 7 small arrays", fresh),
        ("among-many", "7 present arrays, picked at random among 100,002 mappings", 3),
        ("threads", "7 present arrays from each of two threads, per region", 3),
        ("fortran", "7 present assumed-shape arguments", 2),
        ("data", "data region that maps 7 small arrays, around a region", None),
        ("data-present", "the same with 7 present arrays", None),
        ("sum", "parallel loop with a reduction", None),
        ("update", "update of a small array", None),
        ("remap", "exit data and enter data among 100,002 mappings", None),
        ("recount", "enter data and exit data for an array that stays present", None),
        ("scratch", "enter data, a region and exit data for the only mapped array", None),
        ("scratch-1m", "the same for a work array of 1 MiB, with no copies", None),
        ("address", "`use_device_ptr` or `host_data`", None),
        ("members", "data region for two attached pointer members", None),
        ("later", "`nowait` or `async` region, with a wait after every ten", None),
        ("halo", "Fortran: an update and a region with `nowait` or `async`, and a wait", None),
    ]]


TABLES = {"OpenMP": rows("openmp", 2, 1.5), "OpenACC": rows("openacc", 1.5, 1.2)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build", help="make's BUILD")
    options = parser.parse_args()
    if options.list:
        print_names(TABLES, options)
        return 0
    build = options.build.resolve()
    programs = build / "bench/gcc"
    if not programs.is_dir():
        sys.exit(f"{programs} is missing; `make bench-gcc` builds it")
    peer = Side("libgomp 12", programs, (programs,), "libgomp", "cpu")
    ferry = Side("Ferry", programs, (build / "lib",), "ferry", "cpu", (("LD_PRELOAD", "libferry-gcc.so"),))
    return 0 if print_tables(TABLES, Lineup([] if options.ferry_only else [peer], ferry, None), options) else 1


if __name__ == "__main__":
    sys.exit(main())
