"""Everything that a scheme's files are printed from."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from nttgen.generator.ir.backend import Function
from nttgen.generator.ir.library import Library
from nttgen.generator.ir.target import Target
from nttgen.generator.json_object import Json
from nttgen.generator.manifest import SchemeEntry, SignatureEntry
from nttgen.generator.platform import Platform
from nttgen.generator.schemes.config import SchemeConfig
from nttgen.generator.schemes.family import Family, Support
from nttgen.generator.schemes.kernels import SchemeKernels
from nttgen.generator.schemes.primitives import Primitive, compile_primitive, external_keccak
from nttgen.generator.schemes.wiping import FOREIGN_BYTES, WIPES, Wiping, plan_wiping

# The words that nested frames of C save and spill; and how many more without optimisation.
_FRAME_WORDS, _UNOPTIMIZED_WORDS = 150, 256

HASH_BYTES = 1 << 14  # the hashes are most of a scheme's time, so it takes the fastest


@dataclass(frozen=True)
class Stack:
    """What the header says that calls take. `verify` checks it; the wipe does not rest on it."""

    optimized: dict[str, int]  # by operation
    unoptimized_extra: int


@dataclass(frozen=True)
class CompiledScheme:
    family: Family
    prefix: str
    kernels: SchemeKernels
    hashes: tuple[Primitive, ...]
    support: Support
    wiping: Wiping
    stack: Stack

    @property
    def library(self) -> Library:
        return self.kernels.library

    @property
    def entry(self) -> SchemeEntry | SignatureEntry:
        config = self.family.config
        shared: Json = {
            "title": self.family.scheme.title,
            "prefix": self.prefix,
            "optimize": config.optimize,
            "short_key": config.short_key,
            "keccak": config.keccak,
            "wipes": list(WIPES),
            "stack_bytes": self.stack.optimized,
            "callers": {
                name: [{"gives": f.what, "kernel": f.kernel, "plus": list(f.range)} for f in given]
                for name, given in self.kernels.sources.items()
            },
        }
        return self.family.entry(self.prefix, shared)


def compile_scheme(
    family: Family, prefix: str, kernels: SchemeKernels, target: Target
) -> CompiledScheme:
    config = family.config
    hashes = tuple(
        external_keccak(prefix)
        if name == "keccak" and not config.has_lanes
        else compile_primitive(name, target, prefix, config.optimize, family.four_way, HASH_BYTES)
        for name in config.primitives
    )
    return assemble_scheme(family, prefix, kernels, hashes, family.support(kernels, target, prefix))


def assemble_scheme(
    family: Family,
    prefix: str,
    kernels: SchemeKernels,
    hashes: tuple[Primitive, ...],
    support: Support,
) -> CompiledScheme:
    """Adds what depends on all the assembly together."""
    library = kernels.library
    assembly = [function for found in hashes for function in found.functions]
    assembly += [*support.functions, *(k.function for k in library.kernels.values())]
    wiping = wiping_for(family.config, library.request.platform, assembly)
    frames = _FRAME_WORDS * wiping.word_bytes + wiping.overshoot
    stack = Stack(
        {operation: held + frames for operation, held in family.buffer_bytes().items()},
        _UNOPTIMIZED_WORDS * wiping.word_bytes,
    )
    return CompiledScheme(family, prefix, kernels, hashes, support, wiping, stack)


def wiping_for(config: SchemeConfig, platform: Platform, assembly: Iterable[Function]) -> Wiping:
    foreign_bytes = FOREIGN_BYTES * (config.direct_noise or not config.has_lanes)
    wiping = plan_wiping(platform, assembly, foreign_bytes)
    return replace(wiping, small=config.bounded or not config.unrolled)
