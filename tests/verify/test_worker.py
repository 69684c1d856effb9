"""Calls in other processes."""

import os

import pytest

from nttgen.verify.worker import Call, run_all, started


def test_every_call_is_answered_once_and_all_processes_work():
    results = {}
    run_all([Call(os.getpid, (), group) for group in "aabbab"], 2, results.__setitem__)
    assert sorted(results) == list(range(6))
    assert len(set(results.values()) - {os.getpid()}) == 2
    assert results[0] != results[2]


def test_an_error_reaches_the_caller():
    with pytest.raises(ValueError, match="invalid literal"), started(int, "x") as result:
        result()


def test_a_worker_that_dies_is_reported():
    with pytest.raises(ChildProcessError, match="status 3"):
        run_all([Call(os._exit, (3,))], 1, print)
