"""A call of a kernel, by its contract.

A contract gives a wide range, even for a product of small polynomials such as ML-DSA's with its
challenge. But the result is congruent to that small product, and if its range holds no other such
number, it is the product itself. So norms are carried through the transform.
"""

from __future__ import annotations

from typing import NamedTuple

from nttgen.generator.contract import ALIGNMENT, Contract, Range
from nttgen.generator.ring import Ring
from nttgen.verify.calls.interpreter import Word
from nttgen.verify.calls.operands import Area, Caller, check_areas
from nttgen.verify.calls.shadow import Fact, Group


class _Transform(NamedTuple):
    """Congruent to `factor` times the transform of a polynomial with these norms."""

    total: int  # of its coefficients' sizes
    greatest: int
    factor: int
    order: str


def call_kernel(caller: Caller, ring: Ring, contract: Contract, arguments: list[Word]) -> None:
    symbol, size, length = contract.symbol, ring.coefficient_bytes, contract.length or ring.n
    areas, operands, secret = list[Area](), {}, False
    for name, word in zip(contract.parameters, arguments, strict=False):
        address, count = caller.public(word), length * contract.polynomials(name)
        areas.append(Area(name, address, size * count, ALIGNMENT, not areas, "r"))
        if name != "r" or contract.operation == "basemul_acc":
            takes = contract.output_range if name == "r" else contract.input_range
            groups = caller.coefficients(symbol, name, address, size, count, takes)
            operands[name] = groups, caller.shadow.meaning(address, size * count)
            secret |= any(group.secret for group in groups)
    check_areas(symbol, areas)
    span, meaning = contract.output_range, None
    if ring.kind != "trinomial" and length == ring.n:
        span, meaning = _with_norms(ring, contract, operands)
    caller.leave(areas[0].address, length, Fact(symbol, secret, span, size, meaning=meaning))


def _with_norms(
    ring: Ring, contract: Contract, operands: dict[str, tuple[list[Group], object]]
) -> tuple[Range, _Transform | None]:
    span, factor, order = contract.output_range, contract.factor, contract.order
    if contract.operation == "ntt":
        groups = operands["a"][0]
        total = sum(group.length * group.span.size for group in groups)
        return span, _Transform(total, max(group.span.size for group in groups), factor, order)
    known = [x for _, x in operands.values() if isinstance(x, _Transform) and x.order == order]
    if contract.operation == "basemul" and len(known) == 2:
        a, b = known
        greatest = min(a.total * b.greatest, a.greatest * b.total)
        return span, _Transform(ring.n * greatest, greatest, a.factor * b.factor * factor, order)
    if contract.operation == "invntt" and known:
        [a] = known
        if a.factor * factor % ring.q == 1 and span.size + a.greatest < ring.q:
            return span.overlap(Range.within(a.greatest)), None
    return span, None
