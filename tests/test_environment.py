"""What OMP_TARGET_OFFLOAD, LIBOMPTARGET_INFO, LIBOMPTARGET_DEBUG and mistyped settings do to a program."""
import re
import shutil

import pytest

from harness import CHECK_FLAGS, LIB, PROGRAMS, assert_passed, build, build_text, ferry_env, run, run_on_ferry, run_on_llvm

OBSERVED = PROGRAMS / "driven" / "observed.c"
# For each bit of LIBOMPTARGET_INFO, a line that only it prints.
INFO_LINES = {
    1: r"tofrom\(heights\)\[100\]",
    2: r"Mapping exists.*HstPtrBegin=0x\w+.*Size=100\b.*Name=heights",
    4: r"Host Ptr.*Target Ptr",
    8: r"Creating new map entry.*HstPtrBegin=0x\w+.*Size=100\b.*Name=heights",
    16: r"Launching kernel __omp_offloading_\w+_main_l\d+",
    32: r"Copying data from host to device.*Size=100\b.*Name=heights",
    64: r"Mapping does not exist.*Name=neverMapped",
}


def observe(*arguments, version=22, targets="cpu", **env):
    return run_on_ferry(build(OBSERVED, version, targets, CHECK_FLAGS), *arguments, env=env)


def place_of(result):
    return assert_passed(result).stdout.split()[0]


def bits_shown(result):
    assert place_of(result) == "device"
    return sum(bit for bit, line in INFO_LINES.items() if re.search(line, result.stderr))


def test_a_correct_program_prints_nothing():
    result = observe()
    assert result.stdout.split()[:2] == ["device", "4"] and result.stderr == ""


@pytest.mark.parametrize("version", [14, 22])
@pytest.mark.parametrize("policy, place", [
    ("default", "device"), ("mandatory", "device"), (" MANDATORY ", "device"), ("", "device"),
    ("disabled", "host"), ("Disabled", "host"),
])
def test_offload_policy(version, policy, place):
    result = observe(version=version, OMP_TARGET_OFFLOAD=policy)
    assert place_of(result) == place
    assert result.stdout.split()[1] == ("4" if place == "device" else "0")
    assert "ferry" not in result.stderr


def test_with_offloading_disabled_the_memory_routines_use_the_host():
    program = build_text("""
        #include "check.h"
        int main(void)
        {
            requireFerry();
            int device = omp_get_default_device(), value = 7, *block = omp_target_alloc(sizeof value, device);
            CHECK(device == 2 && block && omp_target_memcpy(block, &value, sizeof value, 0, 0, device, device) == 0);
            CHECK(*block == 7 && omp_target_is_present(&value, device) && omp_get_mapped_ptr(&value, device) == &value);
            omp_target_free(block, device);
        }
    """, flags=CHECK_FLAGS)
    assert assert_passed(run_on_ferry(program, env={"OMP_TARGET_OFFLOAD": "disabled", "OMP_DEFAULT_DEVICE": 2})).stderr == ""


NO_SUITABLE_DEVICE = [
    pytest.param({"FERRY_PLUGINS": "cuda"}, "FERRY_PLUGINS", id="plugin-excluded"),
    pytest.param({"FERRY_HOST_DEVICES": "0"}, "FERRY_HOST_DEVICES", id="no-cpu-devices"),
    pytest.param({"FERRY_PLUGIN_PATH": "/nonexistent"}, "libferry-host.so", id="plugin-missing"),
    pytest.param({"version": 19, "targets": "sm_90"}, "cuda", id="gpu-image-only"),
]


@pytest.mark.parametrize("settings, cause", NO_SUITABLE_DEVICE)
def test_falling_back_to_the_host_takes_one_line(settings, cause):
    result = observe(**settings)
    assert place_of(result) == "host"
    [line] = result.stderr.splitlines()
    assert line.startswith("ferry: ") and "host" in line and cause in line


@pytest.mark.parametrize("settings, cause", NO_SUITABLE_DEVICE)
def test_mandatory_offload_refuses_to_fall_back(settings, cause):
    result = observe(OMP_TARGET_OFFLOAD="mandatory", **settings)
    assert result.returncode == 1 and result.stdout == ""
    assert "OMP_TARGET_OFFLOAD" in result.stderr and cause in result.stderr and "observed.c:" in result.stderr


def test_default_device_may_be_the_host():
    result = observe(OMP_DEFAULT_DEVICE="4")
    assert place_of(result) == "host" and result.stderr == ""


@pytest.mark.parametrize("bit", INFO_LINES)
def test_each_info_bit_prints_its_own_lines(bit):
    assert bits_shown(observe(LIBOMPTARGET_INFO=bit)) == bit


