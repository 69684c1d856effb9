"""Keccak, ChaCha20 and the samplers as they are generated, and folders that hold them."""

import hashlib
import json
import shutil
from itertools import product
from random import Random

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms
from support.commands import invoke
from support.folders import edit_manifest
from support.outputs import output
from support.routines import generated, generated_routine, refusal, routine
from support.tools import ASSEMBLY_TARGETS, swept

from nttgen.verify.bits.specifications.chacha20 import chacha20
from nttgen.verify.bits.specifications.keccak import keccak_f
from nttgen.verify.bits.verdict import claims_of


def numbers(data, size):
    return [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)]


def test_the_specifications_agree_with_other_implementations():
    message = Random(0).randbytes(167)
    state = numbers(message + b"\x9f" + bytes(32), 8)
    assert keccak_f(state)[:21] == numbers(hashlib.shake_128(message).digest(168), 8)
    key, nonce = message[:32], message[32:48]
    stream = Cipher(algorithms.ChaCha20(key, nonce), None).encryptor().update(bytes(64))
    assert chacha20(numbers(b"expand 32-byte k" + key + nonce, 4)) == numbers(stream, 4)


@pytest.mark.parametrize(
    ("family", "target", "name"),
    [
        ("keccak", "cortex-m0", "permute"),
        ("keccak", "mips64", "permute"),
        ("keccak", "mips64", "xor_aligned"),
        ("chacha20", "mips64", "block"),
    ],
)
def test_a_routine_is_proved(family, target, name):
    assert refusal(generated_routine(family, target, name)) is None


@pytest.mark.sweep
@pytest.mark.parametrize("optimize", ["speed", "size", "stack"])
@pytest.mark.parametrize("target", ASSEMBLY_TARGETS)
def test_every_hash_is_proved(target, optimize):
    for family in ("keccak", "chacha20"):
        for name in generated(family, target, optimize):
            assert refusal(generated_routine(family, target, name, optimize=optimize)) is None


@pytest.mark.parametrize(
    ("family", "target"),
    [
        ("mlkem768", "cortex-m4"),
        *(
            pytest.param(family, target, marks=pytest.mark.sweep)
            for family in ("mlkem512", "newhope512cca", "newhope2016", "compact768")
            for target in ("cortex-m0", "rv32im", "mips64")
        ),
    ],
)
def test_a_kems_rolled_routines_are_proved(family, target):
    for symbol, source, entry in generated(family, target, "size").values():
        assert refusal(routine(target, source, claims_of(symbol, entry), symbol)) is None


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(output("scheme", "keccak", "--target", "cortex-m4"), tmp_path / "k")


def keep(folder, *names):
    def change(manifest):
        manifest["routines"] = {name: manifest["routines"][name] for name in names}

    edit_manifest(folder, change)


def proof(folder, status=0):
    return json.loads(invoke("prove", folder, "--json", status=status).stdout)["reports"]["proof"]


def test_the_manifest_lists_what_is_not_proved(tmp_path):
    invoke("scheme", "chacha20", "--target", "cortex-m4", "-o", tmp_path)
    record = json.loads((tmp_path / "manifest.json").read_text())["proof"]
    assert (record["status"], record["unproved"]) == ("proved", ["chacha20.c", "chacha20_wipe.h"])


def test_a_function_without_a_claim_is_listed(folder):
    keep(folder, "keccak_clear", "keccak_xor_bytes")
    edit_manifest(folder, lambda m: m["routines"]["keccak_clear"].update(kind="newer"))
    assert "kind newer" in str(proof(folder, status=1))
    keep(folder, "keccak_xor_bytes")
    report = proof(folder)
    assert report["figures"]["xor_bytes"]["calls"] == 25
    others = ["clear", "extract_aligned", "extract_bytes", "permute", "xor_aligned"]
    assert report["unproved"] == [
        *(f"keccak_{name}" for name in others),
        "keccak.c",
        "keccak_wipe.h",
    ]
    assert "not proved: keccak_clear, " in report["notes"][0]
    keep(folder)
    assert "no contract" in invoke("prove", folder, status=2).stderr


@pytest.mark.parametrize(
    ("change", "status", "cause"),
    [
        ({"kind": "keccak_clear"}, 1, "not keccak_xor"),
        ({"parameters": {"interleaved": False, "alignment": 1}}, 1, "is off"),
        ({"stack_bytes": 0}, 1, "the manifest states 0"),
        ({"parameters": {"interleaved": True}}, 2, "keccak_xor_bytes.alignment is missing"),
        ({"parameters": {"interleaved": True, "alignment": 3}}, 2, "power of two"),
        ({"parameters": []}, 2, "must be an object"),
    ],
)
def test_a_wrong_entry_is_refused(folder, change, status, cause):
    keep(folder, "keccak_xor_bytes")
    edit_manifest(folder, lambda m: m["routines"]["keccak_xor_bytes"].update(change))
    result = invoke("prove", folder, status=status)
    assert cause in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("family", "target"),
    swept(
        product(
            ("mlkem512 stack", "compact768 stack", "newhope2016 stack", "mldsa44 stack"),
            ("cortex-m0", "cortex-m4", "rv32im", "mips64"),
        ),
        but=[("newhope2016 stack", "mips64")],
    ),
)
def test_a_schemes_routines_are_proved(family, target):
    for name, (symbol, source, entry) in generated(family, target).items():
        assert refusal(routine(target, source, claims_of(symbol, entry), symbol)) is None, name
