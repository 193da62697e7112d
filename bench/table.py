"""Compares Ferry with its peers row by row, and prints Markdown tables."""
import argparse
import fnmatch
import math
import sys
import time
from dataclasses import dataclass
from typing import Iterable, Optional

from sides import Job, Result, Servers, Side, measure


@dataclass(frozen=True)
class Row:
    """A workload and its target, which is met by either the speed-up or the nearness to the bound."""
    name: str
    description: str
    speedup: Optional[float]       # over the fastest peer
    program: str = "plain"
    bound: Optional[str] = None    # a workload that does the same with no offload runtime
    slack: Optional[float] = None  # the largest multiple of the bound that meets the target
    unit: str = "ns"
    has_peers: bool = True
    is_heavy: bool = False         # left out of a quick run
    ferry_program: Optional[str] = None  # if Ferry runs another build of the workload than its peers
    workload: Optional[str] = None       # if not called as the row is


@dataclass(frozen=True)
class Lineup:
    peers: list[Side]
    ferry: Side
    bound: Optional[Side]
    bound_program: Optional[str] = None  # if not the row's own
    keeps_programs: bool = False         # from row to row; otherwise each row starts with a fresh heap
    deadline: float = math.inf           # by time.monotonic(); no row starts after it


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help="names or patterns of workloads or tables")
    parser.add_argument("--list", action="store_true", help="list the workloads")
    parser.add_argument("--ferry-only", action="store_true", help="leave the other runtimes out")
    parser.add_argument("--seconds", type=float, default=0.15, help="time per workload and side (default: %(default)s)")
    parser.add_argument("--quick", action="store_true", help="check the light workloads with one sample each")


def choose(tables: dict[str, list[Row]], options: argparse.Namespace) -> dict[str, list[Row]]:
    def matches(pattern: str, title: str, row: Row) -> bool:
        return any(fnmatch.fnmatch(name.lower(), pattern.lower()) for name in (title, row.name))

    for pattern in options.names:
        if not any(matches(pattern, title, row) for title, rows in tables.items() for row in rows):
            sys.exit(f"no workload is called '{pattern}'; --list shows the names")
    chosen = {title: [row for row in rows if not (options.quick and row.is_heavy)
                      and any(matches(pattern, title, row) for pattern in options.names or ["*"])]
              for title, rows in tables.items()}
    return {title: rows for title, rows in chosen.items() if rows}


def print_names(tables: dict[str, list[Row]], options: argparse.Namespace) -> None:
    for title, rows in choose(tables, options).items():
        print(f"### {title}\n", *(f"{row.name:20}{row.description}" for row in rows), "", sep="\n")


def show(result: Optional[Result], unit: str) -> str:
    if result is None:
        return ""
    verdict = [result.failure.verdict] if result.failure else []
    return ", ".join(([show_figure(result.figure, unit)] if result.figure is not None else []) + verdict)


def show_figure(figure: float, unit: str) -> str:
    if unit == "ns" and figure >= 1e6:
        figure, unit = figure / 1e6, "ms"
    return f"{figure:,.{0 if figure >= 100 else 1 if figure >= 10 else 2}f} {unit}"


def show_target(row: Row) -> str:
    parts = [f"{row.speedup:g}x"] if row.speedup else []
    return " or ".join(parts + ([f"{row.slack:g} × bound"] if row.slack else []))


def judge(row: Row, ferry: Optional[float], fastest: Optional[float], bound: Optional[float]) -> str:
    if ferry is None:
        return "NO"
    outcomes = []
    if row.slack and bound:
        outcomes.append(ferry <= bound * row.slack)
    if row.speedup and fastest:
        outcomes.append(fastest >= ferry * row.speedup)
    elif row.speedup and not any(outcomes):
        return "no peer"
    if not outcomes:
        return ""
    return "yes" if any(outcomes) else "NO"


def print_line(cells: Iterable[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def measure_row(row: Row, lineup: Lineup, servers: Servers, seconds: float) -> dict[Side, Result]:
    workload = row.workload or row.name
    jobs = [Job(side, row.program, workload) for side in (lineup.peers if row.has_peers else [])]
    jobs.append(Job(lineup.ferry, row.ferry_program or row.program, workload))
    if row.bound and lineup.bound:
        jobs.append(Job(lineup.bound, lineup.bound_program or row.program, row.bound))
    results = measure(servers, jobs, seconds)
    if not lineup.keeps_programs:
        servers.close()
    return {job.side: result for job, result in zip(jobs, results)}


def row_cells(row: Row, lineup: Lineup, results: dict[Side, Result], columns: list[Side]) -> list[str]:
    figures = {side: result.figure for side, result in results.items()}
    ferry = None if results[lineup.ferry].failure else figures[lineup.ferry]
    # A peer that fails after it was timed still counts, so that its fault never flatters Ferry.
    fastest = min(filter(None, map(figures.get, lineup.peers)), default=None)
    bound = figures.get(lineup.bound) if lineup.bound else None
    met = judge(row, ferry, fastest, bound)
    if met and any(result.was_crowded for result in results.values()):
        met += " (busy)"
    return [f"`{row.name}`: {row.description}", *(show(results.get(side), row.unit) for side in columns),
            f"{fastest / ferry:.2f}x" if fastest and ferry else "", show_target(row), met]


def print_table(rows: list[Row], lineup: Lineup, servers: Servers, seconds: float) -> bool:
    """Returns whether Ferry ran every row rightly."""
    columns = [*lineup.peers, lineup.ferry, *([lineup.bound] if lineup.bound and any(row.bound for row in rows) else [])]
    print_line(["Workload", *(side.label for side in columns), "Ratio", "Target", "Met"])
    print_line(["---", *["--:"] * (len(columns) + 2), "---"])
    notes, is_right = [], True
    for row in rows:
        if time.monotonic() > lineup.deadline:
            notes.append(f"- `{row.name}`: not run: the time is used up")
            is_right = False
            continue
        results = measure_row(row, lineup, servers, seconds)
        print_line(row_cells(row, lineup, results, columns))
        is_right &= not results[lineup.ferry].failure
        notes += [f"- `{row.name}`, {side.label}: {result.failure.verdict}: {result.failure}"
                  for side, result in results.items()
                  if result.failure and (result.failure.verdict != "absent" or side not in lineup.peers)]
    print("", *notes, *([""] if notes else []), sep="\n")
    return is_right


def print_tables(tables: dict[str, list[Row]], lineup: Lineup, options: argparse.Namespace,
                 lineups_by_title: Optional[dict[str, Lineup]] = None) -> bool:
    """Returns whether Ferry ran every chosen row rightly. A missed target is no failure."""
    servers = Servers()
    is_right = True
    try:
        for title, rows in choose(tables, options).items():
            print(f"### {title}\n")
            is_right &= print_table(rows, (lineups_by_title or {}).get(title, lineup), servers,
                                    0 if options.quick else options.seconds)
    finally:
        servers.close()
    return is_right
