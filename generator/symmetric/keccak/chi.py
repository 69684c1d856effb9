"""Chi on one row, in few registers and with few complements and rotations.

~b & c is the same whether b is a word before chi or after it. So a finished word can stand in for
one that it has replaced, and where there is no and-not, for one that is held the wrong way up.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from functools import cache
from itertools import combinations
from typing import NamedTuple

from nttgen.generator.ir.logic import Logic, Polarities, Word
from nttgen.generator.symmetric.keccak.schedule import Row

# Word 1 is dead before word 4 is needed, so five registers do if each result leaves at once.
STREAMING = (0, 1, 4, 2, 3)
# Each result but the first can be made in the register of a word that dies.
IN_PLACE = (1, 4, 2, 0, 3)

Pattern = tuple[bool, ...]  # for each word of a row, whether it is held complemented


class Term(NamedTuple):
    column: int
    form: Polarities
    finished: bool  # b is the finished word


def chi(
    logic: Logic,
    row: Row,
    word: Callable[[int], Word],
    given: Pattern,
    wanted: Pattern,
    upright: bool,
) -> Iterator[tuple[int, Word]]:
    """Each column with its new word, unrotated if `upright`.

    `word` is asked for each word when it is first needed.
    """
    held: dict[tuple[int, bool], Word] = {}
    made: dict[int, Word] = {}
    turned = _to_turn([word(x).turn for x in range(5)]) if upright else ()

    def take(x: int, inverted: bool) -> Word:
        x %= 5
        if (x, inverted) not in held:
            held[x, inverted] = logic.held(word(x), 0 if x in turned else word(x).turn, inverted)
        return held[x, inverted]

    in_place = logic.overwrites or row.in_place
    _, found = terms(given, wanted, tuple(logic.and_not_forms), row.start, in_place)
    for x, (b, c, inverted), finished in found:
        blocker = made[(x + 1) % 5] if finished else take(x + 1, b)
        masked = logic.and_not(blocker, take(x + 2, c), inverted)
        own = take(x, wanted[x] != inverted)
        made[x] = logic.xor(masked, own) if upright and own.turn else logic.xor(own, masked)
        yield x, made[x]


@cache
def terms(
    given: Pattern, wanted: Pattern, forms: tuple[Polarities, ...], start: int, in_place: bool
) -> tuple[int, list[Term]]:
    """The fewest words that must be complemented, and then the terms ~b & c in their order."""
    order = [(start + step) % 5 for step in (IN_PLACE if in_place else STREAMING)]

    def term(x: int, both_ways: Collection[int]) -> Term | None:
        def has(step: int, inverted: bool) -> bool:
            return (x + step) % 5 in both_ways or given[(x + step) % 5] == inverted

        may_follow = (x + 1) % 5 in order[: order.index(x)]
        choices = (
            Term(x, (b, c, inverted), finished)
            for finished in (in_place, not in_place)
            for b, c, inverted in forms
            if has(0, wanted[x] != inverted) and has(2, c)
            if (may_follow and wanted[(x + 1) % 5] == b if finished else has(1, b))
        )
        return next(choices, None)

    for both_ways in _subsets():
        if len(found := [each for x in order if (each := term(x, both_ways))]) == 5:
            break
    return len(both_ways), found


def _to_turn(turns: list[int]) -> tuple[int, ...]:
    """The fewest words to rotate, so that all five results can be left unrotated.

    A result is held like its own word, or like the next but one.
    """
    return next(
        chosen
        for chosen in _subsets()
        if all(any(i in chosen or not turns[i] for i in (x, (x + 2) % 5)) for x in range(5))
    )


def _subsets() -> Iterator[tuple[int, ...]]:
    """Of a row's columns, the smallest first."""
    return (chosen for count in range(6) for chosen in combinations(range(5), count))
