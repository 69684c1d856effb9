"""A function that a scheme's C calls for all that is neither a kernel nor a hash."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from math import gcd

from nttgen.generator.coding.loop import Loop, chunk_bits
from nttgen.generator.ir.backend import Function
from nttgen.generator.ir.code import Reg
from nttgen.generator.ir.target import Target
from nttgen.generator.json_object import Json

# Loops are unrolled to so many entries, and to half as many where they serve only odd addresses.
_ENTRIES = {"speed": 8, "stack": 4, "size": 1}
_LONG_BODY = 100  # statements, beside which a loop's own cycles are too few to be worth a copy


@dataclass(frozen=True)
class Routine:
    kind: str  # names its specification, which takes the parameters and the count
    parameters: Json
    arguments: str  # in C. Strings of bytes, and only they, are of uint8_t
    summary: str
    count: int  # entries in one call
    write: Callable[[Loop], Reg | None]  # appends an iteration, and gives what is returned
    widths: tuple[int, ...] = ()  # the bits that an entry has in each string of bytes
    period: int = 1  # an iteration's entries are a multiple of this
    reversed_bits: int = 0  # see `Loop`
    returns: str = "void"
    repeat: int | None = None  # the argument that counts iterations; `count` is then the most
    by_words: bool = True  # it is worth a second function, for strings that start on a word
    by_turns: bool = False  # in small code, its single bits may take several iterations a byte

    @property
    def names(self) -> list[str]:
        return [each.split()[-1].lstrip("*") for each in self.arguments.split(", ")]

    @property
    def strings(self) -> list[str]:
        """The arguments that may lie at any address."""
        pairs = zip(self.names, self.arguments.split(", "), strict=True)
        return [name for name, declaration in pairs if "uint8_t" in declaration]

    def declaration(self, name: str) -> str:
        return f"{self.returns}{' ' * ('*' not in self.returns)}{name}({self.arguments})"

    def loop(self, target: Target, aligned: bool, small: bool) -> Loop:
        def period(widths: Iterable[int]) -> int:
            chunks = ((chunk_bits(bits, aligned), bits) for bits in widths)
            return max([self.period, *(size // gcd(size, bits) for size, bits in chunks)])

        whole = each = period(self.widths)
        if small and self.by_turns and target.core:
            each = period(bits for bits in self.widths if bits > 1)
        return Loop(target, self.count, each, aligned, self.reversed_bits, whole // each)


@dataclass(frozen=True)
class CompiledRoutine:
    routine: Routine
    anywhere: Function
    aligned: Function | None = None  # faster, where every string of bytes starts on a word

    @property
    def functions(self) -> list[Function]:
        return [self.anywhere, self.aligned] if self.aligned else [self.anywhere]


def compile_routines(
    routines: Mapping[str, Routine], target: Target, prefix: str, optimize: str
) -> dict[str, CompiledRoutine]:
    """By the names that the C calls them."""
    entries = _ENTRIES[optimize]
    by_words = optimize != "size" and target.core is not None and not target.core.big_endian
    compiled = {}
    for name, routine in routines.items():
        symbol = f"{prefix}_{name}"
        if (
            by_words
            and routine.by_words
            and any(chunk_bits(bits, True) > 8 for bits in routine.widths)
        ):
            spare = _function(routine, target, f"{symbol}_bytes", False, entries // 2)
            fast = _function(routine, target, f"{symbol}_aligned", True, entries)
            compiled[name] = CompiledRoutine(routine, spare, fast)
        else:
            only = _function(routine, target, symbol, False, entries)
            compiled[name] = CompiledRoutine(routine, only)
    return compiled


def unrolled_to(entries: int, compiled: CompiledRoutine, target: Target) -> list[Function]:
    """Its functions again, each with so many entries in an iteration."""
    return [
        _function(compiled.routine, target, old.symbol, old is compiled.aligned, entries)
        for old in compiled.functions
    ]


def _function(
    routine: Routine, target: Target, symbol: str, aligned: bool, entries: int
) -> Function:
    loop = routine.loop(target, aligned, small=entries == 1)
    nest = loop.nest(routine.summary, routine.write(loop), routine.repeat)
    copies = min(entries, routine.count) // loop.period if routine.repeat is None else 1
    if len(loop.body.statements) > _LONG_BODY:
        copies = 1
    facts: Json = {"count": routine.count}
    if aligned:
        facts["alignment"] = 4
    if routine.reversed_bits:
        facts["reversed_bits"] = routine.reversed_bits
    function = target.backend.function(symbol, nest, max(copies, 1))
    return function.stating(routine.kind, **facts, **routine.parameters)
