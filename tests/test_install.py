"""The example runs from a fresh clone, an installed tree, the tarball and the Debian package."""
import os
import shlex
import shutil
import stat

from harness import BUILD, ROOT, TOOLCHAINS, assert_passed, build, libomp_directory, require, require_tool, run

RIGHT_ANSWER = "pi is 3.141592654, computed on device 0 of 4\n"


def make(*arguments, directory=ROOT, **options):
    return assert_passed(run(["make", "-s", "-C", directory, *arguments], timeout=600, **options))


def make_from_this_build(*arguments, **options):
    """Never rebuilds: other tests are using the same files."""
    return make("--assume-old=all", f"BUILD={os.path.relpath(BUILD, ROOT)}", *arguments, **options)


def check_example(prefix, *command):
    settings = {"LD_LIBRARY_PATH": libomp_directory(22), "LIBOMPTARGET_DEBUG": 1}
    result = assert_passed(run(command or [prefix / "bin" / "ferry", "run", build(ROOT / "examples" / "pi.c")], settings))
    assert result.stdout == RIGHT_ANSWER
    assert f"{prefix}/lib/ferry/lib/ferry/libferry-host.so" in result.stderr


def files_under(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if path.is_symlink() or not path.is_dir()}


def test_fresh_clone_runs_the_demo_and_its_installation_outlives_it(tmp_path):
    require_tool("git")
    require((ROOT / ".git").exists(), "this is not a git checkout")
    clone = tmp_path / "fresh clone"
    assert_passed(run(["git", "-c", "safe.directory=*", "clone", "-q", ROOT, clone]))
    assert make("demo", "CFLAGS=-O0", directory=clone).stdout.endswith(RIGHT_ANSWER)
    make("install", f"PREFIX={tmp_path}/first place", directory=clone)
    assert run(["git", "-C", clone, "status", "--porcelain"]).stdout == ""
    shutil.rmtree(clone)
    check_example((tmp_path / "first place").rename(tmp_path / "second place"))


def test_installation_shadows_nothing_and_can_be_undone(tmp_path):
    places = [f"DESTDIR={tmp_path}", "PREFIX=/usr"]
    for _ in range(2):
        make_from_this_build("install", *places, umask=0o077)
    check_example(tmp_path / "usr")
    files = files_under(tmp_path)
    assert {"usr/share/man/man1/ferry.1", "usr/share/doc/ferry/LICENSE", "usr/include/ferry/plugin.h"} <= files
    for wrapper in "ferry-cc", "ferry-c++", "ferry-fc":
        assert {f"usr/bin/{wrapper}", f"usr/share/man/man1/{wrapper}.1"} <= files
    assert all(name.startswith("usr/lib/ferry/") for name in files if ".so" in name)
    assert files_under(tmp_path / "usr/lib/ferry/lib") == files_under(BUILD / "lib")
    assert all(path.stat().st_mode & stat.S_IROTH for path in tmp_path.rglob("*"))

    (tmp_path / "usr" / "bin" / "other").touch()
    make_from_this_build("uninstall", *places)
    assert files_under(tmp_path) == {"usr/bin/other"}


def test_pkg_config_links_a_program_to_ferry(tmp_path):
    require_tool("pkg-config")
    require_tool("clang-22")
    make_from_this_build("install", f"PREFIX={tmp_path}/first")
    prefix = (tmp_path / "first").rename(tmp_path / "second")
    flags = assert_passed(run(["pkg-config", "--cflags", "--libs", "ferry"], {"PKG_CONFIG_PATH": prefix / "lib" / "pkgconfig"}))
    assert_passed(run(["clang-22", "-O2", "-fopenmp", "-fopenmp-targets=x86_64-pc-linux-gnu",
                       "-isystem", TOOLCHAINS / "llvm-22" / "include", "-L", libomp_directory(22),
                       prefix / "share/doc/ferry/examples/pi.c", *shlex.split(flags.stdout), "-o", tmp_path / "pi"]))
    check_example(prefix, tmp_path / "pi")


def make_package(goal):
    return ROOT / make_from_this_build(goal).stdout.split("wrote ")[1].strip()


def test_tarball(tmp_path):
    assert_passed(run(["tar", "-C", tmp_path, "-xf", make_package("dist")]))
    (prefix,) = tmp_path.iterdir()
    check_example(prefix)


def test_debian_package(tmp_path):
    require_tool("dpkg-shlibdeps")
    package = make_package("deb")
    assert "libc6 (>=" in run(["dpkg-deb", "--field", package, "Depends"]).stdout
    assert_passed(run(["dpkg-deb", "--extract", package, tmp_path]))
    check_example(tmp_path / "usr")
    assert (tmp_path / "usr/share/man/man1/ferry-fc.1.gz").exists()
    require_tool("flang-22")
    command = [tmp_path / "usr/bin/ferry-fc", "-O2", ROOT / "tests/wrappers/simd.f90", "-o", tmp_path / "simd"]
    assert_passed(run(command, {"FERRY_ARCH": "host"}))
    result = assert_passed(run([tmp_path / "simd"], {"LIBOMPTARGET_DEBUG": 1}))
    assert f"{tmp_path}/usr/lib/ferry/lib/ferry/libferry-host.so" in result.stderr


def test_uninstall_refuses_a_prefix_without_ferry(tmp_path):
    result = run(["make", "-C", ROOT, "uninstall", f"PREFIX={tmp_path}"])
    assert result.returncode != 0 and "not installed" in result.stderr
