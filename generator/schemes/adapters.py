"""Library adapters: kernels to the contracts of mlkem-native and mldsa-native."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from nttgen.generator.coding.routine import CompiledRoutine
from nttgen.generator.contract import Range
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.backend import Function
from nttgen.generator.ir.library import Kernel, Library
from nttgen.generator.ir.target import Target
from nttgen.generator.pointwise.build import build_pointwise
from nttgen.generator.presets import PRESETS
from nttgen.generator.request import Request
from nttgen.generator.schemes.adapter_routines import Hook, compile_hooks, mldsa_hooks, mlkem_hooks

ADAPTED_PRODUCTS = ("basemul", "basemul_acc")
Compiler = Callable[[Request], Library]
_COMPRESSED_GAIN = 8  # bytes by which compressed RISC-V makes a loop of the C smaller still


@dataclass(frozen=True)
class NativeLibrary:
    """What the library's native/api.h asks. ntt takes values below q, and no order is ours."""

    preset: str
    namespace: str
    kernels: tuple[str, ...]
    transformed: Range  # the most that ntt may give
    operands: Range  # what the products must take
    inverse_input: Range  # which is also the most that the products may give
    inverse_output: Range
    lengths: tuple[int, ...]  # of its inner products
    hooks: Callable[[Target, int, int], Iterator[Hook]]
    # Where ours can be smaller: the bytes that it frees of the C under GCC 12 -Os.
    room: Mapping[str, int]
    montgomery: int = 0  # the factor of its tomont, if it has one


_KEM_Q, _DSA_Q = PRESETS["mlkem"].q, PRESETS["mldsa"].q
_KEM_BOUND = Range.within(8 * _KEM_Q - 1)
_DSA_BOUND = Range.within(9 * -(-5 * _DSA_Q // 4) - 1)

LIBRARIES = {
    "mlkem-native": NativeLibrary(
        preset="mlkem",
        namespace="mlk",
        kernels=("ntt", "invntt", *ADAPTED_PRODUCTS, "reduce"),
        transformed=_KEM_BOUND,
        operands=Range.signed(16),
        inverse_input=Range.signed(16),
        inverse_output=_KEM_BOUND,
        lengths=(2, 3, 4),
        hooks=mlkem_hooks,
        room={"reduce": 64, "poly_compress_d4": 96},
        montgomery=(1 << 16) % _KEM_Q,
    ),
    "mldsa-native": NativeLibrary(
        preset="mldsa",
        namespace="mld",
        kernels=("ntt", "invntt", *ADAPTED_PRODUCTS),
        transformed=_DSA_BOUND,
        operands=_DSA_BOUND,
        inverse_input=Range.within(_DSA_Q - 1),
        inverse_output=Range.within(_DSA_Q - 1),
        lengths=(4, 5, 7),
        hooks=mldsa_hooks,
        room={"poly_caddq": 44},
    ),
}


@dataclass(frozen=True)
class Adapter:
    name: str
    library: Library
    routines: dict[str, CompiledRoutine]  # by the library's names
    larger: list[str]  # kernels that would make the image grow, and wait for a macro
    four_way: bool  # Keccak permutes four states at once

    @property
    def functions(self) -> list[Function]:
        return [function for each in self.routines.values() for function in each.functions]


def build_adapter(name: str, request: Request, target: Target, build: Compiler) -> Adapter:
    """Where the user picks among the kernels, those are all."""
    native, ring = LIBRARIES[name], request.ring
    whole = set(request.kernels) == set(native.kernels)
    small = whole and request.optimize == "size"

    def pays(name: str, function: Function) -> bool:
        if not (small and target.core):
            return not small
        compressed = (target.core.isa.name, target.core.isa.alignment) == ("riscv", 2)
        return function.cost.bytes <= native.room.get(name, 0) - _COMPRESSED_GAIN * compressed

    kernels = _kernels(native, request, build)
    if whole and not small:
        kernels |= _for_speed(native, request, target)
    hooks = native.hooks(target, ring.n, ring.q) if whole and target.core else ()
    offered = (hook for hook in hooks if not small or hook.name in native.room)
    routines = compile_hooks(offered, request, target)
    return Adapter(
        name,
        Library(request, kernels, request.contract),
        {name: each for name, each in routines.items() if pays(name, each.anywhere)},
        larger=[name for name, each in kernels.items() if not pays(name, each.function)],
        four_way=target.fields is not None,
    )


def _kernels(native: NativeLibrary, request: Request, build: Compiler) -> dict[str, Kernel]:
    """The products are compiled apart, as they must take more than our own ntt gives."""
    products = tuple(kernel for kernel in request.kernels if kernel in ADAPTED_PRODUCTS)
    parts = (
        replace(request, kernels=tuple(k for k in request.kernels if k not in products)),
        replace(request, kernels=products, transformed_range=native.operands),
    )
    return {key: x for part in parts if part.kernels for key, x in build(part).kernels.items()}


def _for_speed(native: NativeLibrary, request: Request, target: Target) -> dict[str, Kernel]:
    """Inner products that reduce once, and tomont, each if it fits the user's limits."""
    kernels, q = {}, request.ring.q
    for terms in native.lengths:
        own = replace(request, dot=terms, prefix=f"{request.prefix}_sum{terms}")
        with suppress(InfeasibleError):
            kernels[f"dot{terms}"] = build_pointwise(
                own, target, "dot", native.operands, native.inverse_input, request.product_factor
            )
    if native.montgomery:
        with suppress(InfeasibleError):
            kernels["scale"] = build_pointwise(
                request, target, "scale", native.operands, Range.within(q - 1), native.montgomery
            )
    return kernels
