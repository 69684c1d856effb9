"""Compiles the block function."""

from __future__ import annotations

from collections.abc import Iterator

from nttgen.generator.backend.interface import Function
from nttgen.generator.request import Platform
from nttgen.targets.bitwise.fitting import Fitter
from nttgen.targets.chacha.block import block
from nttgen.targets.chacha.definition import DOUBLE_ROUNDS


def chacha20_functions(platform: Platform, stem: str, optimize: str) -> list[Function]:
    fitter = Fitter(platform, optimize)

    def fitted(double_rounds: int, peeled: bool) -> Iterator[Function]:
        return fitter.fitted(
            f"{stem}_block",
            f"{2 * DOUBLE_ROUNDS} rounds",
            (1, 0, 2),
            lambda _: block(fitter.logic, double_rounds, peeled),
        )

    # Where the whole state stays in registers, unrolling gains under 3 %.
    unrolls = optimize != "size" and not fitter.keeps_control
    return [fitter.best(fitted(DOUBLE_ROUNDS - 1 if unrolls else 1, unrolls))]
