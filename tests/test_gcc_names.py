"""The lines and names of GCC's directives, which come from debugging information and the source."""
import os
import re
from collections import defaultdict

import pytest

from gcc_tools import GCC_PROGRAMS, GCC_VERSIONS, build_text_with_gcc, build_with_gcc, ferry_run, gcc_driver
from harness import assert_passed, run

NAMES = GCC_PROGRAMS / "names"
BOTH = ["-fopenacc", "-fopenmp"]
SOURCES = {"c": [NAMES / "names.c"], "c++": [NAMES / "names.cpp"], "fortran": [NAMES / "grid.f90", NAMES / "names.f90"]}


def expectations(source):
    """For each directive's line, its words and its items. A star marks an implicit one."""
    return {number + 1: (found[1], sorted(found[2].split()))
            for number, line in enumerate(source.read_text().splitlines(), 1)
            if (found := re.search(r"(?:!|/\* )expect ([a-z_ ]+): (.*?)(?: \*/)?$", line))}


def listings(program):
    """For each line, what LIBOMPTARGET_INFO has said of each execution."""
    said = defaultdict(list)
    for line in assert_passed(ferry_run(program, env={"LIBOMPTARGET_INFO": "1"})).stderr.splitlines():
        if found := re.search(r"info: \w+ Open(?:MP|ACC) [a-z ]+?(?: \((.*)\))? at .*:(\d+):\d+ with", line):
            said[int(found[2])].append((found[1], items := []))
        elif found := re.search(r"info: (?!use_address)(.*)\[\d+\]( \(implicit\))?$", line):
            items.append(found[1] + "*" * bool(found[2]))
    return said


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -gdwarf-4"])
@pytest.mark.parametrize("version", GCC_VERSIONS)
@pytest.mark.parametrize("language", SOURCES)
def test_every_directive_has_its_line_and_its_names(language, version, flags):
    said = listings(build_with_gcc(SOURCES[language], version, BOTH + flags.split()))
    expected = expectations(SOURCES[language][-1])
    assert sorted(said) == sorted(expected)
    assert [(line, words, sorted(items)) for line in said for words, items in said[line]
            if (words or expected[line][0], sorted(items)) != expected[line]] == []


LOOPS = {"program.f90": """module meshes
  type block
    real, allocatable :: a(:), b(:)
  end type
  type mesh
    type(block) :: blocks(3)
  end type
  type(mesh) :: whole
contains
  subroutine send(m)
    type(mesh) :: m
    do k = 1, size(m%blocks(1)%a)
      !$acc enter data copyin(m%blocks(k)%b, m%blocks(k)%a)
    end do
    do k = 1, size(whole%blocks(1)%a)
      !$acc update self(whole%blocks(k)%b, whole%blocks(k)%a)
    end do
  end subroutine
end module
use meshes
do k = 1, 3
  allocate(whole%blocks(k)%a(3), whole%blocks(k)%b(5))
end do
call send(whole)
end
""", "program.c": """struct block { float *a, *b; };
__attribute__((noipa)) void send(struct block *blocks, int count) {
    for (int k = 0; k < count; k++) {
        #pragma acc enter data copyin(blocks[k].b[0:5], blocks[k].a[0:3])
    }
}
int main(void) {
    static float cells[2][8];
    send((struct block[]){{cells[0], cells[0] + 3}, {cells[1], cells[1] + 3}}, 2);
}
"""}


@pytest.mark.parametrize("version", GCC_VERSIONS)
@pytest.mark.parametrize("filename", LOOPS)
def test_members_of_an_element_have_names_when_its_subscript_is_optimised_away(filename, version):
    program = build_text_with_gcc(LOOPS[filename], filename, version=version)
    said = assert_passed(ferry_run(program, env={"LIBOMPTARGET_INFO": "1"})).stderr
    assert "unknown" not in said and set(re.findall(r"k[])][%.](\w).*\[(\d+)\]$", said, re.M)) == {("a", "12"), ("b", "20")}


@pytest.mark.parametrize("version", GCC_VERSIONS)
def test_members_of_a_polymorphic_argument_have_names_when_it_is_optimised_away(version):
    program = build_text_with_gcc("""module blocks
          type block
            real, allocatable :: a(:), b(:)
          end type
        contains
          subroutine send(this)
            class(block) :: this
            !$acc enter data copyin(this)
            !$acc enter data copyin(this%b, this%a)
          end subroutine
        end module
        use blocks
        type(block) :: one
        allocate(one%a(3), one%b(5))
        call send(one)
        end
        """, "polymorphic.f90", version=version)
    said = assert_passed(ferry_run(program, env={"LIBOMPTARGET_INFO": "1"})).stderr
    assert "copyin(this%a)[12]" in said and "copyin(this%b)[20]" in said


