"""Everything that a user can ask of the generator, as one value."""

from __future__ import annotations

from dataclasses import dataclass

from nttgen.generator.composition import CLOSED, LAZY
from nttgen.generator.contract import DEFAULT_KERNELS, ORDERS, Range, coefficient_range
from nttgen.generator.errors import RequestError
from nttgen.generator.platform import Platform
from nttgen.generator.ring import Ring
from nttgen.isa_models.core import Core
from nttgen.isa_models.cores import CORES

CONTRACTS = (CLOSED, LAZY)
REDUCTIONS = ("auto", "montgomery", "barrett", "plantard", "fraction", "k-red")
BUTTERFLIES = ("auto", "cooley-tukey", "gentleman-sande")
PACKINGS = ("auto", "packed", "single")
TWIDDLE_HOMES = ("auto", "registers", "parked", "immediates", "table")
TABLES = ("auto", "full", "shared", "computed")
OBJECTIVES = ("speed", "size")
DEFAULT_MAX_BYTES = Core.kernel_bytes


@dataclass(frozen=True)
class Request:
    ring: Ring
    platform: Platform
    prefix: str
    kernels: tuple[str, ...] = DEFAULT_KERNELS
    dot: int = 1  # the polynomials in each operand of that kernel
    scale: int = 1  # the constant of that one

    # The contract. Ranges left open are |x| < q, but for ntt's output, which the plan decides.
    contract: str = CLOSED  # closed: inputs are widened to what the other kernels give
    input_range: Range | None = None  # of ntt
    transformed_range: Range | None = None  # the most that ntt may give
    inverse_input_range: Range | None = None
    output_range: Range | None = None  # of invntt
    order: str = "bitreversed"  # of transformed polynomials
    any_order: bool = False  # a target may take one of its own in that one's place
    input_order: str = "natural"  # of ntt's input
    output_order: str = "natural"  # of invntt's output
    product_factor: int | None = None  # basemul leaves it, invntt removes it; lazy: the cheapest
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
    max_bytes: int | None = None  # code and tables, for each kernel; asks for the fastest within
    usual_bytes: int | None = None  # without that, the knee is sought within these, or the core's

    @property
    def byte_limit(self) -> int:
        """Without `max_bytes`, it holds only where the ring allows."""
        given = self.max_bytes or self.usual_bytes
        return given or CORES.get(self.platform.target, Core).kernel_bytes


def check_request(request: Request) -> None:
    """Refuse a contract that no kernel could meet."""
    ring = request.ring
    word = coefficient_range(ring)
    inputs = {"input": request.input_range, "inverse-input": request.inverse_input_range}
    outputs = {"output": request.output_range, "transformed": request.transformed_range}
    for name, given in (inputs | outputs).items():
        if given and not (word.holds(given) and given.lo <= given.hi):
            raise RequestError(
                f"--{name}-range: {given} is empty or does not fit a coefficient; "
                f"--{name}-range={word.lo}:{word.hi} would work"
            )
    # invntt takes what basemul gives, so its input too must have room for every residue.
    for name, given in (outputs | {"inverse-input": request.inverse_input_range}).items():
        if given and given.hi - given.lo < ring.q - 1:
            raise RequestError(
                f"--{name}-range: {given} has fewer than q = {ring.q} values; "
                f"--{name}-range 0:{ring.q - 1} would work"
            )
    for factor in (request.factor, request.product_factor):
        if factor is not None and factor % ring.q == 0:
            raise RequestError(f"the factor {factor} is zero modulo {ring.q}; any other would work")
    _check_orders(request)


def _check_orders(request: Request) -> None:
    orders = {key: getattr(request, key) for key in ("order", "input_order", "output_order")}

    def spelt(wanted: dict[str, str]) -> str:
        return " ".join(f"--{key.replace('_', '-')} {order}" for key, order in wanted.items())

    if "rows" in orders.values():
        if others := {key: "rows" for key, order in orders.items() if order != "rows"}:
            raise RequestError(
                "the order rows must hold for coefficients and transforms alike; "
                f"{spelt(others)} would work"
            )
    elif not request.ring.has_bit_reversal:
        usual = {key: getattr(Request, key) for key in orders}
        if faulty := [key for key in orders if orders[key] in ORDERS and orders[key] != usual[key]]:
            raise RequestError(
                f"{spelt({key: orders[key] for key in faulty})} needs a bit reversal, but this "
                f"ring's {request.ring.blocks} blocks are no power of two; "
                f"{spelt({key: usual[key] for key in faulty})} would work"
            )
