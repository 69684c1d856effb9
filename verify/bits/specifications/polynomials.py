"""The steps into which vector code cuts ML-DSA's sampling and rounding (FIPS 204, 7.1 and 7.4)."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from nttgen.generator.contract import WORD, Range
from nttgen.generator.json_object import JsonObject
from nttgen.isa_models.algebra import Value
from nttgen.verify.bits.claim import RETURNED, Accepted, Buffer, Claim, Results

Values = Sequence[Value]


def _count(parameters: JsonObject) -> int:
    return parameters.between("count", 1, 1024)


def _fields(parameters: JsonObject) -> Buffer:
    bits = parameters.between("bits", 1, 15)
    return Buffer("fields", _count(parameters), bits, Range.unsigned(bits))


def _words(name: str, parameters: JsonObject, given: Range) -> Buffer:
    return Buffer(name, _count(parameters), 32, given, word_bytes=4)


def below_q(parameters: JsonObject) -> tuple[int, Buffer]:
    q = parameters.between("q", 3, 1 << 24)
    return q, _words("a", parameters, Range.within(q - 1))


def centred(r: Value, modulus: int) -> Value:
    """r mod± an even number, for r that is not negative."""
    return (r + modulus // 2 - 1) % modulus - (modulus // 2 - 1)


def decompose(x: Value, q: int, gamma2: int) -> tuple[Value, Value]:
    """Algorithm 36."""
    low = centred(x % q, 2 * gamma2)
    wraps = x % q - low == q - 1
    return (x % q - low) // (2 * gamma2) * (1 - wraps), low - wraps


def mark_below(parameters: JsonObject) -> Iterator[Claim]:
    """`void mark(uint8_t *marks, const uint8_t *fields)`: a bit for each field under `limit`."""
    fields, limit = _fields(parameters), parameters.count("limit")
    marks = Buffer("marks", fields.count, 1)
    yield Claim([marks, fields], lambda fields: {"marks": [x < limit for x in fields]})


def keep_marked(parameters: JsonObject) -> Iterator[Claim]:
    """`int16_t *keep(int16_t *out, const uint8_t *fields, const uint8_t *marks)`."""
    fields = _fields(parameters)
    out, marks = (
        Buffer("out", fields.count, 16, word_bytes=2),
        Buffer("marks", fields.count, 1, Range(0, 1)),
    )
    yield Claim(
        [out, fields, marks],
        lambda fields, marks: {"out": Accepted(list(zip(marks, fields, strict=True)))},
    )


def secret_fields(parameters: JsonObject) -> Iterator[Claim]:
    """`void encode(uint8_t *out, const int16_t *halves)`: Algorithm 15, and then 17."""
    eta, count = parameters.between("eta", 1, 7), _count(parameters)
    values = 2 * eta + 1
    halves = Buffer("halves", count, 16, Range(0, 16 // values * values - 1), word_bytes=2)
    out = Buffer("out", count, (2 * eta).bit_length())
    yield Claim([out, halves], lambda halves: {"out": [eta - (eta - b % values) for b in halves]})


def rounded_part(parameters: JsonObject) -> Iterator[Claim]:
    """`void round(uint8_t *out, const int32_t *a)`: t1 or t0 of Algorithm 35, as keys hold them."""
    (q, a), d = below_q(parameters), parameters.between("dropped", 1, 16)
    upper = parameters.take("upper", bool)

    def field(x: Value) -> Value:
        low = centred(x % q, 2**d)
        return (x % q - low) // 2**d if upper else 2 ** (d - 1) - low

    out = Buffer("out", a.count, max(q.bit_length() - d, 1) if upper else d)
    yield Claim([out, a], lambda a: {"out": [field(x) for x in a]})


def unreduced_sum(parameters: JsonObject) -> Iterator[Claim]:
    """`void plus(int32_t *a, const int32_t *b)`, which may subtract instead."""
    sign = -1 if parameters.take("subtracts", bool) else 1
    a = _words("a", parameters, WORD)
    yield Claim(
        [a, replace(a, name="b")],
        lambda a, b: {"a": [x + sign * y for x, y in zip(a, b, strict=True)]},
    )


def high_part(parameters: JsonObject) -> Iterator[Claim]:
    """`void high(int32_t *out, const int32_t *a)`: Algorithm 37."""
    (q, a), gamma2 = below_q(parameters), parameters.count("gamma2", least=1)
    out = replace(a, name="out", given=None)
    values = max((q - 1) // (2 * gamma2), 1)  # the remainder only shows their range to callers
    yield Claim([out, a], lambda a: {"out": [decompose(x, q, gamma2)[0] % values for x in a]})


def differ(parameters: JsonObject) -> Iterator[Claim]:
    """`void differ(uint8_t *marks, const int32_t *a, const int32_t *b)`: Algorithm 39's end."""
    given = Range(0, parameters.between("values", 2, 256) - 1)
    a = _words("a", parameters, given)
    yield Claim(
        [Buffer("marks", a.count, 1), a, replace(a, name="b")],
        lambda a, b: {"marks": [x != y for x, y in zip(a, b, strict=True)]},
    )


def reaches(parameters: JsonObject) -> Iterator[Claim]:
    """`void reaches(uint8_t *marks, const int32_t *a)`: which are `bound` or more in size.

    With `gamma2`, that is asked of their low bits.
    """
    (q, a), bound = below_q(parameters), parameters.count("bound", least=1)
    gamma2 = parameters.count("gamma2", 0)

    def results(a: Values) -> Results:
        sizes = (abs(decompose(x, q, gamma2)[1] if gamma2 else x) for x in a)
        return {"marks": [size >= bound for size in sizes]}

    yield Claim([Buffer("marks", a.count, 1), a], results)


def count_marks(parameters: JsonObject) -> Iterator[Claim]:
    """`uint32_t count(const uint8_t *marks)`: how many are set."""
    marks = Buffer("marks", _count(parameters), 1, Range(0, 1))
    yield Claim([marks], lambda marks: {RETURNED: [sum(marks)]})


KINDS: dict[str, Callable[[JsonObject], Iterable[Claim]]] = {
    kind.__name__: kind
    for kind in (
        mark_below,
        keep_marked,
        secret_fields,
        rounded_part,
        unreduced_sum,
        high_part,
        differ,
        reaches,
        count_marks,
    )
}
