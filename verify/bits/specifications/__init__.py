"""What each kind of routine must do, from the standards. Nothing here comes from the generator.

A kind takes its parameters from the manifest, and gives one claim for each way of calling it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from nttgen.generator.json_object import JsonObject
from nttgen.verify.bits.claim import Claim
from nttgen.verify.bits.specifications import (
    chacha20,
    coding,
    decomposition,
    keccak,
    polynomials,
    products,
    reconciliation,
    rounding,
    sampling,
)

KINDS: dict[str, Callable[[JsonObject], Iterable[Claim]]] = {
    "keccak_permute": keccak.permute,
    "keccak_clear": keccak.clear,
    "keccak_xor": keccak.xor,
    "keccak_extract": keccak.extract,
    "chacha20_block": chacha20.block,
    "sample_start": sampling.start,
    "sample_noise": sampling.noise,
    "sample_accept": sampling.accept,
    "pack": coding.pack,
    "pack_residues": coding.pack_residues,
    "unpack": coding.unpack,
    "exceeds": coding.exceeds,
    "compress": coding.compress,
    "decompress": coding.decompress,
    "decode": coding.decode,
    "distances": coding.distances,
    "gather": coding.gather,
    "compare": coding.compare,
    "choose": coding.choose,
    "locate": reconciliation.locate,
    "make_hint": reconciliation.make_hint,
    "follow_hint": reconciliation.follow_hint,
    "multiply_entries": products.multiply_entries,
    "multiply_column": products.multiply_column,
    "add_products": products.add_products,
    **decomposition.KINDS,
    **polynomials.KINDS,
    **rounding.KINDS,
}
