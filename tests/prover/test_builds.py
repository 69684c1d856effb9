"""A verdict holds for every build of a folder, and for what its header tells callers."""

import re
import shutil

import pytest
from support.commands import invoke
from support.folders import edit_manifest
from support.outputs import output, pinned
from support.plain_kernels import add_folder
from support.tools import toolchain

from nttgen.verify.folder import prove_folder, verify_folder

M0, M4, RV, MIPS = "cortex-m0", "cortex-m4", "rv32im", "mips64"
BOTH = (prove_folder, verify_folder)


def generated(folder, target, *options, kernels="ntt"):
    """A transform whose loops read tables."""
    ring = f"--n 16 --q 97 --prefix p --kernels {kernels} --target {target}".split()
    return shutil.copytree(output("generate", *ring, *pinned("2+2"), *options), folder / "p")


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(), flags=re.MULTILINE)
    assert count
    path.write_text(text)


def refusal(folder, check=prove_folder):
    return "\n".join(f"{each.name}: {each.detail}" for each in check(folder).failures)


@pytest.mark.parametrize(
    ("target", "option", "tools"),
    [
        (M0, "--pic", "gnu"),
        (M0, "--execute-only", "gnu"),
        (M4, "--pic", "zig"),
        (RV, "--pic", "gnu"),
        (MIPS, "--pic", "gnu"),
    ],
)
def test_each_way_to_address_a_table_is_followed(target, option, tools, tmp_path):
    toolchain(tools, target)
    report = prove_folder(generated(tmp_path, target, option), tools)
    assert report.passed, report.failures


TABLE = r"(\.section \.rodata\S+), \"a\", %progbits\n +\.balign \d+"
LAST_ROW = r"^( +\.long.*\n(?: +\.(?:short|byte).*\n)*) +\.size .*"
LINKS = [
    (M4, r"\.type +p_ntt,.*", "", "no Thumb function"),
    (RV, r"\.globl", ".weak", "p_ntt is weak"),
    (M0, TABLE, r'\1, "a"', "unaligned"),
    (MIPS, TABLE, r'\1, "aw"\n.balign 8', "writable"),
    (RV, r"\.rodata\.", ".data.", "writable"),
    (RV, LAST_ROW, r'.section .rodata.rest, "a"\n\1', "outside"),
    (
        M4,
        r"^ +\.size +p_ntt,.*|(^ +(?:pop.*pc|bx ).*)",
        r'.section .text.rest, "ax"\n\1',
        "runs on",
    ),
]


@pytest.mark.parametrize(("target", "pattern", "replacement", "words"), LINKS)
def test_what_is_right_only_in_one_link_is_refused(target, pattern, replacement, words, tmp_path):
    folder = generated(tmp_path, target)
    edit(
        folder / "p.S",
        r"^ +\.cfi.*|" + pattern,
        lambda m: "" if ".cfi" in m[0] else m.expand(replacement),
    )
    for check in BOTH:
        assert words in refusal(folder, check)


ONE = '.pushsection .rodata.one, "{}"; .balign 4; {}; one: .word 0; .popsection; '
FAR = '.pushsection .text.far, "ax"; .balign 4; .type far, %function; far: bx lr; .popsection; '
ADDRESSES = [
    # The target, code before the loop, code that adds what it found, and words of the refusal.
    (M4, ONE.format("a", "") + "ldr r3, =one; ldr r12, [r3]", "add r4, r12", ""),
    (M4, ONE.format("a", ".weak one") + "ldr r3, =one; ldr r12, [r3]", "", "one is weak"),
    (M4, ONE.format("a", "") + "movw r3, :lower16:one; movt r3, 0x1000; ldr r3, [r3]", "", "fixed"),
    (M4, ONE.format("a", "") + "ldr r3, =one; lsr r12, r3, #31", "add r4, r12", "result"),
    (M4, "ldr r3, =0x10000044; ldr r3, [r3]", "", "no constant"),
    (M4, FAR + "mov r3, lr; bl far; mov lr, r3", "", ""),
    (M4, FAR + "mov r12, lr; bl far; mov lr, r12", "", "not a constant"),
    (RV, ONE.format("a", "") + "lui a6, %hi(one); lw a6, %lo(one)(a6)", "add a4, a4, a6", ""),
    (RV, ONE.format("a", "") + "lui a6, %hi(one); lw a6, %lo(one + 4)(a6)", "", "fixed"),
    (
        RV,
        "mv a6, ra; call far; mv ra, a6; " + FAR.replace("bx lr", "ret"),
        "",
        "",
    ),
    (MIPS, ONE.format("a", "") + "lui $10, %hi(one); lw $10, %lo(one)($10)", "", "fixed"),
]


@pytest.mark.parametrize(("target", "before", "inside", "words"), ADDRESSES)
def test_an_address_is_known_only_within_its_section(target, before, inside, words, tmp_path):
    found = refusal(add_folder(tmp_path, target, before, inside))
    assert words in found and bool(found) == bool(words)


