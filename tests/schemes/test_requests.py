"""Wrong requests, and the constants that the C is given."""

import subprocess
import sys
from fractions import Fraction
from math import floor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.commands import invoke
from support.schemes import write_scheme

from nttgen.generator.coding.quotient import Scaling, compression, floor_quotient
from nttgen.generator.contract import Range


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("mlkem786 --target m4", "did you mean mlkem768"),
        ("Kyber768 --target m4", "mlkem768"),
        ("mlkem768", "--target"),
        ("ML-KEM-768 --target m4 --direct-noise", "FIPS 203"),
        ("compact512 --target m4 --direct-noise --short-key", "drop --direct-noise or --short-key"),
        ("keccak --target m4 --short-key", "for whole schemes"),
        ("mlkem768 --target m4 --prefix 3x", "--prefix"),
        ("mlkem768 --target m4 --merge 4+4", "7"),
    ],
)
def test_a_wrong_request_is_refused_and_writes_nothing(words, message, tmp_path):
    assert message in invoke("scheme", *words.split(), "-o", tmp_path / "out", status=2).output
    assert not (tmp_path / "out").exists()


def test_kat_refuses_what_has_no_standard_answers(tmp_path):
    assert "manifest.json" in invoke("kat", tmp_path, status=2).output
    options = {"optimize": "stack", "short_key": False, "direct_noise": True}
    write_scheme(tmp_path, "newhope2016", "c", unroll=1, **options)
    assert "--direct-noise" in invoke("kat", tmp_path, status=2).output


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ('"pk_bytes": 800', '"pk_bytes": 800000000000', 2),
        ('"pk_bytes": 800', '"pk_bytes": 790', 1),
        ('"name": "compact512"', '"name": "compact5"', 2),
        ("_crypto_kem_dec", "_missing", 1),
    ],
)
def test_an_edited_manifest_gives_a_message(old, new, status, tmp_path):
    write_scheme(tmp_path, "compact512", "c", optimize="stack", unroll=1)
    manifest = tmp_path / "manifest.json"
    manifest.write_text(manifest.read_text().replace(old, new))
    assert invoke("kat", tmp_path, "--count", 1, status=status).stderr


def on_words(found, x):
    return (x * found.multiplier + found.offset + (x * found.correction >> 16)) % 2**32


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sampled_from([3329, 3457, 12289]), st.integers(1, 11), st.data())
def test_quotients_are_exact_beside_every_step(q, bits, data):
    domain = Range(-q - 16, 3 * q // 2 + 16)
    step = data.draw(st.integers(-(1 << bits), 1 << bits))
    rounded, floored = compression(q, bits, domain), floor_quotient(q, 1, domain)
    edge = (2 * step + 1) * q >> bits + 1
    for x in (edge, edge + 1, -q - 1, -q, -1, 0, q - 1, q, *domain):
        exact = floor(Fraction(x << bits, q) + Fraction(1, 2))
        assert on_words(rounded, x) >> rounded.shift == exact % (1 << bits)
        assert (on_words(floored, x) + 2**31) % 2**32 - 2**31 >> floored.shift == x // q


def test_a_modulus_too_large_for_the_scaling_is_noticed():
    assert Scaling(12289, 5, Range.unsigned(16)).parameters["output_range"] == [0, 12288]
    with pytest.raises(AssertionError):
        Scaling(65521, 12345, Range.unsigned(16))


def test_many_emulators_fit_in_3_gib_of_address_space():
    script = (
        "import resource; resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))\n"
        "from nttgen.verify.emulator.architectures import PROCESSORS\n"
        "engines = [processor.start() for processor in PROCESSORS.values()"
        " if processor.engine]\n"
        "for engine in engines: engine.mem_map(0, 4096)\n"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
