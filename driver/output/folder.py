"""Moves finished files into place: all of them, or none."""

from __future__ import annotations

import fcntl
import os
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from nttgen.generator.errors import RequestError

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    """Into a scratch folder."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def real(path: Path) -> Path:
    """As `Path.resolve`, which raises on a looping link."""
    return Path(os.path.realpath(path))


def check_destination(folder: Path) -> None:
    """Refuse, before any long work, a folder that cannot be written."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        what = "a link to no folder" if nearest.is_symlink() else "not a folder"
        raise RequestError(f"cannot write into {folder}: {nearest} is {what}; choose another")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise RequestError(f"cannot write into {folder}: {nearest} is read-only; choose another")


@contextmanager
def transaction(folders: Sequence[Path]) -> Iterator[None]:
    """Keeps signals, and other runs of nttgen, away from these folders for a moment."""
    with _signals_held(), ExitStack() as stack:
        for folder in sorted(set(map(real, folders))):
            _make_folder(folder, stack)
            lock = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, lock)
            with suppress(OSError):  # NFS locks no folder
                fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def at_rest(folder: Path) -> AbstractContextManager[None]:
    """For a look at the folder, while no other run is half way through its moves."""
    return transaction([folder] if folder.is_dir() else [])


def exchange(old: Sequence[Path], new: Mapping[Path, str]) -> None:
    """Take files away, last first, then put others in place. An error undoes every step.

    No new file ever stands beside an old one, even if the process is killed between two moves.
    """
    with ExitStack() as cleanup, ExitStack() as undo:
        scratch: dict[Path, Path] = {}  # one for each folder, as a move cannot change volumes
        for parent in dict.fromkeys(path.parent for path in (*old, *new)):
            _make_folder(parent, cleanup)
            made = TemporaryDirectory(prefix=".nttgen-", dir=parent)
            scratch[parent] = Path(cleanup.enter_context(made))
        for path, text in new.items():
            write_files(scratch[path.parent] / "new", {path.name: text})
        moves = [(path, scratch[path.parent] / f"{i}.old") for i, path in enumerate(old)][::-1]
        moves += [(scratch[path.parent] / "new" / path.name, path) for path in new]
        for source, target in moves:
            os.replace(source, target)
            undo.callback(os.rename, target, source)
        undo.pop_all()


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _make_folder(folder: Path, cleanup: ExitStack) -> None:
    """A new folder that stays empty goes again."""
    for path in (*reversed(folder.parents), folder):
        if not path.is_dir():
            path.mkdir(exist_ok=True)
            cleanup.callback(remove_if_empty, path)


@contextmanager
def _signals_held() -> Iterator[None]:
    # A signal mask would cover one thread only, and NumPy starts others.
    arrived: list[int] = []
    numbers = _SIGNALS if threading.current_thread() is threading.main_thread() else ()
    handlers = {n: signal.signal(n, lambda number, _: arrived.append(number)) for n in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for pending in arrived[:1]:
            signal.raise_signal(pending)
