"""GCC's code for NVIDIA GPUs, on the CUDA double. libgomp's own plugin runs there too, as the reference."""
import re

import pytest

from cuda_programs import DRIVER_FLAGS, WAITS
from driver_log import named, read_calls, read_parts
from gcc_tools import GCC_NVPTX, GCC_PROGRAMS, NVPTX, build_text_with_gcc, build_with_gcc, ferry_run, gcc_driver
from harness import DRIVERS, FERRY, ROOT, TOOLCHAINS, assert_passed, require_plugin, run, search_path, ways_to_run

each_language = pytest.mark.parametrize("language", ["-fopenacc", "-fopenmp"])
C_FLAGS = ("-D_GNU_SOURCE", "-fno-builtin-acc_on_device", "-fno-builtin-omp_is_initial_device")
# These only read the thread's context.
UNCOUNTED = ("cuCtxGetCurrent", "cuCtxGetDevice", "kernel", "overlap")

COUNTS_DEVICES = """
#include <omp.h>
#include <stdio.h>
int main(void) {
    int value = 1;
    #pragma omp target map(to: value)
    value++;
    printf("%d %d", value, omp_get_num_devices());
}
"""


def build(name, *flags):
    return build_with_gcc(GCC_PROGRAMS / name, NVPTX, (*C_FLAGS, *flags))


def double_env(**variables):
    require_plugin("cuda")
    return {"LD_LIBRARY_PATH": search_path(DRIVERS, GCC_NVPTX / "lib/x86_64-linux-gnu"), **variables}


def run_on_double(program, *arguments, **variables):
    return ferry_run(program, *arguments, env=double_env(**variables))


def log_of(directory, command, **variables):
    log = directory / f"{len(list(directory.iterdir()))}.log"
    assert assert_passed(run(command, double_env(TEST_DRIVER_LOG=log, **variables))).stderr == ""
    return log


def ferrys_log(directory, program, *arguments, **variables):
    return log_of(directory, [FERRY, "run", "--", program, *arguments], **variables)


def counted(calls):
    return [call.name for call in calls if call.name not in UNCOUNTED]


@pytest.mark.parametrize("name, flags", [
    ("openacc.c", ["-fopenacc"]), ("openmp.c", ["-fopenmp"]), ("variables.c", ["-fopenmp"]),
    ("arrays.F90", ["-fopenacc", "-foffload-options=-lgfortran"]), ("arrays.F90", ["-fopenmp", "-foffload-options=-lgfortran"]),
    ("allocatables.f90", ["-fopenacc", "-foffload-options=-lgfortran"]),
    ("gpu/queues.c", ["-fopenacc", *DRIVER_FLAGS]), ("gpu/regions.c", ["-fopenmp"])])
def test_program(name, flags):
    for way in ways_to_run("cuda"):
        result = run_on_double(build(name, *flags), TEST_DRIVER_DEVICES=3, TEST_DRIVER_MEMORY="400M", **way)
        assert assert_passed(result).stderr == ""


@each_language
def test_driver_calls(language, tmp_path):
    program = build("gpu/constructs.c", language)
    ferry, libgomp = read_parts(ferrys_log(tmp_path, program)), read_parts(log_of(tmp_path, [program]))
    upload, launch, download, wait = "cuMemcpyHtoDAsync_v2", "cuLaunchKernel", "cuMemcpyDtoHAsync_v2", "cuStreamSynchronize"
    assert counted(ferry["present"]) == [launch, wait]
    assert counted(ferry["changing"]) == [upload, launch, wait]
    assert counted(ferry["fresh"]) == counted(ferry["reduction"]) == [upload, launch, download, wait]
    counts = [len(counted(libgomp[part])) for part in ("present", "changing", "fresh", "reduction")]
    assert counts == {"-fopenmp": [9, 9, 23, 11], "-fopenacc": [6, 11, 25, 13]}[language]


