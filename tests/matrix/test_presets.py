"""Presets on targets, with default options: `generate` exits 0 only if verified and proved."""

import pytest
from support.commands import invoke
from support.tools import ASSEMBLY_TARGETS, ONE_OF_EACH_SET, swept

from nttgen.generator.manifest import read_manifest
from nttgen.generator.presets import PRESETS
from nttgen.isa_models.cores import CORES

TARGETS = (*ASSEMBLY_TARGETS, "c", "avx2")
QUICK = (*ONE_OF_EACH_SET, "cortex-m23", "cortex-m3", "cortex-m7", "rv64imc_zbb", "c", "avx2")


def proved(*words, target, folder):
    invoke("generate", *words, "--target", target, "-o", folder)
    manifest = read_manifest(folder)
    assert {"ntt", "invntt", "basemul", "basemul_acc", "add", "sub"} <= set(manifest.kernels)
    assert manifest.proof["status"] == ("tested, not proved" if target == "c" else "proved")
    return manifest


@pytest.mark.parametrize("target", swept(TARGETS, but=QUICK))
def test_a_small_ring_on_every_target(target, tmp_path):
    # In turn: blocks of degree 2 in 16 bits, and of degree 1 in 32.
    q = (3329, 64513)[TARGETS.index(target) % 2]
    ring = ("--n", 32, "--q", q, "--layers", 4 if q == 3329 else 5)
    proved(*ring, "--unroll", 1, target=target, folder=tmp_path)


@pytest.mark.sweep
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("preset", PRESETS)
def test_preset_is_verified_and_proved(preset, target, tmp_path):
    manifest = proved("--preset", preset, target=target, folder=tmp_path)
    if target != "c" and manifest.ring.n <= 1024:
        for entry in manifest.kernels.values():
            assert entry.code_bytes + entry.table_bytes <= CORES[target].kernel_bytes


def test_a_loosely_reduced_operand_of_limb_products_is_proved(tmp_path):
    ring = ("--n", 16, "--q", 1048433, "--layers", 2, "--target", "cortex-m3")
    contract = ("--kernels", "basemul_acc", "--transformed-range=-4720509:5768942")
    invoke("generate", *ring, *contract, "-o", tmp_path)
    assert "b reduced first" in (tmp_path / "ntt_16_1048433.S").read_text()
    assert read_manifest(tmp_path).proof["status"] == "proved"


def test_a_large_plantard_bias_moves_the_stated_range(tmp_path):
    ring = ("--n", 36, "--q", 16381, "--layers", 1, "--target", "cortex-m23", "--kernels", "invntt")
    plan = ("--inverse-plan", "gentleman-sande:1,plantard-offset,unroll=12")
    invoke("generate", *ring, *plan, "--transformed-range=-32762:32762", "-o", tmp_path)
    assert read_manifest(tmp_path).kernels["invntt"].contract.output_range == (-8191, 8191)


def test_limb_products_that_just_fit_a_word_are_proved(tmp_path):
    ring = ("--n", 16, "--q", 1073741441, "--target", "cortex-m3", "--unroll", 1)
    contract = ("--kernels", "basemul,basemul_acc", "--transformed-range=-1610614463:1610614464")
    invoke("generate", *ring, *contract, "-o", tmp_path)
    assert "limbs of 15 bits" in (tmp_path / "ntt_16_1073741441.S").read_text()
    assert read_manifest(tmp_path).proof["status"] == "proved"
