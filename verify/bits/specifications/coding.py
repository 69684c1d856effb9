"""ByteEncode, Compress and their inverses (FIPS 203, 4.2.1), BitPack (FIPS 204, Algorithm 17),
NewHope's decoding, and the comparison and the choice of implicit rejection."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_

from nttgen.generator.contract import HALFWORD, Range
from nttgen.generator.json_object import JsonObject
from nttgen.isa_models.algebra import Value
from nttgen.verify.bits.claim import RETURNED, Claim, Number, Results
from nttgen.verify.bits.specifications.layout import MOST, Layout, counts, modulus
from nttgen.verify.bits.specifications.sampling import binomial, random_bits

Values = Sequence[Value]


def _compressed(x: Value, q: int, bits: int) -> Value:
    return (x % q * 2**bits + q // 2) // q % 2**bits


def _decompressed(y: Value, q: int, bits: int) -> Value:
    return (y * q + 2 ** (bits - 1)) // 2**bits


def _reflection(parameters: JsonObject) -> Callable[[Value], Value]:
    """Between a coefficient and its field: with a `top`, each is that less the other."""
    top = parameters.count("top") if "top" in parameters.rest else None
    return lambda x: x if top is None else top - x


def pack(parameters: JsonObject) -> Iterator[Claim]:
    """`void pack(uint8_t *out, const T *a)`. If it `wraps`, a field keeps only its low bits."""
    layout, bits = Layout(parameters), parameters.between("bits", 1, 24)
    size, field = parameters.between("coefficient_bytes", 1, 4), _reflection(parameters)
    given = parameters.range("input_range", Range.signed(8 * size))
    wraps = parameters.take("wraps", bool, False)
    if not (wraps or all(0 <= field(end) < 2**bits for end in given)):
        raise ValueError(f"{given} does not fit fields of {bits} bits")
    buffers = [layout.string("out", bits, given=False), layout.array("a", given, size)]
    yield Claim(buffers, lambda a: {"out": [field(x) for x in a]})


def pack_residues(parameters: JsonObject) -> Iterator[Claim]:
    """`void pack(uint8_t *out, const int16_t *a)`: a modulo q.

    With an `other_range`, a third argument is added first.
    """
    layout, q = Layout(parameters), modulus(parameters)
    out = layout.string("out", parameters.between("bits", (q - 1).bit_length(), 16), given=False)
    terms = [layout.array("a", parameters.range("input_range", HALFWORD))]
    if "other_range" in parameters.rest:
        terms.append(layout.array("b", parameters.range("other_range", HALFWORD)))

    def results(a: Values, b: Values = (0,) * layout.count) -> Results:
        return {"out": [(x + y) % q for x, y in zip(a, b, strict=True)]}

    yield Claim([out, *terms], results)


def unpack(parameters: JsonObject) -> Iterator[Claim]:
    """`void unpack(T *a, const uint8_t *fields)`. Nothing is reduced."""
    layout, bits = Layout(parameters), parameters.between("bits", 1, 24)
    size, coefficient = parameters.between("coefficient_bytes", 1, 4), _reflection(parameters)
    buffers = [layout.array("a", size=size), layout.string("fields", bits)]
    yield Claim(buffers, lambda fields: {"a": [coefficient(x) for x in fields]})


def exceeds(parameters: JsonObject) -> Iterator[Claim]:
    """`int32_t exceeds(const uint8_t *fields)`: -1 if the check of FIPS 203, 7.2 fails, else 0."""
    q, string = modulus(parameters), Layout(parameters).string
    yield Claim(
        [string("fields", parameters.between("bits", 1, 16))],
        lambda fields: {RETURNED: [reduce(or_, (q - 1 - x for x in fields), 0) >> 31]},
    )


def compress(parameters: JsonObject) -> Iterator[Claim]:
    """`void compress(uint8_t *out, const int16_t *a)`. With a `step`, a third argument is a
    message, each of whose one bits adds that to its coefficient.
    It repeats after `message_bits`. With an `eta`, a fourth has the bits of noise to add too."""
    layout, q, bits = Layout(parameters), modulus(parameters), parameters.between("bits", 1, 15)
    step, given = parameters.count("step", 0), parameters.range("input_range", HALFWORD)
    period = min(parameters.count("message_bits", layout.count, least=1), layout.count)
    buffers = [layout.string("out", bits, given=False), layout.polynomial("a", given)]
    buffers += [layout.string("message", 1, count=period)] * bool(step)
    if eta := parameters.between("eta", 1, 32) if "eta" in parameters.rest else 0:
        source = random_bits(parameters, "noise", 1)(2 * eta * layout.count)
        buffers.append(replace(source, alignment=layout.alignment))

    def results(a: Values, message: Values = (0,) * period, noise: Values = ()) -> Results:
        errors = binomial(noise, eta) if eta else [0] * layout.count
        sums = (
            a[at] + errors[i] + step * message[i % period] for i, at in enumerate(layout.places())
        )
        return {"out": [_compressed(x, q, bits) for x in sums]}

    yield Claim(buffers, results)


def decompress(parameters: JsonObject) -> Iterator[Claim]:
    """`void decompress(int16_t *a, const uint8_t *fields)`."""
    layout, q, bits = Layout(parameters), modulus(parameters), parameters.between("bits", 1, 15)
    yield Claim(
        [layout.array("a"), layout.string("fields", bits)],
        lambda fields: {"a": [_decompressed(y, q, bits) for y in fields]},
    )


def decode(parameters: JsonObject) -> Iterator[Claim]:
    """`void decode(uint8_t *message, const int16_t *a, const uint8_t *v)`: Algorithm 15's end."""
    layout, q, bits = Layout(parameters), modulus(parameters), parameters.between("bits", 1, 15)
    a = layout.array("a", parameters.range("input_range", HALFWORD))

    def results(a: Values, v: Values) -> Results:
        w = (_decompressed(y, q, bits) - x for x, y in zip(a, v, strict=True))
        return {"message": [_compressed(x, q, 1) for x in w]}

    yield Claim([layout.string("message", 1, given=False), a, layout.string("v", bits)], results)


