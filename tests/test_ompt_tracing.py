"""OMPT's pairs and its device tracing, as HPCToolkit, Score-P and TAU use them. The checks are in tracer.h and traced.c."""
import re

import pytest

from harness import (AHEAD, CHECK_FLAGS, DRIVER_DOUBLES, FERRY, PLUGIN_TARGETS, PROGRAMS, assert_passed, build, ferry_env, run,
                     run_on_ferry)

PLUGINS = list(PLUGIN_TARGETS)
GPUS = list(DRIVER_DOUBLES)
# The driver's call for a length, and how many of them a region with uploads, a kernel and downloads takes.
MEASURING = {"cuda": ("cuEventElapsedTime", 3), "amdgpu": ("hsa_amd_profiling_get_dispatch_time", 6)}
SHORT_REGIONS = 500


def traced(plugin):
    return build(PROGRAMS / "driven" / "traced.c", 22 if plugin == "host" else 19, PLUGIN_TARGETS[plugin], CHECK_FLAGS)


def run_case(plugin, case, **variables):
    return assert_passed(run_on_ferry(traced(plugin), case, plugin=plugin, env={"TEST_DRIVER_DEVICES": 2, **variables}))


@pytest.mark.parametrize("case", [
    "nowaitPairsStayOnOneThread", "operationsDoNotOverlap", "recordsTellTheStory", "threadsKeepTheirRecordsTogether",
    "kernelsHaveTheirTimes", "pauseAndStop", "onlyChosenRecords", "mapsLieInTheBuffer", "toolMayRefuseBuffers",
    "flushInLastCallback", "devicesAreTracedApart"])
@pytest.mark.parametrize("plugin", PLUGINS)
def test_case(plugin, case):
    run_case(plugin, case)


@pytest.mark.parametrize("case", ["recordsTellTheStory", "threadsKeepTheirRecordsTogether"])
@pytest.mark.parametrize("plugin", PLUGINS)
def test_plain_callbacks_and_records(plugin, case):
    run_case(plugin, case, TOOL_FORM="plain")


@pytest.mark.parametrize("plugin", GPUS)
def test_running_ahead_changes_nothing(plugin):
    run_case(plugin, "recordsTellTheStory", **AHEAD)


@pytest.mark.parametrize("plugin", PLUGINS)
def test_a_report_times_the_same_queue(plugin, tmp_path):
    run_case(plugin, "kernelsHaveTheirTimes", LIBOMPTARGET_PROFILE=tmp_path / "trace.json")
    assert "kernel " in (tmp_path / "trace.json").read_text()


@pytest.mark.parametrize("plugin", PLUGINS)
def test_granted_teams_are_those_that_ran(plugin, tmp_path):
    result = run_case(plugin, "kernelsHaveTheirTeams", OMP_NUM_TEAMS=5, TEST_DRIVER_LOG=tmp_path / "log")
    granted, ran = re.findall(r"\d+", result.stdout)
    # A double runs a twin, which has teams of its own.
    assert granted == (re.findall(r"blocks=(\d+)", (tmp_path / "log").read_text())[-1] if plugin in GPUS else ran)


@pytest.mark.parametrize("plugin", PLUGINS)
def test_records_come_before_the_device_is_finalized(plugin):
    assert "11 records and 0 buffers at finalize" in run_case(plugin, "recordsComeBeforeFinalize").stdout


def test_the_device_of_ferry_check_is_traced_without_a_clock():
    assert_passed(run([FERRY, "check", traced("host"), "manyShortRegions"], ferry_env()))


def test_a_forked_child_has_only_its_own_records():
    run_case("host", "childHasOnlyItsOwnRecords")


def test_short_regions_on_the_cpu():
    run_case("host", "manyShortRegions")


def count_timed_regions(plugin, log, **variables):
    run_case(plugin, "manyShortRegions", TEST_DRIVER_LOG=log, **variables)
    call, calls_per_region = MEASURING[plugin]
    return log.read_text().count(call) / calls_per_region


@pytest.mark.parametrize("plugin", GPUS)
def test_a_gpu_times_all_regions_on_request(plugin, tmp_path):
    assert count_timed_regions(plugin, tmp_path / "log", FERRY_TIME_ALL="on") == SHORT_REGIONS


@pytest.mark.parametrize("plugin", GPUS)
def test_a_gpu_times_the_first_short_regions_and_a_sample(plugin, tmp_path):
    assert 17 <= count_timed_regions(plugin, tmp_path / "log") < SHORT_REGIONS


def test_kernels_have_times_where_the_driver_refuses_timestamps():
    run_case("cuda", "kernelsHaveTheirTimes", TEST_DRIVER_FAIL="cuEventElapsedTime:1+")
