"""ML-DSA's sampling and rounding on whole coefficients, as mldsa-native cuts them (FIPS 204)."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from nttgen.generator.contract import Range
from nttgen.generator.json_object import JsonObject
from nttgen.isa_models.algebra import Value
from nttgen.verify.bits.claim import Accepted, Buffer, Claim, Results
from nttgen.verify.bits.specifications import polynomials
from nttgen.verify.bits.specifications.layout import MOST

Values = Sequence[Value]


def residues(parameters: JsonObject) -> Iterator[Claim]:
    """`void residues(int32_t *a)`."""
    q, a = polynomials.below_q(parameters)
    yield Claim([a], lambda a: {"a": [x % q for x in a]})


def _rounded(parameters: JsonObject) -> tuple[int, int, Buffer]:
    q, a = polynomials.below_q(parameters)
    return q, parameters.between("gamma2", 1, q // 4), replace(a, given=Range(0, q - 1))


def decompose(parameters: JsonObject) -> Iterator[Claim]:
    """`void decompose(int32_t *high, int32_t *a)`: Algorithm 36. The low bits take a's place."""
    q, gamma2, a = _rounded(parameters)

    def results(a: Values) -> Results:
        high, low = zip(*(polynomials.decompose(x, q, gamma2) for x in a), strict=True)
        return {"high": high, "a": low}

    yield Claim([replace(a, name="high", given=None), a], results)


def use_hint(parameters: JsonObject) -> Iterator[Claim]:
    """`void use_hint(int32_t *a, const int32_t *hints)`: Algorithm 40, in place."""
    q, gamma2, a = _rounded(parameters)

    def hinted(x: Value, hint: Value) -> Value:
        high, low = polynomials.decompose(x, q, gamma2)
        return (high + hint * (2 * (low > 0) - 1)) % ((q - 1) // (2 * gamma2))

    hints = replace(a, name="hints", given=Range(0, 1))
    yield Claim([a, hints], lambda a, hints: {"a": list(map(hinted, a, hints))})


def sample_small(parameters: JsonObject) -> Iterator[Claim]:
    """`int32_t *sample(int32_t *out, const uint8_t *halves, size_t batches)`: Algorithm 15.

    Without `most_batches` there is one batch, and no third argument.
    """
    eta, batch = parameters.between("eta", 1, 7), parameters.between("batch", 2, MOST)
    counted, values = "most_batches" in parameters.rest, 2 * eta + 1
    most = parameters.between("most_batches", 1, min(MOST // batch, 32)) if counted else 1

    def results(halves: Values) -> Results:
        return {"out": Accepted([(b < 16 // values * values, eta - b % values) for b in halves])}

    for batches in range(1, most + 1):
        out = Buffer("out", batches * batch, 32, word_bytes=4)
        halves = Buffer("halves", out.count, 4, Range.unsigned(4))
        yield Claim([out, halves, *[batches] * counted], results)


KINDS: dict[str, Callable[[JsonObject], Iterable[Claim]]] = {
    kind.__name__: kind for kind in (residues, decompose, use_hint, sample_small)
}
