"""Whole schemes against their recorded cycles and their peers' stack, under GCC at -O3."""

import figures
import pytest
import schemes
from support.schemes import write_scheme
from support.tools import swept, toolchain

from nttgen.verify.checks.schemes.costs import kem_costs
from nttgen.verify.checks.schemes.leakage import check_leakage, kem_trials
from nttgen.verify.reference.schemes import reference_for

TIGHTEST = ("mlkem768", "cortex-m4f")
RECORDED = figures.read()
STACK = 3584  # where no peer gives one: what leaves room for the messages in 8 KiB of RAM


@pytest.mark.parametrize(
    ("optimize", "cycles", "flash"),
    [("speed", 1_446_000, 22_258), ("stack", 1_618_000, 19_562), ("size", 2_008_000, 8_192)],
)
def test_the_record_of_mlkem_keeps_its_lead(optimize, cycles, flash):
    found = RECORDED[figures.Case("scheme", "cortex-m4f", "mlkem768", optimize)].values()
    assert sum(each.cycles for each in found) <= cycles
    assert max(each.bytes for each in found) <= flash


@pytest.mark.sweep
@pytest.mark.parametrize("case", [c for c in RECORDED if c.kind == "scheme"], ids=str)
def test_cycles(case):
    toolchain("gnu", case.target)
    for name, found in schemes.measure(*case[1:]).items():
        assert found.cycles <= 1.01 * RECORDED[case][name].cycles  # GCC's versions differ
        assert found.bytes <= 1.02 * RECORDED[case][name].bytes


@pytest.mark.parametrize(
    ("name", "target"),
    swept(
        [(name, target) for _, target, name, _ in figures.select(RECORDED, "scheme", "stack")],
        but=[TIGHTEST],
    ),
)
def test_stack_is_within_the_peers_and_wiped(name, target, tmp_path):
    tools, reference = toolchain("gnu", target), reference_for(name)
    builder = write_scheme(tmp_path, name, target, optimize="stack", unroll=1)
    party = builder.build(tools, "-O3", probed=True)
    deepest = max(run.stack_bytes for run in kem_costs(party, reference).values())
    assert deepest <= max(schemes.peer_of(target, name, "stack").stack, default=STACK)
    assert not check_leakage(party, kem_trials(reference), "GCC -O3", optimized=True).failures
