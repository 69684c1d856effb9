"""By default every expression of the kernels is exact, and the header says where one is not."""

import shutil

import pytest
from support.commands import invoke
from support.folders import edit_manifest
from support.outputs import output
from support.tools import ASSEMBLY_TARGETS, swept

from nttgen.generator.manifest import read_manifest
from nttgen.verify.folder import prove_folder, verify_folder

# Blocks of degree 2, and enough layers for ntt's output to overflow a lazy invntt.
RING = ("--n", 32, "--q", 12289, "--layers", 4, "--prefix", "p", "--unroll", 1)
PINNED = (*RING, "--merge", "2+2", "--inverse-merge", "2+2", "--reduction", "montgomery")
M4 = (*PINNED, "--target", "cortex-m4")
THREE = ("--kernels", "ntt,invntt,basemul")


def passed(report):
    return {check.name for check in report.checks if check.subject == "chain" and check.passed}


def failed(report):
    return {check.name: check.detail for check in report.failures}


def edited(source, folder, change):
    """A copy whose manifest is changed."""
    return edit_manifest(shutil.copytree(source, folder, dirs_exist_ok=True), change)


def header(folder):
    return " ".join((folder / "p.h").read_text().replace("\n *", "\n").split())


@pytest.mark.parametrize("target", swept((*ASSEMBLY_TARGETS, "c"), but=("cortex-m4", "c")))
def test_random_expressions_are_exact(target):
    folder = output("generate", *PINNED, "--target", target)
    report = verify_folder(folder)
    assert report.passed and passed(report) >= {"closure", "expressions"}
    assert read_manifest(folder).contract == "closed" and "P_CLOSED 1" in header(folder)


def test_closure_is_proved():
    report = prove_folder(output("generate", *M4))
    assert report.passed and "closure" in passed(report)


def test_lazy_kernels_do_not_pass_for_closed_ones(tmp_path):
    lazy = output("generate", *M4, "--contract", "lazy")
    folder = edited(lazy, tmp_path, lambda manifest: manifest.update(contract="closed"))
    tested = failed(verify_folder(folder))
    assert "invntt takes only" in tested["closure"] and "modulo 12289" in tested["expressions"]
    assert "closure" in failed(prove_folder(folder))


def test_a_manifest_without_the_key_is_held_to_the_lazy_contract(tmp_path):
    lazy = output("generate", *M4, *THREE, "--contract", "lazy")
    folder = edited(lazy, tmp_path, lambda manifest: manifest.pop("contract"))
    header_file = folder / "p.h"
    header_file.write_text(header_file.read_text().replace("#define P_CLOSED 0\n", ""))
    report = prove_folder(folder)
    assert report.passed and passed(report) == {"contracts"}


def test_a_lazy_header_says_what_may_follow():
    text = header(output("generate", *M4, "--contract", "lazy"))
    assert " ntt -> basemul, basemul_acc, add, sub, reduce " in text
    assert "Each product carries the factor" in text and "does not undo ntt" in text
    assert "P_CLOSED 0" in text and "accepts whatever" not in text


@pytest.mark.parametrize(
    ("options", "contract", "said"),
    [
        ("--input-range=0:16383", "closed", "NTT_INPUT_MIN (-12288)"),
        ("--output-range=-32768:32767", "closed", "P_NTT_INPUT_MAX 32767"),
        ("--inverse-input-range=0:12288", "closed", "accepts whatever"),
        ("--input-range=-2:2", "custom", "invntt -> none"),
        ("--factor=3", "custom", "invntt multiplies by 3"),
        ("--product-factor=2^-16", "custom", "exact only after one product"),
        ("--input-order=bitreversed", "custom", "bitrev goes between"),
    ],
)
def test_options_keep_what_closure_they_can(options, contract, said):
    folder = output("generate", *M4, *THREE, options)
    manifest = read_manifest(folder)
    assert manifest.contract == contract and said in header(folder)
    ntt, invntt = (manifest.kernels[name].contract for name in ("ntt", "invntt"))
    assert invntt.input_range.holds(ntt.output_range)


def test_a_plan_with_no_room_for_wider_input_reduces_first(tmp_path):
    ring = ("--n", 16, "--q", 40961, "--target", "cortex-m4", "--kernels", "invntt")
    plan = (
        "--inverse-plan",
        "gentleman-sande:2,plantard+2,plantard,fused",
        "--transformed-range=-2147483648:2147483647",
    )
    invoke("generate", *ring, *plan, "-o", tmp_path)
    assert "reduce: from" in (tmp_path / "ntt_16_40961.S").read_text()


def test_each_kernel_reports_its_reductions(tmp_path):
    words = ("generate", *RING, "--target", "rv32im", "--reduction", "fraction", "--no-check")
    text = invoke(*words, "--kernels", "ntt,reduce,bitrev", "-o", tmp_path).stdout
    used = {name: k.extra["reductions"] for name, k in read_manifest(tmp_path).kernels.items()}
    assert used == {"ntt": ["fraction"], "reduce": ["plantard"], "bitrev": []}
    assert [line.split()[-1] for line in text.splitlines()[1:4]] == ["fraction", "plantard", "none"]
