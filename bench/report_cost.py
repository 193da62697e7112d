#!/usr/bin/env python3
"""Times a program under `ferry run` and `ferry report` in turns, and prints what the report adds."""
import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path


def time_once(ferry: str, mode: str, options: argparse.Namespace) -> float:
    begin = time.monotonic()
    result = subprocess.run([ferry, mode, "--", *options.command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                            text=True, errors="replace")
    seconds = time.monotonic() - begin
    if result.returncode != options.status:
        sys.exit(f"{result.stderr}`ferry {mode}` ended with status {result.returncode}, not {options.status}")
    if mode == "report" and "\nConstructs " not in result.stderr:
        sys.exit(f"{result.stderr}the program ran nothing on a device")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ferry", default=Path(__file__).resolve().parent.parent / "build/bin/ferry", help="the command")
    parser.add_argument("--pairs", type=int, default=9, help="of runs (default: %(default)s)")
    parser.add_argument("--status", type=int, default=0, help="that the program should end with (default: %(default)s)")
    parser.add_argument("command", nargs="+", metavar="PROGRAM", help="and its arguments, after --")
    options = parser.parse_args()
    if options.pairs < 2:
        parser.error("--pairs must be at least 2")
    times: dict[str, list[float]] = {"run": [], "report": []}
    for pair in range(options.pairs):
        for mode in sorted(times, reverse=pair % 2 == 1):
            times[mode].append(time_once(options.ferry, mode, options))
    added = [report / run - 1 for run, report in zip(times["run"], times["report"])]
    low, middle, high = statistics.quantiles(added, method="inclusive")
    print(*(f"ferry {mode} {statistics.median(seconds):.3f} s," for mode, seconds in times.items()),
          f"added {middle:.1%} (quartiles {low:.1%} and {high:.1%})")


if __name__ == "__main__":
    main()
