"""The workloads of the CPU benchmark, and their targets."""
from typing import Optional

from table import Row

CORE = [
    Row("empty", "empty region", 4),
    Row("present", "region with 7 present arrays", 8),
    Row("present-random", "the same, picked at random among 114,688 mappings", 5),
    Row("threads-own", "the same, two threads on their own arrays, per region", 30),
    Row("tofrom", "region that maps 7 small arrays tofrom", 4),
    Row("attached", "struct with 3 attached pointers", 4),
    Row("mapper", "mapper over 3,000 structs, per struct", 30),
    # LLVM's time is quadratic, so it would need minutes for one repetition.
    Row("mapper-300k", "the same over 300,000; the bound is Ferry's time at 3,000", None, bound="mapper", slack=2,
        has_peers=False, is_heavy=True),
    Row("remap", "exit data + enter data among 114,688 mappings", 2.5),
    Row("is-present", "`omp_target_is_present` on an interior pointer, the same table", 2.5),
    Row("update", "32-byte update", 4),
    Row("strided", "strided update of a 300-row column", 8),
    Row("alloc", "`omp_target_alloc` + free, sizes up to 60 KB", 2),
    Row("tofrom-150m", "150 MiB mapped tofrom, repeatedly", 3, is_heavy=True),
    Row("mapping-memory", "memory per live 88-byte mapping, beyond its data", 1.5, unit="B"),
    Row("startup", "whole run of a one-region program", 5),
]


def interface(name: str, description: str, program: str, bound: Optional[str] = None) -> Row:
    return Row(name, description, 2, program, bound, 1.1 if bound else None)


def bounded(name: str, description: str, program: str) -> Row:
    return interface(name, description, program, f"bound-{name}")


def small_and_large(name: str, description: str, sizes: tuple[str, str], program: str, bound: Optional[str]) -> list[Row]:
    return [interface(f"{name}-{suffix}", f"{description}, {size}", program, bound and f"bound-{bound}-{suffix}")
            for suffix, size in zip(("small", "large"), sizes)]


COPY_SIZES = ("512 B", "8 MiB")
BLOCK_SIZES = ("256 B", "16 MiB")
LOOP_SIZES = ("64 iterations", "a million iterations")

INTERFACES = [
    *small_and_large("memcpy", "`omp_target_memcpy`", COPY_SIZES, "interfaces", "memcpy"),
    *small_and_large("across", "copy between two devices", COPY_SIZES, "interfaces", "memcpy"),
    *small_and_large("rect", "rectangular copy", ("8 rows of 32 B", "1,024 rows of 4 KiB"), "interfaces", "rect"),
    *small_and_large("async", "asynchronous copy + taskwait", COPY_SIZES, "interfaces", "async"),
    *small_and_large("memset", "`omp_target_memset`", COPY_SIZES, "interfaces", "memset"),
    *small_and_large("accessible", "`omp_target_is_accessible`", BLOCK_SIZES, "plain", None),
    *small_and_large("pinned", "pinned alloc + free", BLOCK_SIZES, "plain", "malloc"),
    *small_and_large("managed", "managed alloc + free", BLOCK_SIZES, "plain", "malloc"),
    *small_and_large("lock", "lock + unlock", BLOCK_SIZES, "plain", None),
    *small_and_large("nowait", "per `nowait` region", ("1 per taskwait", "100 per taskwait"), "interfaces", "nowait"),
    *small_and_large("depend", "per link of a `depend` chain", ("2 links", "100 links"), "interfaces", "depend"),
    *small_and_large("unified", "region under `unified_shared_memory`", ("32 B", "8 MiB"), "unified", "unified"),
    *small_and_large("indirect", "region with indirect calls", ("1 call", "10,000 calls"), "interfaces", "indirect"),
    bounded("from-parallel", "host `parallel` with a region on each of 2 threads", "interfaces"),
    *small_and_large("parallel", "`target parallel for`", LOOP_SIZES, "parallel", "parallel"),
    *small_and_large("teams", "`target teams distribute parallel for`", LOOP_SIZES, "parallel", "teams"),
    interface("teams-200", "`target teams distribute parallel for`, 200 iterations", "parallel"),
    interface("teams-reduction", "the same with a `reduction`", "parallel"),
    interface("nested-parallel", "`target parallel for` from a host `parallel`", "parallel"),
    interface("many-threads", "the same from each of 12 threads, per region", "parallel"),
    interface("many-pthreads", "the same from 12 POSIX threads", "parallel"),
    Row("batches", "2 threads, each with `nowait` teams, an update and a `taskwait`", 1, "parallel"),
    interface("interop", "interop init + use + destroy", "interfaces"),
    interface("tool-present", "7 present arrays, under an OMPT tool", "tool"),
    interface("tool-tofrom", "7 small arrays tofrom, under an OMPT tool", "tool"),
    *(Row(f"traced-{name}", f"`tool-{name}` with device tracing; the bound is without", None, "tool", f"tool-{name}", 1.1,
          has_peers=False) for name in ("present", "tofrom")),
    bounded("dlopen", "dlopen + one region + dlclose", "plain"),
]

SHAPES = [
    Row("arguments-1", "region with 1 present array", 2),
    Row("arguments-200", "region with 200 present arrays", 2, "shapes"),
    Row("kernels", "500 distinct kernels in turn, per region", 2, "shapes"),
    Row("ascending", "enter and exit 20,000 arrays by rising address, per array", 2),
    Row("descending", "the same by falling address", 2),
    Row("tofrom-threaded", "7 small arrays tofrom, in a process that has had a second thread", 2),
    Row("threads-shared", "two threads on the same 7 present arrays, per region", 2),
    Row("threads-tofrom", "two threads that each map 7 small arrays tofrom, per region", 2),
    Row("update-attached", "update of a struct with 3 attached pointers", 4),
    Row("enter-each-10k", "deep copy by one `enter data` for each of 10,000 arrays, and its release, per array", 4),
    Row("scattered", "exit data + enter data among 130,000 scattered mappings of 8 to 512 bytes", 3),
    Row("scattered-memory", "memory for each of those, beyond its data", 2, unit="B"),
]


def fortran(name: str, description: str, slack: Optional[float]) -> Row:
    """LLVM cannot run flang's kernels on the CPU, so the bound is the region with 7 present arrays in C."""
    return Row(f"fortran-{name}", description, None, "fortran", "present", slack, has_peers=False)


FORTRAN = [
    fortran("dummies", "region with 7 present assumed-shape arguments", 4),
    fortran("allocatables", "region with 7 present allocatables", 4),
    fortran("components", "region with a present derived type of 7 allocatable components", None),
    fortran("concurrent", "`do concurrent` over 7 present allocatables, which also starts threads", None),
]

TABLES = {"Core": CORE, "Interfaces": INTERFACES, "Shapes": SHAPES, "Fortran": FORTRAN}
