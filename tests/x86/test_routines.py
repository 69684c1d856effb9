"""The schemes' vector routines: proved for every width, and refused where they are wrong."""

import re
from itertools import product

import pytest
from support.outputs import output
from support.tools import swept, toolchain

from nttgen.generator.manifest import read_manifest
from nttgen.generator.platform import Platform
from nttgen.generator.vector_coding.functions import Functions
from nttgen.generator.vector_coding.kem import KemCoder
from nttgen.generator.vector_coding.signature import SignatureCoder, unpack
from nttgen.isa_models.cores import CORES
from nttgen.targets.registry import target_for
from nttgen.templates.assembly import render_assembly
from nttgen.verify.bits.proof import Routine, prove_routine
from nttgen.verify.bits.verdict import claims_of
from nttgen.verify.checks.sources import build_apart

PLATFORM = Platform("avx2")
TARGET = target_for(PLATFORM)


def refusals(text, routines, folder):
    (folder / "f.S").write_text(text)
    image, _ = build_apart([folder / "f.S"], folder, toolchain("zig", "avx2"), folder / "f.elf")
    proofs = {
        symbol: prove_routine(Routine(image, CORES["avx2"], symbol, claims_of(symbol, entry)))
        for symbol, entry in routines.items()
    }
    return {symbol: proof.explanation for symbol, proof in proofs.items() if proof.failure}


def widths(size, every, quick):
    return swept(product([size], every), but=[(size, bits) for bits in quick])


@pytest.mark.parametrize(
    ("size", "bits"),
    widths(2, range(1, 15), (1, 5, 11, 14)) + widths(4, (*range(2, 17), 18, 20), (3, 13, 18)),
)
def test_fields_of_every_width(size, bits, tmp_path):
    """The proof also shows that no byte beyond a buffer is touched."""
    count = 256 // size
    functions = Functions(TARGET, "f", count)
    halves, words = KemCoder(TARGET, count, 3329), SignatureCoder(TARGET, count, 17, 1)
    layout = {"bits": bits, "coefficient_bytes": size}
    nest = (halves if size == 2 else words).pack(bits)
    functions.add("pack", nest, "pack", **layout, input_range=[0, 2**bits - 1])
    if size == 2:
        functions.add("unpack", halves.unpack(bits), "unpack", **layout)
    else:
        functions.add("unpack", unpack(TARGET, count, bits, 5), "unpack", **layout, top=5)
    routines = {function.symbol: function.routine for function in functions.values()}
    assert not refusals(render_assembly([*functions.values()], PLATFORM), routines, tmp_path)


@pytest.mark.parametrize(
    "words",
    [
        ("mlkem768", "--extras", "self-test,rust"),
        pytest.param(("newhope512cpa", "--short-key"), marks=pytest.mark.sweep),
        pytest.param(("mldsa65",), marks=pytest.mark.sweep),
    ],
)
def test_each_is_refused_without_one_instruction(words, tmp_path):
    folder = output("scheme", words[0], "--target", "avx2", *words[1:])
    text, routines = (folder / f"{words[0]}_sample.S").read_text(), {}
    for symbol, entry in read_manifest(folder).routines.items():
        body = re.search(rf"(?ms)^{symbol}:.*?^NTTGEN_END", text)
        if body and (found := re.search(r"(?m)^    vp(add|sub|shufb|madd).*\n", body[0])):
            text, routines[symbol] = text.replace(body[0], body[0].replace(found[0], "", 1)), entry
    assert len(routines) > 7 and refusals(text, routines, tmp_path).keys() == routines.keys()