@each_language
def test_fortrans_bounds_travel_with_the_arguments(language, tmp_path):
    calls = counted(read_calls(ferrys_log(tmp_path, build("gpu/dummies.F90", language))))
    launches = [at for at, name in enumerate(calls) if name == "cuLaunchKernel"]
    assert calls[launches[-2]:launches[-1]] == ["cuLaunchKernel", "cuStreamSynchronize", "cuMemcpyHtoDAsync_v2"]


def what_reaches_the_driver(log):
    calls = named(read_calls(log), "cuLink", "cuLaunchKernel", "cuCtxSetLimit", "cuFuncSetAttribute", "kernel")
    return [(call.name, {key: value for key, value in call.fields.items() if key != "stream"}) for call in calls]


@each_language
@pytest.mark.parametrize("settings", [{}, {"GOMP_OPENACC_DIM": "77:2", "GOMP_NVPTX_JIT": "-O1", "TEST_DRIVER_DEVICES": 2}])
def test_the_driver_gets_what_libgomp_gives_it(language, settings, tmp_path):
    program = build("gpu/constructs.c", language)
    reference = what_reaches_the_driver(log_of(tmp_path, [program], **settings))
    assert what_reaches_the_driver(ferrys_log(tmp_path, program, **settings)) == reference
    kernels = [fields for name, fields in reference if name == "kernel"]
    assert len(kernels) > 20 and sorted(kernels[0]["block"].split(",")[:7]) == [f"@{first}" for first in range(1, 8)]


@pytest.mark.parametrize("name, flags", [("gpu/queues.c", ["-fopenacc", *DRIVER_FLAGS]), ("gpu/regions.c", ["-fopenmp"])])
def test_the_host_goes_on_while_two_streams_work(name, flags, tmp_path):
    parts = read_parts(ferrys_log(tmp_path, build(name, *flags)))
    assert len({call.fields["stream"] for call in named(parts["queued"], "cuLaunchKernel")}) == 2
    assert not named(parts["queued"] + parts.get("pinned", []), *WAITS, "kernel")


@pytest.mark.parametrize("statements", [
    "OMP(for schedule(dynamic)) for (int at = 0; at < 2; at++) add(at);",
    "OMP(for ordered) for (int at = 0; at < 2; at++) add(at);",
    "OMP(sections) { add(0); OMP(section) add(1); }",
    "OMP(task) { add(0); add(1); OMP(taskwait) }",
    "OMP(taskloop) for (int at = 0; at < 2; at++) add(at);",
    "add(0); OMP(taskwait) OMP(task) values[1]++;"])
def test_nowait_outside_a_team_upsets_no_host_construct(statements):
    assert assert_passed(run_on_double(build_around_nowait(statements))).stdout == "1 1 on the GPU"


def test_a_cancelled_region_leaves_nothing_mapped():
    program = build_around_nowait("""
        OMP(parallel num_threads(1)) OMP(taskgroup) OMP(task) { add(0); OMP(cancel taskgroup) }
        values[0] = 0;
        OMP(target map(values[0:1])) values[0]++;
        values[1]++;""")
    assert assert_passed(run_on_double(program, OMP_CANCELLATION="true")).stdout == "1 1 on the GPU"


def test_a_region_that_faults_while_it_is_left_running_is_named():
    result = run_on_double(build_around_nowait("int *none = 0; OMP(target nowait) *none = 1; OMP(taskwait)"))
    assert result.returncode == 1 and "program.c:9: target in main" in result.stderr, result.stderr


def build_around_nowait(statements):
    return build_text_with_gcc("""
        #include <omp.h>
        #include <stdio.h>
        #define OMP(...) _Pragma(TEXT(omp __VA_ARGS__))
        #define TEXT(...) #__VA_ARGS__
        int values[2];
        void add(int at) { OMP(target map(values[at:1]) nowait) values[at] += !omp_is_initial_device(); }
        int main(void) {
            %s
            printf("%%d %%d on the %%s", values[0], values[1], omp_get_num_devices() == 1 ? "GPU" : "CPU");
        }""" % statements, version=NVPTX, flags=["-fopenmp", *C_FLAGS])


