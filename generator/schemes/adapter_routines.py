"""A routine for each place that mlkem-native and mldsa-native have for one, by their names."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from nttgen.generator.coding import compression, decomposition, packing
from nttgen.generator.coding.rounding import norm
from nttgen.generator.coding.routine import CompiledRoutine, Routine, compile_routines
from nttgen.generator.contract import Range
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.code import LoopNest
from nttgen.generator.ir.target import Target
from nttgen.generator.json_object import Json
from nttgen.generator.request import Request
from nttgen.generator.symmetric.sampling.rejection import accept
from nttgen.generator.symmetric.sampling.small import accept_small
from nttgen.generator.symmetric.sampling.source import BYTES
from nttgen.generator.vector_coding import sampling, signature
from nttgen.generator.vector_coding.kem import KemCoder

_BLOCK_BITS = 168 * 8  # of SHAKE128: what a sampler in vectors takes in a call
_HALVES = 64  # likewise


class Hook(NamedTuple):
    name: str
    routine: Routine
    in_vectors: Callable[[], LoopNest] | None = None
    batch: int = 0  # of a sampler in vectors, which takes one batch a call


def mlkem_hooks(target: Target, n: int, q: int) -> Iterator[Hook]:
    residues, bits, coder = Range(0, q - 1), q.bit_length(), KemCoder(target, n, q)
    yield _uniform(target, n, q, bits)
    yield Hook("poly_tobytes", packing.pack(n, bits, residues), partial(coder.pack, bits))
    yield Hook("poly_frombytes", packing.unpack(n, bits), partial(coder.unpack, bits))
    for d in (4, 5, 10, 11):
        down, up = compression.compress(n, q, d, residues), compression.decompress(n, q, d)
        yield Hook(f"poly_compress_d{d}", down, partial(coder.compress, d, residues))
        yield Hook(f"poly_decompress_d{d}", up, partial(coder.decompress, d))


def mldsa_hooks(target: Target, n: int, q: int) -> Iterator[Hook]:
    def entrywise(name: str, step: decomposition.Entrywise) -> Hook:
        return Hook(name, step.routine(n), partial(signature.entrywise, target, n, step))

    yield _uniform(target, n, q, 24)
    for eta in (2, 4):
        in_vectors = partial(sampling.accept_small, target, eta, _HALVES)
        yield Hook(f"rej_uniform_eta{eta}", accept_small(eta), in_vectors, _HALVES)
    yield entrywise("poly_caddq", decomposition.residues(q))
    for parts in (32, 88):
        gamma2 = (q - 1) // parts
        yield entrywise(f"poly_decompose_{parts}", decomposition.decompose(q, gamma2))
        yield entrywise(f"poly_use_hint_{parts}", decomposition.use_hint(q, gamma2))
    yield Hook("poly_chknorm", norm(n))
    for bits in (17, 19):
        in_vectors = partial(signature.unpack, target, n, bits + 1, 1 << bits)
        yield Hook(f"polyz_unpack_{bits}", packing.unpack(n, bits + 1, 4, 1 << bits), in_vectors)


def compile_hooks(
    hooks: Iterable[Hook], request: Request, target: Target
) -> dict[str, CompiledRoutine]:
    """One that needs more registers than the user allows stays the library's."""
    compiled = {}
    for hook in hooks:
        with suppress(InfeasibleError):
            compiled[hook.name] = _compiled(hook, request, target)
    return compiled


def _compiled(hook: Hook, request: Request, target: Target) -> CompiledRoutine:
    name, routine, in_vectors, batch = hook
    if not (target.fields and in_vectors):
        return compile_routines({name: routine}, target, request.prefix, request.optimize)[name]
    routine = _one_batch(routine, batch) if batch else routine
    function = target.backend.function(f"{request.prefix}_{name}", in_vectors())
    stated = function.stating(routine.kind, count=routine.count, **routine.parameters)
    return CompiledRoutine(routine, stated)


def _uniform(target: Target, n: int, q: int, bits: int) -> Hook:
    block = sampling.Uniform(n, bits, _BLOCK_BITS // bits)
    in_vectors = partial(sampling.accept, target, block, q)
    return Hook("rej_uniform", accept(bits, q, BYTES), in_vectors, block.candidates)


def _one_batch(sampler: Routine, batch: int) -> Routine:
    kept: Json = {key: value for key, value in sampler.parameters.items() if key != "most_batches"}
    return replace(
        sampler,
        parameters=kept | {"batch": batch},
        arguments=sampler.arguments.rpartition(", ")[0],
        count=batch,
        period=batch,
        repeat=None,
    )
