"""Follows docs/tutorial.md: makes its edits, and runs its commands."""
import json
import re
import shutil

from harness import ROOT, assert_passed, describe, require_tool, require_toolchain, run
from wrapper_tools import architectures_in, user_env


def edit(source, diff):
    lines = [line or " " for line in diff.splitlines()]
    before, after = ("".join(f"{line[1:]}\n" for line in lines if line[0] != other) for other in "+-")
    text = source.read_text()
    assert text.count(before) == 1, diff
    source.write_text(text.replace(before, after))


def test_the_tutorial(tmp_path):
    require_tool("flang-22")
    require_toolchain(22, "sm_90")
    source = tmp_path / "heat.f90"
    shutil.copy(ROOT / "examples" / "heat.f90", source)
    env = user_env()
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL):
        if kind == "diff":
            edit(source, block)
            continue
        for command in block.splitlines():
            if setting := re.fullmatch(r"export (\w+)=(\S+)", command):
                env[setting[1]] = setting[2]
                continue
            result = run(["bash", "-o", "pipefail", "-c", command], env, cwd=tmp_path)
            if command.endswith("# fails"):
                assert result.returncode == 1, describe(result)
            else:
                assert_passed(result)

    def kinds(file, field):
        return {(item["kind"], item["variable"]) for item in json.loads((tmp_path / file).read_text())[field]}

    assert (tmp_path / "serial.txt").read_text() == "mean temperature: 1.66076\n"
    waste = kinds("wasteful.json", "waste")
    assert ("round-trip", "next") in waste and "u" in {variable for _, variable in waste}
    assert ("stale-device", "u") in kinds("bugs.json", "findings")
    assert kinds("clean.json", "findings") == set()
    assert {variable for _, variable in kinds("lean.json", "waste")} & {"u", "next"} == set()
    assert architectures_in(tmp_path / "heat") == {"host", "sm_90"}
