"""Two 16-bit coefficients in each register, with the Cortex-M4's DSP instructions."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from nttgen.generator.contract import HALFWORD, Range
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.code import Reg, Values
from nttgen.generator.ir.modular import centred, fraction_of
from nttgen.generator.reductions.arithmetic import POLYNOMIAL, UNBOUNDED, Arithmetic, Twiddle
from nttgen.generator.reductions.montgomery import montgomery_form, signed_bound

HALVES = "bt"  # how mnemonics name lanes 0 and 1


class Pair:
    def __init__(self, reg: Reg, ranges: tuple[Range, ...]) -> None:
        self._reg, self.ranges = reg, ranges

    @property
    def reg(self) -> Reg:
        return self._reg


class PackedArithmetic(Arithmetic[Pair]):
    lanes = 2
    capacity = HALFWORD.hi

    def start(self, values: Sequence[Pair]) -> Reg | None:
        """What a sum of these values' products starts from, if not from zero."""
        return None

    @abstractmethod
    def accumulate(self, total: Reg | None, value: Reg, lane: int, twiddle: Values) -> Reg:
        """Add one lane's product to an unreduced sum."""

    @abstractmethod
    def finish(self, total: Reg) -> Reg:
        """Reduce a sum into the top half of a register."""

    def range_of(self, value: Pair) -> Range:
        return Range.hull(*value.ranges)

    def load(self, offset: int, known: Range) -> Pair:
        return self.pair(self.body.load(POLYNOMIAL, 2 * offset, 4), known, known)

    def store(self, offset: int, value: Pair, allowed: Range) -> Range:
        known = self.range_of(value)
        if not allowed.holds(known):
            if not (allowed.holds(Range(0, max(known.hi, self.q - 1))) and known.lo >= -self.q):
                raise InfeasibleError(f"packed values in {known} cannot be brought into {allowed}")
            value = self._made_positive(value)
        self.body.store(POLYNOMIAL, 2 * offset, 4, value.reg)
        return self.range_of(value)

    def _made_positive(self, value: Pair) -> Pair:
        """Lanes that are negative as signed numbers carry when q is added as unsigned ones."""
        self.body.category = "reductions"
        raised = self.body.op("uadd16", value.reg, self.body.constant(self.q * 0x10001, "q, q"))
        positive = Range(0, max(self.range_of(value).hi, self.q - 1))
        return self.pair(self.body.op("sel", raised, value.reg), positive, positive)

    def add(self, a: Pair, b: Pair) -> Pair:
        return self.pair(self.body.op("uadd16", a.reg, b.reg), *map(Range.plus, a.ranges, b.ranges))

    def sub(self, a: Pair, b: Pair) -> Pair:
        reg = self.body.op("usub16", a.reg, b.reg)
        return self.pair(reg, *map(Range.minus, a.ranges, b.ranges))

    def cross(self, value: Pair, back: bool) -> Pair:
        x, y = value.ranges
        if back:
            return self.pair(self.body.op("sasx", value.reg, value.reg), x.minus(y), x.plus(y))
        return self.pair(self.body.op("ssax", value.reg, value.reg), x.plus(y), y.minus(x))

    def product(self, values: Sequence[Pair], twiddles: Sequence[Twiddle]) -> Pair:
        sizes = [self.range_of(value).size for value in values]
        kept = twiddles[0].ones if len(values) == 1 else (False, False)
        if bound := self.plain_bound(sizes, twiddles):
            return self._plain_product(values, twiddles, bound)
        return self._reducing_product(values, [twiddle.values for twiddle in twiddles], kept)

    def reduced_bound(self, size: int) -> int:
        return self.reducing_bound([size])

    def reduce(self, value: Pair) -> Pair:
        bound = self.reduced_bound(self.range_of(value).size)
        kept = tuple(known.size <= bound for known in value.ranges)
        return value if all(kept) else self._reducing_product([value], [np.ones(2, np.int64)], kept)

    def _reducing_product(
        self, values: Sequence[Pair], twiddles: Sequence[Values], kept: Sequence[bool]
    ) -> Pair:
        sizes = [self.range_of(value).size for value in values]
        if (bound := self.reducing_bound(sizes)) > self.capacity:
            raise self.refuse(max(sizes))
        tops = {
            lane: self.finish(total) for lane, total in self.totals(values, twiddles, kept).items()
        }
        original = values[0]
        if kept[0]:
            reg = self.body.op("pkhbt", original.reg, tops[1])
        else:
            reg = self.body.op("pkhtb_asr", tops.get(1, original.reg), tops[0], 16)
        ranges = (original.ranges[k] if kept[k] else Range.within(bound) for k in range(2))
        return self.pair(reg, *ranges)

    def totals(
        self, values: Sequence[Pair], twiddles: Sequence[Values], kept: Sequence[bool]
    ) -> dict[int, Reg]:
        """The unreduced sum of products in each lane that is not kept as it is."""
        totals: dict[int, Reg] = {}
        start = self.start(values)
        for value, twiddle in zip(values, twiddles, strict=True):
            for lane in (lane for lane in range(2) if not kept[lane]):
                totals[lane] = self.accumulate(
                    totals.get(lane, start), value.reg, lane, twiddle[..., lane]
                )
        return totals

    def _plain_product(
        self, values: Sequence[Pair], twiddles: Sequence[Twiddle], bound: int
    ) -> Pair:
        totals: dict[int, Reg] = {}
        for value, twiddle in zip(values, twiddles, strict=True):
            for lane in range(2):
                small = centred(twiddle.values[..., lane], self.q)
                totals[lane] = self.halfword_product(totals.get(lane), value.reg, lane, small)
        reg = self.body.op("pkhbt_lsl", totals[0], totals[1], 16)
        return self.pair(reg, Range.within(bound), Range.within(bound))

    def halfword_product(self, total: Reg | None, value: Reg, lane: int, by: Values) -> Reg:
        constant = self.body.constant(by, "twiddle", 2)
        if total:
            return self.body.op(f"smla{HALVES[lane]}b", value, constant, total)
        return self.body.op(f"smul{HALVES[lane]}b", value, constant)

    def word_product(self, total: Reg | None, value: Reg, lane: int, by: Reg) -> Reg:
        """Without the product's low 16 bits."""
        if total:
            return self.body.op(f"smlaw{HALVES[lane]}", by, value, total)
        return self.body.op(f"smulw{HALVES[lane]}", by, value)

    def pair(self, reg: Reg, *ranges: Range) -> Pair:
        for known in ranges:
            if not HALFWORD.holds(known):
                raise InfeasibleError(f"a value in {known} overflows its 16-bit lane")
        return Pair(reg, ranges)


