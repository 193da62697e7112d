"""What the tests of all GPU plugins share. The programs in tests/gpu suit any vendor."""
import re
import struct

from catalogue import CHECK_FLAGS, GPU_CLANG_VERSION
from harness import PLUGIN_TARGETS, ROOT, assert_passed, build, describe, require_plugin

SHARED = ROOT / "tests" / "gpu"
EM_X86_64 = 62
MANDATORY = {"OMP_TARGET_OFFLOAD": "mandatory"}
# LLVM numbers its four CPU devices first.
LLVM = {"OMP_DEFAULT_DEVICE": 4, "TEST_ANY_RUNTIME": 1}
QUIET = {"KMP_BLOCKTIME": 0, "KMP_WARNINGS": 0}


def build_for(plugin, filename, targets=None, flags=(), cuda=12):
    """Builds a program of tests/PLUGIN, or else of tests/gpu."""
    require_plugin(plugin)
    own = ROOT / "tests" / plugin / filename
    return build(own if own.exists() else SHARED / filename, GPU_CLANG_VERSION, targets or PLUGIN_TARGETS[plugin],
                 [*CHECK_FLAGS, f"-I{ROOT / 'include'}", *flags], cuda)


def find_gpu_image(data):
    """Its offset and size in a program's bytes."""
    for container in re.finditer(b"\x10\xff\x10\xad", data):
        entry = container.start() + struct.unpack_from("<Q", data, container.start() + 16)[0]
        offset, size = struct.unpack_from("<QQ", data, entry + 24)
        if data[container.start() + offset + 18] != EM_X86_64:
            return container.start() + offset, size
    raise AssertionError("the program holds no GPU image")


def cut_out_image(program, directory):
    data = program.read_bytes()
    offset, size = find_gpu_image(data)
    (directory / "image").write_bytes(data[offset:offset + size])
    return directory / "image"


def assert_error(result, *phrases):
    assert result.returncode == 1 and "ferry: error: " in result.stderr, describe(result)
    for phrase in phrases:
        assert phrase in result.stderr, describe(result)


def place_of(comment, filename="mishaps.c"):
    lines = (SHARED / filename).read_text().splitlines()
    return f"{filename}:{1 + next(number for number, line in enumerate(lines) if comment in line)}"


def assert_unusable(run_with, *phrases):
    """By default the region runs on the host, and one line says why. Under mandatory that is an error."""
    result = assert_passed(run_with())
    assert result.stdout.endswith("host\n") and len(result.stderr.splitlines()) == 1, describe(result)
    assert all(phrase in result.stderr for phrase in phrases), describe(result)
    assert_error(run_with(**MANDATORY), "check.h:", *phrases)
