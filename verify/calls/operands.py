"""What every call of a proved function must meet: its operands' ranges, alignment and overlap."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations
from random import Random
from typing import NamedTuple

import numpy as np

from nttgen.generator.contract import Range
from nttgen.verify.calls.interpreter import Word
from nttgen.verify.calls.shadow import Fact, Group, NotFollowedError, Shadow, word_range


class Area(NamedTuple):
    """The memory of an argument."""

    name: str
    address: int
    size: int
    alignment: int
    written: bool
    may_be: str  # the written area that may start at the same address


class Caller:
    """The state of the C, as the functions that it calls see it."""

    def __init__(self, shadow: Shadow) -> None:
        self.shadow, self.random = shadow, Random(0)
        self._numbers = np.random.default_rng(0)

    def public(self, word: Word) -> int:
        """An address or a count."""
        if self.shadow.is_secret(word.cells):
            raise NotFollowedError("an address or a count may depend on a secret")
        return word.sample

    def coefficients(
        self, symbol: str, name: str, address: int, size: int, count: int, takes: Range
    ) -> list[Group]:
        """An operand's entries, once they are shown to be fit for the call."""
        groups = list(self.shadow.groups(address, size, count, takes.lo < 0))
        for group in groups:
            origins = " and ".join(dict.fromkeys(fact.origin for fact in group.sources))
            if not takes.holds(group.span):
                raise NotFollowedError(
                    f"{name} comes from {origins}, and may be anywhere in {group.span}, "
                    f"but {symbol} takes only {takes}"
                )
            if group.secret and not (group.whole and group.sources[0].coefficient):
                raise NotFollowedError(
                    f"{name} of {symbol} may be secret, and comes from {origins}: "
                    "no proved function left it as a coefficient"
                )
        return groups

    def leave(self, address: int, count: int, fact: Fact) -> None:
        """So many coefficients."""
        span, size = fact.span, fact.size
        if not any(word_range(size, signed).holds(span) for signed in (True, False)):
            span = word_range(size, True)
        samples = self._numbers.integers(span.lo, span.hi + 1, count).astype(f"<i{size}")
        self.shadow.write(address, samples.tobytes(), fact._replace(span=span, coefficient=True))


def check_areas(symbol: str, areas: Sequence[Area]) -> None:
    for area in areas:
        if area.address % area.alignment:
            raise NotFollowedError(f"{area.name} of {symbol} is no multiple of {area.alignment}")
    for one, other in permutations(areas, 2):
        meet = other.address - one.size < one.address < other.address + other.size
        if one.written and meet and (other.may_be, other.address) != (one.name, one.address):
            raise NotFollowedError(f"{one.name} and {other.name} of {symbol} overlap")
