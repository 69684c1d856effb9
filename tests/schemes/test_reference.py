"""The references against outside answers: everything else is compared with them."""

import hashlib
import random

import pytest
from kyber_py import ml_kem
from support.scheme_vectors import (
    EXCHANGES,
    NIST_FILES,
    WITH_VECTORS,
    exchanges_digest,
    known_answers,
)
from support.tools import swept

from nttgen.verify.checks.schemes import nist
from nttgen.verify.reference.schemes import NAMES, Variant, reference_for
from nttgen.verify.reference.schemes.base import replay


@pytest.mark.parametrize("name", WITH_VECTORS)
def test_authors_known_answers(name):
    scheme = reference_for(name)
    for case in known_answers(name):
        assert scheme.keypair(replay(case["keypair_random"])) == (case["pk"], case["sk"])
        assert scheme.encaps(case["pk"], replay(case["encaps_random"])) == (case["ct"], case["ss"])
        assert scheme.decaps(case["sk"], case["ct"]) == case["ss"]
        if "bad_ct" in case:
            assert scheme.decaps(case["sk"], case["bad_ct"]) == case["bad_ss"]


@pytest.mark.parametrize("name", EXCHANGES)
def test_recorded_exchanges(name):
    assert exchanges_digest(reference_for(name)) == EXCHANGES[name]


@pytest.mark.parametrize("size", [512, 768, 1024])
def test_mlkem_agrees_with_kyber_py(size):
    oracle, scheme = getattr(ml_kem, f"ML_KEM_{size}"), reference_for(f"mlkem{size}")
    seeds, message = random.Random(size).randbytes(64), random.Random(-1).randbytes(32)
    pk, sk = scheme.keypair(replay(seeds))
    assert (pk, sk) == oracle.key_derive(seeds)
    ct, ss = scheme.encaps(pk, replay(message))
    assert (ss, ct) == oracle._encaps_internal(pk, message)
    for received in (ct, ct[:-1] + bytes([ct[-1] ^ 1])):
        assert scheme.decaps(sk, received) == oracle.decaps(sk, received)
    assert scheme.encaps(b"\xff\xff" + pk[2:], replay(message)) is None


@pytest.mark.parametrize("name", swept(NIST_FILES, but=["newhope512cca"]))
def test_nist_response_file(name):
    scheme, records = reference_for(name), []
    for seed, _ in nist.requests(100):
        source = nist.Drbg(seed)
        pk, sk = scheme.keypair(source)
        ct, ss = scheme.encaps(pk, source)
        records.append({"seed": seed, "pk": pk, "sk": sk, "ct": ct, "ss": ss})
    title, digest = NIST_FILES[name]
    assert hashlib.sha256(nist.response_file(title, records).encode()).hexdigest() == digest


@pytest.mark.parametrize("name", NAMES)
def test_a_short_key_gives_the_same_public_key_and_secret(name):
    full, short = reference_for(name), reference_for(name, Variant(short_key=True))
    pk, sk = short.keypair(random.Random(1).randbytes)
    assert len(sk) <= 64
    assert pk == full.keypair(random.Random(1).randbytes)[0]
    ct, ss = full.encaps(pk, random.Random(2).randbytes)
    assert short.decaps(sk, ct) == ss