def compile_in(directory, version, *arguments):
    """For a test that changes its sources, or has several files to make."""
    name = "gfortran" if any(str(argument).endswith(".f90") for argument in arguments) else "gcc"
    assert_passed(run([*gcc_driver(name, version), "-fopenacc", "-fopenmp", *arguments], cwd=directory))
    return directory / arguments[-1]


@pytest.mark.parametrize("version", GCC_VERSIONS)
def test_names_of_a_module_in_a_shared_library(version, tmp_path):
    library = compile_in(tmp_path, version, "-g", "-O2", "-fPIC", "-shared", NAMES / "grid.f90", "-o", "libgrid.so")
    said = listings(compile_in(tmp_path, version, "-g", "-O2", NAMES / "names.f90", library, "-o", "names"))
    assert {line: sorted(said[line][-1][1]) for line in said} == {
        line: items for line, (_, items) in expectations(NAMES / "names.f90").items()}


@pytest.mark.parametrize("flags", ["-O0", "-O2"])
@pytest.mark.parametrize("language", ["c", "fortran"])
def test_without_the_source_a_name_is_right_or_absent(language, flags, tmp_path):
    copies = [tmp_path / source.name for source in SOURCES[language]]
    for copy, source in zip(copies, SOURCES[language]):
        copy.write_text(source.read_text())
    program = compile_in(tmp_path, 12, "-g", flags, *copies, "-o", "program")
    for copy in copies:
        copy.unlink()

    def variable_of(item):
        return re.sub(r"\[[^]]*\]|\([^()]*\)", "", re.fullmatch(r"\w+\((.*)\)\*?", item)[1])

    expected, named = expectations(SOURCES[language][-1]), set()
    for line, executions in listings(program).items():
        variables = {variable_of(item) for _, items in executions for item in items} - {"unknown"}
        # A continued Fortran directive has its last line.
        wanted = {variable_of(item) for item in expected[max(first for first in expected if first <= line)][1]}
        assert variables <= wanted or variables <= {"state", "half"}, line  # a `declare` has any line
        named |= variables
    assert named >= ({"table", "fields.p", "local"} if language == "c" else {"ops%weights", "second", "u", "a"})


FAILING = """module fields
  real, allocatable :: u(:)
contains
  subroutine step(v)
    use openacc
    real :: v(:)
    %s
  end subroutine
end module
use fields
real :: v(8)
allocate(u(8))
call step(v)
end
"""
FAILURES = {
    "present": ("!$acc parallel copy(v) &\n!$acc present(u)\nv = u\n!$acc end parallel",
                r":7: acc parallel in step, .*\bu \(32 bytes.* must be present, but is not mapped.*copyin or create"),
    "update": ("!$acc update self(v(2:3))", r":7: acc update self in step, .*v\(2:3\) \(8 bytes.*if_present"),
    "routine": ("call acc_update_device(u)", r":7: acc_update_device in step, .*\bu \(32 bytes.*acc_copyin"),
    "extension": ("!$acc enter data copyin(u(1:4))\n!$acc data copy(u)\n!$acc end data",
                  r":8: acc data in step, .*\bu \(32 bytes.*mapped: an earlier section \(16 bytes.*first data clause"),
    "nowait": ("!$omp target enter data map(to: v(1:4))\n!$omp parallel num_threads(1)\n"
               "!$omp target nowait map(v(1:8)) map(to: u)\nv = u\n!$omp end target\n!$omp end parallel",
               r":9: target in step, .*v\(1:8\) \(32 bytes.*cannot be extended"),
    "device": ("!$omp target update to(u) device(7)", r":7: target update in step, on device 7"),
}


@pytest.mark.parametrize("version", GCC_VERSIONS)
@pytest.mark.parametrize("failure", FAILURES)
def test_a_failure_has_its_line_and_name_in_the_programs_words(failure, version):
    statements, message = FAILURES[failure]
    result = ferry_run(build_text_with_gcc(FAILING % statements, "program.f90", version=version))
    assert result.returncode == 1 and re.search(message, result.stderr, re.DOTALL), result.stderr


