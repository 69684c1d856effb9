"""Everything that a user can ask of the generator, as one value."""

from __future__ import annotations

from dataclasses import dataclass, field

from nttgen.generator.contract import PARAMETERS, Range, coefficient_range
from nttgen.generator.errors import RequestError
from nttgen.generator.platform import Platform
from nttgen.generator.ring import Ring

REDUCTIONS = ("auto", "montgomery", "barrett", "plantard", "fraction", "k-red")
BUTTERFLIES = ("auto", "cooley-tukey", "gentleman-sande")
PACKINGS = ("auto", "packed", "single")
TWIDDLE_HOMES = ("auto", "registers", "parked", "immediates", "table")
TABLES = ("auto", "full", "shared", "computed")
OBJECTIVES = ("speed", "size")
DEFAULT_MAX_BYTES = 8192


@dataclass(frozen=True)
class Request:
    ring: Ring
    platform: Platform
    prefix: str
    kernels: tuple[str, ...] = field(default=tuple(PARAMETERS))

    # The contract. Ranges left open are |x| < q, but for ntt's output, which the plan decides.
    input_range: Range | None = None  # of ntt
    transformed_range: Range | None = None  # the most that ntt may give
    inverse_input_range: Range | None = None
    output_range: Range | None = None  # of invntt
    order: str = "bitreversed"  # of transformed polynomials
    input_order: str = "natural"  # of ntt's input
    output_order: str = "natural"  # of invntt's output
    product_factor: int | None = None  # what basemul leaves and invntt removes; None: the cheapest
    factor: int = 1  # what invntt applies beyond that

    # The arithmetic.
    reduction: str = "auto"
    montgomery_bits: int | None = None
    barrett_shift: int | None = None
    barrett_multiplier: int | None = None

    # Each of these pins or bounds one axis of the search.
    merge: tuple[int, ...] | None = None
    inverse_merge: tuple[int, ...] | None = None  # in the order in which invntt runs its passes
    butterfly: str = "auto"
    packing: str = "auto"
    unroll: int | None = None  # the most copies of a loop's body
    twiddles: str = "auto"
    tables: str = "auto"
    plan: str | None = None  # ntt's whole plan, as the manifest and `explore` print it
    inverse_plan: str | None = None
    optimize: str = "speed"
    max_bytes: int | None = None  # code and tables, for each kernel


def check_request(request: Request) -> None:
    """Refuse a contract that no kernel could meet."""
    ring = request.ring
    word = coefficient_range(ring)
    inputs = {"input": request.input_range, "inverse input": request.inverse_input_range}
    outputs = {"output": request.output_range, "transformed": request.transformed_range}
    for name, given in (inputs | outputs).items():
        if given and not (word.holds(given) and given.lo <= given.hi):
            raise RequestError(
                f"the {name} range {given} is empty or does not fit a coefficient, {word}"
            )
    # invntt takes what basemul gives, so its input too must have room for every residue.
    for name, given in (outputs | {"inverse input": request.inverse_input_range}).items():
        if given and given.hi - given.lo < ring.q - 1:
            raise RequestError(
                f"the {name} range {given} has fewer than q = {ring.q} values; "
                f"0:{ring.q - 1} would work"
            )
    for factor in (request.factor, request.product_factor):
        if factor is not None and factor % ring.q == 0:
            raise RequestError(f"the factor {factor} is zero modulo {ring.q}; any other would work")
    orders = {request.order, request.input_order, request.output_order}
    if "rows" in orders and len(orders) > 1:
        raise RequestError("the order rows must hold for coefficients and transforms alike")
    natural_places = (request.input_order, request.order, request.output_order)
    if not ring.has_bit_reversal and natural_places not in _WITHOUT_REVERSAL:
        raise RequestError(
            f"this ring has {ring.blocks} blocks, no power of two, so they have no other order; "
            f"--order bitreversed keeps the order of its splitting"
        )


_WITHOUT_REVERSAL = (("natural", "bitreversed", "natural"), ("rows", "rows", "rows"))
