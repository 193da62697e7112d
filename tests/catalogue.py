"""The self-checking programs in tests/programs. Each passes by exit status 0, and starts with lines like these:

    // expects: what it checks       marks the file as one of them
    // compilers: 19 22              by default every clang release
    // plugins: host cuda            by default host, cuda and amdgpu (on the driver doubles) and gpu (real hardware)
    // flags: -fopenmp-version=60
    // env: NAME=value

This module needs only the standard library.
"""
import re
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent / "programs"
DEBIAN_VERSIONS = (14, 15, 16, 19, 22)
CONDA_VERSIONS = (17, 18, 20, 21, 23)
CLANG_VERSIONS = tuple(sorted(DEBIAN_VERSIONS + CONDA_VERSIONS))
GPU_CLANG_VERSION = 19
# What a source that includes check.h is built with.
CHECK_FLAGS = ("-D_GNU_SOURCE", "-fopenmp-version=51", "-pthread")


@dataclass(frozen=True)
class Program:
    source: Path
    compilers: tuple[int, ...]
    plugins: tuple[str, ...]
    flags: tuple[str, ...]
    env: dict[str, str]


def self_checking_programs() -> list[Program]:
    programs = []
    for source in sorted([*PROGRAMS.glob("*.c"), *PROGRAMS.glob("*.cpp")]):
        header = dict(re.findall(r"^// (\w+): (.*)$", source.read_text(), re.MULTILINE))
        if "expects" in header:
            programs.append(Program(
                source,
                compilers=tuple(map(int, header.get("compilers", "").split())) or CLANG_VERSIONS,
                plugins=tuple(header.get("plugins", "host cuda amdgpu gpu").split()),
                flags=(*CHECK_FLAGS, *header.get("flags", "").split()),
                env=dict(setting.split("=", 1) for setting in header.get("env", "").split())))
    return programs


def gpu_programs() -> list[Program]:
    """Those to build with `scripts/ompcc 19 sm_90 -O2 -g SOURCE FLAGS` and run on a real GPU."""
    return [program for program in self_checking_programs()
            if "gpu" in program.plugins and GPU_CLANG_VERSION in program.compilers]


@dataclass(frozen=True)
class Build:
    name: str
    sources: tuple[Path, ...]
    version: int
    flags: tuple[str, ...]
    env: dict[str, str]


def fortran_builds(level: str = "-O2") -> list[Build]:
    checks = PROGRAMS / "fortran" / "checks.f90"
    # Some builds are without Ferry's flags, which would add this.
    more = {"firstprivate": ("-mmlir", "--enable-delayed-privatization-staging")}
    return [Build(f"{source.stem}-flang{level}", (checks, source), 22,
                  (level, "-fopenmp-version=52", *more.get(source.stem, ())), {})
            for source in sorted(checks.parent.glob("*.f90")) if source != checks]


def device_library_builds(level: str) -> dict[str, Build]:
    """The programs in tests/devicertl/programs, by topic."""
    directory = PROGRAMS.parent / "devicertl" / "programs"

    def describe(topic: str, sources: tuple[Path, ...], *flags: str) -> tuple[str, Build]:
        return topic, Build(f"library_{topic}{level}", sources, 22, (level, "-g", *flags), {})

    checks = PROGRAMS / "fortran" / "checks.f90"
    builds = [describe(topic, (checks, directory / "compared.F90", directory / f"{topic}.F90", directory / "main.F90"),
                       "-fopenmp-version=52") for topic in ("arrays", "numbers", "reductions")]
    builds += [describe("output", (checks, directory / "output.F90"), "-fopenmp-version=52")]
    builds += [describe(source.stem, (source,), *CHECK_FLAGS, f"-I{PROGRAMS}", "-l:libatomic.a")
               for source in (directory / "library.cpp", directory / "clauses.c")]
    return dict(builds)


def device_runtime_builds(arch: str) -> list[Build]:
    """What to build with Ferry's device runtime and run on a real GPU. Its own programs come in more variants."""
    builds = [*fortran_builds(), *fortran_builds("-O0")]
    builds += [*device_library_builds("-O2").values(), *device_library_builds("-O0").values()]
    for program in self_checking_programs():
        variants = [(22, "-O2")]
        if GPU_CLANG_VERSION not in program.compilers:
            variants += [(22, "-O0"), *([(23, "-O2")] if arch.startswith("sm_") else [])]
        builds += [Build(f"{program.source.stem}-clang{version}{level}", (program.source,), version,
                         (level, *program.flags), program.env)
                   for version, level in variants if "gpu" in program.plugins and version in program.compilers]
    return builds