def test_without_g_a_failure_names_the_function():
    result = ferry_run(build_text_with_gcc(FAILING % FAILURES["present"][0], "program.f90", flags=["-fopenacc", "-g0"]))
    assert "acc compute region in step, on device 0 (compile with -g" in result.stderr


def test_the_end_of_a_data_region_has_the_names_of_its_beginning():
    statements = ("!$omp target data map(v)\n!$omp target exit data map(delete: v)\n"
                  "!$omp target enter data map(to: v(1:2))\n!$omp end target data")
    result = ferry_run(build_text_with_gcc(FAILING % statements, "program.f90"))
    assert re.search(r":7: target data in step, .*\bv \(32 bytes.* only partly mapped", result.stderr, re.DOTALL)


def test_an_ordinary_run_reads_no_debugging_information():
    result = assert_passed(ferry_run(build_with_gcc(SOURCES["c"], flags=BOTH + ["-O2"]), env={"LD_DEBUG": "files"}))
    assert "libomptarget.so" in result.stderr and "names.so" not in result.stderr


UPDATES = {"c": [NAMES / "updates.c"], "fortran": [NAMES / name for name in ("declared.f90", "updates.f90", "updating.f90")]}


@pytest.mark.parametrize("flags", ["-O0", "-O2"])
@pytest.mark.parametrize("version", GCC_VERSIONS)
@pytest.mark.parametrize("language", UPDATES)
def test_an_update_has_the_declare_variables_that_gcc_drops(language, version, flags):
    assert "may be lost" not in assert_passed(ferry_run(build_with_gcc(UPDATES[language], version, BOTH + [flags]))).stderr


@pytest.mark.parametrize("version", GCC_VERSIONS)
def test_directives_that_share_a_call_have_their_own_lines_and_names(version):
    said = listings(build_with_gcc(UPDATES["c"], version, BOTH + ["-O2"]))
    for line, (words, items) in expectations(UPDATES["c"][0]).items():
        assert [(shown, sorted(listed)) for shown, listed in said[line]] == [(words, items)]


DECLARING = """module declared
  integer :: a(2) = 1, b(2) = 1
  !$acc declare create(a, b)
contains
  subroutine up()
    !$acc update device(a)
  end subroutine
  subroutine down()
    !$acc update self(a)
  end subroutine
  subroutine move(is_up)
    logical :: is_up
    %s
  end subroutine
end module
use declared
b = 2; a = 2
call move(command_argument_count() == 0)
!$acc serial copyout(i)
i = max(a(1), b(1))
!$acc end serial
if (i /= 2) error stop 3
end
"""


@pytest.mark.parametrize("version", GCC_VERSIONS)
@pytest.mark.parametrize("branches", [("!$acc update device(b)", "!$acc update self(b)"), ("call up()", "call down()")])
def test_updates_that_an_optimiser_has_merged_are_refused(branches, version):
    text = DECLARING % "if (is_up) then\n%s\nelse\n%s\nend if" % branches
    result = ferry_run(build_text_with_gcc(text, "program.f90", version=version))
    assert result.returncode == 1 and "may have merged it with the one on line" in result.stderr, result.stderr
    for advised in re.search(r"with (-O1), or with (.*?);", result.stderr).groups():
        assert_passed(ferry_run(build_text_with_gcc(text, "program.f90", version=version, flags=BOTH + advised.split())))


def test_an_update_is_not_guessed_after_link_time_optimisation():
    text = DECLARING % "!$acc update device(b)"
    result = ferry_run(build_text_with_gcc(text, "program.f90", version=15, flags=BOTH + ["-flto"]))
    assert result.returncode == 1 and "-flto may have merged it" in result.stderr, result.stderr


@pytest.mark.parametrize("items, is_empty", [("b", True), ("b, a(:)", False)])
def test_an_update_whose_source_has_changed_is_not_guessed(items, is_empty, tmp_path):
    source = tmp_path / "program.f90"
    source.write_text(DECLARING % "\n".join([f"!$acc update device({items})"] * 2))
    program = compile_in(tmp_path, 12, "-g", source, "-o", "program")
    os.utime(source, (program.stat().st_mtime + 1,) * 2)
    result = ferry_run(program)
    assert result.returncode == is_empty and result.stderr.count("is newer than the program") == 1
    assert ("may be lost" in result.stderr) != is_empty
