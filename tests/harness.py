"""Builds OpenMP programs and runs them on Ferry or on LLVM's runtime.

    program = build(PROGRAMS / "map_types.c", version=19, targets="cpu+sm_90")
    result = run_on_ferry(program, plugin="cuda", env={"LIBOMPTARGET_INFO": "16"})
    assert_passed(result)
"""
import contextlib
import fcntl
import hashlib
import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from catalogue import CHECK_FLAGS, CLANG_VERSIONS, CONDA_VERSIONS, PROGRAMS, gpu_programs  # noqa: F401

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("BUILD", "build")
LIB = BUILD / "lib"
FERRY = BUILD / "bin" / "ferry"
DRIVERS = BUILD / "test-drivers"
SHARED_HEADERS = (PROGRAMS, ROOT / "tests" / "gpu", ROOT / "include" / "ferry")
OMPCC = ROOT / "scripts" / "ompcc"
TOOLCHAINS = Path(os.environ.get("TOOLCHAINS") or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ferry")

# The ompcc TARGETS whose programs run through each plugin.
PLUGIN_TARGETS = {"host": "cpu", "cuda": "cpu+sm_90", "amdgpu": "cpu+gfx90a"}
DRIVER_DOUBLES = {"cuda": "libcuda.so", "amdgpu": "libhsa-runtime64.so"}
NEEDS_GPU = "needs a physical GPU"
TIMEOUT = 120
SHORTCUTS_ON_AND_OFF: tuple[dict[str, str], ...] = ({}, {"FERRY_TEST_SHORTCUTS": "off"})
AHEAD = {"FERRY_RUN_AHEAD": "on"}


def require(condition, reason):
    """Skips the test unless the condition holds. Under CI=true, conftest.py makes that a failure."""
    if not condition:
        pytest.skip(reason)


def require_gpu():
    """The only skip that CI allows."""
    require(Path("/dev/nvidiactl").exists(), NEEDS_GPU)


def require_tool(name):
    require(shutil.which(name), f"{name} is not installed")


def require_toolchain(version, targets="cpu", cuda=12):
    if version in CONDA_VERSIONS:
        require((TOOLCHAINS / f"clang-{version}" / ".complete").exists(),
                f"clang {version} is not installed (scripts/setup test)")
    else:
        require_tool(f"clang-{version}")
        require((TOOLCHAINS / f"llvm-{version}").is_dir(), f"LLVM {version}'s runtime is not unpacked (scripts/setup test)")
    if "sm_" in targets:
        require((TOOLCHAINS / f"cuda-{cuda}" / ".complete").exists(), f"CUDA {cuda} is not installed (scripts/setup test)")


def require_plugin(plugin):
    """The GPU plugins and their doubles are built only where the vendor's headers are."""
    if plugin in DRIVER_DOUBLES:
        require((LIB / "ferry" / f"libferry-{plugin}.so").exists(), f"the {plugin} plugin is not built")
        require((DRIVERS / DRIVER_DOUBLES[plugin]).exists(), f"the {plugin} driver double is not built (make test-drivers)")


def run(command, env=None, timeout=TIMEOUT, **options):
    """Runs a command with only PATH, HOME, TOOLCHAINS and `env` set; a None in `env` removes a variable.

    Gives a CompletedProcess with text output. A timeout kills the command's children too, and fails the test.
    """
    command = [str(word) for word in command]
    variables = {"PATH": os.environ["PATH"], "HOME": Path.home(), "TOOLCHAINS": TOOLCHAINS, **(env or {})}
    variables = {name: str(value) for name, value in variables.items() if value is not None}
    with subprocess.Popen(command, env=variables, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          text=True, errors="replace", start_new_session=True, **options) as process:
        try:
            stdout, stderr = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            stdout, stderr = process.communicate()
            pytest.fail(f"{shlex.join(command)} took over {timeout} s\n{stdout}{stderr}", pytrace=False)
    # libomp leaves this behind if a program is stopped, and it can crash the next one that gets the same number.
    Path(f"/dev/shm/__KMP_REGISTERED_LIB_{process.pid}_{os.getuid()}").unlink(missing_ok=True)
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def describe(result):
    return f"{shlex.join(result.args)} ended with status {result.returncode}\n{result.stdout[-4000:]}{result.stderr[-6000:]}"


def assert_passed(result):
    __tracebackhide__ = True
    if result.returncode != 0:
        pytest.fail(describe(result))
    return result


@contextlib.contextmanager
def locked(directory):
    """Keeps other test workers out of a directory, which is made if need be."""
    directory.mkdir(parents=True, exist_ok=True)
    with open(directory / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def digest_of(sources, words, linked_in=()):
    headers = {header for directory in {*SHARED_HEADERS, *(source.parent for source in sources)}
               for header in directory.glob("*.h")}
    named_files = [Path(word) for word in words if os.path.isfile(word)]
    digest = hashlib.sha256(repr((sources, words)).encode())
    for path in [OMPCC, *sources, *sorted(headers), *named_files, *linked_in]:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def build(sources, version=22, targets="cpu", flags=(), cuda=12, name=None):
    """Compiles one source or a list of them (.c, .cpp, .f90) with scripts/ompcc, and gives the output's path.

    `flags` follow the sources, after -O2 -g. The result is kept until a source, a header beside it or a file
    named in `flags` changes. tests/programs is on the include path, for check.h, which needs CHECK_FLAGS.
    """
    sources = [Path(source) for source in (sources if isinstance(sources, (list, tuple)) else [sources])]
    flags = [str(flag) for flag in flags]
    require_toolchain(version, targets, cuda)
    if any(source.suffix.lower() == ".f90" for source in sources):
        require_tool(f"flang-{version}")
    runtime = [FERRY, *sorted(LIB.glob("ferry/*/*"))] if version >= 22 and targets != "cpu" else []
    directory = BUILD / "programs" / str(version) / f"{targets}-{digest_of(sources, [str(cuda), *flags], runtime)}"
    output = directory / (name or sources[0].stem)
    with locked(directory):
        if not output.exists():
            unfinished = output.with_name(output.name + ".part")
            command = [OMPCC, version, targets, "-O2", "-g", f"-I{PROGRAMS}", *sources, *flags, "-o", unfinished]
            # Now and then clang 19 emits a kernel that runs constructors or destructors as a plain function.
            for _ in range(3):
                assert_passed(run(command, {"CUDA": cuda, "BUILD": BUILD}, timeout=600, cwd=directory))
                if b".func nvptx$device$" not in unfinished.read_bytes():
                    break
            unfinished.rename(output)
    return output


def source_with(text, filename):
    """A file with that text, at the same path each time."""
    directory = BUILD / "programs" / "sources" / hashlib.sha256(text.encode()).hexdigest()[:16]
    with locked(directory):
        if not (directory / filename).exists():
            (directory / filename).write_text(text)
    return directory / filename


def build_text(text, filename="program.c", **options):
    """Like build(), for a source given as a string."""
    return build(source_with(text, filename), **options)


def version_of(program):
    """The compiler release behind a result of build(); 22 for any other program."""
    path = Path(program)
    return int(path.parent.parent.name) if (BUILD / "programs") in path.parents else 22


def libomp_directory(version):
    return TOOLCHAINS / (f"clang-{version}/lib" if version in CONDA_VERSIONS else f"llvm-{version}/libomp")


def search_path(*directories):
    return os.pathsep.join(str(directory) for directory in directories)


def ferry_env(plugin="host", version=22, tree=BUILD):
    """Variables that put a program on the Ferry built in `tree`.

    `plugin` is FERRY_PLUGINS, a comma list; None leaves it unset. GPU plugins get their driver doubles.
    """
    doubled = [name for name in (plugin or "").split(",") if name in DRIVER_DOUBLES]
    for name in doubled:
        require_plugin(name)
    directories = [tree / "lib", *([DRIVERS] if doubled else []), libomp_directory(version)]
    return {"LD_LIBRARY_PATH": search_path(*directories), "FERRY_PLUGINS": plugin}


def llvm_env(version, doubles=False):
    """Variables that put a program on LLVM's own runtime, and optionally that on the driver doubles."""
    require_toolchain(version)
    directories = [TOOLCHAINS / f"llvm-{version}" / "lib", *([DRIVERS] if doubles else []), libomp_directory(version)]
    return {"LD_LIBRARY_PATH": search_path(*directories), "TEST_ANY_RUNTIME": "1"}


def run_on_ferry(program, *arguments, plugin="host", env=None, **options):
    # Without this, a program that clang 14 to 18 built would quietly find LLVM's runtime.
    assert (LIB / "libomptarget.so").exists(), "Ferry is not built: run make"
    return run([program, *arguments], {**ferry_env(plugin, version_of(program)), **(env or {})}, **options)


def ways_to_run(plugin):
    """With Ferry's shortcuts and without, and on a GPU also with the host running ahead."""
    return (*SHORTCUTS_ON_AND_OFF, *([AHEAD] if plugin in DRIVER_DOUBLES else []))


def assert_passes_both_ways(program, *arguments, env=None, plugin="host", **options):
    __tracebackhide__ = True
    for way in ways_to_run(plugin):
        result = run_on_ferry(program, *arguments, plugin=plugin, env={**(env or {}), **way}, **options)
        if result.returncode != 0:
            pytest.fail(f"with {way or 'the defaults'}, {describe(result)}")


def run_on_llvm(program, *arguments, version=None, doubles=False, env=None, **options):
    """By default on the runtime of the release that built the program."""
    return run([program, *arguments], {**llvm_env(version or version_of(program), doubles), **(env or {})}, **options)
