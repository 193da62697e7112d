"""The workloads of the CPU benchmark, and their targets."""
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

TABLES = {"Core": CORE}
