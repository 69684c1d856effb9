"""Packed fields by byte shuffles, which stay within each half of a register."""

from __future__ import annotations

from functools import cache, cached_property

import numpy as np

from nttgen.generator.ir.code import Reg, Values
from nttgen.generator.ir.fields import Lookup, Packed, VectorFields

_HALF, _WHOLE = 16, 32  # bytes
_ZERO = 0x80  # in a byte shuffle
_STORES = (2, 4, 8, 16)


class Avx2Fields(VectorFields):
    def _constant(self, values: Values | list[int], name: str, size: int) -> Reg:
        return self.words.constant(np.ravel(values), name, size)

    def read(self, packed: Packed, number: int, bits: int = 0) -> Reg:
        words, op, bits = self.words, self.body.op, bits or packed.bits
        if bits == words.bits:
            return words.load(packed.pointer, _WHOLE * number)
        places = (number * words.lanes + np.arange(words.lanes)) * packed.bits
        if words.size == 2 and (places % 8 + bits <= 16).all():
            # Lanes of 16 bits have no shift of their own, but a multiplier.
            raising = words.constant(1 << 16 - bits - places % 8, "to the top")
            raised = words.multiply(self._gathered(packed, places, bits), raising)
            return words.shift_right(raised, 16 - bits, signed=False)
        places = places[:: 4 // words.size]
        x = self._gathered(packed, places, bits * 4 // words.size)
        if (places % 8).any():
            x = op("vpsrlvd", x, self._constant(places % 8, "to the bottom", 4))
        if words.size == 2:  # each word holds two
            x = words.mix_pairs(x, op("vpslld", x, 16 - packed.bits))
        return words.bit_and(x, words.constant((1 << bits) - 1, f"{bits} bits"))

    def _gathered(self, packed: Packed, places: Values, bits: int) -> Reg:
        """Equal shares of a register, each with the bytes that hold so many bits from its place."""
        op, size = self.body.op, _WHOLE // len(places)
        assert (places % 8 + bits <= 8 * size).all() and packed.size >= _HALF
        sources = (places[:, None] // 8 + np.arange(size)).reshape(2, _HALF)
        needed = sources < ((places + bits + 7) // 8).repeat(size).reshape(2, _HALF)
        starts = np.minimum(sources[:, :1], packed.size - _HALF)
        x = self.body.load(packed.pointer, int(starts[0, 0]), _HALF)
        if sources[needed].max() < starts[0, 0] + _HALF:
            starts, x = starts[:1], op("vbroadcasti128", x)
        else:
            x = op("vinserti128", x, self.body.load(packed.pointer, int(starts[1, 0]), _HALF), 1)
        order = np.where(needed, sources - starts, _ZERO)
        return op("vpshufb", x, self._constant(order, "the bytes of each field", 1))

    def write(self, packed: Packed, number: int, fields: Reg) -> None:
        op, bits, x = self.body.op, packed.bits, fields
        if self.words.size == 2:
            x, bits = (
                op("vpmaddwd", x, self._constant([1, 1 << bits], "two in a word", 2)),
                2 * bits,
            )
        # Now a register fills `bits` bytes. Each quarter gets two words' worth, ready to be moved.
        places = 2 * bits * np.arange(4)
        x = op("vpsllvd", x, self._constant([32 - bits, 0], "to the middle", 4))
        x = op("vpsrlvq", x, self._constant(32 - bits - places % 8, "to the bottom", 8))
        apart = bits > _HALF  # each half is then stored by itself
        assert not (apart and bits % 2)
        orders = np.full((1 + bool(places[1] % 8), 2, _HALF), _ZERO)  # a shared byte takes two
        for quarter, place in enumerate(places):
            span = np.arange(place // 8, (place + 2 * bits + 7) // 8)
            to = span - apart * (quarter // 2) * bits // 2
            orders[quarter % len(orders), quarter // 2, to] = span - span[0] + quarter % 2 * 8
        x, *other = (op("vpshufb", x, self._constant(each, "close up", 1)) for each in orders)
        x = self.either(x, *other) if other else x
        upper = op("vextracti128", x, 1)
        if apart:
            self._store(packed, number * bits, bits // 2, x)
            self._store(packed, number * bits + bits // 2, bits // 2, upper)
        else:
            self._store(packed, number * bits, bits, op("vpor_x", x, upper))

    def _store(self, packed: Packed, offset: int, count: int, x: Reg) -> None:
        """At least so many of its first bytes."""
        size = min(each for each in _STORES if each >= count)
        if offset + size > packed.size:
            size //= 2
        self.body.store(packed.pointer, offset, size, x)
        if size < count:
            rest = self.body.op("vpalignr_x", x, x, count - size)
            self.body.store(packed.pointer, offset + count - size, size, rest)

    def less(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("vpcmpgtw" if self.words.size == 2 else "vpcmpgtd", b, a)

    def either(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("vpor", a, b)

    def write_signs(self, packed: Packed, number: int, a: Reg) -> None:
        op, size = self.body.op, self.words.lanes // 8
        if self.words.size == 4:
            signs = op("vmovmskps", a)
        else:  # the upper bytes meet in the middle
            order = self._constant(
                [_ZERO] * 8 + [*range(1, _HALF, 2)] * 2 + [_ZERO] * 8, "signs", 1
            )
            signs = op("shr32", op("vpmovmskb", op("vpshufb", a, order)), 8)
        self.body.store(packed.pointer, number * size, size, signs)

    def add_ones(self, total: Reg, word: Reg) -> Reg:
        return self.body.op("add32", total, self.body.op("popcnt32", word))

    def append(self, out: Reg, values: Reg, kept: Reg) -> Reg:
        op = self.body.op
        if self.words.size == 4:
            row = op("shl32", op("vmovmskps", kept), 5)
            count, order = op("popcnt32", row), self._row(row, _WHOLE)
            self.body.store(out, 0, _WHOLE, op("vpermd", order, values))
            return op("add", out, op("shl32", count, 2))
        # Four places up, the eight signs of each half count in rows of 16 bytes.
        order = self._constant([_ZERO] * 4 + [*range(0, _HALF, 2)] + [_ZERO] * 4, "signs", 1)
        signs = op("vpmovmskb", op("vpshufb", kept, order))
        rows = op("movzx32_from16", signs), op("shr32", signs, 16)
        for row, half in zip(rows, (values, op("vextracti128", values, 1)), strict=True):
            count = op("popcnt32", row)
            self.body.store(out, 0, _HALF, op("vpshufb_x", half, self._row(row, _HALF)))
            out = op("add", out, op("shl32", count, 1))
        return out

    def _row(self, offset: Reg, size: int) -> Reg:
        return self.body.load(self.body.op("add", offset, self._closing), 0, size)

    @cached_property
    def _closing(self) -> Lookup:
        """For each set of eight lanes, the shuffle that brings them to the front."""
        lanes, size = _kept_first(), self.words.size
        table = lanes if size == 4 else 2 * lanes[..., None] + np.arange(2)
        shape = (1,) * len(self.body.counts)
        return Lookup("kept lanes first", table.reshape(*shape, -1), 4 if size == 4 else 1)


@cache
def _kept_first() -> Values:
    dropped = ~np.arange(256)[:, None] >> np.arange(8) & 1
    return np.argsort(dropped, axis=1, kind="stable")
