"""GCC's OpenMP and OpenACC on the CPU device."""
import re

import pytest

from gcc_tools import GCC_PROGRAMS, GCC_VERSIONS, build_text_with_gcc, build_with_gcc, ferry_run
from harness import CHECK_FLAGS, FERRY, LIB, ROOT, SHORTCUTS_ON_AND_OFF, assert_passed, build, ferry_env, run

# Otherwise the compiler answers these itself, for the host.
C_FLAGS = ("-fopenacc", "-fopenmp", "-D_GNU_SOURCE", "-fno-builtin-acc_on_device", "-fno-builtin-omp_is_initial_device")
each_gcc = pytest.mark.parametrize("version", GCC_VERSIONS)

ADDS_ON_DEVICE = """
int main(void) {
    int value = 1;
    #pragma acc serial copyin(value)
    value++;
    return value == 1 ? 0 : 3;
}
"""


def assert_passes_both_ways(program):
    for way in SHORTCUTS_ON_AND_OFF:
        result = assert_passed(ferry_run(program, env=way))
    return result


def build_library(version):
    return build_with_gcc(GCC_PROGRAMS / "library.c", version, ("-fopenmp", "-fPIC", "-shared"), "liblibrary.so")


def assert_stops(result, *texts):
    assert result.returncode == 1, result.stderr
    for text in texts:
        assert text in result.stderr


@each_gcc
@pytest.mark.parametrize("name", ["openacc.c", "async.c", "openmp.c", "nesting.c", "forks.c", "attaching.c"])
def test_program(name, version):
    assert assert_passes_both_ways(build_with_gcc(GCC_PROGRAMS / name, version, C_FLAGS)).stderr == ""