@pytest.mark.parametrize("spelling, bits", [
    ("0", 0), ("", 0), ("48", 48), ("048", 48), (" 48 ", 48), ("0x30", 48), ("0X30", 48),
    ("-1", 127), ("all", 127), ("ALL", 127), ("0xffffffff", 127),
])
def test_info_spellings(spelling, bits):
    result = observe(LIBOMPTARGET_INFO=spelling)
    assert bits_shown(result) == bits and "LIBOMPTARGET_INFO" not in result.stderr


def test_info_gives_the_real_address_and_one_line_per_copy():
    result = assert_passed(observe(LIBOMPTARGET_INFO="40"))
    [address] = re.findall(r"Creating.*HstPtrBegin=(0x\w+).*Name=heights", result.stderr)
    assert int(address, 16) == int(result.stdout.split()[2], 16)
    assert re.findall(r"Copying data from (\w+).*Name=heights", result.stderr) == ["host", "device"]


def test_program_can_set_the_info_mask():
    assert bits_shown(observe("set-flag")) == 32


def test_program_can_dump_the_mapping_tables():
    result = observe("dump")
    assert bits_shown(result) == 4 and re.search(r"\b100\b.*heights", result.stderr)


def test_program_can_describe_a_device():
    assert "x86_64" in assert_passed(observe("describe")).stdout


def test_debug_works_in_the_ordinary_build():
    result = observe(LIBOMPTARGET_DEBUG="1")
    assert place_of(result) == "device"
    assert "libferry-host.so" in result.stderr and "heights" in result.stderr and "__omp_offloading_" in result.stderr
    assert observe(LIBOMPTARGET_DEBUG="0").stderr == ""


@pytest.mark.parametrize("variable, value", [
    ("LIBOMPTARGET_INFO", "banana"), ("LIBOMPTARGET_INFO", "12abc"), ("LIBOMPTARGET_INFO", "9" * 30),
    ("LIBOMPTARGET_INFO", "%s%n\nmore"), ("LIBOMPTARGET_DEBUG", "perhaps"), ("LIBOMPTARGET_HEAP_SIZE", "-5"),
    ("LIBOMPTARGET_STACK_SIZE", "99999999999G"), ("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", "1.5.2"),
    ("LIBOMPTARGET_LOCK_MAPPED_HOST_BUFFERS", "sometimes"), ("FERRY_PLUGINS", "host,opencl"),
])
def test_unreadable_value_takes_one_line_and_is_ignored(variable, value):
    result = observe(**{variable: value})
    assert place_of(result) == "device"
    [line] = result.stderr.splitlines()
    assert line.startswith("ferry: ") and f"{variable}={value.splitlines()[0]}" in line


def test_misspelt_variable_gets_a_hint():
    result = observe(FERRY_PLUGIN="cuda")
    assert place_of(result) == "device"
    [line] = result.stderr.splitlines()
    assert "FERRY_PLUGIN:" in line and "FERRY_PLUGINS" in line


@pytest.mark.parametrize("version, setting, outcome",
                         [(19, None, "attached"), (22, None, "left alone"), (22, "TRUE", "attached")])
def test_pointer_between_present_items(version, setting, outcome):
    program = build(PROGRAMS / "driven" / "reattach.c", version, flags=CHECK_FLAGS)
    env = {"LIBOMPTARGET_TREAT_ATTACH_AUTO_AS_ALWAYS": setting}
    assert assert_passed(run_on_ferry(program, env=env)).stdout.strip() == outcome
    assert assert_passed(run_on_llvm(program, env=env)).stdout.strip() == outcome


def test_plugins_never_come_from_the_working_directory(tmp_path):
    """Ferry's own directory has none here, and the working directory has good ones under every likely name."""
    shutil.copytree(LIB, tmp_path / "bare" / "lib", symlinks=True, ignore=shutil.ignore_patterns("ferry"))
    for directory in (tmp_path, tmp_path / "ferry", tmp_path / "lib" / "ferry"):
        shutil.copytree(LIB / "ferry", directory, dirs_exist_ok=True)
    program = build(PROGRAMS / "driven" / "reattach.c", flags=CHECK_FLAGS)
    path = ferry_env(tree=tmp_path / "bare")["LD_LIBRARY_PATH"] + ":."
    result = run([program], {"LD_LIBRARY_PATH": path, "OMP_TARGET_OFFLOAD": "mandatory"}, cwd=tmp_path)
    assert result.returncode == 1 and f"{tmp_path}/bare/lib/ferry/libferry-host.so" in result.stderr
