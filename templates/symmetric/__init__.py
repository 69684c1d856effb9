"""The files of Keccak and ChaCha20."""

from __future__ import annotations

from collections.abc import Sequence

from nttgen.generator.platform import Platform
from nttgen.generator.schemes.primitives import Primitive
from nttgen.generator.schemes.wiping import FOREIGN_BYTES, Wiping
from nttgen.generator.symmetric.chacha import definition as chacha
from nttgen.generator.symmetric.keccak import definition as keccak
from nttgen.templates.assembly import render_priced
from nttgen.templates.environment import render
from nttgen.templates.header import is_x86
from nttgen.templates.wipe import render_wipe

_HASHES = ("shake128_start", "shake256_start", "shake128", "shake256", "sha3_256", "sha3_512")


def render_primitive(
    primitive: Primitive,
    platform: Platform,
    banner: Sequence[str],
    wiping: Wiping | None = None,
    caller: str = "",
    at_once: bool = False,
) -> dict[str, str]:
    """With a `wiping` it stands alone. Otherwise it takes a scheme's gauge, which wipes for it.

    It then has only the hashes that the scheme's C, the `caller`, names. A scheme that
    absorbs every message `at_once`, and squeezes only whole lanes, gets a shorter sponge.
    """
    stem, x86 = primitive.stem, is_x86(platform.target)
    files = {
        f"{stem}.{suffix}": render(
            f"symmetric/{primitive.name}.{suffix}.j2",
            **vars(primitive),
            alone=bool(wiping),
            w=stem if wiping else primitive.prefix,
            target=platform.target,
            banner=banner,
            portable=not primitive.functions,
            x86=x86,
            abi=f"{stem.upper()}_ABI " * x86,  # heads the prototypes of assembly
            keccak=keccak,
            chacha=chacha,
            at_once=at_once,
            hashes=[name for name in _HASHES if wiping or f"{primitive.prefix}_{name}(" in caller],
        )
        for suffix in ("h", "c")
    }
    if wiping:
        files |= render_wipe(stem, wiping, banner)
    if primitive.external:
        files[f"{primitive.prefix}_sponge.h"] = render(
            "symmetric/sponge.h.j2",
            target=platform.target,
            banner=banner,
            foreign_bytes=FOREIGN_BYTES,
        )
    if primitive.functions:
        # Its own stem, since build systems name objects after their sources.
        files[f"{stem}_core.S"] = render_priced(
            primitive.functions, platform, banner, stem if wiping else None
        )
    return files