def test_mapped_memory_stays_locked_while_it_is_copied():
    program = build("gpu/queues.c", "-fopenacc", *DRIVER_FLAGS)
    assert_passed(run_on_double(program, "twoQueuesRunBesideTheHost", LIBOMPTARGET_LOCK_MAPPED_HOST_BUFFERS="mandatory"))


def test_fortran_keeps_the_order_that_gfortran_drops():
    program = build_text_with_gcc("""
        real :: a(100) = 1
        do k = 1, 3
          !$omp target teams distribute parallel do nowait depend(inout: a) map(a)
          do i = 1, 100
            a(i) = a(i) * 2
          end do
        end do
        !$omp task depend(in: a) shared(a)
        if (a(1) /= 8) error stop
        !$omp end task
        !$omp taskwait
        end
        """, "combined.f90", version=NVPTX, flags=["-fopenmp"])
    assert_passed(run_on_double(program))


def test_cuda_libraries_find_the_chosen_gpu_current():
    program = build_text_with_gcc("""
        #include <cuda.h>
        #include <openacc.h>
        #include <stdio.h>
        static void show(void) {
            CUdevice device = -1;
            cuCtxGetDevice(&device);
            printf("%d ", device);
        }
        int main(void) {
            acc_init(acc_device_nvidia);
            show();
            for (int number = 2; number > 0; number--) {
                acc_set_device_num(number, acc_device_nvidia);
                show();
                #pragma acc serial async
                ;
                show();
            }
        }""", version=NVPTX, flags=["-fopenacc", *DRIVER_FLAGS])
    assert assert_passed(run_on_double(program, TEST_DRIVER_DEVICES=3)).stdout == "0 2 2 1 1 "


@each_language
def test_finished_streams_are_left_alone_at_exit(language, tmp_path):
    """By then the program may have destroyed them, as cudaDeviceReset does."""
    program = build_text_with_gcc("""
        #include "gpu/support.h"
        #include <openacc.h>
        int main(void) {
            int value = 0;
            #pragma omp target map(value) nowait
            #pragma acc serial copy(value) async(1)
            value++;
            #ifdef _OPENACC
            acc_get_cuda_stream(1);
            #endif
            #pragma omp taskwait
            #pragma acc wait
            mark("exit");
            return value != 1;
        }""", version=NVPTX, flags=[language, *C_FLAGS, f"-I{GCC_PROGRAMS.parent}"])
    assert read_parts(ferrys_log(tmp_path, program))["exit"] == []


def overlaps_in(directory, **settings):
    """For each part of overlap.c, the pairs of kernels that were in flight together. The double checks their stacks."""
    library = build("gpu/overlap.c", "-fopenmp", "-fPIC", "-shared", "-DLIBRARY")
    parts = read_parts(ferrys_log(directory, build("gpu/overlap.c", "-fopenmp"), SECOND_IMAGE=library, **settings))
    assert not named(parts["again"], "cuMemAlloc_v2", "cuMemFree_v2", "cuMemGetInfo")
    return {part: len(named(calls, "overlap")) for part, calls in parts.items() if part not in ("", "other")}


def test_kernels_overlap_if_their_device_runtime_allows_it(tmp_path):
    assert overlaps_in(tmp_path, TEST_DRIVER_MEMORY="16G") == {
        "alike": 1, "again": 1, "sameClauses": 1, "noTeams": 1, "otherImage": 1, "afterATurn": 1,
        "otherTeams": 0, "otherThreads": 0, "lateTeams": 0, "tooManyTeams": 0, "hiddenConflict": 2}


@pytest.mark.parametrize("settings", [{"TEST_DRIVER_MEMORY": "400M"}, {"TEST_DRIVER_MEMORY": "16G", "OCCUPIED_MIB": 15800}])
def test_kernels_take_turns_if_more_stacks_would_crowd_the_memory(settings, tmp_path):
    assert overlaps_in(tmp_path, **settings)["alike"] == 0