@pytest.mark.parametrize(
    ("target", "before", "inside", "words"),
    [
        (M0, "", "strh r4, [r0, r3]; subs r4, r5; ldrsh r5, [r2, r3]; adds r4, r5", "r = b"),
        (RV, "addi sp, sp, -8; sw a0, 0(sp); addi sp, sp, 8", "", "no multiple of 16"),
        (M0, "push {r0}; pop {r0}", "", "uses 12 bytes"),
        (M4, "", "ldrex r5, [r1]", "instructions"),
        (M4, "wfe", "", "instructions"),
        (MIPS, "rdhwr $3, $29", "", "instructions"),
    ],
)
def test_faults_beside_the_arithmetic_fail_both(target, before, inside, words, tmp_path):
    for check in BOTH:
        assert words in refusal(add_folder(tmp_path, target, before, inside), check)


@pytest.mark.parametrize(
    ("lines", "hidden"),
    [
        ("#ifdef __OPTIMIZE_SIZE__\nret\n#endif", True),
        ("#ifndef NDEBUG\n#else\nret\n#endif", True),
        ("#if 0\n#elif FAST\nret\n#endif", True),
        ("/* */ %: if\\\ndef FAST\nret\n#endif", True),
        ("#define SLOW FAST\n#if SLOW\nret\n#endif", True),
        ("#if 0\n#define FAST 0\n#endif\n#if FAST\nret\n#endif", True),
        ('#ifdef FAST\n.section .note.GNU-stack, ""\n#endif', True),
        (".ifdef FAST; ret; .endif", True),
        ("li a6, __clang_major__", True),
        ("#include <stdbool.h>", True),
        ('#if 0\nret\n#endif\n#include "k.h"\n#if K_N == 16\nnop\n#endif', False),
        ('#ifdef FAST\n#error "no"\n#endif\n/*\n#ifdef FAST */ nop\n.if 1; nop; .endif', False),
    ],
)
def test_no_line_may_depend_on_the_build(lines, hidden, tmp_path):
    found = refusal(add_folder(tmp_path, RV, lines))
    assert bool(found) == hidden
    assert not hidden or re.match(r"same in every build: k\.S:\d", found)


@pytest.mark.parametrize(
    ("pattern", "replacement", "words"),
    [
        ("K_Q 97", "K_Q 193", "K_Q must be 97"),
        (r"K_ADD_STACK_BYTES \d+", "K_ADD_STACK_BYTES 4", "STACK_BYTES must be 0"),
        ("typedef int16_t", "typedef uint16_t", "k_coeff must be int16_t"),
        (r"aligned\(K_ALIGNMENT\)", "aligned(2)", "must align"),
        (r"coeffs\[K_N\]", "coeffs[8]", "k_poly must hold 16"),
        (r"int16_t \*r", "int32_t *r", "k_add must be void"),
        (r"^(void k_add.*);", r'\1 __asm__("k_sub");', "does not reach"),
        (r"^(void k_add.*);", r"\1 __attribute__((const));", "may not reach"),
        ("^#define K_N 16", "#ifndef K_N\n#define K_N 16\n#endif", "another build may differ"),
        ("^(void k_add.*)", r"\1\n#ifdef FAST\n#define k_add k_sub\n#endif", "is a macro"),
        ("^(void k_add.*)", r"\1\nvoid k_sub(void);", "no contract for k_sub"),
        (r"- 8\^", "- 18^", "the manifest has 8"),
        ("K_N 16", "K_N (0x8 * 2) /* so */\n#define K_MINE 1", ""),
    ],
)
def test_the_header_must_agree_with_the_manifest(pattern, replacement, words, tmp_path):
    edit(add_folder(tmp_path, RV) / "k.h", pattern, replacement)
    found = refusal(tmp_path)
    assert words in found and bool(found) == bool(words)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda kernels: kernels.pop("ntt"), "no contract for p_ntt"),
        (lambda kernels: kernels["ntt"].update(kernels["reduce"]), "the operation reduce"),
        (lambda kernels: kernels["ntt"].update(factor=97), "the factor 0"),
    ],
)
def test_the_manifest_must_give_each_kernel_its_contract(change, words, tmp_path):
    folder = generated(tmp_path, RV, kernels="ntt,reduce")
    edit_manifest(folder, lambda manifest: change(manifest["kernels"]))
    for check in BOTH:
        assert words in refusal(folder, check)


@pytest.mark.parametrize("name", ["manifest.json", "k.S", "k.h"])
def test_a_huge_file_is_refused_unread(name, tmp_path):
    with (add_folder(tmp_path, RV) / name).open("ab") as file:
        file.truncate(1 << 32)
    for command in ("prove", "verify"):
        assert "MiB" in invoke(command, tmp_path, status=2).stderr


@pytest.mark.parametrize(
    ("name", "pattern", "replacement", "words"),
    [
        ("mlkem512.h", "CIPHERTEXTBYTES 768", "CIPHERTEXTBYTES 736", "must be 768"),
        ("mlkem512_poly.h", "POLY_N 256", "POLY_N 128", "must be 256"),
        ("mlkem512_keccak_core.S", r"\.type +mlkem512_keccak_clear.*", "", "no Thumb function"),
    ],
)
@pytest.mark.sweep
def test_a_scheme_is_held_to_the_same(name, pattern, replacement, words, tmp_path):
    made = output("scheme", "mlkem512", "--target", M4, "--optimize", "size")
    edit(shutil.copytree(made, tmp_path / "s") / name, pattern, replacement)
    assert words in refusal(tmp_path / "s")
