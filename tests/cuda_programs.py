"""Builds the programs in tests/cuda and tests/gpu, and runs them on the CUDA double."""
from gpu_support import build_for
from harness import DRIVERS, ROOT, TOOLCHAINS, run_on_ferry

SOURCES = ROOT / "tests" / "cuda"
DRIVER_FLAGS = ["-isystem", TOOLCHAINS / "cuda-12" / "include", f"-L{DRIVERS}", "-Wl,--as-needed", "-lcuda", "-Wl,--no-as-needed"]
WAITS = ("cuStreamSynchronize", "cuEventSynchronize", "cuStreamQuery")
# These take under 0.2 microseconds each on hardware.
CHEAP = ("cuCtxGetCurrent", "cuPointerGetAttributes", "cuEventRecord")


def build_cuda(filename, targets="cpu+sm_90", cuda=12):
    return build_for("cuda", filename, targets, DRIVER_FLAGS if (SOURCES / filename).exists() else (), cuda)


def run_cuda(program, *arguments, **variables):
    return run_on_ferry(program, *arguments, plugin="cuda", env=variables)