def test_many_regions_share_a_bounded_number_of_stack_areas(tmp_path):
    log = ferrys_log(tmp_path, build("gpu/regions.c", "-fopenmp"), "manyRegionsAreInFlight", TEST_DRIVER_MEMORY="16G")
    sizes = [int(call.fields["bytes"]) for call in named(read_calls(log), "cuMemAlloc_v2")]
    assert 1 <= sizes.count(264 << 20) <= 3


def test_regions_run_ahead_unless_they_may_print(tmp_path):
    for statement, waits in [("", 1), ('if (step < 0) __builtin_printf("%d", step);', 21)]:
        program = build_text_with_gcc(f"""
            int values[99];
            int main(void) {{
                #pragma omp target data map(values)
                for (int step = 0; step < 20; step++) {{
                    #pragma omp target teams distribute parallel for
                    for (int i = 0; i < 99; i++) {{ values[i] += step; {statement} }}
                }}
                return values[9] != 190;
            }}""", version=NVPTX, flags=["-fopenmp"])
        calls = counted(read_calls(ferrys_log(tmp_path, program, FERRY_RUN_AHEAD="on")))
        assert calls[calls.index("cuLaunchKernel"):].count("cuStreamSynchronize") == waits


def test_the_devices_are_gpus_or_else_cpu_devices():
    program = build_text_with_gcc(COUNTS_DEVICES, version=NVPTX, flags=["-fopenmp"])
    for settings, output in [({}, "1 1"), ({"TEST_DRIVER_DEVICES": 0}, "1 4"), ({"FERRY_PLUGINS": "host"}, "1 4")]:
        result = assert_passed(run_on_double(program, **settings))
        assert (result.stdout, result.stderr) == (output, "")


def test_check_uses_the_cpu_device_and_report_the_gpu(tmp_path):
    program = build("gpu/constructs.c", "-fopenacc")
    for tool, launches in [("check", False), ("report", True)]:
        (tmp_path / tool).touch()
        result = assert_passed(run([FERRY, tool, "--", program], double_env(TEST_DRIVER_LOG=tmp_path / tool), cwd=tmp_path))
        assert bool(named(read_calls(tmp_path / tool), "cuLaunchKernel")) == launches
    assert "constructs.c:" in result.stdout + result.stderr


def test_a_library_brings_its_own_image():
    library = build_text_with_gcc("""
        #include <omp.h>
        int onDevice(void) {
            int value = 0;
            #pragma omp target map(value)
            value = !omp_is_initial_device();
            return value;
        }""", version=NVPTX, flags=["-w", "-fopenmp", "-fPIC", "-shared", *C_FLAGS])
    program = build_text_with_gcc("""
        #include <dlfcn.h>
        int main(int argc, char **argv) {
            #pragma omp target map(argc)
            argc = 0;
            for (int round = 0; round < 2; round++) {
                void *library = dlopen(argv[1], RTLD_NOW);
                argc += ((int (*)(void))dlsym(library, "onDevice"))();
                dlclose(library);
            }
            return argc != 2;
        }""", version=NVPTX, flags=["-fopenmp"])
    assert assert_passed(run_on_double(program, library)).stderr == ""


INDIRECT_TABLE = ".global .u64 $offload_ind_func_table[] = {twice};\n"


def later_image(**variables):
    """The command and settings for GCC 12's image in a later form, which only a later libgomp accepts."""
    gcc_driver("gcc", 15)
    program = build("gpu/later.c", "-fopenmp", "-Wl,--wrap=GOMP_offload_register_ver,--wrap=GOMP_target_ext")
    return program, {"LD_LIBRARY_PATH": search_path(DRIVERS, TOOLCHAINS / "gcc-15/lib"), **variables}


def calls_for_later_image(directory, **variables):
    program, settings = later_image(**variables)
    return read_calls(ferrys_log(directory, program, **settings))


def grids(calls):
    return [(call.fields["blocks"], call.fields["threads"], call.fields["shared"]) for call in named(calls, "cuLaunchKernel")]


