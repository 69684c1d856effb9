"""HelpRec and Rec of Alkim, Ducas, Pöppelmann and Schwabe (2016), each cut at its sum of four."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from nttgen.generator.contract import HALFWORD, Range
from nttgen.generator.json_object import JsonObject
from nttgen.isa_models.algebra import Value
from nttgen.verify.bits.claim import Claim, Results
from nttgen.verify.bits.specifications.layout import Layout, modulus

Values = Sequence[Value]
_ROW = 256  # entries; a bit of the key has one in each of four rows


def locate(parameters: JsonObject) -> Iterator[Claim]:
    """`void locate(uint16_t *distances, int16_t *floors, const int16_t *v,
    const uint8_t *dither)`."""
    layout, q = Layout(parameters), modulus(parameters)

    def results(v: Values, dither: Values) -> Results:
        points = [8 * v[i] + 4 * bit for i, bit in zip(layout.places(), dither, strict=True)]
        distances = [abs((x + q) % (2 * q) - q) for x in points]
        return {"distances": distances, "floors": [x // q for x in points]}

    v = layout.polynomial("v", parameters.range("input_range", HALFWORD))
    given = [v, layout.string("dither", 1)]
    yield Claim([layout.array("distances"), layout.array("floors"), *given], results)


def make_hint(parameters: JsonObject) -> Iterator[Claim]:
    """`void make_hint(uint8_t *hint, const uint16_t *distances, const int16_t *floors)`.

    (x + q) // 2q is (floor + 1) // 2, and x // 2q is floor // 2. The rest of the hint is kept.
    Adding q to an entry of v adds 8 to its floor, which changes no hint: v need not be reduced.
    """
    layout, q = Layout(parameters), modulus(parameters)
    count = layout.count

    def results(hint: Values, distances: Values, floors: Values) -> Results:
        made = list(hint)
        for t in range(count):
            k = sum(distances[t::count]) >= 2 * q
            y = [(floor + 1 - k) // 2 for floor in floors[t::count]]
            made[t::_ROW] = [*((each - y[3]) % 4 for each in y[:3]), (k + 2 * y[3]) % 4]
        return {"hint": made}

    distances = layout.array("distances", Range(0, q), count=4 * count)
    floors = layout.array("floors", Range.signed(6), count=4 * count)
    yield Claim([layout.string("hint", 2, count=3 * _ROW + count), distances, floors], results)


def follow_hint(parameters: JsonObject) -> Iterator[Claim]:
    """`void follow_hint(uint16_t *distances, const int16_t *v, const uint8_t *hint)`."""
    layout, q = Layout(parameters), modulus(parameters)

    def results(v: Values, hint: Values) -> Results:
        points = [
            8 * v[place] - q * (2 * hint[_ROW * j + t] * (j < 3) + hint[3 * _ROW + t])
            for j in range(4)
            for t, place in enumerate(layout.places(_ROW * j))
        ]
        return {"distances": [abs((x + 4 * q) % (8 * q) - 4 * q) for x in points]}

    v = layout.polynomial("v", parameters.range("input_range", HALFWORD), 3 * _ROW)
    hint = layout.string("hint", 2, count=3 * _ROW + layout.count)
    yield Claim([layout.array("distances", count=4 * layout.count), v, hint], results)
