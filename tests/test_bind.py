"""--bind gives each rank of a node a default device."""
import contextlib
import os
import re
import subprocess
from collections import Counter

import pytest

from cuda_programs import DRIVER_FLAGS
from driver_log import named, read_calls
from gpu_support import build_for
from harness import (AHEAD, CHECK_FLAGS, FERRY, assert_passed, build_text, describe, ferry_env, require, require_tool,
                     run)
from test_check_mpi import LIBRARIES

MPICH = LIBRARIES[0]
SAY_DEVICE = ["sh", "-c", 'echo "$OMP_DEFAULT_DEVICE"']
ON_DEVICE = """#include "check.h"
    int main(int argc, char **argv) {
        beginChecks(argc, argv);
        printf("device %d\\n", omp_get_default_device());
    }"""


def hydra(rank, count):
    return {"PMI_RANK": rank, "PMI_SIZE": count, "MPI_LOCALRANKID": rank, "MPI_LOCALNRANKS": count}


def chosen(launcher, plugin="cuda", devices=4):
    env = {**ferry_env(plugin), "TEST_DRIVER_DEVICES": devices, **launcher}
    return int(assert_passed(run([FERRY, "run", "--bind", *SAY_DEVICE], env)).stdout)


@pytest.mark.parametrize("mode", [{}, AHEAD], ids=["default", "ahead"])
def test_four_ranks_exchange_halos_on_two_gpus(mode, tmp_path):
    require_tool(MPICH.launcher[0])
    program = build_for("cuda", "halos.c", flags=[*DRIVER_FLAGS, "-isystem", MPICH.include, *MPICH.libraries])
    own_log = ["sh", "-c", f'TEST_DRIVER_LOG="{tmp_path}/$PMI_RANK" exec "$@"', "sh"]
    result = assert_passed(run([*MPICH.launcher[:-1], 4, *own_log, FERRY, "run", "--bind", program],
                               {**ferry_env("cuda", 19), **MPICH.env, **mode, "TEST_DRIVER_DEVICES": 2}))
    assert sorted(result.stdout.splitlines()) == [f"rank {rank} on device {rank % 2}" for rank in range(4)]
    for rank in range(4):
        started = named(read_calls(tmp_path / str(rank)), "cuDevicePrimaryCtxRetain")
        assert [call.fields["device"] for call in started] == [str(rank % 2)]


# Rank 6 of the job, which is the second on its node.
@pytest.mark.parametrize("launcher, device", [
    ({}, 0),
    ({"OMP_DEFAULT_DEVICE": 3}, 0),
    ({"OMPI_COMM_WORLD_RANK": 6, "OMPI_COMM_WORLD_LOCAL_RANK": 1, "OMPI_COMM_WORLD_LOCAL_SIZE": 5}, 1),
    ({"PMI_RANK": 6, "MPI_LOCALRANKID": 1}, 1),
    ({"PMI_RANK": 6, "PMI_LOCAL_RANK": 1}, 1),
    ({"PALS_RANKID": 6, "PALS_LOCAL_RANKID": 1}, 1),
    ({"SLURM_PROCID": 6, "SLURM_LOCALID": 1, "SLURM_NODEID": 1, "SLURM_STEP_TASKS_PER_NODE": "5(x2),3"}, 1),
    ({"PMIX_RANK": 6, "SLURM_PROCID": 6, "SLURM_LOCALID": 1}, 1),
    ({"PMIX_RANK": 6, "SLURM_PROCID": 0, "SLURM_LOCALID": 0}, 2),
])
def test_the_local_rank_comes_from_the_launcher(launcher, device):
    assert chosen(launcher) == device


@pytest.mark.parametrize("plugin, devices", [("amdgpu", 3), ("host", 4)])
def test_more_ranks_share_the_devices_evenly(plugin, devices):
    shares = Counter(chosen(hydra(rank, 2 * devices), plugin, devices) for rank in range(2 * devices))
    assert shares == {device: 2 for device in range(devices)}


@pytest.mark.parametrize("command", ["run", "report", "check"])
@pytest.mark.parametrize("plugin, rank", [("host", 2), ("cuda,host", 7)])
def test_each_command_binds_a_program_with_only_cpu_code(command, plugin, rank):
    env = {**ferry_env(plugin), "TEST_DRIVER_DEVICES": 8, **hydra(rank, 8)}
    result = assert_passed(run([FERRY, command, "--bind", "--", build_text(ON_DEVICE, flags=CHECK_FLAGS)], env))
    assert f"device {rank % 4 if command == 'check' else rank}\n" in result.stdout, describe(result)


def test_nothing_is_chosen_without_offloading():
    env = {**ferry_env("host"), **hydra(1, 2), "OMP_TARGET_OFFLOAD": "disabled"}
    assert assert_passed(run([FERRY, "run", "--bind", *SAY_DEVICE], env)).stdout == "\n"


