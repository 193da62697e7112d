"""Checks the model of an entry's life with Spin, and that the check notices each missing step."""
import re

import pytest

from harness import ROOT, assert_passed, require_tool, run

MODEL = ROOT / "tests" / "spin" / "entry.pml"
STUCK, WRONG = "invalid end state", "assertion violated"
# Each step that the model can leave out, what then goes wrong, and whether that takes a GPU.
STEPS = {
    "GENERATION": (WRONG, False),
    "WAIT_FOR_CREATION": (WRONG, False),
    "WAIT_FOR_COPY_BACK": (WRONG, False),
    "WAKE_AFTER_CREATION": (STUCK, False),
    "LOCK_BEFORE_WAKE": (STUCK, False),
    "WAKE_AFTER_REMOVAL": (STUCK, False),
    "STORAGE_FOR_PINS": (WRONG, False),
    "RECALL": (WRONG, False),
    "CHECK_AFTER_OPENING": (WRONG, False),
    "WAIT_FOR_OPEN_LOAN": (WRONG, False),
    "PIN_ON_RECALL": (WRONG, False),
    "SECOND_ALWAYS_COPY": (WRONG, False),
    "UPLOAD_EVENT": (WRONG, True),
    "WAIT_BEFORE_RELEASE": (WRONG, True),
}


def verify(directory, is_queued, *defines):
    require_tool("spin")
    assert_passed(run(["spin", *(["-DQUEUED"] if is_queued else []), *defines, "-a", MODEL], cwd=directory))
    optimisation = "-O0" if defines else "-O1"
    assert_passed(run(["gcc", optimisation, "-w", "-DSAFETY", "-DCOLLAPSE", "pan.c", "-o", "pan"], cwd=directory))
    return run([directory / "pan", "-n", "-w23"], cwd=directory, timeout=600).stdout


@pytest.mark.parametrize("is_queued", [False, True], ids=["cpu", "gpu"])
def test_every_interleaving_is_right(tmp_path, is_queued):
    report = verify(tmp_path, is_queued)
    assert "errors: 0\n" in report and not re.search("not completed|too small", report), report


@pytest.mark.parametrize("step", STEPS)
def test_step_is_needed(tmp_path, step):
    fault, is_queued = STEPS[step]
    assert f"pan:1: {fault}" in verify(tmp_path, is_queued, f"-DNO_{step}")


def test_every_step_of_the_model_is_tried():
    assert set(re.findall(r"\bNO_(\w+)", MODEL.read_text())) == set(STEPS)
