"""Includes and calls go one way, from the top of the table down."""
import ctypes
import re
from collections import defaultdict
from os.path import isfile

from harness import BUILD, ROOT, assert_passed, run

SOURCES = ROOT / "src"

# Each directory of src, and what it may use besides itself: a directory further down, or one header of it.
MAY_USE = {
    "cli": "cli/compile report/view report check/view tools device support",
    "cli/compile": "tools device support",
    "cli/audit": "dialect/releases.h",
    "report/view": "report/advice report tools support",
    "report/advice": "report tools support",
    "report/recorder": "report tools readers/tool.h image mapping device observe dialect/names.h support",
    "report": "tools/clues.h support",
    "check/view": "check tools gcc/hostframe.h dialect/names.h support",
    "check/mpi": "check/tool check support",
    "check/tool": "check/trail check tools/rank.h readers/tool.h image mapping device observe dialect/names.h "
                  "dialect/descriptors.h support",
    "check/device": "check/trail check gcc/acctypes.h support",
    "check/trail": "check support",
    "check": "tools/clues.h support",
    "naming": "tools gcc/namer.h dialect/names.h support",
    "tools": "mapping/construct.h dialect/names.h support",
    "plugins/host": "devicertl/cpu/flang.h devicertl support",
    "plugins/cuda": "plugins/common support/elf.h support/cubin.h",
    "plugins/amdgpu": "plugins/common",
    "plugins/common": "",
    "preload": "gcc/binding.h",
    "gcc": "abi/exports.h routines runtime readers/tool.h image mapping device observe dialect/nvptx.h support",
    "routines": "abi/exports.h runtime readers mapping device observe support",
    "abi": "runtime readers image mapping observe dialect support",
    "runtime": "devicertl/cpu readers image mapping device observe dialect devicertl support",
    "devicertl/cpu": "devicertl support",
    "devicertl/cpu/bitcode": "devicertl",
    "devicertl/fortran": "devicertl/gpu devicertl",
    "devicertl/gpu": "devicertl",
    "readers": "image mapping device observe dialect/names.h support",
    "image": "observe dialect support",
    "mapping": "device observe dialect/names.h support",
    "device": "observe dialect/kernels.h support",
    "observe": "support",
    "dialect": "devicertl support",
    "devicertl": "",
    "support": "",
}


def directory_of(name):
    """Of a file's name under src. A directory's name stands for itself."""
    name = name.replace("check/tool/order/", "check/tool/")  # one topic of the tool, and no layer of its own
    return name.rpartition("/")[0] if name.endswith((".c", ".h")) else name


def sources(pattern):
    return sorted(path.relative_to(SOURCES).as_posix() for path in SOURCES.rglob(pattern))


def reachable_from(directory):
    """An inline function in a header brings its own calls along."""
    reached, waiting = set(), [directory]
    while waiting:
        reached.add(current := waiting.pop())
        waiting += {directory_of(used) for used in MAY_USE[current].split()} - reached
    return reached


def test_the_table_has_every_directory_and_goes_down():
    order = list(MAY_USE)
    assert set(order) == {directory_of(source) for source in sources("*.[ch]")}
    assert {(user, used) for user in order for used in MAY_USE[user].split()
            if order.index(directory_of(used)) <= order.index(user)} == set()


def test_includes_follow_the_table():
    strays = []
    for source in sources("*.[ch]"):
        allowed = {directory_of(source), *MAY_USE[directory_of(source)].split()}
        for header in re.findall(r'^\s*#\s*include\s*["<](.*?)[">]', (SOURCES / source).read_text(), re.MULTILINE):
            if ".." in header or ((SOURCES / header).exists() and not allowed & {header, directory_of(header)}):
                strays.append(f"{source} includes {header}")
    assert strays == []


def test_calls_follow_the_table():
    """Finds what a declaration outside a header would hide. Code for GPUs has no such object files."""
    objects = {str(BUILD / "obj" / "src" / f"{source[:-2]}.o"): source for source in sources("*.c")}
    listing = run(["nm", "--print-file-name", "--portability", "--extern-only", *filter(isfile, objects)])
    homes, needs = defaultdict(set), []
    for path, symbol, kind in re.findall(r"^(.*\.o): (\S+) (\w)", assert_passed(listing).stdout, re.MULTILINE):
        if kind in "Uwv":
            needs.append((objects[path], symbol))
        else:
            homes[symbol].add(directory_of(objects[path]))
    assert "support" in homes["fail"] and needs
    # `ferry check` defines functions of the C library, such as malloc, in order to watch their use.
    libc = ctypes.CDLL("libc.so.6")
    assert [f"{source} uses {symbol} of {' or '.join(homes[symbol])}" for source, symbol in needs
            if homes[symbol] and not hasattr(libc, symbol) and not homes[symbol] & reachable_from(directory_of(source))] == []
