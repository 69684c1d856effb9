"""Transforms from every arithmetic and for every contract, emulated and proved."""

import re
from dataclasses import replace

import pytest
from support.transforms import (
    DILITHIUM,
    KYBER,
    NEWHOPE,
    RADIX_3,
    TRINOMIAL,
    WIDEST,
    assert_right,
    transforms,
)

from nttgen.generator.contract import Range
from nttgen.generator.errors import RequestError
from nttgen.generator.pipeline import compile_library
from nttgen.generator.platform import Platform
from nttgen.generator.presets import PRESETS
from nttgen.generator.request import Request
from nttgen.generator.ring import make_ring
from nttgen.targets.registry import target_for

ARITHMETICS = [
    ("plantard-packed", NEWHOPE, "cortex-m4", {}),
    ("plantard-packed", TRINOMIAL, "cortex-m4f", {}),
    ("montgomery-packed", KYBER, "cortex-m4", {}),
    ("fraction", NEWHOPE, "cortex-m4", {}),
    ("fraction", RADIX_3, "rv32im", {}),
    ("fraction", KYBER, "cortex-m0", {}),
    ("plantard", NEWHOPE, "cortex-m3", {}),
    ("plantard-offset", NEWHOPE, "cortex-m0", {}),
    ("plantard-offset", KYBER, "mips64", {}),
    ("barrett", DILITHIUM, "cortex-m4", {}),
    ("barrett", NEWHOPE, "rv32im", {}),
    ("barrett-short", KYBER, "cortex-m3", {}),
    ("barrett-short", NEWHOPE, "cortex-m3", {"barrett_shift": 16, "barrett_multiplier": 5}),
    ("barrett-split", DILITHIUM, "cortex-m3", {}),
    ("montgomery", KYBER, "cortex-m0plus", {}),
    ("montgomery-low", KYBER, "cortex-m0", {}),
    ("montgomery-32", WIDEST, "rv32im", {}),
    ("montgomery-pair", WIDEST, "cortex-m4", {}),
    ("montgomery-pair", WIDEST, "mips64", {}),
    ("montgomery-unsigned", NEWHOPE, "cortex-m3", {"montgomery_bits": 18}),
    ("k-red", NEWHOPE, "mips64el", {"reduction": "k-red"}),
]


