"""What is claimed of a function: its arguments, and its results as functions of their fields."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nttgen.generator.contract import Range
from nttgen.isa_models.algebra import Value
from nttgen.verify.bits.atoms import FALSE
from nttgen.verify.bits.domain import BitDomain

RETURNED = "return"  # among the results, the key of the value that is returned
_LANE = 64


@dataclass(frozen=True)
class Buffer:
    """`count` fields of `bits` each, lowest bit first, in words of the core's own byte order."""

    name: str
    count: int
    bits: int
    given: Range | None = None  # where each field lies at the call; None if it holds nothing yet
    word_bytes: int = 1  # 1 for a string of bytes, 2 for int16_t
    alignment: int = 1  # if more than a word's
    interleaved: bool = False  # each 64 bits stand as two words: the even bits, then the odd
    may_be: str = ""  # the written buffer that the caller may pass for this one

    def __post_init__(self) -> None:
        if self.word_bytes not in (1, 2, 4, 8) or self.alignment.bit_count() != 1:
            raise ValueError(f"{self.name} needs a power of two for its words and its alignment")
        if self.count * self.bits % (_LANE if self.interleaved else 8 * self.word_bytes):
            raise ValueError(f"{self.name} is no whole number of words")

    @property
    def size(self) -> int:
        return self.count * self.bits // 8

    def words(self, domain: BitDomain, fields: Sequence[Value]) -> Sequence[Value]:
        return self._regrouped(domain, fields, self.bits, 8 * self.word_bytes, _INTERLEAVE)

    def fields(self, domain: BitDomain, words: Sequence[Value]) -> Sequence[Value]:
        """Any numbers with the low bits of the fields."""
        return self._regrouped(domain, words, 8 * self.word_bytes, self.bits, _DEINTERLEAVE)

    def _regrouped(
        self, domain: BitDomain, values: Sequence[Value], old: int, new: int, order: Sequence[int]
    ) -> Sequence[Value]:
        if old == new and not self.interleaved:
            return values
        bits = [bit for value in values for bit in domain.bits(value, old)]
        if self.interleaved:
            bits = [bits[lane + place] for lane in range(0, len(bits), _LANE) for place in order]
        return [domain.word([*bits[at : at + new], FALSE]) for at in range(0, len(bits), new)]


_INTERLEAVE = (*range(0, _LANE, 2), *range(1, _LANE, 2))
_DEINTERLEAVE = tuple(map(_INTERLEAVE.index, range(_LANE)))


class Number(NamedTuple):
    """An argument that is data, in a register."""

    name: str
    given: Range


class Congruent(NamedTuple):
    """A result that may be any number within a range, if it has this residue."""

    value: Value
    modulus: int
    within: Range


class Accepted(NamedTuple):
    """The results for a buffer that gets only some: each with a condition, which is 0 or 1.

    The function returns the address that follows the last one. What lies from there on is free.
    The conditions steer its stores, so they must be public; nothing else does.
    """

    candidates: Sequence[tuple[Value, Value | Congruent]]
    within: Range | None = None  # where the conditions keep those that are accepted


Results = Mapping[str, Sequence[Value | Congruent] | Accepted]


@dataclass(frozen=True)
class Claim:
    """`results` takes, by name, the fields of each buffer that is given and each `Number`.

    It gives the fields of every buffer that may be written, modulo their size, and under
    `RETURNED` a list of one 32-bit result. It runs on numbers and on `values.Data` alike.
    """

    arguments: Sequence[Buffer | Number | int]
    results: Callable[..., Results]
    # If the code may have no product of bits but those of `results`, what to say of any other.
    other_products: str = ""

    @property
    def buffers(self) -> dict[str, Buffer]:
        return {each.name: each for each in self.arguments if isinstance(each, Buffer)}

    def inputs(self, choose: Callable[[str, int, int, int], Value]) -> dict[str, Value]:
        """The arguments of `results`. `choose` takes a name, an index and bounds."""
        inputs: dict[str, Value] = {}
        for each in self.arguments:
            if isinstance(each, Number):
                inputs[each.name] = choose(each.name, 0, *each.given)
            elif isinstance(each, Buffer) and each.given:
                inputs[each.name] = [choose(each.name, i, *each.given) for i in range(each.count)]
        return inputs
