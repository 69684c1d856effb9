"""Calls portable C on this machine, in a process of its own, as broken C may crash or hang."""

from __future__ import annotations

import pickle
import signal
import subprocess
import sys
from pathlib import Path

from nttgen.verify.emulator import Fault

_SECONDS = 60


def run_on_host(script: Path, library: Path, *job: object) -> bytes:
    """What a script answers, or `Fault`.

    It gets the library's path and the job pickled on standard input, and writes the file that is
    named. It reports a broken rule by exiting with "memory: ..." or "symbol: ...".
    """
    answer = library.with_suffix(".answer")
    answer.unlink(missing_ok=True)
    try:
        done = subprocess.run(
            [sys.executable, "-I", "-S", script, answer],
            input=pickle.dumps((str(library), *job)),
            capture_output=True,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise Fault("termination", f"still running after {_SECONDS} s") from None
    if done.returncode or not answer.exists():
        raise _fault(done.returncode, done.stderr.decode(errors="replace"))
    return answer.read_bytes()


def _fault(status: int, errors: str) -> Fault:
    if status >= 0:
        check, _, message = errors.strip().rpartition("\n")[2].partition(": ")
        if check in ("memory", "symbol"):
            return Fault(check, message)
        return Fault("termination", f"did not return: {errors.strip() or 'it ended the process'}")
    name = signal.Signals(-status).name
    if name in ("SIGSEGV", "SIGBUS"):
        return Fault("memory", f"touches memory outside what it may ({name})")
    return Fault("defined behaviour", f"trapped, as on a signed overflow or a bad shift ({name})")
