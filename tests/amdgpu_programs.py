"""Builds the programs in tests/amdgpu and tests/gpu, and runs them on the HSA double."""
import re

from gpu_support import LLVM, QUIET, build_for, cut_out_image
from harness import DRIVERS, ROOT, run_on_ferry, run_on_llvm

SOURCES = ROOT / "tests" / "amdgpu"
DRIVER_FLAGS = ["-idirafter", "/opt/rocm/include", f"-L{DRIVERS}", "-Wl,--as-needed", "-lhsa-runtime64", "-Wl,--no-as-needed"]


def build_amd(filename, processor="gfx90a", flags=()):
    return build_for("amdgpu", filename, f"cpu+{processor}", [*(DRIVER_FLAGS if (SOURCES / filename).exists() else ()), *flags])


def run_amd(program, *arguments, **variables):
    return run_on_ferry(program, *arguments, plugin="amdgpu", env={**QUIET, **variables})


def run_amd_on_llvm(program, *arguments, **variables):
    return run_on_llvm(program, *arguments, doubles=True, env={**LLVM, **QUIET, **variables})


def image_settings(program, directory):
    """Tells a program with one kernel where its image is, and that kernel's name."""
    image = cut_out_image(program, directory)
    return {"TEST_IMAGE": image, "TEST_KERNEL": re.search(rb"(__omp_offloading_\w+)\.kd", image.read_bytes())[1].decode()}
