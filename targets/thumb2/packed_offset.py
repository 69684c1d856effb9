"""Packed Plantard with both lanes held above zero, which saves one instruction in seven.

While no lane goes below zero none borrows from the other, so a register is also the integer
high * 2^16 + low. Each residue is then added as it is extracted, and the two are never packed.

Five instructions would do, with Montgomery's reduction and `mla` in the top lane. But each lane
then needs its own twiddle, and the fetches cost more than the instruction saves.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from nttgen.generator.contract import HALFWORD, Range
from nttgen.generator.ir.code import Reg, Values
from nttgen.generator.reductions.arithmetic import UNBOUNDED, Twiddle
from nttgen.targets.thumb2.packed import PackedArithmetic, Pair

POSITIVE = Range(0, HALFWORD.hi)


class Fractions(Pair):
    """Two products that are extracted and packed only if the register is asked for."""

    def __init__(self, owner: PackedOffsetPlantard, low: Reg, high: Reg) -> None:
        self.owner, self.low, self.high = owner, low, high
        self.ranges = (Range.within((owner.q + 1) // 2),) * 2

    @cached_property
    def reg(self) -> Reg:
        low, high = self.owner.finish(self.low), self.owner.finish(self.high)
        return self.owner.body.op("pkhtb_asr", high, low, 16)


class PackedOffsetPlantard(PackedArithmetic):
    """Fractions are negated and twiddles rounded up, so positive lanes need no bias."""

    name, reduction = "plantard-packed-offset", "plantard"
    offset = derives = True
    capacity = HALFWORD.hi // 2

    @property
    def stored(self) -> Range:
        return POSITIVE

    def reducing_bound(self, sizes: Sequence[int]) -> int:
        # Each product's floor adds less than q, its twiddle's rounding less than q/2 either way,
        # and the bias q. A chain of butterflies needs a few q of room on both sides, too.
        return (self.q + 1) // 2 if 6 * self.q <= HALFWORD.hi and len(sizes) <= 2 else UNBOUNDED

    def start(self, values: Sequence[Pair]) -> Reg | None:
        signed = any(self.range_of(value).lo < 0 for value in values)
        return self.body.constant(-1, "bias") if signed else None

    def accumulate(self, total: Reg | None, value: Reg, lane: int, twiddle: Values) -> Reg:
        fraction = self.table.fraction(self.words, -(twiddle << 32) // self.q)
        return self.word_product(total, value, lane, fraction)

    def finish(self, total: Reg) -> Reg:
        return self.body.op("smulbb", total, self.body.constant(-self.q, "-q"))

    def product(self, values: Sequence[Pair], twiddles: Sequence[Twiddle]) -> Pair:
        sizes = [self.range_of(value).size for value in values]
        if self.reducing_bound(sizes) == UNBOUNDED:
            raise self.refuse(max(sizes))
        if any(twiddles[0].ones) or self.plain_bound(sizes, twiddles):
            return super().product(values, twiddles)
        totals = self.totals(values, [twiddle.values for twiddle in twiddles], (False, False))
        return Fractions(self, totals[0], totals[1])

    def butterfly(self, a: Pair, b: Pair) -> tuple[Pair, Pair]:
        ranges = tuple(map(Range.plus, a.ranges, b.ranges))
        if not isinstance(b, Fractions) or not POSITIVE.holds(ranges[0]):
            return super().butterfly(a, b)
        modulus = self.body.constant(-self.q, "-q")
        total = self.body.op("smlawb", modulus, b.low, a.reg)
        total = self.words.add_scaled(total, self.body.op("smulwb", modulus, b.high), 16)
        return self.pair(total, *ranges), self.pair(self.words.reflect(a.reg, total), *ranges)

    def lift(self, value: Pair, window: Range) -> Pair:
        amount = self.offset_into(window, self.range_of(value))
        if not amount:
            return value
        both = self.body.constant(abs(amount) * 0x10001, "offset")
        reg = self.body.op("uadd16" if amount > 0 else "usub16", value.reg, both)
        return self.pair(reg, *(known.shifted(amount) for known in value.ranges))
