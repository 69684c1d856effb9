"""The kinds of value that options take: how each is read, and its one canonical spelling.

A value may come as command-line text, from TOML or from Python, so each reader takes any object.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral
from pathlib import Path
from typing import Any, Generic, TypeVar

from nttgen.driver.options.names import resolve
from nttgen.driver.options.numbers import MOST_BITS, bits, evaluate
from nttgen.generator.contract import Range
from nttgen.generator.errors import RequestError

T_co = TypeVar("T_co", covariant=True)

EVERY = "*"  # in a budget: each kernel or operation that is not named
MAX_PREFIX = 64
MAX_LENGTH = 4096  # of a text or a list
# With `-I DIR`, PREFIX.h would stand in for the standard header of that name.
_STANDARD_HEADERS = re.compile(
    "assert|ctype|errno|float|inttypes|limits|math|std(arg|bool|def|int|io|lib)|string|time"
)


@dataclass(frozen=True)
class Kind(Generic[T_co]):
    metavar: str  # empty for a flag
    read: Callable[[object], T_co]
    spell: Callable[[Any], str] = str
    choices: tuple[str, ...] = ()  # for shell completion
    repeats: bool = False  # the option may be given several times, and the values add up


def check_size(value: object) -> None:
    """Refuse at once what would take long to read, or be too long to show in a message."""
    if isinstance(value, int | Fraction) and bits(Fraction(value)) > MOST_BITS:
        raise RequestError(f"the number is too large; no option takes over {MOST_BITS} bits")
    if isinstance(value, str | list | tuple | Mapping) and len(value) > MAX_LENGTH:
        raise RequestError(f"the value is {len(value):,} long; the limit is {MAX_LENGTH:,}")
    if isinstance(value, list | tuple | Mapping):
        for part in value.items() if isinstance(value, Mapping) else value:
            check_size(part)


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, str | Integral):
        raise RequestError(f"expected one word or whole number, not {value!r}")
    return str(value).strip().replace("−", "-")


def _items(value: object, separators: str) -> list[str]:
    parts = value if isinstance(value, list | tuple) else [value]
    return [item for part in parts for item in re.split(separators, _text(part)) if item]


def read_integer(value: object) -> int:
    number = evaluate(_text(value))
    if number is None or number.denominator != 1:
        raise RequestError(f"{value!r} is not a whole number, such as 12289, 0x3001 or 2^16")
    return number.numerator


def integer(least: int | None = None, most: int | None = None) -> Kind[int]:
    def read(value: object) -> int:
        number = read_integer(value)
        if (least is not None and number < least) or (most is not None and number > most):
            span = f"{least} or more" if most is None else f"from {least} to {most}"
            raise RequestError(f"{number} is out of range; it must be {span}")
        return number

    return Kind("N", read)


def choice(
    what: str, choices: Iterable[str], spellings: Mapping[str, str] | None = None, metavar: str = ""
) -> Kind[str]:
    known = tuple(choices)
    return Kind(
        metavar or "|".join(known),
        lambda value: resolve(what, _text(value), known, spellings),
        choices=known,
    )


def several(kind: Kind[str]) -> Kind[tuple[str, ...]]:
    """Some of a kind's choices, in the order of the choices."""

    def read(value: object) -> tuple[str, ...]:
        wanted = {kind.read(item) for item in _items(value, r"[,\s]+")}
        if not wanted:
            raise RequestError(f"the list is empty; choose from {', '.join(kind.choices)}")
        return tuple(name for name in kind.choices if name in wanted)

    return Kind("NAME,...", read, ",".join, kind.choices, repeats=True)


def _flag(value: object) -> bool:
    word = _text(value).lower()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise RequestError(f"{value!r} is neither true nor false")
    return word in ("true", "yes", "on", "1")


def _size(value: object) -> int:
    """As in a linker script, K and M are powers of two."""
    text = _text(value)
    if match := re.fullmatch(r"(?i)(.*?)\s*([km])(?:i?b)?", text):
        return integer(1).read(match[1]) << {"k": 10, "m": 20}[match[2].lower()]
    return integer(1).read(re.sub(r"(?i)^(\d+)\s*b(ytes)?$", r"\1", text))


