"""`ferry check` with device buffers in MPI calls, on two ranks of this machine."""
import json
import re
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from gcc_tools import GCC_PROGRAMS, build_with_gcc
from harness import (BUILD, FERRY, TOOLCHAINS, assert_passed, build, build_text, describe, libomp_directory, locked,
                     require, require_tool, run)
from test_check import FLAGS, SOURCES, check, marked_bugs  # noqa: F401

CASES, HALO = SOURCES / "mpi.c", SOURCES / "halo.F90"
OPEN_MPI = TOOLCHAINS / "openmpi"
# Open MPI's launcher listens on loopback only if there is no other interface, so it gets a network of its own.
ONLY_LOOPBACK = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


class Mpi(NamedTuple):
    name: str
    include: Path
    libraries: list[str]
    fortran_libraries: list[str]
    launcher: list
    env: dict


# The settings keep both to shared memory and loopback.
LIBRARIES = [
    Mpi("mpich", Path("/usr/include/x86_64-linux-gnu/mpich"), ["-lmpich"], ["-lmpichfort"],
        ["mpiexec.mpich", "-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo", "-n", 2], {"UCX_TLS": "self,sm"}),
    Mpi("openmpi", OPEN_MPI / "include", [f"-L{OPEN_MPI}/lib", f"-Wl,-rpath,{OPEN_MPI}/lib", "-lmpi"],
        ["-lmpi_usempif08", "-lmpi_usempi_ignore_tkr", "-lmpi_mpifh"],
        [*ONLY_LOOPBACK, OPEN_MPI / "bin" / "mpiexec", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", 2],
        {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,sm", "OMPI_MCA_osc": "rdma", "OMPI_MCA_coll": "^ucc",
         "OMPI_MCA_mpi_yield_when_idle": 1}),
]


@pytest.fixture(params=LIBRARIES, ids=lambda mpi: mpi.name)
def mpi(request):
    library = request.param
    require(shutil.which(library.launcher[0]) and (library.include / "mpi.h").exists(),
            f"{library.name} is not installed (scripts/setup test)")
    return library


def check_ranks(mpi, tmp_path, program, *arguments):
    """Gives the launcher's result, and the findings of each rank."""
    # A launcher ends the other ranks as soon as one fails, so each reports its status and succeeds.
    result = run([*mpi.launcher, "sh", "-c", '"$@"; echo "status $?"', "sh", FERRY, "check", "--json",
                  tmp_path / "found.json", "--", program, *arguments],
                 {"LD_LIBRARY_PATH": libomp_directory(22), "KMP_BLOCKTIME": 0, **mpi.env}, timeout=60)
    saved = sorted(tmp_path.glob("found.*.json"))
    assert saved, describe(result)
    return result, [json.loads(path.read_text())["findings"] for path in saved]


def build_cases(mpi):
    return build(CASES, flags=[*FLAGS, f"-I{mpi.include}", *mpi.libraries])


def assert_both_pass(result, findings):
    assert (findings, result.stdout.count("status 0")) == ([[], []], 2), describe(result)


@pytest.mark.parametrize("case", [name for name in re.findall(r"^(?:CASE|SAME_ON_DEVICE)\((\w+)", CASES.read_text(), re.M)
                                  if name not in marked_bugs(CASES)])
def test_correct(mpi, tmp_path, case):
    assert_both_pass(*check_ranks(mpi, tmp_path, build_cases(mpi), case, 9))


@pytest.mark.parametrize("case", marked_bugs(CASES))
def test_bug(mpi, tmp_path, case):
    result, findings = check_ranks(mpi, tmp_path, build_cases(mpi), case, 9)
    bug = marked_bugs(CASES)[case]
    for of_rank in findings:
        assert [(each["severity"], each["kind"], each["variable"], each["line"]) for each in of_rank] == [bug], describe(result)
    assert f"status {int(bug[0] == 'error')}" in result.stdout, describe(result)
    routine = {"sendsUnwritten": "MPI_Sendrecv", "windowOnTheDevice": "MPI_Win_create",
               "routineWithoutBuffers": "MPI_Comm_size"}.get(case, "")
    assert routine in findings[0][0]["message"]


@pytest.mark.parametrize("language", ["-fopenacc", "-fopenmp"])
def test_gfortrans_halos(mpi, tmp_path, language):
    source = GCC_PROGRAMS / "halo.F90"
    program = build_with_gcc(source, flags=[language, f"-I{mpi.include}", *mpi.fortran_libraries, *mpi.libraries])
    result, findings = check_ranks(mpi, tmp_path, program)
    assert result.stdout.count("status 0") == 2, describe(result)
    for of_rank in findings:
        assert [(each["severity"], each["kind"], each["variable"], each["line"]) for each in of_rank] == [
            marked_bugs(source)["exchange"]], describe(result)


def test_routine_of_a_static_library_is_named(check):  # noqa: F811
    result, report = check(build_text("""
        #include <omp.h>
        __attribute__((noinline)) int pack(const int *buffer) { return *buffer; }
        __attribute__((noinline)) int PMPI_Send(const int *buffer) { return pack(buffer) + 1; }
        int main(void) { return PMPI_Send(omp_target_alloc(4, 0)) == 7; }"""))
    [finding] = report["findings"]
    assert finding["message"].startswith("MPI_Send, which ferry check does not cover,"), describe(result)
    assert "linked statically" in finding["fix"]


def build_halo(mpi, binding):
    flags = ["-fopenmp-version=52", f"-DBINDING={binding}", f"-I{mpi.include}"]
    if (mpi.name, binding) != ("mpich", 77):
        require_tool("gfortran")
        directory = BUILD / "programs" / "exchange"
        exchange = directory / f"{mpi.name}-{binding}.o"
        with locked(directory):
            if not exchange.exists() or exchange.stat().st_mtime < HALO.stat().st_mtime:
                assert_passed(run(["gfortran", "-c", "-g", "-fPIC", "-DONLY_EXCHANGE", *flags[1:], HALO, "-o", exchange]))
        flags += ["-DWITHOUT_EXCHANGE", exchange]
    return build(HALO, flags=[*flags, *mpi.fortran_libraries, *mpi.libraries])


@pytest.mark.parametrize("binding", [77, 90, 2008], ids=["mpif.h", "mpi", "mpi_f08"])
def test_fortran(mpi, tmp_path, binding):
    program = build_halo(mpi, binding)
    assert_both_pass(*check_ranks(mpi, tmp_path, program))
    result, findings = check_ranks(mpi, tmp_path, program, "bug")
    line = next(number for number, text in enumerate(HALO.read_text().splitlines(), 1) if "MPI_Isend" in text)
    first = findings[0][0]
    assert (first["kind"], first["variable"], first["line"]) == ("uninitialized", "grid", line), describe(result)
    assert "MPI_Isend" in first["message"]
