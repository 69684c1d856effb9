"""AVX2 output in a server's build, on this machine."""

import re

import pytest
from support.commands import run
from support.outputs import output
from support.servers import check_cargo, check_cmake, in_qemu, on_x86
from support.tools import program, toolchain

pytestmark = on_x86

WORDS = ("generate", "--target", "avx2", "--n", 64, "--q", 3329, "--prefix", "p", "--unroll", 1)
WORDS += ("--kernels", "ntt,invntt,basemul", "--extras", "self-test,rust")
MAIN = """\
#include <string.h>
#include "p.h"
#include "p_self_test.h"

int main(void) {
    static int16_t space[2 * P_N + 1];
    int16_t *a = space + 1, *b = a + P_N;
    if (!p_supported()) return 3;
    a[P_N - 1] = 2, b[1] = 5;
    p_ntt(a), p_ntt(b), p_basemul(a, a, b), p_invntt(a);
    return (a[0] + 10) % P_Q != 0 || p_self_test(0);
}
"""


def test_a_hardened_shared_library(tmp_path):
    folder, gcc = output(*WORDS), program("gcc")
    (tmp_path / "main.c").write_text(MAIN)
    checks = "-Wl,-z,text,-z,cet-report=error,--fatal-warnings"
    library = tmp_path / "libp.so"
    run(gcc, "-shared", "-nostdlib", checks, folder / "p.S", "-o", library)
    described = run(program("readelf"), "-Wln", library)
    assert "IBT, SHSTK" in described and re.search(r"GNU_STACK.* RW ", described)
    sources = (tmp_path / "main.c", folder / "p_self_test.c", library)
    flags = ("-O2", "-Wall", "-Wextra", "-Werror", "-fPIE", "-pie", f"-I{folder}")
    run(gcc, *flags, *sources, "-o", tmp_path / "main")
    in_qemu("Haswell", tmp_path / "main")
    for older in ("SandyBridge", "core2duo", "Haswell,-xsave"):
        in_qemu(older, tmp_path / "main", status=3)


@pytest.mark.parametrize(
    ("triple", "symbol"),
    [
        ("x86_64-apple-macos11", "_p_ntt"),
        ("x86_64-w64-mingw32", "p_ntt"),
        ("x86_64-pc-windows-msvc", "p_ntt"),
    ],
)
def test_other_object_formats(triple, symbol, tmp_path):
    folder, clang = output(*WORDS), toolchain("zig", "avx2").compiler[:4]
    flags = (f"--target={triple}", "-ffreestanding", "-Werror", f"-I{folder}")
    run(*clang, *flags, "-c", folder / "p.S", "-o", tmp_path / "p.o")
    assert f" T {symbol}\n" in run(program("llvm-nm-14"), tmp_path / "p.o")
    (tmp_path / "call.c").write_text('#include "p.h"\nvoid call(void) { p_ntt((int16_t *)64); }\n')
    assert "$64, %edi" in run(*clang, *flags, "-O2", "-S", tmp_path / "call.c", "-o", "-")


def test_cmake(tmp_path):
    check_cmake(tmp_path, output(*WORDS), "p", MAIN)


@pytest.mark.sweep
def test_rust(tmp_path):
    main = """fn main() {
        let mut a = p::Poly::ZERO;
        a.0[3] = 7;
        p::ntt(&mut a);
        p::invntt(&mut a);
        assert_eq!(a.0[3].rem_euclid(p::Q), 7);
    }"""
    check_cargo(tmp_path, output(*WORDS), main)
