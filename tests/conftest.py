"""Rules for the whole run: which skips CI allows, and the closing count."""
import os

import pytest

from harness import NEEDS_GPU


def forbid_skip_in_ci(report):
    if report.skipped and os.environ.get("CI") == "true" and NEEDS_GPU not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"CI skips only what {NEEDS_GPU}, but got: {report.longrepr}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    forbid_skip_in_ci((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    forbid_skip_in_ci((yield).get_result())


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, [])) for outcome in outcomes)

    reporter.write_line(f"{count('passed')} passed, {count('failed', 'error')} failed, {count('skipped')} skipped")
