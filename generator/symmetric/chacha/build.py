"""Compiles the block function."""

from __future__ import annotations

from math import inf

from nttgen.generator.ir.backend import Function
from nttgen.generator.ir.target import Target
from nttgen.generator.symmetric.chacha.block import block
from nttgen.generator.symmetric.chacha.definition import DOUBLE_ROUNDS
from nttgen.generator.symmetric.chacha.rows import WAYS, blocks_of_rows
from nttgen.generator.symmetric.choice import best


def chacha20_functions(
    target: Target, stem: str, optimize: str, max_bytes: int | None = None
) -> list[Function]:
    if kinds := target.hash_words:
        one = target.backend.function(f"{stem}_block", blocks_of_rows(kinds[4, 32]))
        found = [best([one], optimize, max_bytes).stating("chacha20_block")]
        many = target.backend.function(f"{stem}_block{WAYS}", blocks_of_rows(kinds[8, 32], WAYS))
        fits = optimize == "speed" and one.cost.bytes + many.cost.bytes <= (max_bytes or inf)
        return found + [many.stating("chacha20_block", blocks=WAYS)] * fits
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
