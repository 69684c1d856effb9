"""Presets on targets, with default options: `generate` exits 0 only if verified and proved."""

import pytest
from support.commands import invoke
from support.tools import ASSEMBLY_TARGETS

from nttgen.generator.manifest import read_manifest
from nttgen.generator.presets import PRESETS
from nttgen.generator.request import DEFAULT_MAX_BYTES

# Presets that other tests leave out: both coefficient widths, and blocks of degree 1 and 2.
SPREAD = {("mldsa769", "cortex-m3"), ("haetae", "mips64")}


@pytest.mark.parametrize(
    ("preset", "target"),
    [
        pytest.param(preset, target, marks=() if (preset, target) in SPREAD else pytest.mark.sweep)
        for preset in PRESETS
        for target in (*ASSEMBLY_TARGETS, "c")
    ],
)
def test_preset_is_verified_and_proved(preset, target, tmp_path):
    invoke("generate", "--preset", preset, "--target", target, "-o", tmp_path)
    manifest = read_manifest(tmp_path)
    assert {"ntt", "invntt", "basemul", "basemul_acc", "add", "sub"} <= set(manifest.kernels)
    if target != "c":
        assert manifest.proof
        for entry in manifest.kernels.values():
            assert (
                entry.code_bytes + entry.table_bytes <= DEFAULT_MAX_BYTES or manifest.ring.n > 1024
            )


def test_limb_products_that_just_fit_a_word_are_proved(tmp_path):
    ring = ("--n", 16, "--q", 1073741441, "--target", "cortex-m3", "--unroll", 1)
    contract = ("--kernels", "basemul,basemul_acc", "--transformed-range=-1610614463:1610614464")
    invoke("generate", *ring, *contract, "-o", tmp_path)
    assert "limbs of 15 bits" in (tmp_path / "ntt_16_1073741441.S").read_text()
    assert read_manifest(tmp_path).proof
