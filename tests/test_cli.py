"""The `ferry` command: run, devices, env and help."""
import re
import shutil
import signal
import sys

import pytest

from harness import BUILD, FERRY, LIB, ROOT, TOOLCHAINS, assert_passed, build_text, ferry_env, libomp_directory, run

LIST_RUNTIMES = r"""
#include <omp.h>
#include <stdio.h>
int main(void)
{
    int onHost = 1;
#pragma omp target map(tofrom : onHost)
    onHost = omp_is_initial_device();
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int byte; (byte = getc(maps)) != EOF;)
        putchar(byte);
    return onHost;
}
"""


def ferry(*arguments, env=None):
    return run([FERRY, *arguments], env)


def runtimes_in(result):
    return set(re.findall(r" (/.*)/libomptarget[^/]*$", assert_passed(result).stdout, re.MULTILINE))


def program_with_rpath(version):
    runtime = TOOLCHAINS / f"llvm-{version}" / "lib"
    return build_text(LIST_RUNTIMES, version=version, flags=[f"-Wl,--disable-new-dtags,-rpath,{runtime}"])


def copy_of_tree(target):
    for part in ("bin", "lib"):
        shutil.copytree(BUILD / part, target / part, symlinks=True)
    return target / "bin" / "ferry"


@pytest.mark.parametrize("version", [14, 15, 19, 22])
def test_run_wins_over_rpath(version):
    program = program_with_rpath(version)
    assert str(LIB) not in runtimes_in(run([program], ferry_env(version=version)))
    libomp = {"LD_LIBRARY_PATH": libomp_directory(version)}
    assert runtimes_in(ferry("run", "--", program, env=libomp)) == {str(LIB)}
    assert runtimes_in(ferry("run", "sh", "-c", '"$0"', program, env=libomp)) == {str(LIB)}


def test_run_from_a_path_with_spaces(tmp_path):
    tree = tmp_path / "a b $c 'd'"
    result = run([copy_of_tree(tree), "run", program_with_rpath(22)], {"LD_LIBRARY_PATH": libomp_directory(22)})
    assert runtimes_in(result) == {str(tree / "lib")}
    assert result.stderr == ""


def test_run_refuses_a_path_that_the_loader_would_split(tmp_path):
    result = run([copy_of_tree(tmp_path / "a:b"), "run", "true"])
    assert result.returncode == 126 and "cannot hold ':'" in result.stderr


def test_run_refuses_a_tree_without_the_runtime(tmp_path):
    command = copy_of_tree(tmp_path)
    (tmp_path / "lib" / "libomptarget.so").unlink()
    result = run([command, "run", "true"])
    assert result.returncode == 126 and "libomptarget.so" in result.stderr


@pytest.mark.parametrize("own, expected", [(None, f"{LIB}"), ("", f"{LIB}"), ("/a:/b c", f"{LIB}:/a:/b c")])
def test_run_keeps_the_users_settings(own, expected):
    result = ferry("run", FERRY, "run", "printenv", "LD_LIBRARY_PATH", "LD_PRELOAD",
                   env={"LD_LIBRARY_PATH": own, "LD_PRELOAD": "libm.so.6"})
    assert result.stdout.splitlines() == [expected, f"{LIB}/libferry-gcc.so:libm.so.6"]


def test_run_leaves_room_for_an_allocators_thread_local_storage(tmp_path):
    source = tmp_path / "cache.c"
    source.write_text("__thread char cache[3000]; char *getCache(void) { return cache; }")
    assert_passed(run(["cc", "-shared", "-fPIC", "-ftls-model=initial-exec", source, "-o", tmp_path / "cache.so"]))
    assert_passed(ferry("run", "true", env={"LD_PRELOAD": tmp_path / "cache.so"}))


def test_run_passes_arguments_as_they_are():
    assert ferry("run", "printf", "[%s]", "--help", "", "a b", "--").stdout == "[--help][][a b][--]"


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 42", 42), ("kill -TERM $$", -signal.SIGTERM)])
def test_run_ends_as_the_program_does(script, status):
    assert ferry("run", "--", "sh", "-c", script).returncode == status


