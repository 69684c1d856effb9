"""Whole schemes on AVX2: on this processor, in QEMU, and in a server's build."""

import ctypes
import hashlib
import re
from itertools import count
from random import Random

import numpy as np
import pytest
from dilithium_py.ml_dsa import ML_DSA_65
from support.commands import invoke, run
from support.folders import sources
from support.outputs import output
from support.servers import check_cargo, check_cmake, on_x86
from support.tools import program, toolchain

from nttgen.generator.manifest import read_manifest
from nttgen.generator.schemes.catalogue import SCHEMES
from nttgen.verify.checks.schemes.cases import make_case
from nttgen.verify.checks.schemes.leakage import check_leakage, kem_trials
from nttgen.verify.checks.schemes.party import Builder
from nttgen.verify.reference.schemes import reference_of

STRICT = ("-O2", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror")
RANDOM = """\
#include <stddef.h>
#include <stdint.h>
int randombytes(uint8_t *out, size_t size) { while (size--) *out++ = 7; return 0; }
"""
MAIN = """\
#include "mlkem768.h"
#include "mlkem768_self_test.h"
int main(void) { return mlkem768_supported() ? mlkem768_self_test(0) : 3; }
"""


def made(name, *words):
    return output("scheme", name, "--target", "avx2", *words)


def mlkem768():
    return made("mlkem768", "--extras", "self-test,rust")


def native(folder, tmp_path):
    """A hardened shared library, whose C is built without any flag for AVX."""
    (tmp_path / "random.c").write_text(RANDOM)
    checks = "-Wl,-z,text,-z,cet-report=error,--fatal-warnings"
    flags = (*STRICT, "-fcf-protection", "-fPIC", "-shared", "-nostartfiles", checks)
    run(program("gcc"), *flags, *sources(folder), tmp_path / "random.c", "-o", tmp_path / "lib.so")
    assert re.search(r"GNU_STACK.* RW ", run(program("readelf"), "-Wl", tmp_path / "lib.so"))
    library, prefix = ctypes.CDLL(str(tmp_path / "lib.so")), read_manifest(folder).header[:-2]
    if not library[f"{prefix}_supported"]():
        pytest.skip("this processor lacks AVX2")

    def call(symbol, sizes, *inputs):
        outputs = [ctypes.create_string_buffer(size) for size in sizes]
        assert library[symbol](*outputs, *inputs) == 0
        return [each.raw for each in outputs]

    return call


def first_seed(condition):
    return next(seed for n in count() if condition(seed := Random(n).randbytes(32)))


def few_fields(rho):
    """The matrix's first entry needs a fourth block."""
    bits = int.from_bytes(hashlib.shake_128(rho + bytes(2)).digest(504), "little")
    return sum(bits >> 12 * i & 4095 < 3329 for i in range(336)) < 256


def few_words(rho):
    streams = b"".join(hashlib.shake_128(rho + bytes([g])).digest(160) for g in range(8))
    return (np.frombuffer(streams, "<u2").reshape(8, -1) < 5 * 12289).sum(1).min() < 64


@on_x86
@pytest.mark.parametrize("standard", [True, False])
def test_a_kem_whose_streams_may_fall_short(standard, tmp_path):
    folder = mlkem768() if standard else made("newhope512cpa", "--short-key")
    scheme, call = read_manifest(folder).scheme, native(folder, tmp_path)
    reference, short = reference_of(scheme), first_seed(few_fields if standard else few_words)
    case = make_case(reference, Random(1).randbytes)
    sizes = scheme.pk_bytes, scheme.sk_bytes
    assert call(scheme.extra["keypair_derand"], sizes, case.keypair_random) == [case.pk, case.sk]
    assert call(scheme.decaps, [32], case.ct, case.sk) == [case.ss]
    for each in (case, make_case(reference, Random(2).randbytes, short)):
        sizes, symbol = (scheme.ct_bytes, 32), scheme.extra["encaps_derand"]
        assert call(symbol, sizes, each.pk, each.encaps_random) == [each.ct, each.ss]


def few_halves(seed):
    """The first secret needs more than 512 candidates."""
    private = hashlib.shake_256(seed + bytes([6, 5])).digest(96)[32:]
    stream = hashlib.shake_256(private + bytes(2)).digest(256)
    return sum((byte & 15 < 9) + (byte >> 4 < 9) for byte in stream) < 256


@on_x86
def test_a_signature_whose_secret_falls_short(tmp_path):
    folder, seed, size = made("mldsa65"), first_seed(few_halves), ctypes.c_size_t
    entry, call = read_manifest(folder).signature, native(folder, tmp_path)
    pk, sk = ML_DSA_65.key_derive(seed)
    assert call(entry.extra["keypair_derand"], [len(pk), len(sk)], seed) == [pk, sk]
    for text in (b"a", b"bc", b"def"):
        signature = ML_DSA_65.sign(sk, text, deterministic=True)
        message, symbol = (text, size(len(text)), None, size(0)), entry.extra["sign_deterministic"]
        assert call(symbol, [len(signature)], None, *message, sk) == [signature]
        call(entry.verify, [], signature, size(len(signature)), *message, pk)


@pytest.mark.parametrize(
    ("removed", "check"),
    [(None, None), ('"vzeroall\\n\\t"', "wiped registers"), ('"ja 1b\\n\\t"', "wiped stack")],
)
def test_the_wipe_and_its_check(removed, check, tmp_path):
    program("qemu-x86_64")
    folder, tools = made("newhope512cpa", "--short-key"), toolchain("zig", "avx2")
    for path in filter(lambda path: path.is_file(), folder.iterdir()):
        (tmp_path / path.name).write_text(path.read_text().replace(removed or "\0", ""))
    manifest = read_manifest(folder)
    party = Builder(tmp_path, manifest, tmp_path).build(tools, "-Os", probed=True)
    trials = {"encaps": kem_trials(reference_of(manifest.scheme))["encaps"]}
    failures = str(check_leakage(party, trials, "clang", optimized=True).failures)
    assert check in failures if check else failures == "[]"


@pytest.mark.parametrize("triple", ["x86_64-apple-macos11", "x86_64-w64-mingw32"])
@pytest.mark.parametrize(
    "name",
    [
        None,
        *(pytest.param(n, marks=pytest.mark.sweep) for n in ("mldsa44", "newhope2016", "keccak")),
    ],
)
def test_other_object_formats(name, triple, tmp_path):
    folder, clang = made(name) if name else mlkem768(), toolchain("zig", "avx2").compiler[:4]
    flags = (f"--target={triple}", "-ffreestanding", *STRICT[2:], "-Wno-pedantic")
    for source in sources(folder):
        run(*clang, *flags, "-c", source, "-o", tmp_path / "each.o")
    if "mingw" in triple:  # every call of the assembly must keep to its convention
        assembly = "".join(path.read_text() for path in folder.glob("*.S"))
        defined = set(re.findall(r"(?m)^NTTGEN_FUNCTION\((\w+)\)", assembly))
        for source in (path for path in sources(folder) if path.suffix == ".c"):
            code = run(*clang, *flags, "-S", "-emit-llvm", source, "-o", "-")
            calls = re.findall(r"(?m)^declare (.*?)@(\w+)\(", code)
            assert all("x86_64_sysvcc" in kind for kind, symbol in calls if symbol in defined)


@on_x86
@pytest.mark.sweep
def test_cmake(tmp_path):
    check_cmake(tmp_path, mlkem768(), "mlkem768", RANDOM + MAIN)


@on_x86
@pytest.mark.sweep
def test_rust(tmp_path):
    main = """
        #[no_mangle] extern "C" fn randombytes(_: *mut u8, _: usize) -> i32 { 1 }
        fn main() {
            let (mut pk, mut sk, mut ct) = ([0; p::PK_BYTES], [0; p::SK_BYTES], [0; p::CT_BYTES]);
            let (mut sent, mut received) = ([0; 32], [1; 32]);
            p::keypair_derand(&mut pk, &mut sk, &[3; 64]).unwrap();
            p::encaps_derand(&mut ct, &mut sent, &pk, &[4; 32]).unwrap();
            p::decaps(&mut received, &ct, &sk).unwrap();
            assert_eq!(sent, received);
        }"""
    check_cargo(tmp_path, mlkem768(), main)


@pytest.mark.sweep
def test_secrets_are_exchanged_with_a_cortex_m0():
    program("qemu-x86_64")
    invoke("verify", mlkem768(), "--peer", output("scheme", "mlkem768", "--target", "cortex-m0"))


OPTIONS = [
    "keccak --optimize size",
    "mlkem768 --optimize size",
    "mlkem1024 --optimize stack",
    "mlkem512 --keccak external",
    "mlkem768 --short-key",
    "newhope1024cpa --direct-noise",
    "compact768 --optimize stack",
    "mldsa44 --optimize stack",
    "mldsa44 --short-key",
]


@pytest.mark.sweep(sliced=False)
@pytest.mark.parametrize("words", [*SCHEMES, "keccak", "chacha20", *OPTIONS])
def test_each_is_verified_and_proved(words, tmp_path):
    program("qemu-x86_64")
    invoke("scheme", *words.split(), "--target", "avx2", "-o", tmp_path / "out")
