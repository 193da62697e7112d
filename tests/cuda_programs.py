"""Builds the programs in tests/cuda, and runs them on the CUDA double."""
import re
import struct

from catalogue import CHECK_FLAGS
from harness import DRIVERS, ROOT, TOOLCHAINS, build, require_plugin, run_on_ferry

SOURCES = ROOT / "tests" / "cuda"
EM_CUDA = 190


def build_cuda(filename, targets="cpu+sm_90", cuda=12):
    require_plugin("cuda")
    flags = [*CHECK_FLAGS, f"-I{ROOT / 'include'}", "-isystem", TOOLCHAINS / "cuda-12" / "include",
             f"-L{DRIVERS}", "-Wl,--as-needed", "-lcuda", "-Wl,--no-as-needed"]
    return build(SOURCES / filename, 19, targets, flags, cuda)


def run_cuda(program, *arguments, **variables):
    return run_on_ferry(program, *arguments, plugin="cuda", env=variables)


def cut_out_cubin(program, directory):
    data = program.read_bytes()
    for container in re.finditer(b"\x10\xff\x10\xad", data):
        entry = container.start() + struct.unpack_from("<Q", data, container.start() + 16)[0]
        offset, size = struct.unpack_from("<QQ", data, entry + 24)
        image = data[container.start() + offset:][:size]
        if image[18] == EM_CUDA:
            (directory / "image.cubin").write_bytes(image)
            return directory / "image.cubin"
    raise AssertionError(f"{program} holds no cubin")