class PackedPlantard(PackedArithmetic):
    """The top half of x*W is a 16-bit fraction of q; times q, its top half is the residue.

    One register holds both constants: q above, and below it the bias that the first product adds.
    """

    name, reduction = "plantard-packed", "plantard"
    derives = scales_twiddles = True

    @property
    def rounding(self) -> int:
        """The most that a twiddle's fraction is off by, once multiplied by q."""
        return self.q + (self.q * self.q >> 18) + 1 if self.table.computed else self.q // 2

    @property
    def bias(self) -> int:
        """The most that leaves room for the rounding of two twiddles."""
        return (0xFFFF - self.rounding - 1) // self.q

    def constants(self) -> Reg:
        return self.body.constant(self.q << 16 | self.bias, "q << 16 | bias")

    def reducing_bound(self, sizes: Sequence[int]) -> int:
        # In the 16 bits that are dropped at the end: each product's floor loses less than q.
        rounding = (sum(sizes) * self.rounding >> 16) + 1
        exact = self.bias * self.q >= len(sizes) * self.q + rounding
        return (self.q + 1) // 2 if exact else UNBOUNDED

    def start(self, values: Sequence[Pair]) -> Reg:
        return self.constants()

    def accumulate(self, total: Reg | None, value: Reg, lane: int, twiddle: Values) -> Reg:
        return self.word_product(total, value, lane, self._fraction(twiddle))

    def _fraction(self, twiddle: Values) -> Reg:
        table, q = self.table, self.q
        if not (table.computed and table.derives(twiddle)):
            return table.fraction(self.words, fraction_of(twiddle, q, 32))
        base, factor = table.as_multiple(twiddle)
        if factor == pow(-1 << 32, -1, q):
            return table.fraction(self.words, fraction_of(twiddle, q, 32))

        def scaled() -> Reg:
            """The base times the factor's fraction of 48 bits, without the low 16."""
            high, low = divmod(fraction_of(factor, q, 48), 1 << 16)
            whole = self.words.multiply(base, self.body.constant(high, "factor / q, high"))
            return self.body.op("smlawb", self.body.constant(low, "factor / q, low"), base, whole)

        return table.made_from(base, scaled, factor)

    def finish(self, total: Reg) -> Reg:
        return self.body.op("smulbt", total, self.constants())


class PackedMontgomery(PackedArithmetic):
    """Signed, with R = 2^16. Its twiddles take half the room of Plantard's."""

    name, reduction = "montgomery-packed", "montgomery"

    def reducing_bound(self, sizes: Sequence[int]) -> int:
        return signed_bound(sum(sizes) * (self.q // 2), self.q, 16)

    def accumulate(self, total: Reg | None, value: Reg, lane: int, twiddle: Values) -> Reg:
        return self.halfword_product(total, value, lane, montgomery_form(twiddle, self.q, 16))

    def finish(self, total: Reg) -> Reg:
        both = self.body.constant(self.q << 16 | pow(-self.q, -1, 1 << 16), "q << 16 | -1/q")
        return self.body.op("smlabt", self.body.op("smulbb", total, both), both, total)
