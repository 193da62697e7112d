"""A short seeded run of each fuzzer in tests/fuzz, from real inputs. FUZZ_RUNS makes it longer."""
import os
import struct

import pytest

from harness import BUILD, ROOT, assert_passed, build, run

RUNS = int(os.environ.get("FUZZ_RUNS", 20_000))
CONTAINER_MAGIC = b"\x10\xff\x10\xad\x01\0\0\0"


def images():
    """Each of a small program's containers, and the ELF file in it."""
    example = min((ROOT / "examples").glob("*.c"))
    for targets in ("cpu+sm_90", "gfx90a"):
        for rest in build(example, 19, targets, ["-g0"]).read_bytes().split(CONTAINER_MAGIC)[1:]:
            container = (CONTAINER_MAGIC + rest)[:struct.unpack_from("<Q", rest)[0]]
            yield from (container, container[container.index(b"\x7fELF"):])


def entries():
    yield struct.pack("<QQQII", 0, 1, 0, 0x10, 8) + struct.pack("<QQQII", 4096, 4, 8, 1, 0)
    yield struct.pack("<QHHIQQQQQ", 0, 1, 1, 8, 4096, 2, 8, 0, 0) * 2


SEEDS = {
    "image": images,
    "entries": entries,
    "places": lambda: [b";a.c;main;3;1;;", b";m[1:2:2][f(i):2:0x3U][1:3];a.c;3;1;;", b";a.f90;grid%u;3;1;;"],
    "report": lambda: [(ROOT / "tests" / "report" / "version-1.json").read_bytes()],
    "options": lambda: [b" 0x10 ", b"64 MiB", b"host, cuda", b"Mandatory", b"POOL_LIMT=1", b"auto"],
}


@pytest.mark.parametrize("name", sorted(source.stem for source in (ROOT / "tests" / "fuzz").glob("*.c")))
def test_fuzzer(name, tmp_path):
    seeds = list(SEEDS[name]())
    assert seeds
    for number, seed in enumerate(seeds):
        (tmp_path / str(number)).write_bytes(seed)
    result = run([BUILD / "fuzz" / name, "-seed=1", f"-runs={RUNS}", "-close_fd_mask=2", "-timeout=20",
                  f"-artifact_prefix={BUILD}/fuzz/{name}-", tmp_path], timeout=max(120, RUNS // 200))
    assert f"Done {RUNS} runs" in assert_passed(result).stderr