@pytest.mark.parametrize("form, shared", [(2, "0"), (3, "8192")])
def test_later_images_get_their_grids(form, shared, tmp_path):
    calls = calls_for_later_image(tmp_path, FORMAT=form, REQUIRES=0x210, OMP_NUM_TEAMS=3)
    assert grids(calls) == [("1,1,1", "32,8,1", shared), ("264,1,1", "32,8,1", shared), ("7,1,1", "32,2,1", shared)]
    assert {(call.fields["settings"], call.fields["indirect"]) for call in named(calls, "kernel")} == {("0,0,0,0", "0")}


def test_later_images_get_their_devices_settings(tmp_path):
    calls = calls_for_later_image(
        tmp_path, FORMAT=3, PTX=INDIRECT_TABLE, TEST_DRIVER_DEVICES=2, OMP_DEFAULT_DEVICE=1, OMP_DEFAULT_DEVICE_ALL=6,
        OMP_NUM_TEAMS_DEV_0=9, OMP_NUM_TEAMS_DEV_1=5, OMP_NUM_TEAMS_DEV=9, OMP_TEAMS_THREAD_LIMIT_DEV=4,
        OMP_TEAMS_THREAD_LIMIT_ALL=9, GOMP_NVPTX_LOWLAT_POOL=64, GOMP_NVPTX_NATIVE_GPU_THREAD_STACK_SIZE=4096)
    assert grids(calls) == [("1,1,1", "32,8,1", "64"), ("5,1,1", "32,4,1", "64"), ("7,1,1", "32,2,1", "64")]
    assert {(call.fields["settings"], call.fields["indirect"]) for call in named(calls, "kernel")} == {("1,6,5,4", "1")}
    assert [call.fields["value"] for call in named(calls, "cuCtxSetLimit")] == ["4096"]


@pytest.mark.parametrize("suffix, parameters", [("", ""), ("__mgomp", " (.param .u64 %top)")])
def test_later_images_constructors_and_destructors_run(suffix, parameters, tmp_path):
    names = [f"__do_global_{kind}__entry{suffix}" for kind in ("ctors", "dtors")]
    calls = calls_for_later_image(tmp_path, FORMAT=3, PTX="".join(f".entry {name}{parameters}\n" for name in names))
    order = [call.fields["name"] for call in named(calls, "kernel", "structors")]
    assert len(order) == 5 and [order[0], order[-1]] == names


@pytest.mark.parametrize("variables, text", [
    ({"REQUIRES": 0x280}, "requires reverse_offload"), ({"REQUIRES": 0x220}, "requires unified_shared_memory"),
    ({"REQUIRES": 0x620}, "requires self_maps"), ({"REQUIRES": 0x1200}, "has a requirement that is not known"),
    ({"PTX": "// BEGIN GLOBAL FUNCTION DECL: omp_set_num_teams_\n"}, "calls omp_set_num_teams or"),
    ({"PTX": INDIRECT_TABLE + "// BEGIN GLOBAL VAR DEF: __gomp_indirect_addr_hmap\n"}, "has indirect functions")])
def test_an_image_that_needs_more_is_left_to_libgomp(variables, text, tmp_path):
    program, settings = later_image(FORMAT=3, TEST_DRIVER_LOG=tmp_path / "log", **variables)
    [line] = assert_passed(run_on_double(program, **settings)).stderr.splitlines()
    assert f"libgomp runs the program: it {text}" in line
    assert not named(read_calls(tmp_path / "log"), "cuLaunchKernel")


@pytest.mark.parametrize("call, text", [
    ("GOMP_offload_register_ver(0x10002, (void *[4]){0}, 5, main)", "it has an image whose version is not known"),
    ("extern void GOMP_interop() __attribute__((weak)); if (count > 9) GOMP_interop()", "it has an interop directive")])
def test_what_only_libgomp_serves_on_a_gpu_is_named(call, text):
    program = build_text_with_gcc(f"int main(int count) {{ {call}; return omp_get_num_devices() != 1; }}", flags=("-w", "-lgomp"))
    assert f"libgomp runs the program: {text}" in assert_passed(run_on_double(program)).stderr


@pytest.mark.parametrize("region", [
    "", "GOMP_offload_register_ver(0x10002, (void *[4]){0}, 8, main); if (count > 9) GOMP_target_ext();"])
