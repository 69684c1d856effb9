"""Runs functions in other processes, so that emulation, proof and search can each have a core.

`multiprocessing` would have to fork a caller that has threads, or import the caller's script again.
"""

from __future__ import annotations

import gc
import os
import pickle
import selectors
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")


class Worker:
    """A process that takes one call at a time, and keeps its caches between calls."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            process_group=0,  # Ctrl-C reaches the caller alone, which then ends the worker
        )
        assert self._process.stdin and self._process.stdout
        self._calls, self.answers = self._process.stdin, self._process.stdout

    def submit(self, function: Callable[..., object], *arguments: object) -> None:
        with suppress(BrokenPipeError):  # `result` reports that the process has ended
            self._calls.write(pickle.dumps((function, arguments)))
            self._calls.flush()

    def result(self) -> Any:
        """Wait for the call's result, or raise what it raised."""
        try:
            value = pickle.load(self.answers)
        except (EOFError, pickle.UnpicklingError):
            raise ChildProcessError(f"a worker ended with status {self._process.wait()}") from None
        if isinstance(value, Exception):
            raise value
        return value

    def close(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.terminate()


@contextmanager
def started(function: Callable[..., T], *arguments: object) -> Iterator[Callable[[], T]]:
    """Start a call. The context's value waits for its result, or raises what it raised."""
    with closing(Worker()) as worker:
        worker.submit(function, *arguments)
        yield worker.result


class Call(NamedTuple):
    function: Callable[..., object]
    arguments: tuple[object, ...]
    group: Hashable = None  # calls of one group share caches, so they go to one worker if they can


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_all(calls: Sequence[Call], processes: int, done: Callable[[int, Any], None]) -> None:
    """Share the calls out, and give `done` the number and result of each as it arrives."""
    waiting = dict(enumerate(calls))
    running: dict[Worker, int] = {}

    def feed(worker: Worker, group: Hashable) -> None:
        taken = {calls[number].group for number in running.values()}
        number = min(waiting, key=lambda n: (waiting[n].group != group, waiting[n].group in taken))
        running[worker] = number
        worker.submit(calls[number].function, *waiting.pop(number).arguments)

    with ExitStack() as stack, selectors.DefaultSelector() as selector:
        for _ in range(min(processes, len(calls))):
            worker = stack.enter_context(closing(Worker()))
            selector.register(worker.answers, selectors.EVENT_READ, worker)
            feed(worker, object())
        while running:
            for key, _events in selector.select():
                result, number = key.data.result(), running.pop(key.data)
                if waiting:
                    feed(key.data, calls[number].group)
                done(number, result)


def collect_rarely() -> None:
    """For a process of our own: scanning the caches often would cost a tenth of the time."""
    gc.set_threshold(50_000, 20, 100)


def _serve() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that scratch folders are removed
    collect_rarely()
    # Whatever a function prints must not mix with the answers.
    answers = os.dup(1)
    os.dup2(2, 1)
    with suppress(EOFError, BrokenPipeError), os.fdopen(answers, "wb") as stream:
        while True:
            stream.write(_answer(*pickle.load(sys.stdin.buffer)))
            stream.flush()


def _answer(function: Callable[..., object], arguments: tuple[object, ...]) -> bytes:
    try:
        return pickle.dumps(function(*arguments))
    except Exception as error:
        error.add_note(traceback.format_exc())
        return pickle.dumps(error)


if __name__ == "__main__":
    _serve()
