"""Compiles the block function."""

from __future__ import annotations

from nttgen.generator.ir.backend import Function
from nttgen.generator.ir.target import Target
from nttgen.generator.symmetric.chacha.block import block
from nttgen.generator.symmetric.chacha.definition import DOUBLE_ROUNDS
from nttgen.generator.symmetric.chacha.rows import block_of_rows
from nttgen.generator.symmetric.choice import best


def chacha20_functions(
    target: Target, stem: str, optimize: str, max_bytes: int | None = None
) -> list[Function]:
    if rows := target.hash_words.get((4, 32)):
        function = target.backend.function(f"{stem}_block", block_of_rows(rows))
        return [best([function], optimize, max_bytes).stating("chacha20_block")]
    fitter, logic = target.backend.fitter(), target.logic
    assert logic is not None

    def blocks(unrolled: bool) -> list[Function]:
        double_rounds = DOUBLE_ROUNDS - 1 if unrolled else 1
        return fitter.fitted(
            f"{stem}_block",
            f"{2 * DOUBLE_ROUNDS} rounds",
            (1, 0, 2),
            lambda _: block(logic, double_rounds, peeled=unrolled),
        )

    # Where the whole state stays in registers, unrolling gains under 3 %.
    unrolls = optimize != "size" and not fitter.roomy
    found = blocks(unrolls)
    if unrolls and max_bytes is not None and best(found, optimize).cost.bytes > max_bytes:
        found += blocks(False)
    return [best(found, optimize, max_bytes).stating("chacha20_block")]
