"""ML-DSA against its recorded figures, and those against pqm4's."""

import re

import figures
import pytest
import signatures
from schemes import peer_of
from support.schemes import write_scheme
from support.signatures import write_signature
from support.tools import toolchain

RECORDED = {case: found for case, found in figures.read().items() if case.kind == "signature"}
MOST_OF_PQM4 = {"speed": 0.8, "stack": 0.7}


@pytest.mark.parametrize("optimize", MOST_OF_PQM4)
@pytest.mark.parametrize("name", ["mldsa44", "mldsa65"])
def test_the_record_keeps_its_lead(name, optimize):
    ours = RECORDED[figures.Case("signature", "cortex-m4f", name, optimize)].values()
    peer = peer_of("cortex-m4f", name, optimize)
    for own, cycles, stack in zip(ours, peer.cycles, peer.stack, strict=True):
        assert own.cycles <= MOST_OF_PQM4[optimize] * cycles
        assert own.stack <= stack or optimize == "speed"


@pytest.mark.sweep(sliced=False)
@pytest.mark.parametrize("case", RECORDED, ids=str)
def test_the_code_keeps_to_the_record(case):
    toolchain("gnu", case.target)
    for name, found in signatures.measure(*case[1:]).items():
        recorded = RECORDED[case][name]
        assert found.cycles <= 1.01 * recorded.cycles  # GCC's versions differ
        assert found.stack <= recorded.stack + 32


def test_clang_keeps_the_copy_of_a_mask_rolled(tmp_path):
    """Unrolled, it spills an address for each word, and signing outgrows its stated stack."""
    write_signature(tmp_path, "mldsa87", "cortex-m23", optimize="speed")
    flags = ["-O2", "-fstack-usage"]
    toolchain("zig", "cortex-m23").compile(tmp_path / "mldsa87.c", tmp_path / "c.o", flags)
    assert int(re.search(r":commit\s+(\d+)", (tmp_path / "c.su").read_text())[1]) < 500


@pytest.mark.parametrize("name", ["mldsa44", pytest.param("mldsa65", marks=pytest.mark.sweep)])
def test_the_verifier_links_in_8_kib(name, tmp_path):
    tools = toolchain("gnu", "cortex-m4")
    manifest = write_scheme(tmp_path, name, "cortex-m4", optimize="size").manifest
    assert (
        signatures.linked_bytes(tmp_path, manifest, tools, "-Os", manifest.signature.verify) <= 8192
    )