def test_run_is_the_program_as_far_as_signals_go():
    script = f"import subprocess, sys; print(subprocess.Popen([{str(FERRY)!r}, 'run', 'sh', '-c', 'echo $$']).pid)"
    first, second = run([sys.executable, "-c", script]).stdout.split()
    assert first == second


@pytest.mark.parametrize("program, status", [("/no/such/program", 127), (ROOT / "LICENSE", 126)])
def test_run_says_why_a_program_cannot_start(program, status):
    result = ferry("run", program)
    assert result.returncode == status and f"cannot run {program}: " in result.stderr


@pytest.mark.parametrize("arguments, cause", [
    ([], "no command"), (["rnu"], "unknown command 'rnu'"), (["run"], "no program"), (["run", "--"], "no program"),
    (["run", "-x", "true"], "unknown option '-x'"), (["devices", "1"], "argument '1'"), (["env", "x"], "argument 'x'")])
def test_mistakes_get_the_cause_and_the_usage(arguments, cause):
    result = ferry(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr and "usage: ferry" in result.stderr


def test_version_is_the_makefiles():
    version = re.search(r"^VERSION := (.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)[1]
    assert ferry("--version").stdout == f"ferry {version}\n"


def test_every_command_has_help_and_a_place_in_the_man_page():
    commands = re.findall(r"^  (\w+) ", assert_passed(ferry("--help")).stdout, re.MULTILINE)
    assert {"run", "devices", "env"} <= set(commands)
    for command in commands:
        assert assert_passed(ferry(command, "--help")).stdout.startswith(f"usage: ferry {command}")
        assert re.search(rf"^\.TP\n\.B[RI]? \"?{command}\b", (ROOT / "packaging" / "ferry.1").read_text(), re.MULTILINE)


def test_lost_output_is_a_failure():
    result = run(["sh", "-c", '"$0" env >/dev/full', FERRY])
    assert result.returncode == 1 and "cannot write" in result.stderr


def listed_devices(env):
    output = assert_passed(ferry("devices", env=env)).stdout
    return re.findall(r"(?m)^ +(\d+)  (\w+)", output), dict(re.findall(r"(?m)^(\w+): no devices: (.*)", output))


def test_devices_lists_the_cpus_and_why_there_is_nothing_else():
    devices, reasons = listed_devices({"FERRY_PLUGINS": "host", "FERRY_HOST_DEVICES": 2})
    assert devices == [("0", "host"), ("1", "host")]
    assert reasons.keys() == {"cuda", "amdgpu"} and "FERRY_PLUGINS" in reasons["cuda"]


def test_devices_puts_gpus_first():
    devices, _ = listed_devices(ferry_env("host,cuda"))
    assert devices[0] == ("0", "cuda")
    assert [plugin for _, plugin in devices[-4:]] == ["host"] * 4


def test_devices_names_a_missing_plugin(tmp_path):
    devices, reasons = listed_devices({"FERRY_PLUGIN_PATH": tmp_path})
    assert not devices and f"{tmp_path}/libferry-host.so" in reasons["host"]


def test_env_lists_the_whole_option_table():
    table = re.findall(r'X\(\w+, \w+, "(\w+)", "([^"]*)"', (ROOT / "src" / "support" / "options.h").read_text())
    assert table and re.findall(r"^(\w+)=(.*)", assert_passed(ferry("env")).stdout, re.MULTILINE) == table


def test_env_shows_settings_and_complains_of_bad_ones():
    result = ferry("env", env={"FERRY_HOST_DEVICES": 2, "FERRY_POOL_LIMIT": "lots", "FERRY_PLUGIN": "host"})
    assert "FERRY_HOST_DEVICES=2  (default: 4)\n" in result.stdout
    assert "FERRY_POOL_LIMIT=lots" in result.stderr and "did you mean FERRY_PLUGINS" in result.stderr
