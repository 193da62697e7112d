"""The workloads of the GPU benchmark, and their targets. A bound is a workload of the driver-API program."""
from typing import Optional

from table import Row


def row(name: str, description: str, speedup: Optional[float], bound: Optional[str] = None,
        slack: Optional[float] = None) -> Row:
    return Row(name, description, speedup, "gpu", bound, slack, is_heavy=name.endswith(("-10k", "-32m", "-1g")))


GPU = [
    # First, because a process that has moved much data or used several threads no longer prefetches.
    row("enter-each-10k", "deep copy of 10,000 structs and back, by one directive each, per struct", 100, "deep-copy"),
    row("empty", "empty region", None, "empty", 1.1),
    row("present", "region with 7 present arrays", None, "present", 1.1),
    row("tofrom", "region that maps 7 small arrays tofrom", 4, "tofrom"),
    row("reduction", "sum of 1,024 present values", 2, "reduction"),
    row("strided-1000", "strided update of a 1,000-row column", 30, "strided-1000"),
    row("threads-8", "8 threads that each map 1 MiB tofrom, per region", 2, "lanes"),
    row("chains-8", "8 `nowait` chains of 1 MiB in, kernel, 1 MiB out, per pass", 2, "lanes"),
    row("map-alloc-1m", "map and unmap 1 MiB, no copies", 2),
    row("map-alloc-32m", "the same, 32 MiB", 2),
    row("map-alloc-1g", "the same, 1 GiB", 2),
    row("tofrom-1m", "1 MiB mapped tofrom, repeatedly", None, "tofrom-1m", 1.5),
    row("tofrom-32m", "the same, 32 MiB", None, "tofrom-32m", 1.5),
    row("tofrom-1g", "the same, 1 GiB", 2, "tofrom-1g"),
    row("update-to-1g", "1 GiB from pageable memory", 2, "update-to-1g"),
    row("update-from-1g", "1 GiB to pageable memory", 2, "update-from-1g"),
    # Last, because LLVM leaves the structs mapped, which would upset later rows.
    row("mapper-10k", "deep copy of 10,000 structs by a mapper, per struct", 30, "deep-copy"),
]

# The bound queues the same work by hand, and waits once.
AHEAD = [
    row("queued", "1,000 regions with 7 present arrays, per region", None, "queued", 1.15),
    row("time-step", "30 such regions, 3 small updates and a sum", None, "time-step", 1.25),
]

# The bound is the same region in C.
FORTRAN = [Row(f"fortran-{name}", f"region with 7 present {what}", None, "fortran", "present", 1.4)
           for name, what in [("dummies", "assumed-shape arguments"), ("allocatables", "allocatables"),
                              ("components", "allocatable components")]]


def kernel_row(name: str, description: str, speedup: Optional[float] = None, slack: Optional[float] = None) -> Row:
    """LLVM's side is built by clang 19 with LLVM's device runtime, and Ferry's by clang 22 with Ferry's."""
    return Row(name, description, speedup, "kernels-19", name if slack else None, slack, ferry_program="kernels-22")


KERNELS = [
    *(kernel_row(f"stream-{name}", f"{formula} over 2^25 doubles", slack=1.03) for name, formula in
      [("copy", "c = a"), ("mul", "c = s b"), ("add", "c = a + b"), ("triad", "c = a + s b"), ("dot", "a · b")]),
    *(kernel_row(f"sum-1e{power}", f"sum of {10 ** power:,} doubles", speedup=2) for power in (3, 4, 5, 6)),
    *(kernel_row(f"sum-1e{power}", f"sum of {10 ** power:,} doubles", slack=1.1) for power in (7, 8)),
]


def report_row(workload: str, description: str, program: str = "gpu") -> Row:
    """The bound is the same workload with no report."""
    return Row(f"report-{workload}", description, None, program, workload, 1.05, workload=workload)


REPORT = [report_row("present", "region with 7 present arrays"), report_row("reduction", "sum of 1,024 present values")]

# The bound is the same workload with the tool's callbacks alone.
TRACING = [Row(f"traced-{name}", description, None, "tool", f"tool-{name}", 1.1)
           for name, description in [("present", "region with 7 present arrays"),
                                     ("tofrom", "region that maps 7 small arrays tofrom")]]

# Beside libgomp, in a kit for NVIDIA.
GCC = [Row(f"{language}-{name}", description, target if name == "loop" else None, f"gcc-{language}", workload=name)
       for language, target in [("openmp", 5), ("openacc", 2)] for name, description in [
    ("loop", "short parallel loop over a present array"),
    ("sum", "the same with a reduction"),
    ("present", "region with 7 present arrays"),
    ("fresh", "region that maps 7 small arrays"),
    ("fortran", "7 present assumed-shape arguments"),
    ("later", "`nowait` or `async` region, with a wait after every ten"),
]]

TABLES = {"Ahead": AHEAD, "GPU": GPU, "Report": REPORT, "Tracing": TRACING}
# Twins say nothing about a device runtime.
HARDWARE_TABLES = {"Ahead": AHEAD, "GPU": GPU, "Fortran": FORTRAN, "Kernels": KERNELS, "Tracing": TRACING,
                   "Report": [*REPORT, report_row("sum-1e5", "sum of 100,000 doubles, Ferry's device runtime", "kernels-22")]}