def test_amd_gpus_are_left_to_libgomp(region):
    """The benchmarks' plugin poses as libgomp's for AMD."""
    text = (ROOT / "bench/gcc/peer.c").read_text().replace('"nvptx"', '"gcn"').replace("TYPE_NVIDIA = 5", "TYPE_NVIDIA = 8")
    plugin = build_text_with_gcc(text, flags=("-w", "-fPIC", "-shared"), name="libgomp-plugin-gcn.so.1")
    program = build_text_with_gcc(f"int main(int count) {{ {region} return omp_get_num_devices(); }}", flags=("-w", "-lgomp"))
    settings = {"LD_LIBRARY_PATH": search_path(plugin.parent, DRIVERS), "TEST_DRIVER_DEVICES": 0}
    result = ferry_run(program, env=settings)
    assert (result.returncode, result.stderr) == (
        1, "ferry: libgomp runs the program: Ferry does not run GCC's programs on AMD GPUs; "
           "FERRY_PLUGINS=host chooses Ferry's CPU device\n")
    result = ferry_run(program, env={**settings, "FERRY_PLUGINS": "host"})
    assert (result.returncode, result.stderr) == (4, "")


def test_a_program_with_only_data_directives_gets_the_gpu():
    program = build_text_with_gcc("""
        #include <cuda.h>
        #include <openacc.h>
        int main(void) {
            int values[9] = {[8] = 5}, seen = 0;
            #pragma acc data copyin(values)
            #pragma acc host_data use_device(values)
            cuMemcpyDtoH(&seen, (CUdeviceptr)(values + 8), sizeof seen);
            return seen != 5 || acc_get_num_devices(acc_device_nvidia) != 2;
        }""", version=NVPTX, flags=["-fopenacc", *DRIVER_FLAGS])
    assert assert_passed(run_on_double(program, TEST_DRIVER_DEVICES=2)).stderr == ""


@pytest.mark.parametrize("flag", ["-g", "-g0", "-s"])
def test_a_library_that_looks_like_c_keeps_its_dropped_order(flag):
    library = build_text_with_gcc("""
        subroutine twice(a) bind(C)
          real :: a(100)
          !$omp target teams distribute parallel do nowait depend(inout: a) map(a)
          do i = 1, 100
            a(i) = a(i) * 2
          end do
        end
        """, "bare.f90", version=NVPTX, flags=["-fopenmp", "-fPIC", "-shared", "-Wl,--as-needed", flag])
    program = build_text_with_gcc("""
        int main(void) {
            float values[100] = {1}, seen;
            #pragma omp parallel num_threads(1)
            {
                #pragma omp task depend(out: values) shared(values)
                values[0] += 2;
                twice(values);
                #pragma omp task depend(in: values) shared(values, seen)
                seen = values[0];
            }
            return seen != 6;
        }""", flags=["-w", "-fopenmp", library])
    for plugins in ["host"] + ["cuda"] * (flag != "-s"):  # the double finds twins by their symbols
        assert_passed(run_on_double(program, FERRY_PLUGINS=plugins))


DUMMIES = """
    module steps
    contains
      subroutine add(a, amount)
        real :: a(:, :)
        real, value :: amount
        %s
        do j = 1, size(a, 2)
          a(:, j) = a(:, j) + amount
        end do
        %s
      end
      subroutine both(x, y)
        real :: x(:, :), y(:, :)
        call add(x, 1.)
        call add(y, 2.)
        !$omp taskwait
      end
    end
    use steps
    real :: x(10, 20) = 0, y(30, 40) = 0
    call both(x, y)
    !$omp parallel num_threads(1)
    call both(x, y)
    !$omp end parallel
    if (any(x /= 2) .or. any(y /= 4)) error stop
    end
    """
COMBINED = "!$omp target teams distribute parallel do nowait"


