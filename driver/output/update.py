"""Brings a folder up to date. Only what nttgen wrote, and nobody changed, is ever replaced."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from nttgen.driver.output.folder import (
    at_rest,
    check_destination,
    exchange,
    real,
    remove_if_empty,
    transaction,
)
from nttgen.driver.output.record import Record, content_of, digest, read_record
from nttgen.generator.errors import RequestError
from nttgen.templates.environment import MARK

_HEAD_BYTES = 1024  # a generated file's mark stands within these


@dataclass(frozen=True)
class Update:
    folder: Path
    record: str  # the name of the file that holds the others' digests
    files: Mapping[str, str]  # by name, the record among them
    header: str | None = None  # names the output
    force: bool = False  # replace generated files that were edited

    def check(self) -> None:
        """Refuse if anything of the user's would be lost."""
        with at_rest(self.folder):
            self.check_held()

    def check_held(self) -> None:
        earlier = read_record(self.folder / self.record)
        if earlier.header not in (None, self.header) and any(self._present(earlier)):
            raise RequestError(
                f"{self.folder} holds another output, that of {earlier.header}; "
                "choose another folder, or delete that output first"
            )
        for name in self.files:
            check_destination((self.folder / name).parent)
            if obstacle := self._obstacle(name, earlier):
                raise RequestError(f"{self.folder / name} {obstacle}")

    def _obstacle(self, name: str, earlier: Record) -> str | None:
        path = self.folder / name
        foreign = "is in the way, and nttgen did not write it; move it, or choose another folder"
        if path.is_symlink():
            return "is a symbolic link, which nttgen never replaces; remove it, or link to it"
        if not path.is_file():
            return foreign if path.exists() else None
        content = content_of(path)
        known = (digest(self.files[name].encode()), earlier.digests.get(name))
        if digest(content) in known or (name == self.record and earlier.intact):
            return None
        if name in earlier.digests or (name == self.record and earlier.ours):
            state = "was edited"
        elif name != self.record and (is_marked(content) or (earlier.ours and not earlier.digests)):
            state = f"may have been edited, as {self.record} has no digest of it"
        else:
            return foreign if content else None
        return None if self.force else f"{state}; move it, or give --force to replace it"

    def _present(self, earlier: Record) -> list[str]:
        """The earlier output's files that still lie in the folder itself."""
        folder = real(self.folder)
        paths = {name: folder / name for name in earlier.digests}
        return [
            name
            for name, path in paths.items()
            if os.path.isfile(path) and real(path) == path and folder in path.parents
        ]

    def leftovers(self) -> dict[str, bool]:
        """The earlier output's files that are no longer generated, and whether each is unedited."""
        earlier = read_record(self.folder / self.record)
        return {
            name: digest(content_of(self.folder / name)) == earlier.digests[name]
            for name in self._present(earlier)
            if name not in self.files
        }


def is_marked(content: bytes) -> bool:
    return MARK.encode() in content[:_HEAD_BYTES]


def apply(updates: Sequence[Update]) -> list[list[str]]:
    """Make every update, or none. Gives notes on each one's leftovers."""
    with transaction([update.folder for update in updates]):
        new: dict[Path, str] = {}
        leftovers = []
        for update in updates:
            update.check_held()  # again, as a file may have been saved during the checks
            leftovers.append(update.leftovers())
            # The record goes last and comes first, so it always knows the files beside it.
            for name in dict.fromkeys((update.record, *update.files)):
                if (path := real(update.folder / name)) in new:
                    raise RequestError(f"two outputs would write {path}; give each its own folder")
                new[path] = update.files[name]
        removed = [
            (real(update.folder), Path(name))
            for update, found in zip(updates, leftovers, strict=True)
            for name, unedited in found.items()
            if unedited
        ]
        old = [path for path in new if path.exists()] + [folder / name for folder, name in removed]
        exchange(list(dict.fromkeys(old)), new)
        for folder, relative in removed:
            for parent in relative.parents[:-1]:
                remove_if_empty(folder / parent)
    return [[_note(*each) for each in found.items()] for found in leftovers]


def _note(name: str, unedited: bool) -> str:
    if unedited:
        return f"removed {name}: it is no longer generated"
    return f"kept {name}: it is no longer generated, but was edited"
