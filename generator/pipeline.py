"""The whole compiler on one screen: each kernel is built for the ranges that the last one left."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from nttgen.generator.composition import CLOSED, CUSTOM, closure_gaps
from nttgen.generator.contract import PRODUCTS, Range, coefficient_range
from nttgen.generator.errors import InfeasibleError, TooLargeError
from nttgen.generator.ir.library import Kernel, Library
from nttgen.generator.ir.target import Target
from nttgen.generator.ir.tradeoff import Offer
from nttgen.generator.pointwise.arrangement import own_order
from nttgen.generator.pointwise.build import build_pointwise
from nttgen.generator.reductions.catalogue import arithmetics
from nttgen.generator.request import Request, check_request
from nttgen.generator.transform.compiler import TransformCompiler, lazy_range
from nttgen.generator.transform.plan import parse_plan
from nttgen.generator.transform.vector import with_lazy_products

_OFFER_SPACING = 0.002  # offers differ by this share of their cycles at least


def compile_library(
    request: Request, target: Target, inverse_plan: Callable[[], str] | None = None
) -> Library:
    """`inverse_plan` waits for the plan of an `invntt` that is being searched for elsewhere."""
    request = _ordered(request, target)
    try:
        return _compile_kernels(request, target, inverse_plan)
    except InfeasibleError:
        if request.max_bytes is None:
            raise
    # The limit holds for every kernel, so the advice must know the largest of them.
    smallest = _compile_kernels(replace(request, optimize="size", max_bytes=None), target)
    sizes = {name: kernel.function.cost.bytes for name, kernel in smallest.kernels.items()}
    largest = max(sizes, key=sizes.__getitem__)
    if sizes[largest] > request.max_bytes:
        raise TooLargeError(largest, request.max_bytes, sizes[largest], of_all=True)
    return replace(smallest, request=request)


def _compile_kernels(
    request: Request, target: Target, inverse_plan: Callable[[], str] | None = None
) -> Library:
    ring, wanted, closed = request.ring, set(request.kernels), request.contract == CLOSED
    word, reduced = coefficient_range(ring), Range.within(ring.q - 1)
    transformed = (request.transformed_range or reduced).hull(reduced)
    kernels: dict[str, Kernel] = {}

    def pointwise(operation: str, given: Range, allowed: Range, factor: int | None = 1) -> None:
        if operation in wanted:
            kernels[operation] = build_pointwise(request, target, operation, given, allowed, factor)

    if "ntt" in wanted:
        kernels["ntt"] = _compile_accepting(request, target, "ntt", transformed)
        transformed = kernels["ntt"].contract.output_range.hull(reduced)
    if closed:
        # One range holds every transformed polynomial. Sums are below q, since ntt takes them.
        request = replace(request, product_factor=request.product_factor or 1)
        products, sums = transformed, reduced
    else:
        # Products and sums go to invntt, and sums to basemul too.
        products = request.inverse_input_range or reduced
        sums = products.overlap(reduced)
    for operation in PRODUCTS:
        pointwise(operation, transformed, products, request.product_factor)
        if operation in kernels:
            request = replace(request, product_factor=kernels[operation].contract.factor)
    pointwise("reduce", word, Range(0, ring.q - 1))
    if ring.has_bit_reversal:
        pointwise("bitrev", word, word)
    summed = transformed.hull(request.output_range or reduced)
    pointwise("add", summed, sums)
    pointwise("sub", summed, sums)
    pointwise("scale", summed, sums, request.scale)
    if "invntt" in wanted:
        inverse = sharing_with(request, target, kernels.get("ntt"))
        kernels["invntt"] = _compile_inverse(inverse, target, transformed, inverse_plan)
    kernels = {name: kernels[name] for name in request.kernels if name in kernels}
    gaps = closure_gaps({name: kernel.contract for name, kernel in kernels.items()}, ring.q)
    return Library(request, kernels, CUSTOM if closed and any(gaps) else request.contract)


def _ordered(request: Request, target: Target) -> Request:
    """The checked request, with the order and the products that suit vectors, where it may."""
    check_request(request)
    words = target.vectors.get(request.ring.coefficient_bytes)
    request = with_lazy_products(request) if words else request
    plain = request.input_order == request.output_order == "natural" and request.packing != "single"
    own = own_order(request.ring, words) if request.any_order and words and plain else None
    return replace(request, order=own.name) if own else request


def _accepting(request: Request, operation: str, transformed: Range | None = None) -> Request:
    """The request with all the input that its contract asks of one transform."""
    if request.contract != CLOSED:
        return request
    reduced = Range.within(request.ring.q - 1)
    if operation == "invntt":
        given = (transformed, request.transformed_range, request.inverse_input_range, reduced)
        return replace(request, inverse_input_range=Range.spanning(filter(None, given)))
    if (own := request.input_range) and own.hi - own.lo < request.ring.q - 1:
        return request  # this ntt is for small polynomials, and no result of a kernel is one
    plain = (own, request.output_range, reduced)
    return replace(request, input_range=Range.spanning(filter(None, plain)))


def _compile_accepting(
    request: Request, target: Target, operation: str, transformed: Range
) -> Kernel:
    wide = _accepting(request, operation, transformed)
    try:
        return compile_transform(wide, target, operation)
    except InfeasibleError:
        key = "input_range" if operation == "ntt" else "inverse_input_range"
        if getattr(wide, key) in (getattr(request, key), Range.within(request.ring.q - 1)):
            raise
    # A pinned plan, or a tight budget, may have no room for the wider input.
    return TransformCompiler(request, target, operation, unreduced=getattr(wide, key)).best()


def compile_transform(request: Request, target: Target, operation: str) -> Kernel:
    """The best `ntt` or `invntt` that the request allows."""
    return TransformCompiler(_ordered(request, target), target, operation).best()


def plan_inverse(request: Request, target: Target) -> str:
    """A plan for `invntt`, found before `ntt` is known. Each layer of that adds about q."""
    request = _ordered(request, target)
    ring = request.ring
    expected = Range.within((ring.layers + 1) * ring.q).overlap(lazy_range(ring))
    request = _accepting(request, "invntt", request.transformed_range or expected)
    return str(TransformCompiler(request, target, "invntt").best_plan())


def transform_front(request: Request, target: Target, operation: str) -> list[Kernel]:
    """The plans that trade cycles against bytes, fastest first."""
    request = _ordered(request, target)
    return TransformCompiler(_accepting(request, operation), target, operation).front()


def transform_offers(request: Request, target: Target, operation: str) -> list[Offer]:
    """The ways to write what `compile_transform` writes, from the fastest to the smallest."""
    compiler = TransformCompiler(_ordered(request, target), target, operation)
    pinned = request.plan if operation == "ntt" else request.inverse_plan
    if not pinned and (offers := compiler.offers(_OFFER_SPACING)):
        return offers
    kernel = compiler.best()
    return [Offer(kernel.function.cost.cycles, kernel.function.cost.bytes, lambda: kernel)]


def inverse_is_worth_a_core(request: Request) -> bool:
    """Is its search long, and independent of the forward transform's?"""
    pinned = request.inverse_plan or request.inverse_merge or request.tables == "shared"
    return {"ntt", "invntt"} <= set(request.kernels) and request.ring.layers > 8 and not pinned


def _compile_inverse(
    request: Request, target: Target, transformed: Range, plan: Callable[[], str] | None
) -> Kernel:
    if plan:
        # That search did not know basemul's factor or ntt's exact range, which rarely matter.
        with suppress(InfeasibleError):
            pinned = replace(_accepting(request, "invntt", transformed), inverse_plan=plan())
            kernel = compile_transform(pinned, target, "invntt")
            if kernel.function.cost.bytes <= request.byte_limit:
                return kernel
    return _compile_accepting(request, target, "invntt", transformed)


def sharing_with(request: Request, target: Target, forward: Kernel | None) -> Request:
    """To share tables, the inverse takes the forward passes last to first, and starts with the
    reduction of the last, whose table is the largest.
    """
    if request.tables != "shared" or not forward or request.inverse_merge or request.inverse_plan:
        return request
    last = parse_plan(forward.plan).passes[-1].arithmetic
    reduction = next(kind.reduction for kind in arithmetics(request, target) if kind.name == last)
    return replace(request, inverse_merge=forward.merge[::-1], reduction=reduction)