def test_a_launcher_inside_is_refused():
    result = run([FERRY, "run", "--bind", "/usr/bin/mpiexec.hydra", "true"])
    assert result.returncode == 2 and "put the launcher first" in result.stderr


def test_devices_shows_the_choice_and_free_memory(tmp_path):
    env = {**ferry_env("cuda"), "TEST_DRIVER_DEVICES": 2, "TEST_DRIVER_MEMORY": "4G", "TEST_DRIVER_OTHERS": "1G"}
    alone = assert_passed(run([FERRY, "devices"], env)).stdout
    assert alone.count("4.0 GiB     3.0 GiB") == 2 and "--bind chooses device 0\n" in alone
    ranked = assert_passed(run([FERRY, "devices"], {**env, **hydra(1, 2), "TEST_DRIVER_LOG": tmp_path / "log"})).stdout
    assert re.search(r"(?m)^ +1 .* 3\.0 GiB", ranked) and "chooses device 1 for rank 1" in ranked
    assert [call.fields["device"] for call in named(read_calls(tmp_path / "log"), "cuDevicePrimaryCtxRetain")] == ["1"]


def write_topology(path, cores):
    """Three sockets with a core each. The first has the double's GPUs 2 and 3, and the second 0 and 1."""
    def sets(cpus, nodes):
        words = ",".join(f"{cpus >> shift & 0xffffffff:#010x}" for shift in range(cpus.bit_length() // 32 * 32, -1, -32))
        return f'cpuset="{words}" complete_cpuset="{words}" nodeset="{nodes:#x}" complete_nodeset="{nodes:#x}"'

    def socket(number, buses):
        own = sets(1 << cores[number], 1 << number)
        cards = "".join(f'<object type="PCIDev" pci_busid="0000:{bus}:00.0" pci_type="0302 [10de:2330] [10de:16c1] a1"/>'
                        for bus in buses)
        return (f'<object type="Package" os_index="{number}" {own}><object type="NUMANode" os_index="{number}" {own}/>'
                f'<object type="PU" os_index="{cores[number]}" {own}/>{cards}</object>')

    path.write_text('<?xml version="1.0"?>\n<topology version="2.0">'
                    f'<object type="Machine" os_index="0" {sets(sum(1 << core for core in cores), 7)}>'
                    f'{socket(0, [30, 40])}{socket(1, [10, 20])}{socket(2, [])}</object></topology>\n')
    return path


def test_ranks_get_the_nearest_gpus_and_share_them_evenly(tmp_path):
    """One test, because ranks that run at the same time compete for the same places."""
    cores = sorted(os.sched_getaffinity(0))[:2]
    require(len(cores) == 2, "needs two cores")
    env = {**ferry_env("cuda"), "PATH": os.environ["PATH"], "TEST_DRIVER_DEVICES": 4, "HWLOC_THISSYSTEM": 1,
           "HWLOC_XMLFILE": write_topology(tmp_path / "node.xml", [*cores, cores[1] + 1])}

    both = 2  # in place of a socket
    core_lists = [str(cores[0]), str(cores[1]), f"{cores[0]},{cores[1]}"]

    def start(running, socket, variables):
        command = ["taskset", "-c", core_lists[socket], FERRY, "run", "--bind", "sh", "-c", f"{SAY_DEVICE[2]}; cat"]
        process = subprocess.Popen(command, env={name: str(value) for name, value in {**env, **variables}.items()},
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return int(running.enter_context(process).stdout.readline())

    def devices_of(sockets, views=({}, {}, {})):
        with contextlib.ExitStack() as running:
            return [start(running, socket, {**hydra(rank, len(sockets)), **views[socket]})
                    for rank, socket in enumerate(sockets)]

    def seeing(*cards):
        return {"CUDA_VISIBLE_DEVICES": ",".join(map(str, cards)), "TEST_DRIVER_DEVICES": len(cards)}

    assert devices_of([0]) == [2]
    assert devices_of([0, 0, 1, 1]) == [2, 3, 0, 1]
    assert devices_of([0, 1, 0, 1]) == [2, 1, 3, 0]
    assert devices_of([0, 0, 0, 0, 1, 1, 1, 1]) == [2, 3, 2, 3, 0, 1, 0, 1]
    assert sorted(devices_of([0, 0, 0, 0])) == [0, 1, 2, 3]
    assert sorted(Counter(devices_of([0, 0, 0, 0, 1])).values()) == [1, 1, 1, 2]
    assert devices_of([both, 1, 1]) == [0, 1, 2]
    assert devices_of([0, 1, 0, 1], [seeing(2, 3), seeing(0, 1)]) == [0, 1, 1, 0]  # srun --gpu-bind=closest
    with contextlib.ExitStack() as running:  # two jobs of one rank, on different GPUs
        assert [start(running, 0, seeing(*cards)) for cards in [(0, 2), (1, 3)]] == [1, 1]
