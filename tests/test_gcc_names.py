"""The lines and names of GCC's directives, which come from debugging information and the source."""
import re
from collections import defaultdict

import pytest

from gcc_tools import GCC_PROGRAMS, GCC_VERSIONS, build_with_gcc, ferry_run
from harness import assert_passed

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
