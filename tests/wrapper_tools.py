"""What the tests of the compiler wrappers share."""
import os
import re

from harness import BUILD, ROOT, TOOLCHAINS, assert_passed, require, require_tool, require_toolchain, run

PROJECT = ROOT / "tests" / "wrappers"


def user_env(architectures=None, tree=BUILD, **more):
    """A shell with Ferry on PATH and no library path. A region that finds no device is an error."""
    return {"PATH": f"{tree}/bin{os.pathsep}{os.environ['PATH']}", "FERRY_ARCH": architectures, "FERRY_PLUGINS": "host",
            "CUDA_PATH": TOOLCHAINS / "cuda-12", "OMP_TARGET_OFFLOAD": "mandatory", "KMP_BLOCKTIME": 0, **more}


def require_compilers():
    require_toolchain(22, "sm_90")
    require_tool("flang-22")
    require((TOOLCHAINS / "rocm" / ".complete").exists(), "AMD's device libraries are not installed (scripts/setup test)")


def shell(script, directory, env):
    return assert_passed(run(["bash", "-e", "-c", script], env, cwd=directory, timeout=600))


def architectures_in(program):
    listing = assert_passed(run(["llvm-objdump-22", "--offloading", program])).stdout
    images = re.findall(r"^arch +(\S*)\ntriple +(\S+)", listing, re.MULTILINE)
    return {"host" if triple.startswith("x86_64") else arch for arch, triple in images}
