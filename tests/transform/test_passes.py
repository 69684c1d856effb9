"""The ways in which one pass saves bytes or cycles: each does save them, and is proved."""

import pytest
from support.transforms import DILITHIUM, KYBER, NEWHOPE, TRINOMIAL, assert_right, transforms

from nttgen.generator.ring import make_ring


def compared(ring, target, operation, plan, word, folder):
    """The costs without the word and with it. The second kernel is checked."""
    key = "plan" if operation == "ntt" else "inverse_plan"
    libraries = [
        transforms(ring, target, [operation], **{key: plan.format(each)}) for each in ("", word)
    ]
    assert_right(libraries[1], folder)
    return [library.kernels[operation].function.cost for library in libraries]


@pytest.mark.parametrize(
    ("ring", "target", "arithmetic"),
    [
        (DILITHIUM, "cortex-m4", "barrett"),
        (DILITHIUM, "rv32im", "barrett"),
        (DILITHIUM, "mips64", "montgomery-32"),
        (NEWHOPE, "cortex-m4", "plantard-packed"),
        (NEWHOPE, "cortex-m0", "plantard-offset"),
        (KYBER, "cortex-m3", "fraction"),
    ],
    ids=lambda value: getattr(value, "q", value),
)
def test_derived_twiddles_halve_the_table(ring, target, arithmetic, tmp_path):
    plan = f"cooley-tukey:2,{arithmetic}+1,{arithmetic}{{0}}+2,{arithmetic}{{0}}"
    full, derived = compared(ring, target, "ntt", plan, ",derived", tmp_path)
    assert derived.table_bytes < 0.7 * full.table_bytes


def test_packed_passes_make_twiddles_of_their_multiples(tmp_path):
    plan = "cooley-tukey:3,plantard-packed+4,plantard-packed,derived{}"
    costs = compared(make_ring(128, 12289), "cortex-m4f", "ntt", plan, ",computed", tmp_path)
    assert costs[1].table_bytes < costs[0].table_bytes - 8 * 4 * 2
    assert costs[1].categories["arithmetic"] == costs[0].categories["arithmetic"]


@pytest.mark.parametrize(
    ("ring", "target", "plan"),
    [
        (DILITHIUM, "cortex-m4", "2,barrett+3,barrett{}"),
        (KYBER, "rv32im", "2,plantard-offset{0}+3,plantard-offset{0}"),
        (KYBER, "cortex-m4f", "2,plantard-packed+3,plantard-packed{}"),
    ],
    ids=lambda value: getattr(value, "q", value),
)
def test_a_twisted_pass_scales_for_nothing(ring, target, plan, tmp_path):
    plan = f"gentleman-sande:{plan}"
    plain, twisted = compared(ring, target, "invntt", plan, ",twisted", tmp_path)
    work = [c.categories["arithmetic"] + c.categories["reductions"] for c in (plain, twisted)]
    assert work[1] < work[0]


def test_a_trinomial_s_passes_can_be_twisted(tmp_path):
    plan = "gentleman-sande:2,plantard{0}+2,plantard{0}"
    compared(TRINOMIAL, "rv32im", "invntt", plan, ",twisted", tmp_path)


@pytest.mark.parametrize("target", ["cortex-m0", "cortex-m3", "rv32im", "rv64imc"])
def test_paired_coefficients_save_accesses(target, tmp_path):
    def forward(arithmetic):
        plan = f"cooley-tukey:2,{arithmetic},fused+2,{arithmetic}+1,{arithmetic}"
        return transforms(KYBER, target, ["ntt"], plan=plan)

    paired, single = forward("plantard-paired"), forward("plantard-offset")
    costs = [each.kernels["ntt"].function.cost for each in (paired, single)]
    assert costs[0].categories["memory"] < 0.85 * costs[1].categories["memory"]
    assert_right(paired, tmp_path)


@pytest.mark.parametrize("target", ["cortex-m3", "rv32im"])
def test_an_inverse_adds_paired_coefficients_before_it_parts_them(target, tmp_path):
    def inverse(arithmetic):
        plan = f"cooley-tukey:3,{arithmetic},folded+2,plantard"
        return transforms(KYBER, target, ["invntt"], inverse_plan=plan)

    paired, single = inverse("plantard-paired"), inverse("plantard-offset")
    costs = [each.kernels["invntt"].function.cost for each in (paired, single)]
    assert costs[0].categories["memory"] <= 0.8 * costs[1].categories["memory"]
    assert_right(paired, tmp_path)


@pytest.mark.parametrize(
    ("operation", "plan"),
    [
        ("ntt", "cooley-tukey:3,barrett-split{}+2,barrett-split"),
        ("invntt", "gentleman-sande:2,barrett-split+3,barrett-split,twisted{}"),
    ],
)
def test_folding_saves_a_product_in_three(operation, plan, tmp_path):
    plain, folded = compared(DILITHIUM, "cortex-m3", operation, plan, ",folded", tmp_path)
    assert folded.categories["arithmetic"] < plain.categories["arithmetic"]
