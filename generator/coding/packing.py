"""Coefficients as fields and back, and what compares or chooses between strings of bytes."""

from __future__ import annotations

from functools import reduce

from nttgen.generator.coding.loop import Loop
from nttgen.generator.coding.quotient import Scaling
from nttgen.generator.coding.routine import Routine
from nttgen.generator.contract import Range
from nttgen.generator.ir.code import Reg
from nttgen.generator.json_object import Json


def pack(count: int, bits: int, given: Range, size: int = 2, top: int | None = None) -> Routine:
    """Of coefficients of `size` bytes. With a `top`, each field is that less its coefficient."""
    fits = all(0 <= (end if top is None else top - end) < 1 << bits for end in given)

    def write(loop: Loop) -> None:
        out = loop.writer(0, bits)
        for value in loop.loads(1, size, signed=size == 4):
            out.put(_reflected(loop, value, top), bits, fits)

    parameters = (
        _layout(bits, size, top) | {"input_range": list(given)} | ({} if fits else {"wraps": True})
    )
    arguments = f"uint8_t *out, const int{8 * size}_t *a"
    summary = f"Packs {_reflection(top)}each coefficient in {bits} bits"
    return Routine("pack", parameters, arguments, summary, count, write, (bits,))


def pack_residues(count: int, q: int, given: Range, other: Range | None = None) -> Routine:
    """Reduces as it packs. With the range of an `other` polynomial, it packs their sum."""
    bits, residue = q.bit_length(), Scaling(q, 1, given.plus(other) if other else given)

    def write(loop: Loop) -> None:
        out = loop.writer(0, bits)
        for terms in loop.columns((1, 2) if other else (1,)):
            out.put(residue.of(loop.words, reduce(loop.words.add, terms)), bits)

    parameters: Json = {"q": q, "bits": bits, "input_range": list(given)}
    return Routine(
        "pack_residues",
        parameters | ({"other_range": list(other)} if other else {}),
        "uint8_t *out, const int16_t *a" + ", const int16_t *b" * bool(other),
        f"Packs {'a + b' if other else 'a'} modulo q, in {bits} bits each",
        count,
        write,
        (bits,),
    )


def unpack(count: int, bits: int, size: int = 2, top: int | None = None) -> Routine:
    def write(loop: Loop) -> None:
        fields = loop.reader(1, bits)
        for j in range(loop.period):
            loop.store(0, j, _reflected(loop, fields.take(bits), top), size)

    arguments = f"int{8 * size}_t *a, const uint8_t *in"
    summary = f"Gives {_reflection(top)}each field of {bits} bits"
    return Routine("unpack", _layout(bits, size, top), arguments, summary, count, write, (bits,))


def exceeds(count: int, bits: int, q: int) -> Routine:
    def write(loop: Loop) -> Reg:
        fields, most = loop.reader(0, bits), loop.body.constant(q - 1, "q - 1")
        rooms = (loop.words.sub(most, fields.take(bits)) for _ in range(loop.period))
        return loop.any_negative(rooms)

    summary = f"Gives -1 if a field of {bits} bits is {q} or more, otherwise 0"
    parameters: Json = {"bits": bits, "q": q}
    arguments = "const uint8_t *in"
    return Routine(
        "exceeds", parameters, arguments, summary, count, write, (bits,), returns="int32_t"
    )


def compare(sizes: set[int], step: int = 4) -> Routine:
    """For strings of any of these numbers of bytes, in steps of one byte or of whole words."""
    bits, run = min(8 * step, 32), -(-step // 4)

    def write(loop: Loop) -> Reg:
        words, x, y = loop.words, loop.reader(0, bits), loop.reader(1, bits)
        difference = loop.body.carry(loop.body.argument(3), "difference")
        found: Reg = difference
        for _ in range(run):
            found = words.bit_or(found, words.xor(x.take(bits), y.take(bits)))
        difference.following = found
        return difference

    return Routine(
        "compare",
        {"counts": sorted(size // step for size in sizes), "bits": bits, "run": run},
        "const uint8_t *x, const uint8_t *y, size_t steps, uint32_t difference",
        f"Sets bits of `difference` wherever x and y differ, in steps of {8 * step} bits",
        max(sizes) // step * run,
        write,
        (bits,),
        run,
        returns="uint32_t",
        repeat=2,
    )


def choose(count: int) -> Routine:
    def write(loop: Loop) -> None:
        words, difference = loop.words, loop.body.argument(2)
        with loop.body.before():
            sign = words.bit_or(difference, words.sub(loop.body.constant(0), difference))
        pairs = zip(*(loop.loads(argument, 1, signed=False) for argument in (0, 1)), strict=True)
        for j, (kept, other) in enumerate(pairs):
            loop.store(0, j, words.xor(kept, words.if_negative(sign, words.xor(kept, other))), 1)

    arguments = "uint8_t *key, const uint8_t *other, uint32_t difference"
    summary = "Replaces `key` by `other` unless `difference` is 0"
    return Routine("choose", {}, arguments, summary, count, write)


def _reflected(loop: Loop, value: Reg, top: int | None) -> Reg:
    return value if top is None else loop.words.sub(loop.body.constant(top), value)


def _reflection(top: int | None) -> str:
    return "" if top is None else f"{top} less "


def _layout(bits: int, size: int, top: int | None) -> Json:
    return {"bits": bits, "coefficient_bytes": size} | ({} if top is None else {"top": top})
