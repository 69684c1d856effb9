"""Measures the three kernels of a product, and Keccak or ChaCha20."""

from __future__ import annotations

from dataclasses import replace

from figures import Figures

from nttgen.driver.explore.peers import PRODUCT
from nttgen.driver.generate import compile_request
from nttgen.driver.options.commands import GenerateOptions
from nttgen.driver.options.requests import build_request
from nttgen.driver.output.outputs import library_output
from nttgen.generator.ir.library import Library
from nttgen.generator.platform import Platform
from nttgen.generator.schemes.primitives import compile_primitive
from nttgen.targets.registry import target_for
from nttgen.verify.folder import prove_folder, verify_folder


def compile_product(
    target: str, preset: str, optimize: str = "speed", contract: str = "lazy", tune: str = "generic"
) -> Library:
    """As `nttgen generate` compiles them; by default lazily, as the peers' contracts are lazy."""
    options = {"target": target, "preset": preset, "optimize": optimize, "contract": contract}
    request = build_request(GenerateOptions(options | {"tune": tune}))
    if optimize == "speed":  # the fastest within the core's usual bytes, and not the knee
        request = replace(request, max_bytes=request.byte_limit)
    return compile_request(replace(request, kernels=tuple(dict.fromkeys(PRODUCT))))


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
    functions = compile_primitive(name, target_for(Platform(target)), "p", optimize).functions
    cost = next(f.cost for f in functions if f.symbol.endswith(("_permute", "_block")))
    floor = cost.categories["arithmetic"]
    return {name: Figures(cost.cycles, cost.bytes, cost.stack_bytes, cost.instructions, floor)}
