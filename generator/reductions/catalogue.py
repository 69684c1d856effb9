"""Which reductions may serve a request: arithmetics for transforms, and steps for the rest."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.modular import centred
from nttgen.generator.ir.target import Strategy, Target
from nttgen.generator.ir.words import Words
from nttgen.generator.reductions.barrett import (
    Barrett,
    ShortBarrett,
    SplitBarrett,
    barrett_given,
    barrett_high,
    barrett_shift_only,
    barrett_short,
)
from nttgen.generator.reductions.fraction import Fraction, LowFraction
from nttgen.generator.reductions.k_red import KRed, k_and_m, k_red
from nttgen.generator.reductions.montgomery import (
    LowMontgomery,
    Montgomery,
    PairMontgomery,
    UnsignedMontgomery,
    WideMontgomery,
    montgomery,
    montgomery_low,
)
from nttgen.generator.reductions.paired import LowPairedPlantard, PairedPlantard
from nttgen.generator.reductions.plantard import (
    LowOffsetPlantard,
    LowPlantard,
    OffsetPlantard,
    Plantard,
    plantard,
)
from nttgen.generator.reductions.step import ReductionStep, lift_negatives, offset, product
from nttgen.generator.reductions.vector import vector_arithmetics
from nttgen.generator.request import Request

OWN_CONSTANTS = " with other constants"  # after a family's name: not those that the request gives


def arithmetics(request: Request, target: Target) -> list[Strategy]:
    """Those that the core, the width of a coefficient and the request's options leave."""
    if target.vectors:
        return [*vector_arithmetics(request, wanted_reduction(request))]
    words, short = target.words, request.ring.coefficient_bytes == 2
    bits = request.montgomery_bits
    unsigned = bits not in (None, 16, 32)
    packable = short and request.packing != "single" and bits in (None, 16)
    pinned = f"{request.plan}{request.inverse_plan}"
    small = request.optimize == "size" or PairMontgomery.name in pinned
    slow_high = short and words.has_slow_high_product
    pairable = short and request.packing == "auto" and words.pairs_halfwords and not target.packed
    usable: dict[Strategy, bool] = {
        **dict.fromkeys(target.packed, packable),
        **dict.fromkeys(target.wide, not short),
        Fraction: True,
        Plantard: True,
        OffsetPlantard: short and not words.has_rounded_product,
        **dict.fromkeys((LowFraction, LowPlantard, LowOffsetPlantard), slow_high),
        PairedPlantard: pairable,
        LowPairedPlantard: pairable and slow_high,
        Barrett: words.has_high_product or not short,
        ShortBarrett: short and not words.has_rounded_product,
        SplitBarrett: not short and not words.has_high_product,
        Montgomery: short and bits in (None, 16),
        LowMontgomery: short and bits in (None, 16) and (slow_high or not words.has_high_product),
        WideMontgomery: bits == 32 or (bits is None and (words.has_high_product or not short)),
        PairMontgomery: small and words.has_wide_sum and not short and bits in (None, 32),
        UnsignedMontgomery: unsigned,
        KRed: request.reduction == "k-red",  # never the fastest, so only on request
    }
    reduction = wanted_reduction(request)
    found = [kind for kind, ok in usable.items() if ok and reduction in ("auto", kind.reduction)]
    if request.tables == "shared":
        found = [kind for kind in found if not kind.offset]  # an inverse would round otherwise
    if request.barrett_shift is not None:
        found = [kind for kind in found if kind.lanes == 1]  # only these take the user's step
    if request.packing == "packed" and all(kind.lanes == 1 for kind in found):
        raise InfeasibleError(
            "--packing packed needs a Cortex-M4, q below 2^15, and the reduction plantard or "
            "montgomery with its usual constants"
        )
    if not found:
        raise InfeasibleError(f"R = 2^{bits} is too small for q = {request.ring.q}")
    return found


def wanted_reduction(request: Request) -> str:
    """Constants for a reduction ask for that reduction."""
    if request.montgomery_bits is not None and request.reduction not in ("auto", "montgomery"):
        raise InfeasibleError(f"--montgomery-bits has no use with --reduction {request.reduction}")
    if request.barrett_shift is not None and request.reduction in ("plantard", "fraction"):
        raise InfeasibleError(f"Barrett constants have no use with --reduction {request.reduction}")
    if request.reduction == "auto" and request.montgomery_bits is not None:
        return "montgomery"
    if request.reduction == "auto" and request.barrett_shift is not None:
        return "barrett"
    return request.reduction


def steps_for(request: Request, words: type[Words]) -> Iterator[ReductionStep]:
    """Every step that the target has, with the user's constants where there are any."""
    q = request.ring.q

    def halved(bits: int) -> int:
        return int(centred(pow(2, -bits, q), q))

    for neutral in (product, offset, partial(offset, below=1), lift_negatives):
        yield ReductionStep("", 1, neutral)
    shift = request.barrett_shift
    if shift is not None:
        estimate = request.barrett_multiplier or (1 << shift) // q
        yield ReductionStep("barrett", 1, partial(barrett_given, shift=shift, estimate=estimate))
    family = "barrett" if shift is None else "barrett" + OWN_CONSTANTS
    # Large moduli can need the exact high product even where it takes many instructions.
    with_high = words.has_high_product or q > 1 << 15
    for centre in (True, False):
        if with_high:
            yield ReductionStep(family, 1, partial(barrett_high, centre=centre))
        yield ReductionStep(family, 1, partial(barrett_shift_only, centre=centre))
        yield ReductionStep(family, 1, partial(barrett_short, centre=centre))
        yield ReductionStep(family, 1, partial(barrett_short, centre=centre, drop=True))
    for signed in (True, False):
        yield ReductionStep("plantard", halved(32), partial(plantard, signed=signed))
        if words.has_slow_high_product:
            yield ReductionStep("plantard", halved(32), partial(plantard, signed=signed, low=True))
    usual = (16, 32) if with_high else (16,)
    for bits in (request.montgomery_bits,) if request.montgomery_bits else usual:
        if bits <= 32:
            yield ReductionStep("montgomery", halved(bits), partial(montgomery, bits=bits))
        for centre in (False, True) if bits == 16 else ():
            yield ReductionStep("montgomery", halved(16), partial(montgomery_low, centre=centre))
    yield ReductionStep("k-red", k_and_m(q)[0], k_red)
