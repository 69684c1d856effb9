"""A scheme's C keeps to its functions' ranges and off its secrets, and wrong C is refused."""

import json
import re
import shutil

import pytest
from support.commands import invoke
from support.outputs import output
from support.schemes import write_scheme
from support.signatures import write_signature
from support.tools import ASSEMBLY_TARGETS, toolchain

from nttgen.generator.manifest import read_manifest
from nttgen.generator.schemes.catalogue import SCHEMES
from nttgen.verify.calls.follow import OTHER_PATHS, follow_calls
from nttgen.verify.checks.sources import without_c


def followed(folder, pattern="", replacement=""):
    """With the first match in the scheme's C replaced."""
    manifest = read_manifest(folder)
    path = (folder / manifest.header).with_suffix(".c")
    text, count = re.subn(pattern, replacement, path.read_text(), count=1)
    assert count, pattern
    path.write_text(text)
    return follow_calls(folder, manifest)


def causes(report):
    return "\n".join(check.detail for check in report.failures)


@pytest.fixture
def signature(tmp_path):
    return write_signature(tmp_path, "mldsa44", "rv32im", optimize="speed").folder


@pytest.fixture
def vector_kem(tmp_path):
    words = "scheme", "mlkem768", "--target", "avx2", "--extras", "self-test,rust"
    return shutil.copytree(output(*words), tmp_path / "k")


def test_generated_c_leaves_no_call_unproved(signature, vector_kem):
    for folder in signature, vector_kem:
        report = followed(folder)
        assert (causes(report), len(report.checks), report.unproved) == ("", 3, [OTHER_PATHS])


def test_a_public_key_that_a_short_key_expands_to_is_public(tmp_path):
    write_scheme(tmp_path, "compact512", "rv32im", optimize="stack", short_key=True, unroll=1)
    assert causes(followed(tmp_path)) == ""
    assert "may be secret" in causes(followed(tmp_path, r"\w+_DECLASSIFY\(full .*"))


@pytest.mark.sweep
def test_noise_that_is_added_twice_is_refused(tmp_path):
    """That is rarely too large in a test, but it may be."""
    write_scheme(tmp_path, "mlkem768", "rv32im", optimize="stack", unroll=1)
    assert followed(tmp_path).passed
    report = followed(tmp_path, r"add_noise\(depth, a, &source, .*", r"\g<0> \g<0>")
    assert re.search(r"compress_u\w* takes only", causes(report))


NTT = r"(\w+_ntt)\(s\);"  # of a secret, in key generation and in signing
SLOW = pytest.mark.sweep


@pytest.mark.parametrize(
    ("pattern", "replacement", "cause"),
    [
        (NTT, r"\1(s), \1(s);", r"comes from mldsa44_poly_ntt, and may be anywhere in \["),
        (r"unpack_s\(s, .*", "", "comes from memory that nothing wrote"),
        (NTT, r"s[7] = -s[7], \1(s);", "the C computes on a secret coefficient from mldsa44_s_"),
        (NTT, r"s[7] = sk[SK_S1] & 1, \1(s);", "no proved function left it as a coefficient"),
        (NTT, r"if (sk[SK_K]) \1(s);", "a branch may depend on a secret, from "),
        pytest.param(NTT, r"s[N] = 0, \1(s + 1);", "is no multiple of 8", marks=SLOW),
        (r"\w+_DECLASSIFY\(seeds, SEED_BYTES\);", "", "steers the stores of mldsa44_accept"),
        # With a challenge as large as the verifier's, its products are no longer small.
        (r"(sample_challenge\(depth, c, sig), 1\)", r"\1, 1 << 13)", "takes only"),
        pytest.param(r"(mark_halves\(marks, halves\);)", r"\1 halves[0] = 255;", "15", marks=SLOW),
        pytest.param(r"plus\(z, product\)", "plus(z, z + 8)", "overlap", marks=SLOW),
        pytest.param(r"\? GAMMA2 \+ 1 :", "? Q :", "comes from the C", marks=SLOW),
        pytest.param(NTT, r"((char *)s)[1] = ((char *)s)[5], \1(s);", "takes only", marks=SLOW),
        pytest.param(NTT, r"s[sk[SK_K]] = 0, \1(s);", "an address may depend", marks=SLOW),
        pytest.param(NTT, r"unknown(s);", "the C cannot be followed", marks=SLOW),
    ],
)
def test_wrong_c_is_refused(signature, pattern, replacement, cause):
    assert re.search(cause, causes(followed(signature, pattern, replacement)))


def test_a_wrong_sequence_of_vector_calls_is_refused(vector_kem):
    report = followed(vector_kem, r"(\w+_invntt\(.*\);)", r"\1 mlkem768_poly_ntt(w->sum);")
    assert "but mlkem768_poly_ntt takes only" in causes(report)


def test_a_call_that_no_run_makes_is_listed(signature):
    report = followed(signature, NTT, r"\1(s); if (sk[0] == 1 && sk[1] == 2) \1(s);")
    assert report.passed
    assert re.fullmatch(r"the ranges at the call of \w+_ntt in mldsa44.c:\d+", report.unproved[0])


@pytest.mark.sweep
def test_the_calls_are_followed_for_a_linked_image(signature, tmp_path):
    assembly = without_c([signature / name for name in read_manifest(signature).sources])
    elf = toolchain("zig", "rv32im").build(assembly, tmp_path / "firmware.elf", [signature])
    report = json.loads(invoke("prove", signature, elf, "--json").stdout)["reports"]["proof"]
    assert [each["name"] for each in report["checks"]].count("its calls") == 3
    followed(signature, NTT, r"\1(s), \1(s);")
    assert "takes only" in invoke("prove", signature, elf, status=1).stdout


NAMES = list(SCHEMES)
TARGETS = [*ASSEMBLY_TARGETS, "avx2"]
FORMS = [(), ("--short-key",), ("--keccak", "external"), ("--direct-noise",)]


@pytest.mark.sweep
@pytest.mark.parametrize("optimize", ["speed", "stack", "size"])
@pytest.mark.parametrize("name", NAMES)
def test_every_scheme_is_followed(name, optimize):
    number = 3 * NAMES.index(name) + len(optimize) + (optimize == "speed")
    form = FORMS[number % (len(FORMS) - name.startswith("ml"))]
    words = "--target", TARGETS[number % len(TARGETS)], "--optimize", optimize, *form
    folder = output("scheme", name, *words)
    report = follow_calls(folder, read_manifest(folder))
    assert (causes(report), report.unproved) == ("", [OTHER_PATHS])
