"""What CI asks of a run: no silent skip, a slice of the sweeps, and the time by folder."""

import os
import random
import shutil
import signal
import tempfile
from collections import Counter

import pytest
from support import NOT_IN_REPOSITORY, SHARED_FOLDER

from nttgen.verify.worker import collect_rarely

SLICE_CASES = 6


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail where a tool is missing")
    parser.addoption("--slice", metavar="SEED", help="with -m sweep: run a few cases, by this seed")


def pytest_configure(config):
    collect_rarely()  # as the command does
    # A shell ignores Ctrl-C in a background job, and some tests send it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if not hasattr(config, "workerinput"):  # xdist's workers inherit it
        folder = os.environ[SHARED_FOLDER] = tempfile.mkdtemp(prefix="nttgen-tests-")
        config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if seed := config.getoption("slice"):
        # Tests first, then their cases, so that the largest sweep does not crowd out the rest.
        tests = {}
        for item in items:
            if all(mark.kwargs.get("sliced", True) for mark in item.iter_markers("sweep")):
                tests.setdefault(item.nodeid.partition("[")[0], []).append(item)
        draw = random.Random(seed)
        chosen = draw.sample(sorted(tests), min(SLICE_CASES, len(tests)))
        items[:] = [draw.choice(tests[name]) for name in chosen]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return refuse_skip((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return refuse_skip((yield), collector.config)


def refuse_skip(report, config):
    strict = config.getoption("no_skips") and not hasattr(report, "wasxfail")
    if strict and report.skipped and not report.longrepr[2].endswith(NOT_IN_REPOSITORY):
        report.outcome, report.longrepr = "failed", f"--no-skips: {report.longrepr[2]}"
    return report


def pytest_terminal_summary(terminalreporter):
    seconds = Counter()
    for reports in terminalreporter.stats.values():
        for report in reports:
            if isinstance(report, pytest.TestReport):
                seconds[os.path.dirname(report.nodeid.partition("::")[0])] += report.duration
    if len(seconds) > 1:
        terminalreporter.section("seconds by folder")
        for folder, total in seconds.most_common():
            terminalreporter.write_line(f"{total:6.0f} {folder}")
