"""`--convention reference` against the outputs of other people's code."""

import json
from random import Random

import numpy as np
import pytest
from dilithium_py.polynomials.polynomials import PolynomialRing as DilithiumRing
from kyber_py.polynomials.polynomials import PolynomialRing as KyberRing
from support.outputs import output, pinned
from support.tools import ASSEMBLY_TARGETS, shared_file, swept, toolchain

from nttgen.generator.manifest import read_manifest
from nttgen.verify.checks.inputs import Cases
from nttgen.verify.checks.runners import EmulatedRunner, HostRunner
from nttgen.verify.emulator import Machine

VECTORS = (
    *("newhope512", "newhope1024", "compact512", "compact768", "compact1024"),
    *("mlkem", "mldsa", "falcon512", "falcon1024"),
)
QUICK = {
    ("newhope512", "cortex-m4"): "3+3+3",
    ("compact768", "c"): "2+2+3",
    ("mlkem", "cortex-m0"): "2+2+3",
    ("mldsa", "rv32im"): "2+3+3",
}


def presets_on_targets(presets):
    found = [(preset, target) for preset in presets for target in (*ASSEMBLY_TARGETS, "c")]
    marked = swept(found, but=[case for case in found if case in QUICK])
    return pytest.mark.parametrize(("preset", "target"), marked)


def kernels(preset, target, scratch):
    """A function that runs a kernel on one polynomial, or two, and gives its residues."""
    options = ("--convention", "reference", "--kernels", "ntt,invntt,basemul")
    plan = pinned(QUICK[preset, target]) if (preset, target) in QUICK else ()
    folder = output("generate", "--preset", preset, "--target", target, *options, *plan)
    manifest = read_manifest(folder)
    ring, built = manifest.ring, scratch / "kernels"
    toolchain("zig", target).build_folder(folder, manifest, built)
    if target == "c":
        runner = HostRunner(built, ring)
    else:
        runner = EmulatedRunner(Machine(built, target), ring)

    def call(name, **buffers):
        cases = Cases([name], {key: np.array([value]) for key, value in buffers.items()})
        return (runner(manifest.kernels[name].contract, cases).outputs[0] % ring.q).tolist()

    return call


@presets_on_targets(VECTORS)
def test_the_authors_known_answers(tmp_path, preset, target):
    vectors = json.loads(shared_file(f"vectors/ntt-{preset}.json").read_text())
    call = kernels(preset, target, tmp_path)
    assert vectors["cases"]
    for case in vectors["cases"]:
        assert call("ntt", a=case["input"]) == case["forward"]
        assert call("invntt", a=case["input"]) == case["inverse"]


@presets_on_targets(["mlkem", "mldsa"])
def test_kyber_py_and_dilithium_py(tmp_path, preset, target):
    ring, bits = (KyberRing(), 16) if preset == "mlkem" else (DilithiumRing(), 32)
    call, random = kernels(preset, target, tmp_path), Random(7)
    a, b = ([random.randrange(ring.q) for _ in range(256)] for _ in range(2))

    def residues(polynomial, factor=1):
        return [value * factor % ring.q for value in polynomial.coeffs]

    a_hat, b_hat = ring(a[:]).to_ntt(), ring(b[:]).to_ntt()
    assert call("ntt", a=a) == residues(a_hat)
    product = call("basemul", a=residues(a_hat), b=residues(b_hat))
    assert product == residues(a_hat * b_hat, pow(2, -bits, ring.q))
    assert call("invntt", a=product) == residues(ring(a) * ring(b))