@pytest.mark.parametrize("beginning, end, flag, overlaps", [
    (COMBINED, "", "-g", 2), (COMBINED, "", "-g0", 0), (COMBINED + " depend(inout: a)", "", "-g", 0),
    (COMBINED + " ORDER", "", "-DORDER=depend(inout: a)", 0),
    ("!$omp target nowait depend(inout: a)\n!$omp teams distribute parallel do", "!$omp end target", "-g0", 2)])
def test_fortrans_regions_overlap_if_no_order_is_lost(beginning, end, flag, overlaps, tmp_path):
    """They also outlive the procedure, with the bounds and pointers that gfortran keeps there."""
    program = build_text_with_gcc(DUMMIES % (beginning, end), "dummies.F90", version=NVPTX, flags=["-fopenmp", flag])
    assert len(named(read_calls(ferrys_log(tmp_path, program, TEST_DRIVER_MEMORY="16G")), "overlap")) == overlaps
    assert_passed(run_on_double(program, FERRY_PLUGINS="host"))
    assert_passed(run([FERRY, "report", "--", program], double_env(), cwd=tmp_path))


@pytest.mark.parametrize("first, second, choice", [("", "depend(inout: a)", ".false."), ("depend(inout: a)", "", ".true.")])
def test_regions_that_share_one_call_keep_their_order(first, second, choice):
    program = build_text_with_gcc(f"""
        subroutine either(a, isFirst)
          logical :: isFirst
          if (isFirst) then
            !$omp target teams nowait map(a) num_teams(1) {first}
            a = a + 1
            !$omp end target teams
          else
            !$omp target teams nowait map(a) num_teams(1) {second}
            a = a * 2
            !$omp end target teams
          end if
        end
        logical, volatile :: choice = {choice}
        real :: a = 1, seen
        call either(a, choice)
        !$omp task depend(in: a) shared(a, seen)
        seen = a
        !$omp end task
        !$omp taskwait
        if (seen /= 2) error stop
        end
        """, "merged.f90", version=NVPTX, flags=["-fopenmp", "-Os", "-fno-inline"])
    assert_passed(run_on_double(program))


@pytest.mark.parametrize("flags, overlaps", [("-g0", 1), ("-g -flto", 1), ("-g0 -flto", 0)])
def test_what_is_known_to_be_c_overlaps_and_no_detached_task_is_awaited(flags, overlaps, tmp_path):
    program = build_text_with_gcc("""
        #include <omp.h>
        int values[2];
        int main(void) {
            omp_event_handle_t event;
            #pragma omp parallel num_threads(1)
            {
                #pragma omp task detach(event)
                omp_get_wtime();
                for (int at = 0; at < 2; at++) {
                    #pragma omp target map(values[at:1]) nowait
                    values[at]++;
                }
                omp_fulfill_event(event);
            }
            return values[0] + values[1] != 2;
        }""", version=NVPTX, flags=["-fopenmp", *flags.split()])
    assert len(named(read_calls(ferrys_log(tmp_path, program)), "overlap")) == overlaps


def test_a_common_block_that_is_mapped_apart_gets_advice_that_fits():
    result = run_on_double(build("commons.f90", "-fopenmp"))
    assert result.returncode == 1 and "move them to a module" in result.stderr and "-pie" not in result.stderr, result.stderr
    text = (GCC_PROGRAMS / "commons.f90").read_text()
    text = re.sub(r"implicit none\n.*\n.*\n  common .*", "use state", text)
    module = "module state\n  real(8) :: a(100), b(100), scale\n  integer :: n\nend module\n"
    flags = ["-fopenmp", "-foffload-options=-lgfortran"]
    assert_passed(run_on_double(build_text_with_gcc(module + text, "state.f90", version=NVPTX, flags=flags)))


@pytest.mark.parametrize("settings, text", [
    ({"TEST_DRIVER_FAIL": "cuLinkComplete"}, "compiling its PTX"), ({"TEST_DRIVER_MEMORY": "100M"}, "for the kernel's stacks")])
def test_failures_are_named(settings, text):
    result = run_on_double(build("gpu/constructs.c", "-fopenmp"), **settings)
    assert result.returncode == 1 and text in result.stderr, result.stderr
