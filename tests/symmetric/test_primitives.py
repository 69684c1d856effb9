"""`nttgen scheme keccak|chacha20`: right on every core, fast, and refused when broken."""

import re
import shutil

import figures
import pytest
from support.commands import invoke
from support.folders import edit_manifest
from support.outputs import output
from support.tools import ASSEMBLY_TARGETS, referee, swept, toolchain

from nttgen.driver.explore.peers import best_peer
from nttgen.generator.ir.tradeoff import KNEE
from nttgen.generator.manifest import read_manifest
from nttgen.verify.folder import prove_folder, verify_folder

NAMES = ("keccak", "chacha20")
SPREAD = ("cortex-m0", "cortex-m3", "cortex-m4f", "rv32im", "mips64")
EVERY = swept(ASSEMBLY_TARGETS, but=SPREAD)
RECORDED = figures.read()


def generated(name, target, *options):
    return output("scheme", name, "--target", target, *options)


def core_function(folder):
    """The symbol and the costs of the permutation or the block function."""
    return next(iter(read_manifest(folder).extra["primitive"]["functions"].items()))


def check(folder, tools="zig"):
    report = verify_folder(folder, tools)
    assert report.passed, report.failures
    return report


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("target", EVERY)
def test_is_right_and_faster_than_the_best_peer(name, target):
    folder = generated(name, target)
    recorded = RECORDED["primitive", target, name, "speed"][name]
    symbol, stated = core_function(folder)
    measured = check(folder).figures[symbol.removeprefix(f"{name}_")]
    assert measured["cycles"] == stated["cycles"] <= KNEE * recorded.cycles
    assert measured["stack_bytes"] == stated["stack_bytes"]
    assert stated["code_bytes"] + stated["table_bytes"] <= 8192
    if peer := best_peer(target, None, name):
        assert measured["cycles"] < 0.92 * peer.cycles


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("target", SPREAD)
def test_the_referee_counts_the_same_cycles(name, target, tmp_path):
    toolchain("gnu", target)
    folder, core = generated(name, target), target.removesuffix("f")
    symbol, stated = core_function(folder)
    elf = referee().link([folder / f"{name}_core.S"], core, tmp_path / "a.elf")
    machine = referee().Machine(elf, core)
    run = machine.call(symbol, machine.alloc(bytes(200), 8), machine.alloc(bytes(64), 8))
    assert (run.cycles, run.clobbered) == (stated["cycles"], ())


@pytest.mark.parametrize("name", NAMES)
def test_portable_c(name):
    check(generated(name, "c"))


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("cortex-m4", ("--optimize", "stack", "--reserve", "r9,r10", "--pic", "--execute-only")),
        ("cortex-m0", ("--optimize", "size", "--reserve", "r7,r9", "--pic", "--prefix", "fips")),
        ("rv32im", ("--optimize", "size", "--registers", "9", "--pic", "--reserve", "t0,t2,t6")),
    ],
)
@pytest.mark.parametrize("name", NAMES)
def test_platform_options(name, target, options):
    check(generated(name, target, *options))


@pytest.mark.parametrize("target", swept(SPREAD, but=["cortex-m3"]))
def test_a_table_that_is_found_relative_to_the_code_is_proved(target):
    folder = generated("keccak", target, "--optimize", "size", "--pic")
    assert not prove_folder(folder).failures


def test_a_table_whose_address_is_built_from_four_pieces_is_proved():
    folder = generated("keccak", "mips64", "--optimize", "size", "--registers", "14")
    assert "%highest" in (folder / "keccak_core.S").read_text()
    assert not prove_folder(folder).failures


