"""ChaCha20's block function, as RFC 8439 defines it in sections 2.1 to 2.3."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from nttgen.generator.contract import Range
from nttgen.generator.json_object import JsonObject
from nttgen.isa_models.algebra import Value
from nttgen.verify.bits.claim import Buffer, Claim, Results

_QUARTER_ROUNDS = (
    *((0, 4, 8, 12), (1, 5, 9, 13), (2, 6, 10, 14), (3, 7, 11, 15)),
    *((0, 5, 10, 15), (1, 6, 11, 12), (2, 7, 8, 13), (3, 4, 9, 14)),
)


def chacha20(words: Sequence[Value]) -> list[Value]:
    s = list(words)
    for a, b, c, d in _QUARTER_ROUNDS * 10:
        for x, y, z, distance in ((a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)):
            s[x] = (s[x] + s[y]) % 2**32
            s[z] ^= s[x]
            s[z] = (s[z] << distance | s[z] >> 32 - distance) % 2**32
    return [(x + y) % 2**32 for x, y in zip(s, words, strict=True)]


def block(parameters: JsonObject) -> Iterator[Claim]:
    """`void block(uint32_t out[16], const uint32_t words[16])`, or so many `blocks` in a row.

    `out` may be `words`.
    """
    count = 16 * (parameters.between("blocks", 1, 8) if "blocks" in parameters.rest else 1)

    def results(words: Sequence[Value]) -> Results:
        return {"out": [x for at in range(0, count, 16) for x in chacha20(words[at : at + 16])]}

    words = Buffer("words", count, 32, Range.unsigned(32), word_bytes=4, may_be="out")
    yield Claim([Buffer("out", count, 32, word_bytes=4), words], results)
