"""ML-DSA's rounding, hints and norms, on coefficients of 32 bits that are below q in size."""

from __future__ import annotations

from dataclasses import dataclass

from nttgen.generator.coding.decomposition import Decomposer
from nttgen.generator.coding.loop import Loop
from nttgen.generator.coding.routine import Routine
from nttgen.generator.ir.code import Reg
from nttgen.generator.json_object import Json


@dataclass(frozen=True)
class Rounding:
    count: int
    q: int
    gamma2: int

    @property
    def values(self) -> int:
        """Of the high bits."""
        return (self.q - 1) // (2 * self.gamma2)

    @property
    def bits(self) -> int:
        return (self.values - 1).bit_length()

    def pack_high(self) -> Routine:
        def write(loop: Loop) -> None:
            parts, out = self._parts(loop), loop.writer(0, self.bits)
            whole = self.values == 1 << self.bits  # so that packing drops the last step
            for value in loop.loads(1, 4):
                steps = parts.steps(self._residue(loop, value))
                out.put(steps if whole else parts.high(steps), self.bits, fits=not whole)

        arguments, summary = "uint8_t *out, const int32_t *a", "Packs the high bits"
        parameters, widths = self._parameters, (self.bits,)
        return Routine("packed_high", parameters, arguments, summary, self.count, write, widths)

    def low_part(self) -> Routine:
        def write(loop: Loop) -> None:
            parts = self._parts(loop)
            for j, value in enumerate(loop.loads(1, 4)):
                residue = self._residue(loop, value)
                loop.store(0, j, parts.low(residue, parts.steps(residue)), 4)

        arguments, summary = "int32_t *out, const int32_t *a", "Gives the low bits"
        return Routine("low_part", self._parameters, arguments, summary, self.count, write)

    def mark_changes(self) -> Routine:
        def write(loop: Loop) -> Reg:
            words, marks = loop.words, loop.writer(0, 1)
            x, y = (loop.reader(argument, self.bits) for argument in (1, 2))
            count = loop.body.carry(loop.body.constant(0), "count")
            total: Reg = count
            for _ in range(loop.period):
                change = words.xor(x.take(self.bits), y.take(self.bits))
                mark = words.shift_right(words.sub(loop.body.constant(0), change), 31, False)
                marks.put(mark, 1)
                total = words.add(total, mark)
            count.following = total
            return count

        return Routine(
            "mark_changes",
            {"bits": self.bits},
            "uint8_t *marks, const uint8_t *x, const uint8_t *y",
            "A bit for each pair of fields that differ. Gives their number",
            self.count,
            write,
            (1, self.bits),
            returns="int32_t",
        )

    def split_key(self, dropped: int) -> Routine:
        """Power2Round."""
        kept = self.q.bit_length() - dropped

        def write(loop: Loop) -> None:
            words, t1, t0 = loop.words, loop.writer(0, kept), loop.writer(1, dropped)
            half = 1 << dropped - 1
            for value in loop.loads(2, 4):
                residue = self._residue(loop, value)
                t1.put(words.shift_right(words.add_number(residue, half - 1), dropped, False), kept)
                t0.put(words.sub(loop.body.constant(half), residue), dropped, fits=False)

        return Routine(
            "split_key",
            {"q": self.q, "dropped": dropped},
            "uint8_t *upper, uint8_t *lower, const int32_t *a",
            f"Rounds to a multiple of 2^{dropped}, and packs both parts as the keys hold them",
            self.count,
            write,
            (kept, dropped),
            by_words=False,
        )

    @property
    def _parameters(self) -> Json:
        return {"q": self.q, "gamma2": self.gamma2}

    def _residue(self, loop: Loop, x: Reg) -> Reg:
        return loop.words.add(x, loop.words.if_negative(x, loop.body.constant(self.q, "q")))

    def _parts(self, loop: Loop) -> Decomposer:
        return Decomposer(loop.words, loop.body.constant, self.q, self.gamma2)


def norm(count: int) -> Routine:
    def write(loop: Loop) -> Reg:
        words = loop.words
        with loop.body.before():
            most = words.add_number(loop.body.argument(1), -1)
        rooms = (room(most, x) for x in loop.loads(0, 4) for room in (words.sub, words.add))
        return loop.any_negative(rooms)

    arguments = "const int32_t *a, int32_t bound"
    summary = "Gives -1 if a coefficient is `bound` or more in size, otherwise 0"
    return Routine("norm", {}, arguments, summary, count, write, returns="int32_t")
