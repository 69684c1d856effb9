"""ML-DSA in other people's builds."""

import shutil

import pytest
from support.commands import run
from support.folders import sources
from support.outputs import output, pinned
from support.tools import program, toolchain

RANDOM = """#include <stddef.h>
#include <stdint.h>
int randombytes(uint8_t *out, size_t size) { while (size--) *out++ = (uint8_t)size; return 0; }
"""
WARNINGS = ("-std=c99", "-Wall", "-Wextra", "-Werror")


def scheme(name, *options):
    return output("scheme", name, "--target", "c", *pinned("2+2+2+2"), *options)


def with_extras():
    return scheme("mldsa44", "--extras", "self-test,rust,pqm4,zephyr")


def passes(tmp_path, main, files, *flags):
    (tmp_path / "main.c").write_text(main)
    gcc = toolchain("gnu", "c").compiler[0]
    run(gcc, *WARNINGS, *flags, tmp_path / "main.c", *files, "-o", tmp_path / "main")
    run(tmp_path / "main")


def test_the_self_test(tmp_path):
    folder = with_extras()
    main = (
        RANDOM + '#include "mldsa44_self_test.c"\nint main(void) { return mldsa44_self_test(0); }'
    )
    passes(tmp_path, main, sources(folder), f"-I{folder}")


def test_the_pqm4_folder(tmp_path):
    folder = with_extras() / "pqm4/crypto_sign/ml-dsa-44/nttgen"
    (tmp_path / "randombytes.h").write_text("")
    main = """#include "api.h"
        static uint8_t pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES];
        static uint8_t sm[CRYPTO_BYTES + 3] = "abc";
        int main(void) {
            size_t size, opened;
            int wrong = crypto_sign_keypair(pk, sk) || crypto_sign(sm, &size, sm, 3, sk);
            wrong |= crypto_sign_verify(sm, CRYPTO_BYTES, sm + CRYPTO_BYTES, 3, pk);
            wrong |= !crypto_sign_open(sm, &opened, sm, size - 1, pk) || opened != 0;
            wrong |= !crypto_sign_open(sm, &opened, sm, 3, pk);
            wrong |= crypto_sign_open(sm, &opened, sm, size, pk);
            return wrong || opened != 3 || sm[2] != 'c';
        }"""
    passes(tmp_path, RANDOM + main, folder.glob("*.c"), f"-I{folder}", f"-I{tmp_path}")


@pytest.mark.sweep
def test_two_schemes_share_one_keccak(tmp_path):
    kem = output("scheme", "mlkem512", "--target", "c", "--keccak", "external")
    folders = (
        kem,
        scheme("mldsa44", "--keccak", "external"),
        output("scheme", "keccak", "--target", "c"),
    )
    extras = with_extras()  # whose answers are the reference's
    main = """#include "mlkem512.h"
        #include "mldsa44_self_test.c"
        static uint8_t public[800], secret[1632], ct[768], sent[32] = {1}, received[32];
        int main(void) {
            int wrong = mlkem512_crypto_kem_keypair(public, secret);
            wrong |= mlkem512_crypto_kem_enc(ct, sent, public);
            wrong |= mlkem512_crypto_kem_dec(received, ct, secret);
            return wrong || __builtin_memcmp(sent, received, 32) || mldsa44_self_test(0);
        }"""
    files = [source for folder in folders for source in sources(folder)]
    passes(tmp_path, RANDOM + main, files, f"-I{kem}", f"-I{extras}")
    assert run(program("nm"), tmp_path / "main").count(" keccak_round\n") == 1


RUST = """use nttgen_mldsa44::*;
#[no_mangle]
unsafe extern "C" fn randombytes(out: *mut u8, len: usize) -> i32 {
    out.write_bytes(7, len);
    0
}
#[test]
fn works() {
    let (mut pk, mut sk, mut sig) = ([0; PK_BYTES], [0; SK_BYTES], [0; SIGNATURE_BYTES]);
    keypair(&mut pk, &mut sk).unwrap();
    sign(&mut sig, b"message", b"context", &sk).unwrap();
    verify(&sig, b"message", b"context", &pk).unwrap();
    assert_eq!(verify(&sig[1..], b"message", b"context", &pk), Err(Error::SIGNATURE));
    let mut pieces = Mu::with_pk(b"context", &pk).unwrap();
    pieces.update(b"mes");
    pieces.update(b"sage");
    let (mu, mut again) = (pieces.finish(), [0; SIGNATURE_BYTES]);
    sign_mu_derand(&mut again, &mu, &sk, &[7; 32]).unwrap();
    assert_eq!(sig, again);
    sign_prehash(&mut sig, &[1; 32], Prehash::Sha2_256, b"", &sk).unwrap();
    verify_prehash(&sig, &[1; 32], Prehash::Sha2_256, b"", &pk).unwrap();
    assert!(verify_prehash(&sig, &[1; 32], Prehash::Shake128, b"", &pk).is_err());
    assert_eq!(Mu::with_sk(&[0; 256], &sk).err(), Some(Error::CONTEXT));
}
"""


@pytest.mark.sweep
def test_the_rust_crate(tmp_path):
    crate = shutil.copytree(with_extras(), tmp_path / "generated") / "rust"
    (crate / "tests").mkdir()
    (crate / "tests/use.rs").write_text(RUST)
    printed = run(program("cargo"), "test", "-j1", "--test", "use", cwd=crate)
    assert "1 passed" in printed and "warning" not in printed
