"""Each check of a whole scheme passes on generated code, and fails on code broken for it."""

from dataclasses import replace

import pytest
from support.schemes import scheme_product, write_scheme
from support.tools import toolchain

from nttgen.generator.contract import Range
from nttgen.generator.errors import RequestError
from nttgen.verify.checks.schemes.answers import Answers
from nttgen.verify.checks.schemes.callers import check_callers
from nttgen.verify.checks.schemes.interop import check_interop
from nttgen.verify.checks.schemes.kat import KatError, known_answers
from nttgen.verify.checks.schemes.leakage import check_leakage, kem_trials
from nttgen.verify.reference.schemes import reference_for

NAME, CORE = "compact512", "rv32im"
QUICK = {"optimize": "stack", "unroll": 1}
WRONG_NONCE = ("pk + POLY_BYTES, source, 2)", "pk + POLY_BYTES, source, 3)")


def failed(report):
    return {(check.subject, check.name.partition(" (")[0]) for check in report.failures}


def answers(folder, *edits, name=NAME):
    builder = write_scheme(folder, name, "c", edits, **QUICK)
    party = builder.build(toolchain("zig", "c"), "-O0", watched=True)
    return Answers(party, reference_for(name)).check()


def leakage(folder, *edits):
    builder = write_scheme(folder, NAME, CORE, edits, **QUICK)
    party = builder.build(toolchain("zig", CORE), "-Os", probed=True)
    return check_leakage(party, kem_trials(reference_for(NAME)), "clang -Os")


def test_sound_code_passes(tmp_path):
    assert answers(tmp_path / "host").passed
    assert leakage(tmp_path / "core").passed


def test_faults_that_honest_exchanges_never_show_are_found(tmp_path):
    unchecked_tail = ("again.difference =\n", "(void)")
    ignored_failure = ("portion) != 0)", "portion) > 1)")
    ignored_overlap = ("overlap(ss, SEED_BYTES, pk, PK_BYTES)", "0")
    assert failed(answers(tmp_path, unchecked_tail, ignored_failure, ignored_overlap)) == {
        ("buffers", "overlaps"),
        ("keypair", "failing randombytes"),
        ("decaps", "tampered ciphertexts"),
        ("encaps", "failing randombytes"),
    }


def test_lax_key_checks_are_found(tmp_path):
    lax = (
        ("= 3328u; /* q - 1 */", "= 3329u;"),
        ("if (hash[i] != sk", "if (i < 31 && hash[i] != sk"),
    )
    found = failed(answers(tmp_path, *lax, name="mlkem768"))
    assert found >= {
        ("check_pk", "results"),
        ("check_sk", "results"),
        ("decaps_trusted", "results"),
    }


def test_an_input_beyond_a_kernels_contract_is_found(tmp_path):
    add_noise = "add_secret_noise(depth, a, source, nonce);"
    report = answers(tmp_path, (add_noise, f"{add_noise} a->c[0] += 4 * Q;"))
    assert "ntt got an input outside" in report.failures[0].detail


def test_each_kind_of_leak_is_found(tmp_path):
    branch = ("    choose(derived", "    if (again.difference) choose(derived")
    division = ("    start_sender(", "    volatile uint32_t x = 3;\n    x /= x;\n    start_sender(")
    unwiped = (
        "#define SCRUBBED COMPACT512_SCRUBBED",
        "#define SCRUBBED(call) do { gauge depth[1] = {0}; call; } while (0)",
    )
    report = leakage(tmp_path, branch, division, unwiped)
    assert failed(report) == {
        ("decaps", "equal traces"),
        ("encaps", "no variable-time instruction"),
        ("decaps", "no variable-time instruction"),
        ("keypair", "wiped stack"),
        ("encaps", "wiped stack"),
        ("decaps", "wiped stack"),
        ("keypair", "wiped registers"),
        ("encaps", "wiped registers"),
        ("decaps", "wiped registers"),
    }
    assert any(f"{NAME}.c:" in check.detail for check in report.failures if "traces" in check.name)


def test_a_contract_narrower_than_its_callers_is_found():
    manifest = scheme_product(NAME, CORE, **QUICK).manifest
    report = check_callers(manifest)
    assert report.passed
    ntt = manifest.kernels["ntt"]
    narrow = replace(ntt, contract=replace(ntt.contract, input_range=Range.within(2)))
    assert failed(check_callers(replace(manifest, kernels=manifest.kernels | {"ntt": narrow}))) == {
        ("ntt", "callers' ranges")
    }
    assert not check_callers(replace(manifest, scheme=replace(manifest.scheme, extra={}))).passed


def test_parties_on_different_targets_agree_unless_one_is_wrong(tmp_path):
    core, host, wrong, other = (tmp_path / name for name in ("core", "host", "wrong", "other"))
    write_scheme(core, NAME, CORE, **QUICK)
    write_scheme(host, NAME, "c", **QUICK)
    write_scheme(wrong, NAME, "c", [WRONG_NONCE], **QUICK)
    write_scheme(other, "mlkem768", "c", **QUICK)
    assert check_interop(core, host).passed
    assert failed(check_interop(host, wrong)) == {("peer", "sends"), ("peer", "receives")}
    with pytest.raises(RequestError, match="two folders of one scheme"):
        check_interop(core, other)
    with pytest.raises(KatError, match="count = 0: encaps: ct differs"):
        known_answers(wrong)
