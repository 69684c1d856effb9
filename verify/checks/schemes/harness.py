"""The C that stands in for a platform: a random source that replays bytes, and two probes."""

from __future__ import annotations

from pathlib import Path

from nttgen.generator.manifest import Manifest

MOST_REQUESTS = 4  # whose sizes are kept
SPONGE = Path(__file__).with_name("sponge.c")
SPONGE_STACK_BYTES = 1200  # the most that it takes

HEADER = """\
#ifndef __ASSEMBLER__
#include <stddef.h>
#include <stdint.h>
void nttgen_probe(uint8_t *value, size_t size);
#endif
"""

_PLATFORM = f"""\
static const uint8_t *stream;
static uint8_t *probe;
static uint32_t left, requests, sizes[{MOST_REQUESTS}], strays, played;

void nttgen_supply(const uint8_t *bytes, size_t size, uint8_t *given) {{
    stream = bytes, left = (uint32_t)size, probe = given, played = 1;
    requests = strays = 0;
}}

/* Little-endian words: bytes left, kernels whose input strayed, requests, and their first sizes. */
void nttgen_account(uint8_t *out) {{
    for (unsigned i = 0; i < 4 * (3 + {MOST_REQUESTS}); i++) {{
        unsigned k = i >> 2;
        uint32_t word = k == 0 ? left : k == 1 ? strays : k == 2 ? requests : sizes[k - 3];
        out[i] = (uint8_t)(word >> 8 * (i & 3));
    }}
}}

int randombytes(uint8_t *out, size_t size) {{
    if (size > left) return 1;
    if (requests < {MOST_REQUESTS}) sizes[requests] = (uint32_t)size;
    requests++, left -= (uint32_t)size;
    const uint8_t *in = stream;
    stream += size;
    while (size--) *out++ = *in++;
    return 0;
}}
"""

# Of what a KEM reveals, only its public seed may steer it. The probe replaces that.
PUBLIC_SEED = bytes(range(32))
_FIXED_SEED = f"""
void nttgen_probe(uint8_t *value, size_t size) {{
    for (size_t i = 0; probe && size == {len(PUBLIC_SEED)} && i < size; i++) value[i] = probe[i];
}}
"""
# A signature reveals much more. The probe is a tape that records it all or, if its first byte is
# 255, plays it back. Both take the same path.
_TAPE = """
void nttgen_probe(uint8_t *value, size_t size) {
    for (size_t i = 0; probe && i < size; i++, played++)
        probe[played] = value[i] ^= probe[0] & (value[i] ^ probe[played]);
}
"""

_WATCH = """
static void watch(const {type} *a, unsigned count, int32_t lo, int32_t hi, unsigned kernel) {{
    for (unsigned i = 0; i < count; i++)
        if (a[i] < lo || a[i] > hi) strays |= 1u << kernel;
}}
"""


def needs_sponge(manifest: Manifest) -> bool:
    return bool(manifest.whole and manifest.whole.extra.get("keccak") == "external")


def harness_source(manifest: Manifest, watched: bool) -> str:
    """If `watched`, it has the linker's `--wrap` functions, which check each kernel's input."""
    text = HEADER + _PLATFORM + (_TAPE if manifest.signature else _FIXED_SEED)
    if not (watched and manifest.ring and manifest.kernels):
        return text
    kind = f"int{8 * manifest.ring.coefficient_bytes}_t"
    text += _WATCH.format(type=kind)
    for number, entry in enumerate(manifest.kernels.values()):
        contract = entry.contract
        read = {name: contract.input_range for name in contract.parameters if name != "r"}
        if contract.operation == "basemul_acc":
            read["r"] = contract.output_range
        head = f"{contract.symbol}({', '.join(f'{kind} *{n}' for n in contract.parameters)})"
        text += f"\nvoid __real_{head};\nvoid __wrap_{head} {{\n"
        for name, (lo, hi) in read.items():
            count = (contract.length or manifest.ring.n) * contract.polynomials(name)
            text += f"    watch({name}, {count}, {lo}, {hi}, {number});\n"
        text += f"    __real_{contract.symbol}({', '.join(contract.parameters)});\n}}\n"
    return text
