"""LIBOMPTARGET_PROFILE and OFFLOAD_REPORT."""
import json
import re
from collections import Counter, defaultdict

import pytest

from harness import assert_passed, build, run_on_ferry
from report_tools import ARRAY_BYTES, FILES, PLUGINS, STEPS, habits, line_of

# What the Trace Event format requires of each phase, besides "ph", "pid" and "name".
REQUIRED = {"M": {"args"}, "X": {"tid", "ts", "dur", "cat"}, "C": {"ts", "args"}, "b": {"ts", "id", "cat"},
            "e": {"ts", "id", "cat"}, "i": {"tid", "ts", "s"}}


def assert_slices_nest(slices):
    open_ends = []
    for begin, negative_length in sorted(slices):
        while open_ends and open_ends[-1] <= begin and (negative_length or open_ends[-1] < begin):
            open_ends.pop()
        assert not open_ends or begin - negative_length <= open_ends[-1]
        open_ends.append(begin - negative_length)


def trace_of(directory, case, plugin="host", program=None, **env):
    assert_passed(run_on_ferry(program or habits(plugin), case, plugin=plugin, cwd=directory,
                               env={"LIBOMPTARGET_PROFILE": "trace.json", **env}))
    events = json.loads((directory / "trace.json").read_text())["traceEvents"]
    tracks = defaultdict(list)
    for event in events:
        assert event.keys() >= {"pid", "name", *REQUIRED[event["ph"]]}
        if event["ph"] == "X":
            tracks[event["tid"]].append((round(event["ts"] * 1000), -round(event["dur"] * 1000)))
    for slices in tracks.values():
        assert_slices_nest(slices)
    assert tracks.keys() <= {event["tid"] for event in events if event["name"] == "thread_name"}
    return events


def test_trace_keeps_every_launch(tmp_path):
    (tmp_path / "trace.json").write_text("an older and longer file" * 1000000)
    names = Counter(event["name"] for event in trace_of(tmp_path, "launches", LAUNCHES=13000))
    place = f"habits.c:{line_of('launch')}"
    assert names[f"target {place}"] == names[f"kernel {place}"] == names["send counter"] == names["receive counter"] == 13000


@pytest.mark.parametrize("plugin", PLUGINS)
def test_trace_of_nowait_regions(tmp_path, plugin):
    events = trace_of(tmp_path, "manyThreads", plugin)
    assert sum(event["name"] == f"kernel habits.c:{line_of('nowait')}" for event in events) == 100
    memory = [event["args"]["bytes"] for event in events if event["ph"] == "C"]
    assert max(memory) > ARRAY_BYTES and memory[-1] == 0


def test_trace_holds_odd_names_and_host_regions(tmp_path):
    events = trace_of(tmp_path, "", program=build(FILES / "odd_path.c"))
    assert any('<script>"\\é?[2J<img' in event["name"] for event in events)
    assert any(event["name"] == f"on the host habits.c:{line_of('host')}" for event in trace_of(tmp_path, "onHost"))


@pytest.mark.parametrize("path, cause", [("missing/trace.json", "No such file"), ("/dev/null", "not a regular file")])
def test_a_bad_trace_path_is_named_and_the_program_runs(tmp_path, path, cause):
    result = assert_passed(run_on_ferry(habits(), "launches", env={"LIBOMPTARGET_PROFILE": path}, cwd=tmp_path))
    (line,) = result.stderr.splitlines()
    assert "LIBOMPTARGET_PROFILE" in line and path in line and cause in line


def commentary(case, level, plugin="host"):
    return assert_passed(run_on_ferry(habits(plugin), case, plugin=plugin, env={"OFFLOAD_REPORT": level})).stderr


@pytest.mark.parametrize("level", [1, " 2 "])
def test_each_offload_is_tagged(level):
    offloads = defaultdict(dict)
    for line in commentary("roundTrip", level).splitlines():
        found = re.fullmatch(r"\[Offload\] \[Device 0\] \[Tag (\d+)\] \[(.*?)\] \[(.*?)\] (.*)", line)
        tag, place, heading, value = found.groups()
        offloads[int(tag), place][heading] = value
    assert list(offloads)[1:] == [(tag, f"habits.c:{line_of('increment')}") for tag in range(1, STEPS + 1)]
    for lines in list(offloads.values())[1:]:
        assert float(lines.pop("Host Time").split()[0]) > float(lines.pop("Device Time").split()[0]) > 0
        sizes = {"Host->Device Data": "4000 (bytes)", "Device->Host Data": "4000 (bytes)"}
        assert lines == {"Begin": "target in increment", **(sizes if level != 1 else {})}


def test_level_three_has_every_stage():
    stages = re.findall(r"\[State\] (.*)", commentary("readOnly", 3, "cuda"))
    assert [stage.split()[0] for stage in (*stages[:3], stages[-1])] == ["Register", "Initialise", "Load", "Unregister"]
    last = [re.sub(r"__omp\S*", "KERNEL", stage) for stage in stages[-10:-1]]
    assert [stage.split()[0] for stage in last] == "Create Create Send Compute Receive Receive Wait Destroy Destroy".split()
    assert {"Send a[0:N], 4000 bytes", "Receive b[0:N], 4000 bytes", "Compute KERNEL"} <= set(last)
    assert commentary("manyThreads", 3).count("[State] Signal") == 100
