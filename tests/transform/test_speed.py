"""Modelled cycles are exact, so they are held to the figures that we publish, and to the peers'."""

from dataclasses import replace

import figures
import pytest
import rtl
import speed
from kernels import compile_product
from page import PAGES
from rtl_cores import DESIGNS
from support.tools import program

from nttgen.driver.explore.peers import PRODUCT, best_peer
from nttgen.generator.pipeline import compile_transform
from nttgen.generator.platform import Platform
from nttgen.generator.presets import PRESETS
from nttgen.generator.request import Request
from nttgen.targets.registry import target_for

RECORDED = figures.read()
# One for each core, and those with the least to spare; the others are swept.
ALWAYS = {
    ("cortex-m4f", "newhope1024"),
    ("cortex-m4f", "mlkem"),
    ("cortex-m4f", "mldsa"),
    ("cortex-m3", "mlkem"),
    ("cortex-m7", "mlkem"),
    ("cortex-m0", "mlkem"),
    ("rv32im", "mldsa"),
    ("mips64", "mlkem"),
}

# The stalls that the model omits, as docs/timing.md counts them.
HAZARDS = {
    ("cortex-m4f", "mlkem"): (12, 0, 0),
    ("cortex-m4f", "mldsa"): (0, 84, 0),
    ("cortex-m3", "mlkem"): (97, 129, 95),
    ("cortex-m3", "mldsa"): (23, 112, 83),
}
ON_RTL = [case for case in RECORDED if case.kind in DESIGNS]
TIGHTEST = {("cortex-m4f", "mldsa"), ("rv32im", "mldsa")}  # within their peers' bytes
# Compiled C is smaller than our smallest here, so these are held to their recorded bytes.
LARGER_THAN_C = {("cortex-m0", "mlkem"), ("mips64", "mlkem"), ("mips64", "newhope1024")}
DEAREST = ("cortex-m3", "mlkem")  # to close, of the rings that are quick to search


def cases(always, optimize="speed"):
    return [
        pytest.param(case, id=str(case), marks=[pytest.mark.sweep] * (case[1:3] not in always))
        for case in figures.select(RECORDED, "ring", optimize)
    ]


def test_the_pages_show_the_recorded_figures():
    pages = "".join(page.read_text() for page in PAGES)
    for place, text in speed.tables(RECORDED).items():
        assert f"<!-- {place} -->\n{text}\n" in pages


@pytest.mark.parametrize("case", cases(ALWAYS))
def test_no_slower_than_recorded_and_faster_than_the_peers(case):
    ring = PRESETS[case.subject].ring()
    for name, kernel in compile_product(case.target, case.subject).kernels.items():
        cost, peer = kernel.function.cost, best_peer(case.target, ring, name)
        assert cost.bytes <= 8192 and cost.cycles <= RECORDED[case][name].cycles
        assert peer is None or cost.cycles < peer.cycles
        if case[1:3] in HAZARDS:
            assert cost.hazards <= HAZARDS[case[1:3]][("ntt", "basemul", "invntt").index(name)]


@pytest.mark.parametrize("case", cases(TIGHTEST, "peer"))
def test_within_the_peers_bytes_no_slower_than_recorded(case):
    ring, kernels = PRESETS[case.subject].ring(), compile_product(*case[1:]).kernels
    for name in ("ntt", "invntt"):
        cost, peer = kernels[name].function.cost, best_peer(case.target, ring, name)
        lost = case[1:3] in LARGER_THAN_C
        assert cost.bytes <= (RECORDED[case][name].bytes if lost else peer.bytes)
        assert cost.cycles <= min(RECORDED[case][name].cycles, 0.95 * peer.cycles)


def test_the_default_is_nearly_as_fast_as_the_fastest_and_much_smaller():
    request = Request(PRESETS["mlkem"].ring(), Platform("rv32im"), "t")
    knee, fastest = (
        compile_transform(each, target_for(request.platform), "ntt").function.cost
        for each in (request, replace(request, max_bytes=8192))
    )
    assert fastest.cycles < knee.cycles <= 1.02 * fastest.cycles
    assert knee.bytes < 0.8 * fastest.bytes


@pytest.mark.parametrize("case", cases({DEAREST}))
def test_closure_costs_at_most_a_tenth_of_a_product(case):
    kernels = compile_product(case.target, case.subject, contract="closed").kernels
    total = sum(kernels[name].function.cost.cycles for name in PRODUCT)
    assert total <= 1.1 * speed.product(RECORDED[case])[0]


@pytest.mark.parametrize("target", ["cortex-m4", "cortex-m0"])
def test_the_smallest_transform_is_smaller_and_faster_than_the_hand_written(target):
    request = Request(PRESETS["newhope1024"].ring(), Platform(target), "t", optimize="size")
    cost = compile_transform(request, target_for(request.platform), "ntt").function.cost
    peer = best_peer(target, request.ring, "ntt")
    assert cost.bytes < peer.bytes and cost.cycles < peer.cycles


def test_compressed_forms_shrink_the_smallest_code():
    def size(target):
        kernels = compile_product(target, "mlkem", "size").kernels
        return sum(kernel.function.cost.code_bytes for kernel in kernels.values())

    assert size("rv32imc") < 0.92 * size("rv32im")


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(c, id=str(c), marks=[pytest.mark.sweep] * (c[::2] != ("cv32e40p", "mlkem")))
        for c in ON_RTL
        if c.subject in PRESETS
    ],
)
def test_tuned_kernels_are_no_slower_than_on_record(case):
    for name, kernel in compile_product(case.target, case.subject, tune=case.kind).kernels.items():
        assert kernel.function.cost.cycles <= RECORDED[case][name].simulated


@pytest.mark.sweep(sliced=False)
@pytest.mark.parametrize("case", ON_RTL, ids=str)
def test_the_model_agrees_with_the_rtl(case):
    pytest.importorskip(f"pythondata_cpu_{case.kind}")
    program("verilator")
    for found in rtl.measure(*case).values():
        assert found.cycles == pytest.approx(found.simulated, rel=0.02)