@pytest.mark.parametrize(
    ("arithmetic", "ring", "target", "options"),
    ARITHMETICS,
    ids=[f"{case[0]}-{case[1].q}-{case[2]}" for case in ARITHMETICS],
)
def test_each_arithmetic_is_right(arithmetic, ring, target, options, tmp_path):
    sizes = [2, 2, 1][: (ring.layers + 1) // 2]
    passes = [f"{size},{arithmetic}" for size in sizes]
    plan = "cooley-tukey:" + "+".join(passes)
    # Reductions that leave more than q finish the last pass with conditional additions.
    loose = (arithmetic == "barrett-short" and options) or arithmetic == "montgomery-low"
    inverse = "gentleman-sande:" + "+".join(passes) + f",limit={2 * ring.q}" * bool(loose)
    assert_right(transforms(ring, target, plan=plan, inverse_plan=inverse, **options), tmp_path)


def test_positive_lanes_save_instructions(tmp_path):
    def forward(arithmetic):
        plan = f"cooley-tukey:2,{arithmetic},fused+2,{arithmetic}+1,plantard-packed"
        return transforms(KYBER, "cortex-m4f", ["ntt"], plan=plan)

    offset, plain = forward("plantard-packed-offset"), forward("plantard-packed")
    costs = [each.kernels["ntt"].function.cost for each in (offset, plain)]
    assert costs[0].categories["arithmetic"] < 0.95 * costs[1].categories["arithmetic"]
    assert_right(offset, tmp_path)


@pytest.mark.parametrize("butterfly", ["cooley-tukey", "gentleman-sande"])
@pytest.mark.parametrize(("ring", "target"), [(NEWHOPE, "cortex-m4"), (TRINOMIAL, "rv32im")])
def test_either_butterfly_serves_both_directions(ring, target, butterfly, tmp_path):
    library = transforms(ring, target, butterfly=butterfly)
    assert all(kernel.plan.startswith(butterfly) for kernel in library.kernels.values())
    assert_right(library, tmp_path)


@pytest.mark.parametrize(
    "orders",
    [
        ("natural", "natural", "natural"),
        ("bitreversed", "natural", "bitreversed"),
        ("bitreversed", "bitreversed", "bitreversed"),
        ("rows", "rows", "rows"),
    ],
)
def test_orders(orders, tmp_path):
    names = ("input_order", "order", "output_order")
    library = transforms(KYBER, "cortex-m4", merge=(3, 2), **dict(zip(names, orders, strict=True)))
    assert library.kernels["ntt"].contract.order == orders[1]
    assert_right(library, tmp_path)


@pytest.mark.parametrize("wanted", [Range(0, 12288), Range(-6144, 6144), Range(-20000, -7000)])
@pytest.mark.parametrize("target", ["cortex-m4", "cortex-m0"])
def test_any_input_goes_to_the_range_and_factor_asked_for(target, wanted, tmp_path):
    word = Range.signed(16)
    options = {"input_range": word, "inverse_input_range": word, "factor": 77}
    library = transforms(make_ring(16, 12289), target, output_range=wanted, **options)
    contract = library.kernels["invntt"].contract
    assert wanted.holds(contract.output_range) and contract.factor == 77
    assert_right(library, tmp_path)


def test_small_inputs_skip_reduction(tmp_path):
    general = transforms(KYBER, "cortex-m4", ["ntt"], merge=(2, 3))
    small = transforms(KYBER, "cortex-m4", ["ntt"], merge=(2, 3), input_range=Range(-2, 2))
    assert small.kernels["ntt"].function.cost.cycles < general.kernels["ntt"].function.cost.cycles
    assert_right(small, tmp_path)


def test_values_are_reduced_only_where_they_would_overflow():
    def reductions(ring):
        plan = "cooley-tukey:3,plantard-packed+2,plantard-packed"
        kernel = transforms(ring, "cortex-m4", ["ntt"], plan=plan).kernels["ntt"]
        return kernel.function.cost.categories["reductions"]

    assert reductions(KYBER) == 0
    assert reductions(make_ring(64, 12289, layers=5)) > 0


def test_a_plan_rebuilds_its_kernel():
    found = transforms(NEWHOPE, "cortex-m4f", unroll=None).kernels
    plans = {"plan": found["ntt"].plan, "inverse_plan": found["invntt"].plan}
    for name, kernel in transforms(NEWHOPE, "cortex-m4f", **plans).kernels.items():
        assert (kernel.function.cost, kernel.contract) == (
            found[name].function.cost,
            found[name].contract,
        )


def test_unrolling_goes_on_into_the_outer_loop(tmp_path):
    def unrolled(copies):
        return transforms(
            KYBER, "cortex-m3", ["ntt"], plan=f"cooley-tukey:3,plantard+2,plantard,unroll={copies}"
        )

    inner, outer = (unrolled(copies).kernels["ntt"].function.cost for copies in (2, 8))
    assert outer.categories["loops"] < inner.categories["loops"]
    assert_right(unrolled(8), tmp_path)


def test_computed_twiddles_shrink_the_table(tmp_path):
    options = {"merge": (3, 3), "reduction": "plantard"}
    full = transforms(make_ring(64, 12289), "cortex-m4", ["ntt"], tables="full", **options)
    computed = transforms(make_ring(64, 12289), "cortex-m4", ["ntt"], tables="computed", **options)
    sizes = [each.kernels["ntt"].function.cost.table_bytes for each in (computed, full)]
    assert sizes[0] < 0.7 * sizes[1]
    assert_right(computed, tmp_path)


@pytest.mark.parametrize(
    ("target", "q"), [("cortex-m4", 3329), ("rv32im", 3329), ("rv32im", 8380417)]
)
def test_both_directions_can_share_tables(target, q, tmp_path):
    request = Request(make_ring(128, q), Platform(target), "t", ("ntt", "invntt"), unroll=1)
    library = compile_library(replace(request, tables="shared"), target_for(request.platform))
    assert_right(library, tmp_path)
    forward, inverse = (tmp_path / "t.S").read_text().split("\nt_invntt:")
    largest = re.findall(r"^(t_ntt_table\d):", forward, re.M)[-1]
    assert largest in inverse


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"merge": (3, 3)}, "has 6 layers, but this ring has 5"),
        ({"inverse_merge": (3, 3)}, "--inverse-merge 3\\+3 has 6 layers"),
        ({"inverse_merge": (5,), "packing": "single"}, "with --inverse-merge 5: a pass"),
        ({"merge": (5,), "packing": "single"}, "with --merge 5: a pass of 5 layers"),
        ({"max_bytes": 100}, "does not fit in 100 bytes; it needs \\d+"),
        ({"plan": "cooley-tukey:5"}, "is no plan"),
        ({"plan": "cooley-tukey:3,fraction,unroll=3+2,fraction"}, "cannot be unrolled 3 times"),
        ({"plan": "cooley-tukey:3,fracton+2,fraction"}, "did you mean fraction"),
        ({"output_range": Range(0, 100)}, "fewer than q = 12289 values"),
        ({"input_range": Range(0, 40000)}, "does not fit a coefficient"),
        ({"factor": 12289}, "zero modulo"),
    ],
)
def test_refusals_name_their_cause(options, message):
    with pytest.raises(RequestError, match=message):
        transforms(NEWHOPE, "cortex-m4", **options)


def test_a_reduction_that_the_modulus_rules_out_is_refused():
    with pytest.raises(RequestError, match=r"fraction reduction cannot"):
        transforms(PRESETS["mldsa"].ring(), "cortex-m4", reduction="fraction")
