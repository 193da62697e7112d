"""What the tests of `ferry report` share."""
import json
from pathlib import Path

from harness import CHECK_FLAGS, FERRY, PLUGIN_TARGETS, assert_passed, build, ferry_env, run, version_of

FILES = Path(__file__).parent / "report"
HABITS = FILES / "habits.c"
PLUGINS = list(PLUGIN_TARGETS)
ARRAY_BYTES = 4000
STEPS = 10


def habits(plugin="host", flags=()):
    return build(HABITS, version=22 if plugin == "host" else 19, targets=PLUGIN_TARGETS[plugin], flags=[*CHECK_FLAGS, *flags])


def line_of(mark):
    (number,) = (number for number, text in enumerate(HABITS.read_text().splitlines(), 1) if text.endswith(f"// @{mark}"))
    return number


def run_report(directory, program, *arguments, plugin="host", env=None, options=()):
    """The finished command, and what it saved as report.json. A program from GCC has no plugin."""
    path = directory / "report.json"
    variables = {**(ferry_env(plugin, version_of(program)) if plugin else {}), "TMPDIR": directory, **(env or {})}
    result = run([FERRY, "report", "--json", path, *options, "--", program, *arguments], variables)
    assert not list(directory.glob("ferry-report.*")), "the ledgers were left behind"
    return result, json.loads(path.read_text())


def report_on(directory, case, plugin="host", **settings):
    result, report = run_report(directory, habits(plugin), case, plugin=plugin, **settings)
    assert_passed(result)
    return report


def only(rows, **fields):
    (row,) = (row for row in rows if all(row[name] == value for name, value in fields.items()))
    return row


def construct_at(report, mark):
    return only(report["constructs"], line=line_of(mark))


def apply_edits(text, edits):
    lines = text.splitlines()
    slots = [{"insert-before": [], "own": [line], "insert-after": []} for line in lines]
    for edit in edits:
        if edit["action"] in ("replace", "remove"):
            for number in range(edit["line"], edit["lastLine"] + 1):
                slots[number - 1]["own"] = [edit["text"]] if number == edit["line"] else []
        else:
            slots[edit["line"] - 1][edit["action"]].append(edit["text"])
    return "".join(line + "\n" for slot in slots for part in slot.values() for line in part)


def edits_of(report):
    return [edit for fix in report["fixes"] for edit in fix["edits"]]


def moved_by(report):
    return sum(process["bytesToDevice"] + process["bytesFromDevice"] for process in report["processes"])
