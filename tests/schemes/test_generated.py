"""Generated schemes against outside answers, and with every option."""

import hashlib
import random
from itertools import cycle, product

import pytest
from kyber_py import ml_kem
from support.commands import invoke
from support.scheme_vectors import NIST_FILES, WITH_VECTORS, known_answers
from support.schemes import scheme_party, write_scheme
from support.tools import ASSEMBLY_TARGETS, STRICT, swept, toolchain

from nttgen.generator.schemes.config import SCHEME_OBJECTIVES
from nttgen.generator.schemes.kem.parameters import KEMS
from nttgen.verify.checks.schemes.answers import difference
from nttgen.verify.checks.schemes.cases import make_case
from nttgen.verify.reference.schemes import NAMES, reference_of

TARGETS = (*ASSEMBLY_TARGETS, "c")
QUICK = {(name, "c") for name in ("newhope512cca", "newhope2016", "compact768", 512)}


def everywhere(names):
    """Each scheme on each target, with the objectives in turn. A few run by default."""
    found = zip(product(TARGETS, names), cycle(SCHEME_OBJECTIVES))
    cases = [(name, target, optimize) for (target, name), optimize in found]
    return swept(cases, but=[case for case in cases if case[:2] in QUICK])


def test_the_generator_and_the_reference_know_the_same_schemes():
    assert set(KEMS) == set(NAMES)


@pytest.mark.parametrize(("name", "target", "optimize"), everywhere(WITH_VECTORS))
def test_authors_known_answers(name, target, optimize, tmp_path):
    cases = known_answers(name)
    party = scheme_party(tmp_path, name, target, level="-O1", optimize=optimize, unroll=1)
    for party.offset, case in enumerate(cases):
        assert party.keypair(case["keypair_random"]).outputs == (case["pk"], case["sk"])
        assert party.encaps(case["pk"], case["encaps_random"]).outputs == (case["ct"], case["ss"])
        assert party.decaps(case["sk"], case["ct"]).outputs == (case["ss"],)
        if "bad_ct" in case:
            assert party.decaps(case["sk"], case["bad_ct"]).outputs == (case["bad_ss"],)


@pytest.mark.parametrize(("size", "target", "optimize"), everywhere((512, 768, 1024)))
def test_mlkem_agrees_with_kyber_py(size, target, optimize, tmp_path):
    oracle, draw = getattr(ml_kem, f"ML_KEM_{size}"), random.Random(size).randbytes
    party = scheme_party(tmp_path, f"mlkem{size}", target, level="-O1", optimize=optimize, unroll=1)
    seeds, message = draw(64), draw(32)
    pk, sk = oracle.key_derive(seeds)
    ss, ct = oracle._encaps_internal(pk, message)
    assert party.keypair(seeds).outputs == (pk, sk)
    assert party.encaps(pk, message).outputs == (ct, ss)
    for received in (ct, draw(len(ct))):
        assert party.decaps(sk, received).outputs == (oracle.decaps(sk, received),)


_QUICK_VARIANTS = {
    ("newhope2016", "stack", False, True),
    ("newhope512cpa", "speed", True, True),
    ("mlkem768", "stack", True, False),
}
_VARIANTS = [
    variant
    for variant in product(KEMS, SCHEME_OBJECTIVES, (False, True), (False, True))
    if not variant[3] or KEMS[variant[0]].kind != "mlkem"
    if not (variant[2] and variant[3] and KEMS[variant[0]].rejects)
]


@pytest.mark.parametrize(
    ("name", "optimize", "short_key", "direct_noise"), swept(_VARIANTS, but=_QUICK_VARIANTS)
)
def test_options_give_the_right_bytes_without_warnings(
    name, optimize, short_key, direct_noise, tmp_path
):
    options = {"optimize": optimize, "short_key": short_key, "direct_noise": direct_noise}
    builder, tools = write_scheme(tmp_path, name, "c", unroll=1, **options), toolchain("zig", "c")
    tools.compile(tmp_path / f"{name}.c", tmp_path / "strict.o", STRICT)
    party = builder.build(tools, "-O0", watched=True)
    case = make_case(reference_of(party.scheme), random.Random(1).randbytes)
    assert not difference(party.keypair(case.keypair_random), {"pk": case.pk, "sk": case.sk})
    assert not difference(party.encaps(case.pk, case.encaps_random), {"ct": case.ct, "ss": case.ss})
    assert not difference(party.decaps(case.sk, case.ct), {"ss": case.ss})
    starved = party.encaps(case.pk, case.encaps_random[:-1])
    assert starved.status == -1 and not any(b"".join(starved.outputs))


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("name", "target"), list(zip(NIST_FILES, ("c", "cortex-m4f", "rv32im", "mips64"), strict=True))
)
def test_kat_writes_nists_response_file(name, target, tmp_path):
    write_scheme(tmp_path, name, target, unroll=1)
    invoke("kat", tmp_path, "-o", tmp_path / "answers.rsp")
    assert (
        hashlib.sha256((tmp_path / "answers.rsp").read_bytes()).hexdigest() == NIST_FILES[name][1]
    )


def test_kat_begins_with_the_record_whose_digest_pqclean_publishes(tmp_path):
    write_scheme(tmp_path, "newhope512cca", "c", optimize="stack", unroll=1)
    title, record, _ = invoke("kat", tmp_path, "--count", 1).stdout.split("\n\n")
    assert title == "# NewHope512-CCAKEM"
    digest = hashlib.sha256(f"{record}\n".encode()).hexdigest()
    assert digest == "4290da64305e70e65766be5d4e488dee2b4b238172876ceefc931934b6964a7d"


@pytest.mark.sweep
@pytest.mark.parametrize(("name", "target", "optimize"), [p.values for p in everywhere(KEMS)])
def test_every_scheme_passes_its_checks_on_every_target(name, target, optimize, tmp_path):
    invoke("scheme", name, "--target", target, "--optimize", optimize, "-o", tmp_path)


@pytest.mark.parametrize("name", swept(KEMS, but=["compact512"]))
def test_an_external_sponge_gives_the_same_bytes(name, tmp_path):
    builder = write_scheme(tmp_path, name, "c", unroll=1, keccak="external")
    tools = toolchain("zig", "c")
    tools.compile(tmp_path / f"{name}.c", tmp_path / "strict.o", STRICT)
    party = builder.build(tools, "-O0")
    case = make_case(reference_of(party.scheme), random.Random(1).randbytes)
    assert not difference(party.keypair(case.keypair_random), {"pk": case.pk, "sk": case.sk})
    assert not difference(party.encaps(case.pk, case.encaps_random), {"ct": case.ct, "ss": case.ss})
