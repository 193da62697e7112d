"""Builds programs with GCC, which needs no offload compiler for the CPU device, and runs them through `ferry`."""
import hashlib
from pathlib import Path

from harness import (BUILD, FERRY, PROGRAMS, ROOT, TOOLCHAINS, assert_passed, digest_of, locked, require, require_plugin,
                     require_tool, run)

GCC_PROGRAMS = ROOT / "tests" / "gcc"
# Debian's lists a program's `declare target` variables, and conda-forge's does not.
GCC_VERSIONS = (12, 15)
# In place of a version: Debian's GCC 12, with code for NVIDIA GPUs.
NVPTX = "nvptx"
GCC_NVPTX = TOOLCHAINS / "gcc-nvptx"
DRIVERS = {".c": "gcc", ".cpp": "g++", ".f90": "gfortran", ".f": "gfortran"}


def gcc_driver(name, version):
    if version == NVPTX:
        require_tool(f"{name}-12")
        require_plugin("cuda")
        require(GCC_NVPTX.exists(), "GCC's compiler for NVIDIA GPUs is not unpacked (scripts/setup test)")
        return [ROOT / "scripts" / "gcc-nvptx", name]
    if version == 12:
        require_tool(f"{name}-12")
        return [f"{name}-12", "-foffload=disable"]
    prefix = TOOLCHAINS / f"gcc-{version}"
    require((prefix / ".complete").exists(), f"GCC {version} is not installed (scripts/setup test)")
    # Its own sysroot has an older C library than the one that Ferry is built on.
    return [prefix / "bin" / name, "-Wl,--allow-shlib-undefined"]


def build_with_gcc(sources, version=12, flags=("-fopenacc", "-fopenmp"), name=None):
    """Like harness.build(). `flags` follow the sources, after -O2 -g."""
    sources = [Path(source) for source in (sources if isinstance(sources, (list, tuple)) else [sources])]
    flags = [str(flag) for flag in flags]
    driver = gcc_driver(DRIVERS[sources[0].suffix.lower()], version)
    directory = BUILD / "gcc-programs" / f"{version}-{digest_of(sources, flags)}"
    output = directory / (name or sources[0].stem)
    with locked(directory):
        if not output.exists():
            unfinished = output.with_name(output.name + ".part")
            assert_passed(run([*driver, "-O2", "-g", f"-I{PROGRAMS}", *sources, *flags, "-o", unfinished], cwd=directory))
            unfinished.rename(output)
        if any(source.stat().st_mtime > output.stat().st_mtime for source in sources):
            output.touch()  # Ferry trusts no source that is newer than its program, and these have the same text
    return output


def build_text_with_gcc(text, filename="program.c", **options):
    directory = BUILD / "gcc-programs" / "sources" / hashlib.sha256(text.encode()).hexdigest()[:16]
    with locked(directory):
        if not (directory / filename).exists():
            (directory / filename).write_text(text)
    return build_with_gcc(directory / filename, **options)


def ferry_run(program, *arguments, **options):
    return run([FERRY, "run", "--", program, *arguments], **options)