def _range(value: object) -> Range:
    ends = _items(value.strip("[] ") if isinstance(value, str) else value, r":|\.\.|,")
    if len(ends) != 2:
        raise RequestError(f"{value!r} is not a range; write LO:HI, such as -2:2 or 0:3328")
    lo, hi = map(read_integer, ends)
    if lo > hi:
        raise RequestError(f"the range {lo}:{hi} is empty; did you mean {hi}:{lo}?")
    return Range(lo, hi)


def _factor(value: object) -> Fraction:
    """A number, or its inverse modulo q: 2^-16, 1/128."""
    factor = value if isinstance(value, Fraction) else evaluate(_text(value))
    if factor is None:
        raise RequestError(f"{value!r} is not a factor, such as 1441, 2^-16 or 1/128")
    return factor


def _merge(value: object) -> tuple[int, ...]:
    layers = _items(value, r"[+,\s]+")
    if not layers or not all(re.fullmatch("[1-9][0-9]?", count) for count in layers):
        raise RequestError(f"{value!r} is not a merge; give the layers of each pass, such as 3+3+4")
    return tuple(map(int, layers))


def _registers(value: object) -> tuple[str, ...]:
    """Names and spans such as r9-r11. The back end knows which of them the core has."""
    names: set[str] = set()
    for item in _items(value, r"[,\s]+"):
        if span := re.fullmatch(r"([a-z])([0-9]{1,2})-\1([0-9]{1,2})", item.lower()):
            first, last = sorted((int(span[2]), int(span[3])))
            names.update(f"{span[1]}{number}" for number in range(first, last + 1))
        elif re.fullmatch(r"\$?[a-z0-9]{1,4}", item.lower()):
            names.add(item.lower())
        else:
            raise RequestError(f"{item!r} is not a register; write names, such as r9,r10")
    return tuple(sorted(names, key=lambda name: (len(name), name)))


def _prefix(value: object) -> str:
    text = _text(value)
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", text):
        mended = re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")[: MAX_PREFIX - 4]
        mended = mended if mended[:1].isalpha() else f"ntt_{mended}".rstrip("_")
        raise RequestError(f"{text!r} is not a C identifier; {mended} would work")
    if len(text) > MAX_PREFIX:
        raise RequestError(f"it has {len(text)} characters; {MAX_PREFIX} at most would work")
    if _STANDARD_HEADERS.fullmatch(text.lower()):
        raise RequestError(f"{text}.h would hide a standard header; ntt_{text} would work")
    return text


def _plan(value: object) -> str:
    # The reproducing command stands in comments, which a plan must not be able to end.
    text = _text(value)
    if not re.fullmatch(r"[ -~]+", text) or re.search(r"\\|\*/|/\*|\?\?", text):
        raise RequestError(f"{text!r} is not a plan; copy one from `explore` or from a manifest")
    return text


def _budget(value: object) -> tuple[tuple[str, int], ...]:
    if isinstance(value, Mapping):
        value = [f"{name}={limit}" for name, limit in value.items()]
    entries = (item.rpartition("=") for item in _items(value, ",(?![0-9])"))
    return tuple(
        (name.strip().lower() or EVERY, integer(1).read(limit)) for name, _, limit in entries
    )


def _words(value: object) -> tuple[str, ...]:
    return tuple(word.strip() for word in _items(value, ",") if word.strip())


def _path(value: object) -> Path:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise RequestError(f"{value!r} is not a path")
    try:
        os.fsencode(value)
    except UnicodeError:
        raise RequestError(f"this locale cannot spell {value!a}; set LC_ALL=C.UTF-8") from None
    return Path(value).expanduser() if value.startswith("~/") else Path(value)


FLAG = Kind("", _flag)
SIZE = Kind("BYTES", _size)
RANGE = Kind("LO:HI", _range, lambda span: f"{span.lo}:{span.hi}")
FACTOR = Kind("N", _factor)
MERGE = Kind("A+B+...", _merge, lambda layers: "+".join(map(str, layers)))
REGISTERS = Kind("REG,...", _registers, ",".join, repeats=True)
PREFIX = Kind("NAME", _prefix)
PLAN = Kind("PLAN", _plan)
BUDGET = Kind("[NAME=]N,...", _budget, repeats=True)
WORDS = Kind("A,B,...", _words, ",".join, repeats=True)
FOLDER = Kind("DIR", _path)
FILE = Kind("FILE", _path)
