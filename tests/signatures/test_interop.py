"""ML-DSA against dilithium-py and against published digests."""

import hashlib
from itertools import cycle, product
from random import Random

import pytest
from support.commands import invoke
from support.signatures import NAMES, oracle_for, write_signature
from support.tools import ASSEMBLY_TARGETS, swept, toolchain

from nttgen.generator.schemes.config import SCHEME_OBJECTIVES
from nttgen.verify.checks.signatures.signer import Signer, make_signed, sized
from nttgen.verify.reference.signatures import SIGNATURES, formatted, mu_of

# One of each instruction set.
QUICK = [
    ("mldsa44", "cortex-m0", "speed"),
    ("mldsa44", "cortex-m4f", "stack"),
    ("mldsa44", "rv32im", "speed"),
    ("mldsa44", "mips64", "size"),
    ("mldsa65", "c", "speed"),
]
EVERYWHERE = [
    (name, target, optimize)
    for (target, name), optimize in zip(
        product((*ASSEMBLY_TARGETS, "c"), NAMES), cycle((*SCHEME_OBJECTIVES, "speed"))
    )
]
# PQClean's META.yml, for the first case.
KAT_DIGESTS = {
    "mldsa44": "9a196e7fb32fbc93757dc2d8dc1924460eab66303c0c08aeb8b798fb8d8f8cf3",
    "mldsa65": "7cb96242eac9907a55b5c84c202f0ebd552419c50b2e986dc2e28f07ecebf072",
    "mldsa87": "4537905d2aabcf302fab2f242baed293459ecda7c230e6a67063b02c7e2840ed",
}
# By NIST's names: the digest's bytes, and the object identifier.
HASHES = {
    "SHA2-224": (28, "0609608648016503040204"),
    "SHA2-256": (32, "0609608648016503040201"),
    "SHA2-384": (48, "0609608648016503040202"),
    "SHA2-512": (64, "0609608648016503040203"),
    "SHA2-512/224": (28, "0609608648016503040205"),
    "SHA2-512/256": (32, "0609608648016503040206"),
    "SHA3-224": (28, "0609608648016503040207"),
    "SHA3-256": (32, "0609608648016503040208"),
    "SHA3-384": (48, "0609608648016503040209"),
    "SHA3-512": (64, "060960864801650304020a"),
    "SHAKE-128": (32, "060960864801650304020b"),
    "SHAKE-256": (64, "060960864801650304020c"),
}


def signer_for(folder, name, target, **options):
    builder = write_signature(folder, name, target, **options)
    return Signer(builder.build(toolchain("zig", target), "-O1"))


@pytest.mark.parametrize("name", NAMES)
def test_the_reference_agrees_with_dilithium_py(name):
    reference, oracle = SIGNATURES[name], oracle_for(name)
    case = make_signed(reference, 5, attempts=3, sizes=(40, 9))
    assert oracle.key_derive(case.seed) == (case.pk, case.sk)
    message = bytes([0, 9]) + case.context + case.message
    assert oracle._sign_internal(case.sk, message, case.rnd) == case.signature


@pytest.mark.parametrize(
    ("name", "target", "optimize"),
    swept(dict.fromkeys(QUICK + EVERYWHERE), but=QUICK),
)
def test_each_side_accepts_what_the_other_signed(name, target, optimize, tmp_path):
    signer, oracle = signer_for(tmp_path, name, target, optimize=optimize), oracle_for(name)
    case = make_signed(SIGNATURES[name], 6, attempts=2, sizes=(200, 3))
    pk, sk = signer.keypair(case.seed).outputs
    assert (pk, sk) == oracle.key_derive(case.seed)
    [ours] = signer.sign("sign", *case.arguments, sk, random=case.rnd).outputs
    assert oracle.verify(pk, case.message, ours, case.context)
    theirs = oracle.sign(sk, case.message, case.context, deterministic=True)
    assert signer.verify("verify", theirs, *case.arguments, pk).status == 0


def test_every_prehash_has_its_identifier(tmp_path):
    signer, reference = (
        signer_for(tmp_path, "mldsa65", "c", optimize="speed"),
        SIGNATURES["mldsa65"],
    )
    pk, sk = reference.keypair(bytes(32))
    assert signer.entry.extra["prehashes"].keys() == HASHES.keys()
    for name, (size, identifier) in HASHES.items():
        digest, arc = Random(name).randbytes(size), signer.entry.extra["prehashes"][name]
        message = b"\1\1c" + bytes.fromhex(identifier) + digest
        assert formatted(digest, b"c", arc) == message
        answer = signer.sign("sign_prehash_derand", *sized(digest), arc, *sized(b"c"), sk, 0)
        assert answer.outputs == (reference.sign(sk, mu_of(pk, message)),)


def test_a_secret_that_takes_a_third_block(tmp_path):
    seed = (10063).to_bytes(32, "little")
    noise = hashlib.shake_256(seed + bytes([6, 5])).digest(96)[32:]
    streams = (hashlib.shake_256(noise + bytes([i, 0])).digest(2 * 136) for i in range(11))
    assert min(sum((x & 15 < 9) + (x >> 4 < 9) for x in each) for each in streams) < 256
    signer = signer_for(tmp_path, "mldsa65", "c", optimize="speed")
    assert signer.keypair(seed).outputs == oracle_for("mldsa65").key_derive(seed)


@pytest.mark.parametrize("name", swept(NAMES, but=["mldsa65"]))
def test_kat_begins_with_the_case_whose_digest_pqclean_publishes(name, tmp_path):
    write_signature(tmp_path, name, "c", optimize="speed")
    title, record, _ = invoke("kat", tmp_path, "--count", 1).stdout.split("\n\n")
    assert title == f"# ML-DSA-{name[-2:]}"
    assert hashlib.sha256(f"{record}\n".encode()).hexdigest() == KAT_DIGESTS[name]


@pytest.mark.sweep(sliced=False)
@pytest.mark.parametrize(("name", "target", "optimize"), EVERYWHERE)
def test_it_passes_its_checks_on_every_target(name, target, optimize, tmp_path):
    invoke("scheme", name, "--target", target, "--optimize", optimize, "-o", tmp_path)
