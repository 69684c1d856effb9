"""What a pass asks of a reduction: bounds, to plan with, and instructions."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, NamedTuple, TypeVar

from nttgen.generator.composition import LAZY
from nttgen.generator.contract import Range
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.code import Pointer, Values
from nttgen.generator.ir.modular import centred
from nttgen.generator.ir.vector import Shuffle
from nttgen.generator.ir.words import Words
from nttgen.generator.reductions.twiddles import TwiddleTable
from nttgen.generator.request import Request

POLYNOMIAL = Pointer(0)
UNBOUNDED = 1 << 80

V = TypeVar("V")


@dataclass(frozen=True, eq=False)
class Twiddle:
    """Residues, with an axis for each loop (of length 1 if they do not vary) and one of lanes."""

    values: Values
    ones: tuple[bool, ...]  # the lanes that always hold 1

    @classmethod
    def of(cls, values: Values) -> Twiddle:
        return cls(values, tuple((values == 1).reshape(-1, values.shape[-1]).all(0).tolist()))

    @property
    def trivial(self) -> bool:
        return all(self.ones)

    def times(self, other: Twiddle | Values | int, q: int) -> Twiddle:
        if isinstance(other, Twiddle):
            if self.trivial or other.trivial:
                return other if self.trivial else self
            other = other.values
        return self.of(self.values * other % q)


class Outlook(NamedTuple):
    """What becomes of a step's results."""

    only_added: bool = False  # all that comes of them is added up and stored
    meets_plain: bool = False  # they are sums of loads, and are next added to others of that kind


class Arithmetic(ABC, Generic[V]):
    """Writes one pass into `words.body`. V is what it knows of a value: registers and bounds."""

    name: ClassVar[str]  # in plans
    reduction: ClassVar[str]  # the `--reduction` that it serves
    lanes: ClassVar[int] = 1  # that have bounds of their own
    spread: ClassVar[int] = 1  # the registers that hold one slot's lanes, at most
    # False: it reduces by itself wherever it must, and takes no plan of reductions.
    planned: ClassVar[bool] = True
    # Values are kept above zero, by multiples of q.
    offset: ClassVar[bool] = False

    capacity: int  # the largest size that a register's lane holds
    operands = Range(0, UNBOUNDED)  # where `offset`: in what range a product's operand is cheapest
    derives = False  # it can halve its table, by `TwiddleTable.derived`
    # It can then make a twiddle from one of which it is a fixed multiple, by `computed` there.
    scales_twiddles = False
    outlook = Outlook()  # of the step that is being written

    def __init__(self, request: Request, words: Words) -> None:
        self.request, self.words, self.body = request, words, words.body
        self.q, self.size = request.ring.q, request.ring.coefficient_bytes
        self.table = TwiddleTable(self.body, self.q)

    @property
    def stored(self) -> Range:
        """What memory may hold between passes."""
        return (Range.unsigned if self.offset else Range.signed)(8 * self.size)

    def storable(self, allowed: Range) -> Range:
        """The part of a contract's range that the last pass may use."""
        if self.request.contract == LAZY:  # it has bounded the range by what basemul can take
            return allowed
        # An offset that only this arithmetic wants would cost the caller its room.
        return allowed.overlap(Range(~self.capacity, self.capacity))

    def product_bound(self, sizes: Sequence[int], twiddles: Sequence[Twiddle]) -> int:
        """The largest size of a sum of products, or UNBOUNDED if the operands are too large."""
        return self.plain_bound(sizes, twiddles) or self.reducing_bound(sizes)

    def plain_bound(self, sizes: Sequence[int], twiddles: Sequence[Twiddle]) -> int | None:
        """The bound without any reduction, where operands are small enough to go without."""
        if 8 * max(sizes) > self.q:
            return None
        bound = sum(
            size * int(abs(centred(twiddle.values, self.q)).max())
            for size, twiddle in zip(sizes, twiddles, strict=True)
        )
        return max(bound, 1) if bound <= min(2 * self.q, self.capacity // 2) else None

    def refuse(self, size: int) -> InfeasibleError:
        return InfeasibleError(
            f"{self.reduction} reduction cannot take values of size {size} modulo {self.q}"
        )

    @abstractmethod
    def reducing_bound(self, sizes: Sequence[int]) -> int:
        """`product_bound` where the product is reduced."""

    @abstractmethod
    def reduced_bound(self, size: int) -> int:
        """The largest size that `reduce` gives, or UNBOUNDED."""

    @abstractmethod
    def range_of(self, value: V) -> Range: ...

    @abstractmethod
    def load(self, offset: int, known: Range) -> V: ...

    def load_neighbours(self, offset: int, known: Range) -> tuple[V, V]:
        """Two coefficients from an even offset on, of which a butterfly is made next."""
        return self.load(offset, known), self.load(offset + 1, known)

    @abstractmethod
    def store(self, offset: int, value: V, allowed: Range) -> Range:
        """Store within the allowed range, and say what the range is."""

    @abstractmethod
    def add(self, a: V, b: V) -> V: ...

    @abstractmethod
    def sub(self, a: V, b: V) -> V: ...

    @abstractmethod
    def product(self, values: Sequence[V], twiddles: Sequence[Twiddle]) -> V:
        """The sum of each value times its twiddle, modulo q."""

    @abstractmethod
    def reduce(self, value: V) -> V: ...

    def butterfly(self, a: V, b: V) -> tuple[V, V]:
        return self.add(a, b), self.sub(a, b)

    def cross(self, value: V, back: bool) -> V:
        """A butterfly between the lanes (see `flow.Action`); only where there are two."""
        raise NotImplementedError

    def shuffle(self, shuffle: Shuffle, a: V, b: V) -> tuple[V, ...]:
        """Only in vector registers."""
        raise NotImplementedError

    def offset_into(self, window: Range, known: Range) -> int:
        """A multiple of q that moves the known range into the window; 0 if none does, or need."""
        q, stored = self.q, self.stored
        if window.holds(known):
            return 0
        # Aiming at the middle of what can be stored leaves the next pass room on both sides.
        aim = window if window.hi <= stored.hi else stored
        nearest = (aim.lo + aim.hi - known.lo - known.hi + q) // (2 * q)
        least = -((known.lo - window.lo) // q)
        # Paired values have only a halfword, and this one may be added to others that are lifted.
        tried = (least,) if self.spread > 1 and aim is not window else (nearest, least)
        return next((k * q for k in tried if window.holds(known.shifted(k * q))), 0)

    def lift(self, value: V, window: Range) -> V:
        """Move a value into the window by a multiple of q, if one does; only where `offset`."""
        raise NotImplementedError