def distances(parameters: JsonObject) -> Iterator[Claim]:
    """`void distances(uint16_t *out, const int16_t *a, const uint8_t *v)`: of a - v from q / 2."""
    layout, q, bits = Layout(parameters), modulus(parameters), parameters.between("bits", 1, 15)
    a = layout.polynomial("a", parameters.range("input_range", HALFWORD))

    def results(a: Values, v: Values) -> Results:
        pairs = zip(layout.places(), v, strict=True)
        return {"out": [abs((a[i] - _decompressed(y, q, bits)) % q - q // 2) for i, y in pairs]}

    yield Claim([layout.array("out"), a, layout.string("v", bits)], results)


def gather(parameters: JsonObject) -> Iterator[Claim]:
    """`void gather(uint8_t *bits, const uint16_t *rows)`: which columns sum below `threshold`."""
    layout, threshold = Layout(parameters), parameters.count("threshold")
    count, given = layout.count, Range.unsigned(16)
    if "input_range" in parameters.rest:
        given = parameters.range("input_range", given)
    rows = layout.array("rows", given, count=parameters.between("rows", 1, 4) * count)
    yield Claim(
        [layout.string("bits", 1, given=False), rows],
        lambda rows: {"bits": [sum(rows[j::count]) < threshold for j in range(count)]},
    )


def compare(parameters: JsonObject) -> Iterator[Claim]:
    """`uint32_t compare(const uint8_t *x, const uint8_t *y, size_t steps, uint32_t difference)`,
    for each of the `counts` of steps: 0 just if `difference` is, and the strings are equal.

    A step is a `run` of fields of `bits`.
    """
    layout, run = Layout(parameters), parameters.between("run", 1, 8)
    bits = parameters.between("bits", 8, 32)

    def results(x: Values, y: Values, difference: Value) -> Results:
        return {RETURNED: [reduce(or_, (a ^ b for a, b in zip(x, y, strict=True)), difference)]}

    for steps in counts(parameters, "counts", MOST // run):
        strings = (layout.string(name, bits, count=run * steps) for name in "xy")
        yield Claim([*strings, steps, Number("difference", Range.unsigned(32))], results)


def choose(parameters: JsonObject) -> Iterator[Claim]:
    """`void choose(uint8_t *key, const uint8_t *other, uint32_t difference)`: `other` unless 0."""
    layout = Layout(parameters)

    def results(key: Values, other: Values, difference: Value) -> Results:
        differs = difference != 0
        return {"key": [x + differs * (y - x) for x, y in zip(key, other, strict=True)]}

    strings = (layout.string(name, 8) for name in ("key", "other"))
    yield Claim([*strings, Number("difference", Range.unsigned(32))], results)
