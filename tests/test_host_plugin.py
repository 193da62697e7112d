"""The CPU plugin: through its interface, and as a kernel sees it."""
import pytest

from catalogue import CHECK_FLAGS
from harness import BUILD, CLANG_VERSIONS, LIB, ROOT, assert_passed, build, run, run_on_ferry

SOURCES = ROOT / "tests" / "host"
# Without this, libomp gives the host's league no more threads than the machine has cores.
ROOM_FOR_TEAMS = {"KMP_TEAMS_THREAD_LIMIT": 8}


def test_plugin_interface():
    built = BUILD / "tests" / "host"
    assert_passed(run([built / "test_plugin", LIB / "ferry" / "libferry-host.so", built / "image.so"]))


@pytest.mark.parametrize("version", CLANG_VERSIONS)
def test_kernel_starts_as_an_initial_thread(version):
    assert_passed(run_on_ferry(build(SOURCES / "surroundings.c", version, flags=CHECK_FLAGS), env=ROOM_FOR_TEAMS))


@pytest.mark.parametrize("settings", [{"LIBOMP_USE_HIDDEN_HELPER_TASK": 0}, {"OMP_PROC_BIND": "close"}], ids=str)
def test_kernel_starts_as_an_initial_thread_under(settings):
    assert_passed(run_on_ferry(build(SOURCES / "surroundings.c", flags=CHECK_FLAGS), env=settings))


@pytest.mark.parametrize("version", [19, 22, 23])
def test_dynamic_shared_memory(version):
    assert_passed(run_on_ferry(build(SOURCES / "shared_memory.c", version, flags=CHECK_FLAGS), env={"OMP_NUM_THREADS": 2}))


def test_image_loads_after_the_main_thread_has_ended():
    assert_passed(run_on_ferry(build(SOURCES / "without_main_thread.c", flags=CHECK_FLAGS)))


def test_fortran_kernel_sees_a_device():
    assert_passed(run_on_ferry(build(SOURCES / "surroundings.f90")))


@pytest.mark.parametrize("version", CLANG_VERSIONS)
def test_teams(version):
    assert_passed(run_on_ferry(build(SOURCES / "teams.c", version, flags=CHECK_FLAGS), env=ROOM_FOR_TEAMS))


def test_detached_task_beside_a_reduction():
    assert_passed(run_on_ferry(build(SOURCES / "detached.c", flags=CHECK_FLAGS)))


@pytest.mark.parametrize("threads", [1, 3, 6])
def test_teams_with_threads(threads):
    settings = {"OMP_NUM_THREADS": threads, **ROOM_FOR_TEAMS}
    assert_passed(run_on_ferry(build(SOURCES / "teams.c", flags=CHECK_FLAGS), env=settings))


@pytest.mark.parametrize("threads", [1, 2, 6])
def test_fortran_teams(threads):
    assert_passed(run_on_ferry(build(SOURCES / "teams.f90"), env={"OMP_NUM_THREADS": threads}))


@pytest.mark.parametrize("version", CLANG_VERSIONS)
def test_kernels_share_the_cores(version):
    assert_passed(run_on_ferry(build(SOURCES / "cores.c", version, flags=CHECK_FLAGS)))


@pytest.mark.parametrize("settings", [{"OMP_NUM_THREADS": 3}, {"OMP_NUM_THREADS": 12}, {"OMP_PROC_BIND": "close"}], ids=str)
def test_kernels_share_the_cores_under(settings):
    assert_passed(run_on_ferry(build(SOURCES / "cores.c", flags=CHECK_FLAGS), env=settings))


@pytest.mark.parametrize("version, linking", [(14, []), (18, []), (22, []), (22, ["-Wl,-z,now"]), (22, ["-fno-plt", "-no-pie"])],
                         ids=str)
def test_nowait_from_a_team_that_fills_the_cores(version, linking):
    assert_passed(run_on_ferry(build(SOURCES / "full_team.c", version, flags=[*CHECK_FLAGS, *linking])))


@pytest.mark.parametrize("version", [16, 22])
def test_kernel_from_a_host_region_of_one_thread(version):
    assert_passed(run_on_ferry(build(SOURCES / "one_thread_region.c", version, flags=CHECK_FLAGS)))
