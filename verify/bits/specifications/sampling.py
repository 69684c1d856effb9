"""Binomial noise (FIPS 203, Algorithm 8) and rejection (its Algorithm 7; FIPS 204's 14 and 30)."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from nttgen.generator.contract import HALFWORD, Range
from nttgen.generator.json_object import JsonObject
from nttgen.isa_models.algebra import Value
from nttgen.verify.bits.claim import Accepted, Buffer, Claim, Congruent, Number, Results
from nttgen.verify.bits.specifications.layout import MOST, Layout


def random_bits(parameters: JsonObject, name: str, bits: int) -> Callable[[int], Buffer]:
    """For any count of random fields: in bytes, in words, or in Keccak's lanes."""
    return partial(
        Buffer,
        name,
        bits=bits,
        given=Range.unsigned(bits),
        word_bytes=parameters.count("word_bytes", 1),
        alignment=parameters.count("alignment", 1),
        interleaved=parameters.take("interleaved", bool, False),
        may_be="out" if parameters.take("in_place", bool, False) else "",
    )


def binomial(bits: Sequence[Value], eta: int) -> list[Value]:
    ones = [sum(bits[at : at + eta]) for at in range(0, len(bits), eta)]
    return [x - y for x, y in zip(ones[::2], ones[1::2], strict=True)]


def start(parameters: JsonObject) -> Iterator[Claim]:
    """`void start(uint64_t lanes[25], const uint64_t seed[4], uint32_t tail)`: an empty state of
    Keccak that has absorbed the seed's lanes, and then `tail` as one more."""
    interleaved, count = parameters.take("interleaved", bool), parameters.between("count", 25, 25)
    lanes = Buffer("lanes", count, 64, None, 4 if interleaved else 8, 8, interleaved)
    seed = replace(lanes, name="seed", count=4, given=Range.unsigned(64))
    yield Claim(
        [lanes, seed, Number("tail", Range.unsigned(24))],
        lambda seed, tail: {"lanes": [*seed, tail, *[0] * 20]},
    )


def noise(parameters: JsonObject) -> Iterator[Claim]:
    """`void noise(int16_t *out, const void *bits)`: eta bits' ones less the next eta's.

    If it `adds`, that is added to what the entries hold.
    """
    eta, source = parameters.between("eta", 1, 32), random_bits(parameters, "bits", 1)
    layout, adds = Layout(parameters), parameters.take("adds", bool, False)

    def results(bits: Sequence[Value], out: Sequence[Value] = (0,) * layout.count) -> Results:
        sums = list(out)
        for place, sample in zip(layout.places(), binomial(bits, eta), strict=True):
            sums[place] += sample
        return {"out": sums}

    if max(layout.places()) >= layout.count and not adds:
        raise ValueError("only noise that is added may be in bit-reversed order")
    out = layout.polynomial("out", HALFWORD if adds else None)
    out = replace(out, alignment=parameters.count("output_alignment", 1))
    yield Claim([out, source(2 * eta * layout.count)], results)


def accept(parameters: JsonObject) -> Iterator[Claim]:
    """`T *accept(T *out, const void *fields, size_t batches)`: the candidates below `limit`.

    A candidate is a field of `bits`, less those above the limit's. T is int16_t if that holds a
    field. With a `factor`, each is multiplied by it modulo `q`. Without `most_batches` there is one
    batch, and no third argument; with a `batches_step`, that argument is a multiple of it.
    """
    bits, batch = parameters.between("bits", 1, 32), parameters.between("batch", 1, MOST)
    limit, size = parameters.between("limit", 2, 2**bits), 2 if bits <= 16 else 4
    source = random_bits(parameters, "fields", bits)
    counted, scaled = "most_batches" in parameters.rest, "factor" in parameters.rest
    step = parameters.count("batches_step", 1, least=1)
    most = parameters.between("most_batches", step, min(MOST // batch, 32 * step)) if counted else 1
    if scaled:
        factor, q = parameters.count("factor"), parameters.count("q", least=2)
        within = parameters.range("output_range", Range.signed(8 * size))

    def results(fields: Sequence[Value]) -> Results:
        candidates = (field % 2 ** (limit - 1).bit_length() for field in fields)
        pairs = [(x < limit, Congruent(factor * x, q, within) if scaled else x) for x in candidates]
        return {"out": Accepted(pairs, None if scaled else Range(0, limit - 1))}

    for batches in range(step, most + 1, step) if counted else (1,):
        out = Buffer("out", batches * batch, 8 * size, word_bytes=size)
        yield Claim([out, source(out.count), *[batches] * counted], results)
