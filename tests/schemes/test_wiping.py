"""No secret outlives a call, whatever the compiler makes of the C."""

from itertools import product

import pytest
from support.schemes import write_scheme
from support.tools import ONE_OF_EACH_SET, swept, toolchain

from nttgen.verify.checks.schemes.harness import HEADER, harness_source
from nttgen.verify.checks.schemes.leakage import check_leakage, kem_trials
from nttgen.verify.reference.schemes import reference_for

NAME = "newhope512cpa"
PROTECTOR = """
uintptr_t __stack_chk_guard = 0x5AFE;
void __stack_chk_fail(void) { for (;;) {} }
"""
# Far more than any allowance, in a leaf, with a secret at its far end.
IN_A_LEAF = "    for (const uint8_t *end = in + size;"
HUGE_FRAME = (
    IN_A_LEAF,
    "volatile uint32_t huge[5000]; huge[(uintptr_t)in & 1] = load32(in);\n" + IN_A_LEAF,
)


def failures(folder, target, compiler, flags, edits=(), header_edit=None, optimized=False):
    builder = write_scheme(folder, NAME, target, edits, optimize="size", unroll=1)
    if header_edit:
        header = folder / f"{NAME}_wipe.h"
        assert header_edit[0] in header.read_text()
        header.write_text(header.read_text().replace(*header_edit))
    manifest, scheme = builder.manifest, builder.manifest.scheme
    core = "rv32im" if target == "c" else target
    (folder / "probe.h").write_text(HEADER)
    (folder / "harness.c").write_text(harness_source(manifest, False) + PROTECTOR)
    level, *flags = flags.split()
    flags += ["-include", str(folder / "probe.h"), f"-D{NAME.upper()}_DECLASSIFY=nttgen_probe"]
    kept = (scheme.keypair, scheme.encaps, scheme.decaps, "nttgen_supply", "nttgen_account")
    elf = toolchain(compiler, core).build(
        [folder / name for name in (*manifest.sources, "harness.c")],
        folder / "image.elf",
        [folder],
        level,
        flags,
        [f"--undefined={symbol}" for symbol in kept],
    )
    report = check_leakage(
        builder.load(elf, core), kem_trials(reference_for(NAME)), "test", optimized
    )
    assert any("wiped registers" in check.name for check in report.checks) == (target != "c")
    return {check.name.removesuffix(" (test)"): check.detail for check in report.failures}


QUICK = {("cortex-m4f", "gnu", "-O3 -flto"), ("cortex-m4f", "zig", "-O0 -fstack-protector-all")}
FLAGS = ("-O1", "-O3", "-Oz", "-O3 -flto", "-O0 -fstack-protector-all")
FLAGS += ("-O2 -fstack-protector-strong -fno-inline -fno-omit-frame-pointer",)


@pytest.mark.parametrize(
    ("target", "compiler", "flags"),
    swept(product((*ONE_OF_EACH_SET, "c"), ("gnu", "zig"), FLAGS), but=QUICK),
)
def test_nothing_is_left_under_any_flags(target, compiler, flags, tmp_path):
    assert not failures(tmp_path, target, compiler, flags, optimized="-O0" not in flags)


@pytest.mark.parametrize("target", ["cortex-m4f", "c"])
def test_the_wipe_follows_a_frame_of_any_size(target, tmp_path):
    found = failures(tmp_path, target, "zig", "-O1", [HUGE_FRAME], optimized=True)
    assert found.keys() == {"stack"}  # which is deeper than stated, and yet wiped


def test_a_frame_that_does_not_report_its_depth_is_found(tmp_path):
    silent = ("*in, size_t size)\n{\n    mark(depth);", "*in, size_t size)\n{")
    found = failures(tmp_path, "cortex-m4f", "zig", "-O1", [HUGE_FRAME, silent])
    assert found.keys() == {"wiped stack"}


def test_a_secret_in_a_float_register_is_found(tmp_path):
    leak = (IN_A_LEAF, '__asm__("vmov s14, %0" :: "r"(load32(in)) : "s14");\n' + IN_A_LEAF)
    forgotten = ('"vmov s14, s15, r0, r1\\n\\t"', "")
    found = failures(tmp_path, "cortex-m4f", "zig", "-O1", [leak], forgotten)
    assert found.keys() == {"wiped registers"}
    assert "s14" in found["wiped registers"]
