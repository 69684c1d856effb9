"""Each example, built by its one command and booted in QEMU."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from support.commands import run
from support.outputs import pinned
from support.tools import ROOT, program, swept

ARM = ("arm-none-eabi-gcc", "qemu-system-arm")
EXAMPLES = {
    "exchange-m0": (ARM, "board as B: the keys agree"),
    "bootloader-m0": (ARM, "with a flipped bit: bootloader: refused"),
    "mlkem-m4": ((*ARM, "cmake"), "the secrets agree"),
    "multiply-rv32": (("riscv64-unknown-elf-gcc", "qemu-system-riscv32"), "the products agree"),
    "multiply-mips64": (("mips64-linux-gnuabi64-gcc", "qemu-mips64"), "the products agree"),
    "multiply-m33": (ARM, "the products agree"),
    "multiply-m7": (ARM, "the products agree"),
    "multiply-rv32zbb": (("riscv64-unknown-elf-gcc", "qemu-system-riscv32"), "the products agree"),
    "multiply-rv64": (("riscv64-unknown-elf-gcc", "qemu-system-riscv64"), "the products agree"),
}
SWEPT = ("multiply-m7", "multiply-rv32zbb")  # a relative of each runs by default
MERGES = dict(
    zip(
        EXAMPLES,
        ("2+2+2+2+2", "2+2+2+2", "2+2+3", "2+3+3", "3+3+2+2", "2+3+3", "3+3+3", "3+3+3", "2+3+3"),
        strict=True,
    )
)


def make(examples, name, flags, status=0):
    for tool in ("make", *EXAMPLES[name][0]):
        program(tool)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    words = ("make", "-C", examples / name, f"NTTGEN_FLAGS={flags}")
    return run(*words, status=status, env=os.environ | {"PATH": path})


@pytest.fixture
def examples(tmp_path):
    return shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=lambda *_: ["build"])


@pytest.mark.parametrize("quick", [True, pytest.param(False, marks=pytest.mark.sweep)])
@pytest.mark.parametrize("name", swept(EXAMPLES, but=EXAMPLES.keys() - SWEPT))
def test_the_example_boots_and_agrees(examples, name, quick):
    flags = " ".join(["--no-check", *pinned(MERGES[name])]) if quick else ""
    printed = make(examples, name, flags)
    assert EXAMPLES[name][1] in printed
    assert "warning:" not in printed.lower()
    if name.startswith("multiply"):
        source = examples / "common/multiply.c"
        source.write_text(source.read_text().replace("poly_ntt(b.coeffs);", ""))
        assert "the products differ" in make(examples, name, flags, status=None)
