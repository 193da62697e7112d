"""The names and places that `ferry report` and `ferry check` share, seen through the report."""
import pytest

from harness import assert_passed, build
from report_tools import FILES, run_report

IMPLICIT = FILES / "implicit.f90"
LENGTHS = {"module_table": 1000, "module_fixed": 1100, "module_other": 1200, "explicit": 1300, "shifted": 1400,
           "automatic": 1500, "fixed": 1600, "aimed": 1700, "later": 1800, "earlier": 1900, "op%weights": 2000,
           "op%offsets": 2100, "u": 2200, "v": 2300, "own": 2400, "other_name": 2500}
DESCRIPTOR_BYTES = 400


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_implicitly_mapped_arrays_have_their_own_names(tmp_path, level):
    result, report = run_report(tmp_path, build(IMPLICIT, flags=[level]))
    assert "-g" not in assert_passed(result).stderr
    sent = {row["name"]: row["bytesToDevice"] for row in report["variables"] if row["bytesToDevice"] > DESCRIPTOR_BYTES}
    assert {name: size // 800 * 100 for name, size in sent.items()} == LENGTHS
    lines = [number for number, text in enumerate(IMPLICIT.read_text().splitlines(), 1) if "!$omp target" in text]
    assert sorted((row["file"], row["line"], row["function"]) for row in report["constructs"]) == [
        (str(IMPLICIT), line, function) for line, function in zip(lines, ["apply"] * 3 + ["later_on"] * 2)]