@each_gcc
@pytest.mark.parametrize("language", ["-fopenacc", "-fopenmp"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_fortran_arrays(language, level, version):
    assert assert_passes_both_ways(build_with_gcc(GCC_PROGRAMS / "arrays.F90", version, (language, level))).stderr == ""


@each_gcc
@pytest.mark.parametrize("directive", ["acc kernels", "omp target"])
def test_nothing_is_copied_back_to_a_constant_argument(directive, version):
    program = build_text_with_gcc(f"""
        subroutine add(total, weights, n)
          integer :: total(1), n, weights(n)
          !${directive}
          total = total + sum(weights(1:n))
          !${directive.replace(" ", " end ")}
        end subroutine
        integer, parameter :: few(3) = 1, many(3000) = 2
        integer :: total(1) = 0
        do i = 1, 3
          call add(total, few, 3)
          call add(total, many, 3000)
        end do
        if (total(1) /= 18009) error stop
        end
        """, "constants.f90", version=version, flags=["-fopenacc", "-fopenmp", "-O0"])
    assert_passes_both_ways(program)


@each_gcc
@pytest.mark.parametrize("name, language", [("allocatables.f90", "-fopenacc"), ("deferred.f90", "-fopenacc"),
                                            ("commons.f90", "-fopenmp")])
def test_static_fortran_data(name, language, version):
    assert_passes_both_ways(build_with_gcc(GCC_PROGRAMS / name, version, [language]))


@each_gcc
@pytest.mark.parametrize("before", ["", "#pragma omp target map(sum)"], ids=["host", "kernel"])
def test_a_task_reduction_outside_a_team_leaves_later_regions_alone(before, version):
    program = build_text_with_gcc(f"""
        #include <omp.h>
        int main(void) {{
            int sum = 0, onDevice = 0;
            {before}
            #pragma omp taskloop reduction(+ : sum)
            for (int i = 0; i < 10; i++)
                sum += i;
            #pragma omp target map(onDevice)
            #pragma omp task shared(onDevice)
            onDevice = !omp_is_initial_device();
            return sum != 45 || !onDevice || !omp_is_initial_device();
        }}
        """, version=version, flags=C_FLAGS)
    assert_passes_both_ways(program)


@each_gcc
def test_nowait_outside_a_team_keeps_the_loop_or_task_around_it(version):
    program = build_text_with_gcc("""
        #include <omp.h>
        static void addLater(int *value, int onDevice) {
            #pragma omp target map(value[0:1]) nowait if(onDevice)
            value[0] += onDevice != omp_is_initial_device();
        }
        int main(void) {
            int values[20] = {0}, wrong = 0;
            for (int onDevice = 0; onDevice < 2; onDevice++) {
                #pragma omp for schedule(dynamic)
                for (int i = 0; i < 20; i++)
                    addLater(&values[i], onDevice);
                #pragma omp taskwait
                #pragma omp taskloop shared(values)
                for (int i = 0; i < 20; i++)
                    addLater(&values[i], onDevice);
            }
            for (int i = 0; i < 20; i++)
                wrong += values[i] != 4;
            return wrong;
        }
        """, version=version, flags=C_FLAGS)
    assert_passes_both_ways(program)


@each_gcc
def test_queues_and_threads_map_the_same_variable(version):
    assert_passes_both_ways(build_with_gcc(GCC_PROGRAMS / "sharing.f90", version))


@each_gcc
@pytest.mark.parametrize("flags", [("-fopenacc", "-O0"), ("-fopenacc", "-O2"), ("-fopenmp", "-O2")])
def test_variables_that_a_contained_procedure_shares(flags, version):
    assert_passes_both_ways(build_with_gcc(GCC_PROGRAMS / "contains.f90", version, flags))


@pytest.mark.parametrize("wait", ["", "nowait"])
def test_a_firstprivate_allocatable_has_its_own_data(wait):
    """GCC 12 passes only the descriptor."""
    assert_passes_both_ways(build_text_with_gcc(f"""
        integer, allocatable :: few(:), none(:), many(:, :), empty(:)
        integer :: total
        allocate(few(3), many(0:99, 50), empty(0), source=1)
        !$omp parallel num_threads(1)
        !$omp target firstprivate(few, none, many, empty) map(from: total) {wait}
        few = few + 1
        many = many + 2
        total = merge(0, sum(few) + sum(many) + size(empty), allocated(none) .or. .not. allocated(empty))
        !$omp end target
        few(1) = 7
        !$omp end parallel
        if (total /= 15006 .or. sum(few) /= 9 .or. any(many /= 1)) error stop
        end
        """, "private.f90", version=15, flags=["-fopenmp"]))


@pytest.mark.parametrize("directive", ["serial present(values)", "update self(values)"])
def test_a_bare_pointer_is_told_from_its_target(directive):
    program = build_text_with_gcc(f"""
        int main(void) {{
            int *values = __builtin_calloc(8, sizeof *values);
            #pragma acc enter data copyin(values[0:8])
            #pragma acc {directive}
            values[0] = 1;
        }}""", flags=["-fopenacc"])
    assert_stops(ferry_run(program), "GCC takes a bare name for the pointer itself; write values[0:length]")


@each_gcc
@pytest.mark.parametrize("directive", ["omp target map(to: %s) map(%s)", "acc parallel copyin(%s) copy(%s)"])
def test_a_section_of_a_pointer_member_brings_that_member(directive, version):
    regions = "".join(f"""
        #pragma {directive % (f"{count}{holder}before[0:4]", f"{holder}after[0:4]")}
        {holder}after[3] += {holder}before[{holder + "last" if count else 3}];
        """ for holder in ("local.", "heap->") for count in ("", f"{holder}last, "))
    assert_passes_both_ways(build_text_with_gcc(f"""
        typedef struct {{ int *before, last, others[100], *after; }} Pair;
        int main(void) {{
            int source[4] = {{0, 0, 0, 1}}, sums[4] = {{0}};
            Pair local = {{source, 3, {{0}}, sums}}, *heap = __builtin_malloc(sizeof local);
            *heap = local;
            for (int round = 0; round < 3; round++) {{ {regions} }}
            return sums[3] != 12 || local.after != sums || heap->before != source;
        }}""", version=version))


@each_gcc
@pytest.mark.parametrize("kind", ["allocatable", "pointer"])
def test_a_component_of_an_absent_parent_brings_its_descriptor(kind, version):
    program = build_text_with_gcc(f"""
        type fields
          integer, allocatable :: u(:), v(:, :)
        end type
        type(fields), {kind} :: t
        allocate(t)
        allocate(t%u(5:12), t%v(3, 4), source=1)
        do i = 1, 40
          !$acc serial copy(t%v)
          t%v(2, 3) = t%v(2, 3) + size(t%v)
          !$acc end serial
          !$acc serial copyin(t%u, t%v)
          t%u(7) = t%v(2, 3)
          !$acc end serial
        end do
        if (t%v(2, 3) /= 481 .or. any(t%u /= 1)) error stop
        end
        """, "parent.f90", version=version, flags=["-fopenacc", "-O0"])
    assert_passes_both_ways(program)


def test_a_pointer_member_of_an_element_is_attached():
    """GCC 12 passes the attachment as data. GCC 15 cannot compile the first region."""
    assert_passes_both_ways(build_text_with_gcc("""
        struct Row { int count, *values; };
        int main(void) {
            int first[4] = {0}, second[4] = {0};
            struct Row *rows = __builtin_calloc(3, sizeof *rows);
            rows[1].values = first;
            rows[2].values = second;
            for (int round = 0; round < 3; round++) {
                #pragma omp target map(rows[1].values[0:4], rows[2].values[0:4])
                rows[1].values[3]++, rows[2].values[3]++;
                #pragma omp target enter data map(to: rows[0:3], second)
                for (int again = 0; again < 20; again++) {
                    #pragma omp target map(rows[2].values[0:4])
                    rows[2].values[3]++;
                }
                #pragma omp target data map(rows[1].values[0:4])
                #pragma omp target
                rows[1].values[3]++;
                #pragma omp target exit data map(from: rows[0:3], second)
            }
            return first[3] != 6 || second[3] != 63 || rows[1].values != first || rows[2].values != second;
        }"""))


@each_gcc
def test_a_pointer_into_a_struct_is_not_taken_for_the_struct(version):
    assert_passes_both_ways(build_text_with_gcc("""
        struct Holder { int count, others[100], *values; };
        int main(void) {
            int values[2] = {0};
            struct Holder *holder = __builtin_calloc(1, sizeof *holder);
            holder->values = values;
            int *inside = holder->others + 1;
            #pragma omp target map(holder->values[0:2])
            holder->values[0] += inside != 0;
            #pragma omp target map(holder->count, holder->values[0:2])
            holder->values[1] += holder->count + (inside != 0);
            return values[0] != 1 || values[1] != 1;
        }""", version=version))


@each_gcc
def test_if_present_leaves_an_absent_static_variable_alone(version):
    assert_passes_both_ways(build_text_with_gcc("""
        module fields
          integer :: plain(4), declared(4)
          !$acc declare create(declared)
        contains
          subroutine fetch(field)
            integer :: field(4)
            !$acc update self(field) if_present
          end subroutine
        end module
        use fields
        plain = 5
        !$acc update device(declared) if_present
        call fetch(plain)
        !$acc serial copy(plain)
        plain = plain + 1
        declared = 3
        !$acc end serial
        call fetch(declared)
        if (any(plain /= 6) .or. any(declared /= 3)) error stop
        end
        """, "optional.f90", version=version, flags=["-fopenacc"]))


def test_a_common_block_that_cannot_be_kept_together_is_refused():
    program = build_with_gcc(GCC_PROGRAMS / "commons.f90", flags=["-fopenmp", "-no-pie"])
    assert_stops(ferry_run(program), "commons.f90:7", "common block", "-pie")


def test_an_equivalence_that_is_mapped_apart_is_refused():
    program = build_text_with_gcc("""
        real(8) :: whole(100), front(50), back(50)
        equivalence (whole(1), front(1)), (whole(51), back(1))
        whole = 1
        !$omp target data map(front, back)
        !$omp target teams distribute parallel do
        do i = 1, 50
          back(i) = 2 * front(i)
        end do
        !$omp end target data
        print *, sum(whole)
        end
        """, "equivalence.f90", flags=["-fopenmp"])
    assert_stops(ferry_run(program), "equivalence.f90:6", "mapped apart")


@each_gcc
def test_a_row_is_told_from_a_short_section(version):
    program = build_text_with_gcc("""
        real :: grid(10, 10) = 1
        !$acc data copy(grid)
        call clear(grid(3, :))
        !$acc end data
        contains
        subroutine clear(row)
          real :: row(:)
          !$acc kernels present(row)
          row = 0
          !$acc end kernels
        end subroutine
        end
        """, "row.f90", version=version, flags=["-fopenacc", "-O0"])
    assert_stops(ferry_run(program), "only partly mapped", "a section with strides")


@each_gcc
def test_variables_have_a_copy_on_each_device(version):
    result = assert_passes_both_ways(build_with_gcc(GCC_PROGRAMS / "variables.c", version, (*C_FLAGS, build_library(version))))
    assert result.stderr.count("lists no `declare target`") == (version != 12)


@each_gcc
def test_a_program_that_can_have_no_twin_says_so_first(version):
    program = build_with_gcc(GCC_PROGRAMS / "variables.c", version, (*C_FLAGS, build_library(version), "-no-pie"))
    assert re.match(r"ferry: .*(\n.*)*link it with -pie", ferry_run(program).stderr)
    program = build_text_with_gcc(ADDS_ON_DEVICE, version=version, flags=("-fopenacc", "-no-pie"))
    assert assert_passed(ferry_run(program)).stderr == ""


@each_gcc
def test_clang_and_gcc_share_their_mappings(version):
    program = build(GCC_PROGRAMS / "with_clang.c", flags=CHECK_FLAGS)
    assert_passed(ferry_run(program, build_library(version), env=ferry_env()))


def test_a_program_can_link_the_library():
    assert run([build_text_with_gcc(ADDS_ON_DEVICE)]).returncode == 3
    flags = ("-fopenacc", f"-L{LIB}", "-lferry-gcc", f"-Wl,-rpath,{LIB}")
    assert_passed(run([build_text_with_gcc(ADDS_ON_DEVICE, flags=flags)]))


def test_other_programs_do_not_load_the_core():
    maps = assert_passed(ferry_run("cat", "/proc/self/maps")).stdout
    assert "libferry-gcc" in maps and "libomptarget" not in maps and "libgomp" not in maps


def test_the_library_and_the_core_have_the_same_calls():
    exported = set(re.findall(r"(\w+);", (ROOT / "src/preload/gcc.map").read_text()))
    strings = set(assert_passed(run(["nm", "--just-symbols", LIB / "libomptarget.so"])).stdout.split())
    assert {match[1] for name in strings if (match := re.match(r"(\w+)Served", name))} == exported


def test_address_sanitizer_may_come_second():
    assert_passed(ferry_run(build_text_with_gcc(ADDS_ON_DEVICE, flags=("-fopenacc", "-fsanitize=address"))))


@each_gcc
@pytest.mark.parametrize("setting, status", [
    ({"OMP_TARGET_OFFLOAD": "mandatory"}, 0), ({"OMP_TARGET_OFFLOAD": "disabled"}, 3), ({"ACC_DEVICE_TYPE": " HOST "}, 3),
    ({"ACC_DEVICE_TYPE": "nvidia", "ACC_DEVICE_NUM": "2 "}, 0), ({"ACC_DEVICE_NUM": "9"}, 0), ({"ACC_DEVICE_NUM": "x"}, 0)])
def test_settings(setting, status, version):
    assert ferry_run(build_text_with_gcc(ADDS_ON_DEVICE, version=version), env=setting).returncode == status


def test_a_static_libgomp_is_named():
    result = ferry_run(build_text_with_gcc(ADDS_ON_DEVICE, flags=("-fopenacc", "-static")))
    assert "static libgomp" in result.stderr


def test_reverse_offload_is_named():
    program = build_text_with_gcc("""
        #pragma omp requires reverse_offload
        int main(void) {
            int value = 0;
            #pragma omp target map(value)
            {
                #pragma omp target device(ancestor: 1) map(always, from: value)
                value = 1;
            }
        }""", version=15)
    assert_stops(ferry_run(program), "reverse offload")


@pytest.mark.parametrize("call, text", [
    ("GOMP_offload_register_ver(4 << 16, 0, 5, 0)", "version 4 of libgomp's offloading"),
    ('acc_wait(1); ((void (*)(void))dlsym(0, "GOACC_enter_exit_data"))()', "loaded late has offload directives from GCC 11"),
    ("GOMP_target_update_ext(-1, 1L, (void *[]){main}, (long[]){1}, (short[]){0xee}, 0, 0L)", "map kind 0xee"),
    ("acc_wait(-7)", "-7 is not the number of a queue"),
    ("acc_set_device_num(0, 77)", "77 is not a device type"),
    ("acc_unmap_data(main)", "acc_unmap_data"),
])
def test_what_is_not_known_is_named(call, text):
    program = build_text_with_gcc(f"#include <dlfcn.h>\nint main(void) {{ {call}; }}", flags=("-w", "-lgomp"))
    assert_stops(ferry_run(program), text)


@pytest.mark.parametrize("call", ["GOACC_enter_exit_data(-1, 0L, 0L, 0L, 0L, -2, 0)", "GOMP_teams(1, 0)"])
def test_programs_from_gcc_11_are_left_to_libgomp(call, tmp_path):
    """On libgomp, the region changes the host's variable. The old call comes only afterwards."""
    program = build_text_with_gcc(f"""
        int main(void) {{
            int value = 1;
            #pragma omp target map(to: value)
            value++;
            {call};
            return value != 2;
        }}""", flags=("-w", "-fopenmp", "-fno-builtin"))
    reason = f"program calls {call.partition('(')[0]}, as only GCC 11 and older do, and Ferry serves GCC 12 to 15"
    assert assert_passed(ferry_run(program)).stderr == f"ferry: libgomp runs the program: {reason}\n"
    checked = run([FERRY, "check", "--", program], cwd=tmp_path)
    assert checked.returncode != 0 and f"no directive from GCC was checked, as libgomp ran them: {reason}" in checked.stderr
    reported = assert_passed(run([FERRY, "report", "--", program], cwd=tmp_path))
    assert f"No directive from GCC was measured, as libgomp ran them: {reason}" in " ".join(reported.stderr.split())
