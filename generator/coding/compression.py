"""Compression, and the message inside v."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Protocol

from nttgen.generator.coding.fields import Writer
from nttgen.generator.coding.loop import Loop
from nttgen.generator.coding.quotient import Quotient, centred_residue, compression
from nttgen.generator.coding.routine import Routine
from nttgen.generator.contract import Range
from nttgen.generator.ir.code import Reg
from nttgen.generator.json_object import Json


class Noise(Protocol):
    """Small numbers, made from the random bits that an argument points to."""

    @property
    def eta(self) -> int: ...
    @property
    def type(self) -> str: ...
    @property
    def parameters(self) -> Json: ...
    @property
    def widths(self) -> tuple[int, ...]: ...
    @property
    def period(self) -> int: ...
    def samples(self, loop: Loop, argument: int) -> Iterator[tuple[Reg, int, int]]: ...


def compress(
    count: int,
    q: int,
    bits: int,
    given: Range,
    step: int = 0,
    reversed_bits: int = 0,
    noise: Noise | None = None,
) -> Routine:
    """With a `step`, each one bit of a message first adds that to its coefficient.

    `noise`, which needs a message, is added in the same pass.
    """
    added = Range(0, step).plus(Range.within(noise.eta if noise else 0))
    quotient = compression(q, bits, given.plus(added))

    def write(loop: Loop) -> None:
        out, values = loop.writer(0, bits), loop.coefficients(1)
        if noise:
            pairs = zip(noise.samples(loop, 3), values, strict=True)
            values = (loop.words.add_field(value, *sample) for sample, value in pairs)
        if step:
            message, one = loop.reader(2, 1), loop.body.constant(step, "a one bit")
            values = (message.add_if_set(value, one) for value in values)
        for value in values:
            _put_compressed(loop, out, value, quotient)

    parameters, widths = _parameters(q, bits, given), [bits]
    arguments, summary = "uint8_t *out, const int16_t *a", f"Packs {quotient.meaning}"
    if step:
        parameters, widths = parameters | {"step": step}, [*widths, 1]
        arguments += ", const uint8_t *message"
        summary = f"Adds {'noise and ' * bool(noise)}the message, and packs {quotient.meaning}"
    if noise:
        parameters, widths = parameters | noise.parameters, [*widths, *noise.widths]
        arguments += f", {noise.type} *noise"
    routine = Routine("compress", parameters, arguments, summary, count, write, tuple(widths))
    period = noise.period if noise else 1
    return replace(routine, period=period, reversed_bits=reversed_bits, by_turns=True)


def decompress(count: int, q: int, bits: int) -> Routine:
    def write(loop: Loop) -> None:
        fields = loop.reader(1, bits)
        for j in range(loop.period):
            loop.store(0, j, _decompressed(loop, fields.take(bits), q, bits))

    arguments, summary = "int16_t *a, const uint8_t *in", f"Gives round(q * field / 2^{bits})"
    return Routine("decompress", {"q": q, "bits": bits}, arguments, summary, count, write, (bits,))


def decode(count: int, q: int, bits: int, given: Range) -> Routine:
    """ML-KEM's message, with a coefficient for each bit."""
    quotient = compression(q, 1, given.minus(Range(0, q - 1)))  # q is odd: the sign does not count

    def write(loop: Loop) -> None:
        message, fields = loop.writer(0, 1), loop.reader(2, bits)
        for value in loop.loads(1):
            v = _stretched(loop, fields.take(bits), q, bits)
            _put_compressed(loop, message, loop.words.sub_shifted(value, v, bits), quotient)

    arguments = "uint8_t *message, const int16_t *a, const uint8_t *v"
    summary = "Decompresses v, and rounds v - a to a bit each"
    parameters = _parameters(q, bits, given)
    return Routine("decode", parameters, arguments, summary, count, write, (1, bits), by_turns=True)


def distances(count: int, q: int, bits: int, given: Range, reversed_bits: int) -> Routine:
    """The first half of NewHope's decoding; `gather` is the second."""
    domain = given.minus(Range(0, q - 1)).shifted(-(q // 2))

    def write(loop: Loop) -> None:
        words, fields = loop.words, loop.reader(2, bits)
        for j, value in enumerate(loop.coefficients(1)):
            x = words.sub_shifted(value, _stretched(loop, fields.take(bits), q, bits, q // 2), bits)
            loop.store(0, j, words.magnitude(centred_residue(words, x, q, domain)))

    return Routine(
        "distances",
        _parameters(q, bits, given),
        "uint16_t *out, const int16_t *a, const uint8_t *v",
        "Decompresses v, and gives how far a - v lies from q / 2",
        count,
        write,
        (bits,),
        reversed_bits=reversed_bits,
    )


def gather(count: int, rows: int, threshold: int) -> Routine:
    def write(loop: Loop) -> None:
        words, bits, pointer = loop.words, loop.writer(0, 1), loop.pointer(1, 16)
        for j in range(loop.period):
            excess: Reg = loop.body.constant(-threshold, "threshold")
            offsets = range(2 * j, 2 * rows * count, 2 * count)
            for distance in loop.fetched(pointer, offsets, 2, signed=False):
                excess = words.add(excess, distance)
            bits.put(words.shift_right(excess, 31, signed=False), 1)

    parameters: Json = {"rows": rows, "threshold": threshold}
    arguments = "uint8_t *bits, const uint16_t *rows"
    summary = f"A bit for each column of {rows} rows: whether its sum is below {threshold}"
    return Routine("gather", parameters, arguments, summary, count, write, (1,), by_turns=True)


def _parameters(q: int, bits: int, given: Range) -> Json:
    return {"q": q, "bits": bits, "input_range": list(given)}


def _decompressed(loop: Loop, field: Reg, q: int, bits: int) -> Reg:
    return loop.words.shift_right(_stretched(loop, field, q, bits), bits, signed=False)


def _stretched(loop: Loop, field: Reg, q: int, bits: int, plus: int = 0) -> Reg:
    """The decompressed field and `plus`, above so many bits of a fraction."""
    half = loop.body.constant((2 * plus + 1) << bits - 1, f"{plus} + 1/2" if plus else "one half")
    return loop.words.multiply_add(half, field, loop.body.constant(q, "q"))


def _put_compressed(loop: Loop, out: Writer, value: Reg, quotient: Quotient) -> None:
    words, bits = loop.words, 32 - quotient.shift
    if words.has_rounded_product and quotient.rounding:
        multiplier = loop.body.constant(quotient.rounding, f"2^{32 + bits} / q")
        out.put(words.high_rounded(value, multiplier), bits, fits=False)
    else:
        out.put(quotient.of(words, value), bits)
