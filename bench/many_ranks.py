#!/usr/bin/env python3
"""Times `ferry show --html` on a job of many ranks, which it makes by copying the report of one process."""
import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

RANK_MARK = 987654321


def write_ranks(report: Path, count: int, pieces: int, directory: Path) -> list[str]:
    contents = json.loads(report.read_text())
    (process,) = contents["processes"]
    process.update(rank=RANK_MARK, pid=RANK_MARK, timeline=process["timeline"][:pieces], memory=process["memory"][:pieces])
    text = json.dumps(contents, separators=(",", ":"))
    names = [f"{rank}.json" for rank in range(count)]
    for rank, name in enumerate(names):
        (directory / name).write_text(text.replace(str(RANK_MARK), str(rank)))
    return names


def time_show(ferry: Path, names: list[str], directory: Path) -> float:
    begin = time.perf_counter()
    subprocess.run([ferry.resolve(), "show", "--html", "page.html", *names], cwd=directory, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - begin


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("ranks", type=int, nargs="+")
    parser.add_argument("--pieces", type=int, default=16384, help="cut each timeline to this length, to save disk space")
    parser.add_argument("--ferry", type=Path, default=Path("build/bin/ferry"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        names = write_ranks(arguments.report, max(arguments.ranks), arguments.pieces, directory)
        size = (directory / names[0]).stat().st_size
        for count in arguments.ranks:
            seconds = statistics.median(time_show(arguments.ferry, names[:count], directory) for _ in range(3))
            print(f"{count} ranks, {size * count / 1e6:.0f} MB: {seconds:.2f} s")


if __name__ == "__main__":
    main()
