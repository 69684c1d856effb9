"""Reads nttgen.toml, which lists a project's outputs."""

from __future__ import annotations

import codecs
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nttgen.driver.options.commands import GenerateOptions, SchemeOptions
from nttgen.driver.options.names import resolve, squeeze
from nttgen.generator.errors import RequestError

PROJECT_FILE = "nttgen.toml"
MAX_BYTES = 1 << 18
_TABLE_SPELLINGS = {"default": "defaults", "kernels": "generate", "schemes": "scheme"}
_KEY_SPELLINGS = dict.fromkeys(("o", "out", "dir", "directory", "folder", "path"), "output") | {
    "scheme": "name"
}
_NAME = "name"  # of a scheme, which the command line takes as an argument


@dataclass(frozen=True)
class Entry:
    """One output. `options.output`, if given, is relative to the working directory."""

    place: str  # where it stands, for messages
    scheme: str  # empty for kernels
    options: GenerateOptions | SchemeOptions


@contextmanager
def located(place: str) -> Iterator[None]:
    """Say where in the project file a refusal comes from."""
    try:
        yield
    except RequestError as error:
        raise RequestError(f"{place}: {error}") from None


def read_project(path: Path) -> list[Entry]:
    with located(str(path)):
        tables: dict[str, list[Mapping[str, object]]] = {}
        for spelling, content in _load(path).items():
            found: list[Any] = content if isinstance(content, list) else [content]
            if not all(isinstance(table, dict) for table in found):
                raise RequestError(
                    f"{spelling} stands outside any table; put it under [defaults], "
                    "[[generate]] or [[scheme]]"
                )
            name = resolve("table", spelling, ("defaults", "generate", "scheme"), _TABLE_SPELLINGS)
            tables.setdefault(name, []).extend(found)
        all_defaults = tables.pop("defaults", [{}])
        if len(all_defaults) != 1:
            raise RequestError("[defaults] must stand once; merge them")
        if not any(tables.values()):
            raise RequestError(
                'it lists no output; add a [[generate]] table, such as preset = "mlkem" and '
                'target = "cortex-m4"'
            )

    with located(f"{path}, [defaults]"):
        defaults = _by_option(all_defaults[0], GenerateOptions.names() + SchemeOptions.names())
    entries = []
    for kind, found in tables.items():
        record = SchemeOptions if kind == "scheme" else GenerateOptions
        shared = {name: value for name, value in defaults.items() if name in record.names()}
        with located(f"{path}, [defaults]"):
            record(shared, lead="")
        for number, table in enumerate(found, 1):
            with located(place := f"{path}, [[{kind}]] {number}"):
                given = shared | _by_option(table, record.names() + [_NAME] * (kind == "scheme"))
                scheme = _scheme_name(given.pop(_NAME, None)) if kind == "scheme" else ""
                options = record(given, lead="")
            if options.output:
                folder = str(options.output).replace("\\", "/")
                options = options.replace(output=path.parent / folder)
            entries.append(Entry(place, scheme, options))
    return entries


def _by_option(table: Mapping[str, object], names: list[str]) -> dict[str, object]:
    values: dict[str, object] = {}
    for key, value in table.items():
        if (name := resolve("key", key, names, _KEY_SPELLINGS)) in values:
            raise RequestError(f"{name} is given twice; keep one")
        values[name] = value
    return values


def _scheme_name(name: object) -> str:
    if not isinstance(name, str) or not squeeze(name):
        raise RequestError('it needs the name of a scheme, such as name = "mlkem768"')
    return name


def _load(path: Path) -> dict[str, object]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise RequestError("no such file; write it, or name another project file") from None
    except OSError as error:
        raise RequestError(f"cannot read it: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise RequestError(f"it is too large; a project file may have {MAX_BYTES >> 10} KiB")
    utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = content[: error.start].count(b"\n") + 1
        raise RequestError(f"line {line} is not UTF-8; save the file as UTF-8") from None
    text = re.sub(r"\r\n?", "\n", text).replace("\N{NO-BREAK SPACE}", " ")  # as pasted from a page
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise RequestError(f"not valid TOML: {error}{_syntax_hint(text, str(error))}") from None
    except (ValueError, RecursionError):
        raise RequestError("a number in it is too long, or a value is nested too deeply") from None


def _syntax_hint(text: str, message: str) -> str:
    if not (number := re.search(r"at line (\d+)", message)):
        return ""
    line = text.split("\n")[int(number[1]) - 1].strip()
    key, _, value = (part.strip() for part in line.partition("="))
    hint = ""
    if "\\" in value:
        hint = "; write paths with /"
    elif re.fullmatch(r"\[\w+\]", line) and "twice" in message:
        hint = f"; write [{line}] for each output"
    elif value[:1] not in "\"'[{" and "overwrite" not in message:
        hint = f'; write {key} = "{value.partition("#")[0].strip(" “”‘’")}"'  # noqa: RUF001
    return f": {line}{hint}"
