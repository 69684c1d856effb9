"""The constants of a KEM's C, and how much each of its routines handles in a call."""

from __future__ import annotations

from dataclasses import dataclass

from nttgen.generator.coding.products import MONTGOMERY_BITS
from nttgen.generator.contract import reverse_bits
from nttgen.generator.ir.modular import centred
from nttgen.generator.ir.target import Target
from nttgen.generator.schemes.kem.config import KemConfig
from nttgen.generator.symmetric.chacha.rows import WAYS
from nttgen.generator.symmetric.sampling.source import BYTES, WORDS, Source, keccak_source

SPAN = 256  # coefficients in a call, unless they are streamed or scattered
WIDE_BLOCK = 32  # of noise with 3 bits on each side: three lanes
GROUP = 64  # that NewHope samples from one hash
PLACE_STEP = 16  # a routine's first entry is a multiple of this
# Of noise: from one permutation, or from as many blocks as vectors make at once.
_HASH_BITS, _CIPHER_BITS = 1024, 512 * WAYS


@dataclass(frozen=True)
class Numbers:
    roots: tuple[int, ...]  # of each block's modulus, times 2^16
    places: tuple[int, ...]  # in bit-reversed order, of every PLACE_STEP-th entry
    keccak_source: Source
    noise_source: Source
    noise_count: int  # coefficients in a call
    block: int  # likewise, where they are streamed or summed across rows
    unpacked: int  # likewise
    compared: int  # bytes in each step of a comparison
    place_step: int = PLACE_STEP


def derive_numbers(config: KemConfig, target: Target) -> Numbers:
    scheme, ring = config.scheme, config.scheme.ring
    roots = (pow(ring.root, e, ring.q) << MONTGOMERY_BITS for e in ring.block_exponents)
    places = (reverse_bits(i, ring.n.bit_length() - 1) for i in range(0, ring.n, PLACE_STEP))
    hashed = keccak_source(target, config.has_lanes and config.unrolled)
    cipher = scheme.kind == "exchange"
    # NewHope holds a block for each of its rows, and reconciliation two.
    frugal = cipher or (config.streamed and scheme.kind != "mlkem")
    return Numbers(
        roots=tuple(centred(root, ring.q) for root in roots),
        places=tuple(places) if scheme.bit_reversed else (),
        keccak_source=hashed,
        noise_source=(WORDS if cipher else hashed) if config.seeded_noise else BYTES,
        noise_count=(_CIPHER_BITS if cipher else _HASH_BITS) // (2 * scheme.eta),
        block=GROUP // 2 if frugal else GROUP,
        unpacked=GROUP if config.streamed else SPAN,
        compared=8 if config.unrolled else 1,
    )
