"""Compiles the permutation, and the functions that fill and read its state."""

from __future__ import annotations

from nttgen.generator.ir.backend import Function
from nttgen.generator.ir.target import Target
from nttgen.generator.symmetric.keccak.in_place import in_place_functions
from nttgen.generator.symmetric.keccak.lanes import Transfer, clear
from nttgen.generator.symmetric.keccak.shapes import chosen_permutation


def is_interleaved(target: Target) -> bool:
    return bool(target.logic) and target.words.register_bytes == 4


def has_aligned_transfers(target: Target, optimize: str) -> bool:
    """Whether bytes move much faster at aligned addresses, so that functions come in two kinds."""
    return target.words.prefers_whole_words and optimize != "size"


def keccak_functions(
    target: Target, stem: str, optimize: str, max_bytes: int | None = None
) -> list[Function]:
    """`max_bytes` bounds the permutation."""
    if target.hash_words:
        return in_place_functions(target, stem, optimize, max_bytes)
    function = target.backend.function
    interleaved = is_interleaved(target)
    functions = [
        chosen_permutation(target, f"{stem}_permute", optimize, max_bytes),
        function(f"{stem}_clear", clear(target, rolled=optimize == "size")).stating("keccak_clear"),
    ]
    both = has_aligned_transfers(target, optimize)
    for suffix, aligned in (
        (("_bytes", False), ("_aligned", True)) if both else (("_bytes", False),)
    ):
        alignment = target.words.register_bytes if aligned else 1
        layout = {"interleaved": interleaved, "alignment": alignment}
        absorb = function(f"{stem}_xor{suffix}", Transfer(target, aligned).absorb())
        extract = function(f"{stem}_extract{suffix}", Transfer(target, aligned).extract())
        functions += [
            absorb.stating("keccak_xor", **layout),
            extract.stating("keccak_extract", **layout),
        ]
    return functions
