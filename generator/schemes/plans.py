"""One search for each transform, whose plans serve every form of a scheme."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from nttgen.generator.contract import Contract, Range
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.backend import Cost
from nttgen.generator.ir.library import Kernel
from nttgen.generator.ir.target import Target
from nttgen.generator.ir.tradeoff import Offer
from nttgen.generator.pipeline import compile_transform, transform_offers
from nttgen.generator.request import Request
from nttgen.generator.schemes.kernels import SchemeKernels

TRANSFORMS = ("ntt", "invntt")
_SPACING = 0.08  # plans differ by this share of their bytes at least


class PricedPlan(NamedTuple):
    text: str
    cost: Cost


def common_request(limits: Request, forms: Sequence[SchemeKernels]) -> Request:
    """For transforms that take what any form gives them. `limits` is the user's request.

    Kernels are built for what ntt gives, so that must suit every form. Only routines are built
    for what invntt gives: see `widened`.
    """
    ntt, invntt = ([each.library.kernels[name].contract for each in forms] for name in TRANSFORMS)
    made = forms[0].library.request
    return replace(
        limits,
        **{key: getattr(made, key) for key in ("order", "input_order", "output_order")},
        input_range=Range.spanning(contract.input_range for contract in ntt),
        transformed_range=reduce(Range.overlap, (contract.output_range for contract in ntt)),
        inverse_input_range=Range.spanning(contract.input_range for contract in invntt),
        output_range=Range.spanning(contract.output_range for contract in invntt),
        product_factor=forms[0].product_factor,
    )


def widened(kernels: SchemeKernels, common: Request) -> SchemeKernels:
    """With an invntt that promises no more than those of the common request do."""
    assert common.output_range
    inverse = kernels.library.kernels["invntt"]
    inverse = replace(inverse, contract=replace(inverse.contract, output_range=common.output_range))
    library = replace(kernels.library, kernels=kernels.library.kernels | {"invntt": inverse})
    return replace(kernels, library=library)


def priced_plans(common: Request, target: Target, operation: str) -> list[PricedPlan]:
    found = []
    with suppress(InfeasibleError):
        for offer in _spaced(transform_offers(common, target, operation)):
            kernel = offer.build()
            found.append(PricedPlan(kernel.plan, kernel.function.cost))
    return found


def planned_kernel(plan: str, like: Contract, common: Request, target: Target) -> Kernel:
    """Forms differ in the factor that invntt removes, which changes only its constants."""
    if like.operation == "ntt":
        return compile_transform(replace(common, plan=plan), target, "ntt")
    left = pow(like.factor, -1, common.ring.q)
    request = replace(common, inverse_plan=plan, product_factor=left)
    return compile_transform(request, target, "invntt")


def _spaced(front: list[Offer]) -> Iterator[Offer]:
    last = None
    for offer in front:
        if not last or offer.bytes < last.bytes * (1 - _SPACING) or offer is front[-1]:
            yield (last := offer)
