"""Measures ML-DSA in the cycle model, and the reference C on the same inputs.

./run python benchmarks/signatures.py TARGET SCHEME [OBJECTIVE]

The reference is PQClean's `clean` code with its own Keccak, from the crate pqcrypto-mldsa.
"""

from __future__ import annotations

import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from figures import Case, Figures, Recorded, select
from native_libraries import crate_folder
from page import Tables, table
from schemes import peer_of

from nttgen.driver.options.commands import SchemeOptions
from nttgen.driver.scheme import make_scheme
from nttgen.generator.manifest import Manifest, SignatureEntry
from nttgen.generator.schemes.signature.parameters import SIGNATURES
from nttgen.verify.checks.schemes.costs import Costs
from nttgen.verify.checks.schemes.harness import harness_source
from nttgen.verify.checks.schemes.party import Builder, EmulatedParty, Party
from nttgen.verify.checks.signatures.costs import signature_costs
from nttgen.verify.checks.signatures.signer import Signer
from nttgen.verify.image import Image
from nttgen.verify.reference.signatures import signature_reference
from nttgen.verify.toolchain import Toolchain, find_toolchain

OPERATIONS = ("keypair", "sign", "verify")
KEYS = 10
# Not every cross compiler has a C library. The reference's sponges come from malloc, last in and
# first out.
_HEADERS = {
    "string.h": "#include <stddef.h>\n#define memcpy __builtin_memcpy\n",
    "stdlib.h": """#include <stdint.h>
        static uint64_t pool[4][26], *pool_next = pool[0];
        #define malloc(size) ((pool_next += 26) - 26)
        #define free(pointer) (pool_next = (pointer))
        #define exit(status) __builtin_unreachable()
        """,
    "randombytes.h": "int randombytes(uint8_t *out, size_t size);\n",
}


def _level(optimize: str) -> str:
    return "-Os" if optimize == "size" else "-O3"


def linked_bytes(
    folder: Path, manifest: Manifest, tools: Toolchain, level: str, symbol: str
) -> int:
    """The code and tables that --gc-sections keeps for one function."""
    options = ["--gc-sections", "--defsym=randombytes=0x10000001", "-e", symbol]
    sources = [folder / name for name in manifest.sources]
    elf = tools.build(sources, folder / "kept.elf", [folder], level, options=options)
    return sum(len(segment.data) for segment in Image(elf).segments)


def _costs(party: Party) -> dict[str, Costs]:
    """Key generation varies by a few blocks of Keccak; beside pqm4's means, it is a mean too."""
    costs = signature_costs(party, signature_reference(party.manifest.signature))
    if party.manifest.target == "cortex-m4f":
        runs = (Signer(party).keypair(bytes([n] * 32)).run for n in range(KEYS))
        costs["keypair"] = costs["keypair"]._replace(cycles=sum(r.cycles for r in runs) // KEYS)
    return costs


def measure(target: str, scheme: str, optimize: str = "speed") -> dict[str, Figures]:
    """With the C compiled by GCC. Under `size`, bytes are of each operation linked alone."""
    made = make_scheme(scheme, SchemeOptions({"target": target, "optimize": optimize}))
    tools, level = find_toolchain("gnu", target), _level(optimize)
    with made.staged() as folder:
        party = Builder(folder, made.manifest, folder).build(tools, level)
        costs = _costs(party)
        sizes = _sizes(folder, made.manifest, tools, level) if optimize == "size" else {}
    return {n: Figures(c.cycles, sizes.get(n), c.stack_bytes) for n, c in costs.items()}


def _sizes(folder: Path, manifest: Manifest, tools: Toolchain, level: str) -> dict[str, int]:
    symbols = vars(manifest.signature)
    return {
        name: linked_bytes(folder, manifest, tools, level, symbols[name]) for name in OPERATIONS
    }


def measure_reference(target: str, scheme: str, optimize: str = "speed") -> dict[str, Figures]:
    pqclean = crate_folder("pqcrypto-mldsa", "0.1.2") / "pqclean"
    clean = pqclean / f"crypto_sign/ml-dsa-{scheme[-2:]}/clean"
    start = f"PQCLEAN_{scheme.upper()}_CLEAN_crypto_sign_"
    symbols = (start + end for end in ("keypair", "signature_ctx", "verify_ctx"))
    entry = SignatureEntry(scheme, *symbols, *SIGNATURES[scheme].sizes.values())
    manifest = Manifest(target, "", (), "", signature=entry)
    with TemporaryDirectory() as name:
        scratch = Path(name)
        for file, text in (_HEADERS | {"harness.c": harness_source(manifest, False)}).items():
            (scratch / file).write_text(text)
        sources = [*sorted(clean.glob("*.c")), pqclean / "common/fips202.c", scratch / "harness.c"]
        include = [scratch, pqclean / "common"]
        elf = find_toolchain("gnu", target).build(
            sources, scratch / "clean.elf", include, _level(optimize), libraries=["-lgcc"]
        )
        costs = _costs(EmulatedParty(manifest, elf, target))
    return {name: Figures(each.cycles, None, each.stack_bytes) for name, each in costs.items()}


def tables(recorded: Recorded) -> Tables:
    against_pqm4, against_c, sizes = [], [], []
    for optimize, name in product(("speed", "stack"), SIGNATURES):
        ours = recorded[Case("signature", "cortex-m4f", name, optimize)]
        peer = peer_of("cortex-m4f", name, optimize)
        for (operation, own), cycles, stack in zip(
            ours.items(), peer.cycles, peer.stack, strict=True
        ):
            row = own.cycles, cycles, own.cycles / cycles, own.stack, stack
            against_pqm4.append((name, optimize, operation, *row))
    for case, theirs in select(recorded, "reference").items():
        ours = recorded[case._replace(kind="signature")]
        cells = ((own.cycles, f"{theirs[n].cycles / own.cycles:.1f}×") for n, own in ours.items())
        against_c.append((case.target, *(cell for pair in cells for cell in pair)))
    for case, ours in select(recorded, "signature", "size").items():
        verify = ours["verify"]
        rest = ours["keypair"].bytes, ours["sign"].bytes
        sizes.append((case.subject, case.target, verify.bytes, verify.stack, verify.cycles, *rest))
    return {
        "pqm4": table(
            "Scheme, Optimize, Operation, Cycles, pqm4, Ratio, Stack, pqm4", against_pqm4
        ),
        "reference": table(
            "Target, keypair, Speed-up, sign, Speed-up, verify, Speed-up", against_c
        ),
        "verifier": table(
            "Scheme, Target, verify: bytes, Stack, Cycles, keypair: bytes, sign: bytes", sizes
        ),
    }


if __name__ == "__main__":
    for operation, found in measure(*sys.argv[1:]).items():
        print(f"{operation}: {found.cycles:,} cycles, {found.stack:,} bytes of stack")
