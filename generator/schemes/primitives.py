"""Keccak and ChaCha20, for a scheme or alone."""

from __future__ import annotations

from dataclasses import dataclass

from nttgen.generator.errors import RequestError
from nttgen.generator.ir.backend import Function
from nttgen.generator.ir.target import Target
from nttgen.generator.json_object import Json
from nttgen.generator.schemes.wiping import WIPES
from nttgen.generator.symmetric.chacha.build import chacha20_functions
from nttgen.generator.symmetric.keccak.build import (
    has_aligned_transfers,
    is_interleaved,
    keccak_functions,
)
from nttgen.generator.symmetric.keccak.in_place import WAYS, permutation

PRIMITIVES = {"keccak": keccak_functions, "chacha20": chacha20_functions}
_COSTS = ("cycles", "code_bytes", "table_bytes", "stack_bytes")


@dataclass(frozen=True)
class Primitive:
    name: str
    prefix: str
    stem: str  # starts the names of files, and of every symbol but the four hashes
    functions: tuple[Function, ...]  # those in assembly
    interleaved: bool = False
    dispatches: bool = False  # on the alignment of bytes
    external: bool = False  # the sponge is linked from elsewhere
    four_way: bool = False  # it also permutes four states at once

    @property
    def entry(self) -> Json:
        """What the manifest says of it, when it stands alone."""
        costs = {f.symbol: {key: getattr(f.cost, key) for key in _COSTS} for f in self.functions}
        names = {"name": self.name, "prefix": self.prefix, "stem": self.stem}
        return {**names, "functions": costs, "wipes": list(WIPES)}


def external_keccak(prefix: str) -> Primitive:
    if prefix == "keccak":
        raise RequestError(
            "the external sponge has the prefix keccak; any other --prefix would work"
        )
    return Primitive("keccak", prefix, f"{prefix}_keccak", (), external=True)


def compile_primitive(
    name: str,
    target: Target,
    prefix: str,
    optimize: str = "speed",
    four_way: bool = True,
    max_bytes: int | None = None,
) -> Primitive:
    """`four_way` holds only for Keccak, and where the target has the vectors for it.

    `max_bytes` bounds the rounds, and asks for the fastest within them.
    """
    stem, functions = prefix if prefix == name else f"{prefix}_{name}", []
    if target.logic or target.hash_words:
        functions = PRIMITIVES[name](target, stem, optimize, max_bytes)
    if four_way := four_way and name == "keccak" and (WAYS, 64) in target.hash_words:
        functions.append(permutation(target, f"{stem}_permute{WAYS}", WAYS, optimize))
    layout = is_interleaved(target), has_aligned_transfers(target, optimize)
    return Primitive(name, prefix, stem, tuple(functions), *layout, four_way=four_way)
