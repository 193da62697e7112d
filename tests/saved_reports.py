"""Reports with chosen figures, for the tests of the views, and ways to read what `ferry show` prints."""
import json
import re

from harness import FERRY, assert_passed, build, run
from report_tools import FILES

# Written by Ferry 0.1.0. Every later release must open it, so it is never edited.
SAMPLE = FILES / "version-1.json"
ENDINGS = FILES / "views" / "endings.c"
MS = 1_000_000


def endings():
    return build(ENDINGS)


def show(*arguments):
    return run([FERRY, "show", *arguments])


def shown(*arguments):
    return assert_passed(show(*arguments)).stdout


def section_of(text, title):
    """The cells of each row of a table in the summary. Empty cells are lost."""
    (block,) = (block for block in text.split("\n\n") if block.startswith(title))
    return [re.split(r" {2,}", line.strip()) for line in block.splitlines()[1:]]


def construct(line, ns=MS, **fields):
    row = {"file": "/src/solver.c", "line": line, "function": "step", "site": "solver+0x10", "kind": "target", "count": 1,
           "estimatedCount": 0, "kernelNs": ns, "copyNs": 0, "overheadNs": 0, "maxProcessNs": ns, "bytesToDevice": 0,
           "bytesFromDevice": 0, "bytesBetweenDevices": 0, **fields}
    return {"fingerprint": f"{row['file']}:{line}".encode().hex(), **row}


def piece(row, begin, end, **fields):
    return {"device": 0, "queue": 0, "construct": row["fingerprint"], "beginNs": begin, "endNs": end,
            "kernelNs": end - begin, "copyNs": 0, "count": 1, **fields}


def report(constructs, lists=None, **process):
    """Of one process, which runs the constructs one after another unless it is given a timeline."""
    timeline, now = [], MS
    for row in constructs:
        timeline.append(piece(row, now, now + row["kernelNs"]))
        now += row["kernelNs"] + MS
    sums = {name: sum(row[name] for row in constructs)
            for name in ("kernelNs", "copyNs", "overheadNs", "bytesToDevice", "bytesFromDevice")}
    process = {"program": "solver", "rank": None, "host": "node", "pid": 1000 + (process.get("rank") or 0),
               "startUnixUs": 1_700_000_000_000_000, "wallNs": now, **sums, "unfinishedConstructs": 0,
               "devices": [{"number": 0, "name": "GPU", "peakBytes": 4096, "startupNs": 1}], "resolutionNs": 0,
               "timeline": timeline, "memory": [{"device": 0, "beginNs": 0, "endNs": 0, "peakBytes": 4096, "bytes": 4096}],
               **process}
    return {"format": "ferry-report", "version": 1, "constructs": constructs, "variables": [], "waste": [], "hostRegions": [],
            "processes": [process], **(lists or {})}


def save(path, contents):
    path.write_text(json.dumps(contents))
    return path


def save_ranks(directory, count):
    """Rank 7 is slow at line 10. Rank 3 is further from the mean at line 20, which loses far less time."""
    return [save(directory / f"run.{rank}.json",
                 report([construct(10, 300 * MS if rank == 7 else 100 * MS + rank), construct(20, MS if rank == 3 else 1000)],
                        rank=rank))
            for rank in range(count)]


def fix(name, ns, text="#pragma omp target data map(to: a[0:n])", **fields):
    """The lists for one fix, which removes one row of waste at line 10."""
    edit = {"action": "insert-before", "file": "/src/main.c", "line": 5, "lastLine": 5, "text": text}
    return {"fixes": [{"id": name, "file": "/src/main.c", "line": 5, "function": "main", "advice": f"keep {name} on the device",
                       "savedNs": ns, "savedBytes": 2048, "wasteNs": ns, "isUpperBound": 0, "processes": 1, "edits": [edit],
                       **fields}],
            "waste": [{"kind": "round-trip", "variable": name, "construct": construct(10)["fingerprint"],
                       "direction": "to-device", "reason": "sent again", "file": "/src/solver.c", "line": 10, "bytes": 2048,
                       "count": 1, "outOf": 50, "timeNs": ns, "fix": "keep it", "fixId": name}]}


def joined(*parts):
    return {name: [row for part in parts for row in part[name]] for name in parts[0]}
