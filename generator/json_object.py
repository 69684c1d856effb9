"""Takes typed values out of JSON, and names any key that is wrong."""

from __future__ import annotations

import re
from typing import Any, TypeVar

from nttgen.generator.contract import Range
from nttgen.generator.errors import unknown_name

Json = dict[str, Any]
T = TypeVar("T")

_REQUIRED: Any = object()
_TYPES = {int: "an integer", str: "a string", bool: "true or false", list: "a list"}
_SYMBOL = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


class JsonObject:
    """A JSON object whose keys are taken one by one, and named in full when they are wrong."""

    def __init__(self, data: object, path: str) -> None:
        if not isinstance(data, dict):
            raise ValueError(f"{path.rstrip('.') or 'the whole'} must be an object")
        self.rest: Json = dict(data)
        self.path = path

    def wrong(self, key: str, wanted: str) -> ValueError:
        return ValueError(f"{self.path}{key} must be {wanted}")

    def take(self, key: str, kind: type[T], default: Any = _REQUIRED) -> T:
        value: T = self.rest.pop(key, default)
        if value is _REQUIRED:
            raise ValueError(f"{self.path}{key} is missing")
        if value is not default and type(value) is not kind:
            raise self.wrong(key, _TYPES.get(kind, "an object"))
        return value

    def child(self, key: str) -> JsonObject:
        return JsonObject(self.rest.pop(key, {}), f"{self.path}{key}.")

    def count(self, key: str, default: Any = _REQUIRED, least: int = 0) -> int:
        value = self.take(key, int, default)
        if value is not default and value < least:
            raise self.wrong(key, f"at least {least}")
        return value

    def between(self, key: str, least: int, most: int) -> int:
        if not least <= (value := self.take(key, int)) <= most:
            raise self.wrong(key, f"from {least} to {most}")
        return value

    def strings(self, key: str, default: Any = _REQUIRED) -> tuple[str, ...]:
        values = self.take(key, list, default)
        if not all(isinstance(value, str) for value in values):
            raise self.wrong(key, "a list of strings")
        return tuple(values)

    def symbol(self, key: str) -> str:
        if not _SYMBOL.fullmatch(value := self.take(key, str)):
            raise self.wrong(key, "a C identifier")
        return value

    def choice(self, key: str, choices: tuple[str, ...], default: str) -> str:
        if (value := self.take(key, str, default)) not in choices:
            raise ValueError(unknown_name(f"{self.path}{key}", value, choices))
        return value

    def range(self, key: str, word: Range) -> Range:
        ends = self.take(key, list)
        pair = [type(end) for end in ends] == [int, int]
        if not (pair and ends[0] <= ends[1] and word.holds(Range(*ends))):
            raise self.wrong(key, f"[lo, hi] within {word}")
        return Range(*ends)
