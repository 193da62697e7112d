#!/usr/bin/env python3
"""Builds the GPU tests and packs the GPU kit. `make gpu-kit` runs this."""
import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests"))
from catalogue import GPU_CLANG_VERSION, Build, device_runtime_builds, gpu_programs  # noqa: E402

DRIVER_FILES = ["gpu.py", "gpu_rows.py", "report_cost.py", "sides.py", "table.py"]
# Every machine has its own, and a GPU driver may need newer ones than these.
SYSTEM_LIBRARIES = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so")
LLVM = Path(os.environ["TOOLCHAINS"]) / f"llvm-{GPU_CLANG_VERSION}"
GCC_PLUGIN = LLVM.parent / "gcc-nvptx/lib/x86_64-linux-gnu/libgomp-plugin-nvptx.so.1"
CLANG_23 = LLVM.parent / "clang-23/.complete"


def run(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def build_test(build: Build, targets: str, directory: Path) -> Path:
    output = directory.resolve() / build.name
    inputs = [*build.sources, *build.sources[0].parent.glob("*.h"), ROOT / "scripts/ompcc"]
    if build.version != GPU_CLANG_VERSION:
        inputs += Path(os.environ["BUILD"]).glob("lib/ferry/*/*")
    if not output.exists() or output.stat().st_mtime < max(path.stat().st_mtime for path in inputs):
        with tempfile.TemporaryDirectory() as modules:
            command = [ROOT / "scripts/ompcc", build.version, targets, *build.sources, *build.flags, "-o", output]
            subprocess.run(list(map(str, command)), check=True, cwd=modules)
    return output


def needed_libraries(files: list[Path]) -> list[Path]:
    found = {Path(path) for file in files for path in re.findall(r"=> (/.*) \(0x", run("ldd", file))}
    return sorted(path for path in found if not SYSTEM_LIBRARIES.match(path.name) and "libomp" not in path.name)


def copy_files(files: list[Path], directory: Path) -> list[Path]:
    directory.mkdir(parents=True, exist_ok=True)
    return [Path(shutil.copy(file, directory)) for file in files]


def compress(directory: Path, archive: Path, level: str) -> None:
    # Blocks let xz unpack on several cores.
    run("tar", "-cf", archive, "-I", f"xz -{level} -T0 --block-size=32MiB", "-C", directory, ".")


def pack_llvm(level: str) -> Path:
    """Compressing takes a minute, so the archive is kept with the toolchains."""
    runtime = (LLVM / "lib/libomptarget.so").resolve()
    files = [runtime, *needed_libraries([runtime])]
    key = hashlib.sha256(repr([level, *((file, file.stat().st_mtime) for file in files)]).encode()).hexdigest()[:16]
    archive = LLVM / f"runtime-{key}.tar.xz"
    if not archive.exists():
        with tempfile.TemporaryDirectory(dir=LLVM) as scratch:
            copy_files(files, Path(scratch, "tree"))
            compress(Path(scratch, "tree"), Path(scratch, "archive"), level)
            Path(scratch, "archive").rename(archive)
    return archive


def is_from_gcc(program: Path) -> bool:
    return program.name.startswith("gcc-")


def pack_ferry(options: argparse.Namespace, tests: list[Path], archive: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch)
        shutil.copytree(options.build / "lib", tree / "lib", symlinks=True)
        binaries = copy_files([options.build / "bin/ferry"], tree / "bin")
        binaries += [file for file in (tree / "lib").rglob("*.so*") if not file.is_symlink()]
        copy_files([LLVM / "libomp/libomp.so.5", *needed_libraries(binaries)], tree / "common")
        (tree / "common/libomp.so").symlink_to("libomp.so.5")  # as clang 23 names it
        programs = copy_files(options.program, tree / "programs") + copy_files(tests, tree / "programs/tests")
        gcc_programs = [file for file in programs if is_from_gcc(file)]
        if gcc_programs:  # a driver double finds their kernels by the symbols
            libraries = [file for file in needed_libraries(gcc_programs) if not file.name.startswith("libcuda")]
            copy_files(libraries, tree / "common")
            copy_files([GCC_PLUGIN], tree / "libgomp")
        run("strip", *(file for file in programs if not is_from_gcc(file)))
        compress(tree, archive, options.level)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="make's BUILD")
    parser.add_argument("--targets", required=True, help="as for scripts/ompcc")
    parser.add_argument("--objects", type=Path, required=True, help="where built tests are kept")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--level", required=True, help="of xz")
    parser.add_argument("--only", nargs="*", help="the programs of tests/programs to pack (default: all for a GPU)")
    parser.add_argument("--program", nargs="*", type=Path, default=[], help="benchmark programs")
    parser.add_argument("--test", nargs="*", type=Path, default=[], help="more tests, already built")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    arch = options.targets.removeprefix("cpu+")
    plugin = "cuda" if arch.startswith("sm_") else "amdgpu"
    has_twins = arch != options.targets
    builds = [Build(program.source.stem, (program.source,), GPU_CLANG_VERSION, ("-O2", "-g", *program.flags), program.env)
              for program in gpu_programs() if not has_twins or plugin in program.plugins]
    if not has_twins:
        builds += [build for build in device_runtime_builds(arch) if build.version != 23 or CLANG_23.exists()]
    builds = [build for build in builds if not options.only or build.name.partition("-")[0] in options.only]
    options.objects.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        built = pool.map(lambda build: build_test(build, options.targets, options.objects), builds)
        tests = {test: build.env for test, build in zip(built, builds)}
    tests.update({test: {"LD_PRELOAD": "libferry-gcc.so"} if is_from_gcc(test) else {} for test in options.test})

    shutil.rmtree(options.output, ignore_errors=True)
    copy_files([ROOT / "bench" / name for name in DRIVER_FILES], options.output / "driver")
    shutil.copy(ROOT / "bench/run-kit", options.output / "run")
    shutil.copy(pack_llvm(options.level), options.output / "llvm.tar.xz")
    pack_ferry(options, list(tests), options.output / "ferry.tar.xz")
    manifest = {"arch": arch, "plugin": plugin, "twins": has_twins, "gcc": any(map(is_from_gcc, options.program)),
                "tests": [{"name": test.name, "env": env} for test, env in tests.items()]}
    (options.output / "manifest.json").write_text(json.dumps(manifest, indent=1))
    size = sum(file.stat().st_size for file in options.output.rglob("*"))
    print(f"{options.output}: {size / 1e6:.1f} MB, {len(tests)} tests. Copy it to the GPU machine and start its `run`.")


if __name__ == "__main__":
    main()
