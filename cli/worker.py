"""Runs one function in a second process, so that emulation and proof each have a core.

`multiprocessing` would have to fork a caller that has threads, or import the caller's script again.
"""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def started(function: Callable[..., T], *arguments: object) -> Iterator[Callable[[], T]]:
    """Start a call. The context's value waits for its result, or raises what it raised."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        process_group=0,  # Ctrl-C reaches the caller alone, which then ends the worker
    ) as process:
        assert process.stdin is not None
        process.stdin.write(pickle.dumps((function, arguments)))
        process.stdin.flush()

        def result() -> T:
            answer, _ = process.communicate()
            if process.returncode:
                raise ChildProcessError(f"a check ended with status {process.returncode}")
            value: T | Exception = pickle.loads(answer)
            if isinstance(value, Exception):
                raise value
            return value

        try:
            yield result
        finally:
            process.terminate()


def _serve() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that scratch folders are removed
    # Whatever the function prints must not mix with the answer.
    answer = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    function, arguments = pickle.load(sys.stdin.buffer)
    try:
        value = function(*arguments)
    except Exception as error:
        error.add_note(traceback.format_exc())
        value = error
    with answer:
        pickle.dump(value, answer)


if __name__ == "__main__":
    _serve()
