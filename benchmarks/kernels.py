"""Measures the three kernels of a product, and Keccak or ChaCha20.

A case is built for `speed` (the fastest within 8 KiB), for `size`, within the bytes of its `peer`,
or by `default`, with no option at all.
"""

from __future__ import annotations

from dataclasses import replace

from figures import Figures

from nttgen.driver.explore.peers import PRODUCT, best_peer
from nttgen.driver.generate import compile_request
from nttgen.driver.options.commands import GenerateOptions
from nttgen.driver.options.requests import build_request
from nttgen.driver.output.outputs import library_output
from nttgen.generator.errors import TooLargeError
from nttgen.generator.ir.library import Kernel, Library
from nttgen.generator.pipeline import compile_library
from nttgen.generator.platform import Platform
from nttgen.generator.request import DEFAULT_MAX_BYTES, Request
from nttgen.generator.schemes.primitives import compile_primitive
from nttgen.targets.registry import target_for
from nttgen.verify.folder import prove_folder, verify_folder

_KERNELS = tuple(dict.fromkeys(PRODUCT))


def compile_product(
    target: str, preset: str, optimize: str = "speed", contract: str = "lazy", tune: str = "generic"
) -> Library:
    """As `nttgen generate` compiles them; but for `default` lazily, like the peers."""
    options = {"target": target, "preset": preset, "tune": tune}
    request = replace(build_request(GenerateOptions(options)), kernels=_KERNELS)
    if optimize == "default":
        return compile_request(request)
    request = replace(request, contract=contract)
    if optimize == "peer":
        return _within_peers(request)
    if optimize == "size":
        return compile_request(replace(request, optimize="size"))
    return compile_request(replace(request, max_bytes=request.byte_limit))


def _within_peers(request: Request) -> Library:
    """Each transform within its peer's bytes, and basemul within its own and ntt's rest."""
    target, ring = request.platform.target, request.ring
    room = {name: best_peer(target, ring, name).bytes for name in _KERNELS}
    ntt = _within(request, "ntt", room["ntt"])
    left = room["basemul"] + max(0, room["ntt"] - ntt.function.cost.bytes)
    request = replace(request, transformed_range=ntt.contract.output_range)
    basemul = _within(request, "basemul", left)
    inverse = replace(request, product_factor=basemul.contract.factor)
    kernels = {"ntt": ntt, "basemul": basemul, "invntt": _within(inverse, "invntt", room["invntt"])}
    return Library(request, kernels, request.contract)


def _within(request: Request, name: str, limit: int) -> Kernel:
    """The fastest that fits; if none does, the smallest."""
    request, target = replace(request, kernels=(name,)), target_for(request.platform)
    try:
        return compile_library(replace(request, max_bytes=limit), target).kernels[name]
    except TooLargeError:
        return compile_library(replace(request, optimize="size"), target).kernels[name]


def measure(target: str, preset: str, optimize: str = "speed") -> dict[str, Figures]:
    """Cycles are counted on the emulator's trace. Raises if a kernel is wrong or not proved."""
    library = compile_product(target, preset, optimize)
    with library_output(library, "benchmark").staged() as folder:
        tested, proved = verify_folder(folder), prove_folder(folder)
    if failures := [*tested.failures, *proved.failures]:
        raise RuntimeError(f"{preset} on {target}: {failures}")
    return {
        name: Figures(
            tested.figures[name]["cycles"],
            kernel.function.cost.bytes,
            kernel.function.cost.stack_bytes,
            tested.figures[name]["instructions"],
            kernel.function.cost.categories["arithmetic"],
            tested.figures[name].get("cycles_latency_3"),
        )
        for name, kernel in library.kernels.items()
    }


def measure_primitive(target: str, name: str, optimize: str = "speed") -> dict[str, Figures]:
    """The permutation or the block function, as priced."""
    limit = best_peer(target, None, name).bytes if optimize == "peer" else DEFAULT_MAX_BYTES
    objective = "size" if optimize == "size" else "speed"
    limits = {"max_bytes": limit} if optimize in ("speed", "peer") else {}
    made = compile_primitive(name, target_for(Platform(target)), "p", objective, **limits)
    functions = made.functions
    cost = next(f.cost for f in functions if f.symbol.endswith(("_permute", "_block")))
    floor = cost.categories["arithmetic"]
    return {name: Figures(cost.cycles, cost.bytes, cost.stack_bytes, cost.instructions, floor)}
