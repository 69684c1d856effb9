"""Builds the real mlkem-native and mldsa-native for a core, and runs them in the emulator.

Both come inside the crate aws-lc-sys, which cargo fetches into its own cache.
"""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from dilithium_py import ml_dsa
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from kyber_py import ml_kem

from nttgen.generator.manifest import read_manifest
from nttgen.generator.schemes.adapters import LIBRARIES
from nttgen.verify.emulator import Machine, Run
from nttgen.verify.toolchain import find_toolchain

CRATE, VERSION = "aws-lc-sys", "0.48.0"
_SOURCES = {
    "mlkem-native": "ml_kem/mlkem/mlkem_native_bcm.c",
    "mldsa-native": "ml_dsa/mldsa/mldsa_native_bcm.c",
}
_OPERATIONS = {
    "mlkem-native": ("keypair_derand", "enc_derand", "dec"),
    "mldsa-native": ("keypair_internal", "signature_internal", "verify_internal"),
}
# Not every cross compiler has a C library.
_STRING_H = """\
#include <stddef.h>
#define memcpy __builtin_memcpy
#define memset __builtin_memset
"""


class UnavailableError(Exception):
    """The libraries' source cannot be had on this machine."""


@cache
def crate_folder(crate: str, version: str) -> Path:
    registry = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"), "registry", "src")
    pattern = f"*/{crate}-{version}"
    if not any(registry.glob(pattern)) and shutil.which("cargo"):
        subprocess.run(["cargo", "info", f"{crate}@{version}"], capture_output=True, timeout=300)
    for folder in registry.glob(pattern):
        return folder
    raise UnavailableError(f"`cargo info {crate}@{version}` did not fetch the crate")


def library_sources() -> Path:
    return crate_folder(CRATE, VERSION) / "aws-lc/crypto/fipsmodule"


def build(
    library: str,
    level: int,
    backend: Path,
    keccak: Path,
    elf: Path,
    native: bool,
    optimize: str,
    flags: Sequence[str] = (),
) -> Machine:
    """The library's three operations with our Keccak, and with our arithmetic if `native`."""
    space, manifest = LIBRARIES[library].namespace.upper(), read_manifest(backend)
    prefix = Path(manifest.header).stem
    config = {
        "PARAMETER_SET": level,
        "NAMESPACE_PREFIX": "lib",
        "NO_RANDOMIZED_API": "",
        "NO_SUPERCOP": "",
        "FIPS202_CUSTOM_HEADER": f'"{prefix}_fips202.h"',
        "FIPS202X4_CUSTOM_HEADER": f'"{prefix}_fips202.h"',
    }
    if manifest.target == "avx2":
        flags = [*flags, "-fno-ipa-stack-alignment"]  # the emulator watches every call
    else:
        config["SERIAL_FIPS202_ONLY"] = ""
    sources = [library_sources() / _SOURCES[library]]
    sources += [keccak / name for name in read_manifest(keccak).sources]
    if native:
        config |= {"USE_NATIVE_BACKEND_ARITH": "", "ARITH_BACKEND_FILE": f'"{prefix}_backend.h"'}
        sources += [backend / name for name in manifest.sources]
    lines = [f"#define {space}_CONFIG_{key} {value}\n" for key, value in config.items()]
    (elf.parent / "config.h").write_text("".join(lines))
    (elf.parent / "string.h").write_text(_STRING_H)
    flags = [*flags, f'-D{space}_CONFIG_FILE="config.h"', f"-D{space}_CHECK_APIS"]
    flags += ["-Wall", "-Werror"]
    kept = ["--gc-sections", *(f"--undefined=lib_{name}" for name in _OPERATIONS[library])]
    # GCC 12 finds no runtime for a core with Zbb, but that of the plain core serves.
    plain = find_toolchain("gnu", manifest.target.removesuffix("_zbb"))
    runtime = subprocess.check_output([*plain.linker, "-print-libgcc-file-name"], text=True)
    find_toolchain("gnu", manifest.target).build(
        sources, elf, [elf.parent, backend, keccak], optimize, flags, kept, [runtime.strip()]
    )
    return Machine(elf, manifest.target)


def flash_bytes(elf: Path) -> int:
    with elf.open("rb") as file:
        sections = ELFFile(file).iter_sections()
        return sum(each["sh_size"] for each in sections if each["sh_flags"] & SH_FLAGS.SHF_ALLOC)


def exercise(library: str, level: int, machine: Machine, seed: int = 0) -> dict[str, Run]:
    """Run each operation, and raise `AssertionError` where a byte differs from the oracle's."""
    machine.release()
    coins = [bytes([seed, number] * 16) for number in range(3)]
    script = _encapsulate if library == "mlkem-native" else _sign
    return dict(script(level, machine, coins))


def _call(machine: Machine, symbol: str, outputs: list[bytes], *inputs: bytes | int) -> Run:
    """Call a function that must succeed and write `outputs`, which are its first arguments."""
    written = [machine.place(bytes(len(output))) for output in outputs]
    read = [machine.place(x, writable=False) if isinstance(x, bytes) else x for x in inputs]
    run = machine.call(f"lib_{symbol}", *written, *read)
    assert run.value == 0 and not run.clobbered, f"{symbol} failed"
    for address, output in zip(written, outputs, strict=True):
        assert machine.read(address, len(output)) == output, f"{symbol} differs from the oracle"
    return run


def _encapsulate(level: int, machine: Machine, coins: list[bytes]) -> Iterator[tuple[str, Run]]:
    oracle = getattr(ml_kem, f"ML_KEM_{level}")
    pk, sk = oracle.key_derive(coins[0] + coins[1])
    secret, ct = oracle._encaps_internal(pk, coins[2])
    yield "keypair", _call(machine, "keypair_derand", [pk, sk], coins[0] + coins[1])
    yield "encaps", _call(machine, "enc_derand", [ct, secret], pk, coins[2])
    yield "decaps", _call(machine, "dec", [secret], ct, sk)
    extreme = b"\xff" * len(ct)
    _call(machine, "dec", [oracle.decaps(sk, extreme)], extreme, sk)


def _sign(level: int, machine: Machine, coins: list[bytes]) -> Iterator[tuple[str, Run]]:
    oracle = getattr(ml_dsa, f"ML_DSA_{level}")
    pk, sk = oracle.key_derive(coins[0])
    text, no_context = coins[1], bytes(2)
    signature = oracle._sign_internal(sk, no_context + text, coins[2])
    message = (text, len(text), no_context, len(no_context))
    yield "keypair", _call(machine, "keypair_internal", [pk, sk], coins[0])
    yield "sign", _call(machine, "signature_internal", [signature], *message, coins[2], sk, 0)
    yield "verify", _call(machine, "verify_internal", [], signature, *message, pk, 0)
