"""Any plan that builds is right, also those that no search would choose."""

from contextlib import suppress
from random import Random

import pytest
from support.tools import swept
from support.transforms import DILITHIUM, KYBER, NEWHOPE, RADIX_3, TRINOMIAL, WIDEST, assert_right

from nttgen.generator.contract import Range
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.library import Library
from nttgen.generator.pipeline import compile_transform
from nttgen.generator.platform import Platform
from nttgen.generator.reductions.catalogue import arithmetics
from nttgen.generator.request import Request
from nttgen.generator.ring import make_ring
from nttgen.generator.transform.plan import PassPlan, Plan
from nttgen.targets.registry import target_for

RINGS = [NEWHOPE, KYBER, KYBER, DILITHIUM, WIDEST, TRINOMIAL, RADIX_3]
RINGS += [make_ring(32, 193), make_ring(64, 7681, layers=4), make_ring(32, 32257)]
TARGETS = ["cortex-m0", "cortex-m3", "cortex-m4f", "rv32im", "rv64imc", "mips64"]
WORDS = ("fused", "computed", "derived", "twisted", "folded")
# Those with the most to get wrong are drawn more often.
FAVOURED = ("plantard-paired", "plantard-packed", "montgomery-low", "barrett-split")


def drawn(random):
    ring, platform = random.choice(RINGS), Platform(random.choice(TARGETS))
    given = random.choice([None, None, Range(0, ring.q - 1), Range(-3, 3)])
    request = Request(ring, platform, "t", input_range=given, contract="lazy", factor=5)
    names = [kind.name for kind in arithmetics(request, target_for(platform))]
    names += 3 * [name for name in names if name in FAVOURED]
    operation = random.choice(["ntt", "invntt"])
    butterfly = random.choice(["cooley-tukey", "gentleman-sande"][: 1 + (operation == "invntt")])
    passes, left = [], ring.layers
    while left:
        layers = random.randint(1, min(left, 3))
        words = {word: random.random() < 0.35 for word in WORDS}
        passes.append(PassPlan(layers, random.choice(names), **words))
        left -= layers
    plan = str(Plan(butterfly, tuple(passes)))
    return Request(**vars(request) | {"plan": plan, "inverse_plan": plan}), operation


@pytest.mark.parametrize("seed", swept(range(80), but=range(3)))
def test_a_random_plan_is_right(seed, tmp_path):
    random, kernel = Random(seed), None
    while not kernel:
        request, operation = drawn(random)
        with suppress(InfeasibleError):
            kernel = compile_transform(request, target_for(request.platform), operation)
    print(request.ring, request.platform.target, request.input_range, operation, kernel.plan)
    assert_right(Library(request, {operation: kernel}), tmp_path)