@pytest.mark.sweep
@pytest.mark.parametrize("options", [("--pic",), ("--registers", "7"), ("--registers", "11")])
@pytest.mark.parametrize("optimize", ["speed", "size", "stack"])
@pytest.mark.parametrize("target", SPREAD)
@pytest.mark.parametrize("name", NAMES)
def test_every_objective_under_gnu_tools(name, target, optimize, options):
    toolchain("gnu", target)
    check(folder := generated(name, target, "--optimize", optimize, *options), "gnu")
    assert not prove_folder(folder, "gnu").failures


def test_objectives_trade_what_they_say():
    speed, size, stack = (
        core_function(generated("keccak", "cortex-m4f", *options))[1]
        for options in ((), ("--optimize", "size"), ("--optimize", "stack"))
    )
    assert size["code_bytes"] < 0.4 * speed["code_bytes"]
    assert stack["stack_bytes"] <= 96
    assert stack["cycles"] < best_peer("cortex-m4f", None, "keccak").cycles


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("cortex-m0", ("--registers", "6")),
        ("cortex-m0", ("--reserve", "r7,r11")),
        ("cortex-m3", ("--registers", "6", "--optimize", "stack")),
    ],
)
def test_keccak_falls_back_to_what_fits(target, options):
    check(generated("keccak", target, *options))


def test_too_few_registers_are_refused(tmp_path):
    words = ("scheme", "keccak", "--target", "rv32im", "--registers", 4, "-o", tmp_path / "out")
    assert "need 6 registers" in invoke(*words, status=2).output
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "target", "file", "pattern", "replacement", "failing"),
    [
        ("keccak", "cortex-m3", "keccak_core.S", r"ror #22", "ror #23", "result"),
        (
            "chacha20",
            "rv32im",
            "chacha20.c",
            r"SCRUBBED\(ciph",
            "gauge depth[1] = {0}; (ciph",
            "wipe",
        ),
        ("chacha20", "c", "chacha20.c", r"words\[3\]\+\+", "words[13]++", "result"),
        ("keccak", "c", "keccak.c", r"if \(!state->squeezing\)", "if (domain)", "result"),
        ("keccak", "c", "keccak.c", r"<< 63", "<< 62", "result"),
        (
            "chacha20",
            "c",
            "chacha20.c",
            r"length >= 4; left",
            "length && (length = length < 4 ? 4 : length); left",
            "memory",
        ),
        (
            "chacha20",
            "rv32im",
            "chacha20_core.S",
            r"\n    ret",
            "\nli s11, 0\nret",
            "saved registers",
        ),
        ("chacha20", "rv32im", "chacha20_core.S", r"(lpad.*\n.*)", r"\1\nsw a0, 64(a0)", "memory"),
        (
            "chacha20",
            "rv32im",
            "chacha20_core.S",
            r"(lpad.*\n.*)",
            r"\1\nlw t0, 16(a1); beqz t0, 5f; nop; 5:",
            "constant time",
        ),
        ("chacha20", "rv32im", "manifest.json", r"(table_bytes.*\n.*: )\d+", r"\g<1>8", "stack"),
    ],
)
def test_verify_refuses_an_edit(name, target, file, pattern, replacement, failing, tmp_path):
    folder = shutil.copytree(generated(name, target), tmp_path / "edited")
    text, edits = re.subn(pattern, replacement, (folder / file).read_text(), count=1)
    assert edits
    (folder / file).write_text(text)
    assert {check.name for check in verify_folder(folder).failures} == {failing}


def test_verify_refuses_a_false_claim_of_position_independence(tmp_path):
    folder = shutil.copytree(generated("keccak", "cortex-m4"), tmp_path / "edited")
    manifest = folder / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"pic": false', '"pic": true'))
    assert [check.name for check in verify_folder(folder).failures] == ["position independence"]


def test_a_manifest_without_its_primitive_is_refused(tmp_path):
    folder = shutil.copytree(generated("chacha20", "c"), tmp_path / "edited")
    edit_manifest(folder, lambda manifest: manifest["primitive"].update(functions=3))
    assert "no primitive" in invoke("verify", folder, status=2).output
