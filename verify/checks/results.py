"""Compares what a kernel returned with what its contract promises."""

from __future__ import annotations

import numpy as np

from nttgen.generator.contract import (
    Contract,
    coefficient_positions,
    reverse_bits,
    transformed_positions,
)
from nttgen.generator.ring import Ring
from nttgen.verify import reference
from nttgen.verify.checks.inputs import Cases
from nttgen.verify.reference import Polynomials, pack, unpack


def wrong_result(ring: Ring, contract: Contract, cases: Cases, got: Polynomials) -> str | None:
    q, operation = ring.q, contract.operation
    a, b = cases.buffers["a"], cases.buffers.get("b", cases.buffers["a"])
    plain = coefficient_positions(ring, contract.coefficient_order)
    blocks = transformed_positions(ring, contract.order)
    what = "output"
    if operation == "ntt":
        wanted = pack(reference.transform(ring, unpack(a, plain)), blocks)
    elif operation == "invntt":
        # The transform is one to one, so evaluating the output settles it.
        got, wanted = pack(reference.transform(ring, unpack(got, plain)), blocks), a
        what = "the output's transform"
    elif operation in ("basemul", "basemul_acc"):
        wanted = pack(reference.block_product(ring, unpack(a, blocks), unpack(b, blocks)), blocks)
    elif operation == "bitrev":
        order = [reverse_bits(i, ring.layers) for i in range(ring.blocks)]
        moved = unpack(a, blocks).reshape(len(a), ring.blocks, -1)[:, order]
        wanted = pack(moved.reshape(a.shape), blocks)
    else:
        wanted = {"add": a + b, "sub": a - b, "reduce": a}[operation]
    wanted = wanted % q * (contract.factor % q)
    if operation == "basemul_acc":
        wanted += cases.buffers.get("r", a)
    return first_difference(cases.names, what, got, wanted, q)


def first_difference(
    names: list[str], what: str, got: Polynomials, wanted: Polynomials, q: int
) -> str | None:
    for case, index in np.argwhere((got - wanted) % q)[:1]:
        return (
            f"on the input '{names[case]}', {what} has {got[case, index]} at index {index}, "
            f"not {wanted[case, index] % q} modulo {q}"
        )
    return None


def out_of_range(contract: Contract, cases: Cases, got: Polynomials) -> str | None:
    lo, hi = contract.output_range
    for case, index in np.argwhere((got < lo) | (got > hi))[:1]:
        return (
            f"on the input '{cases.names[case]}', output has {got[case, index]} at index {index}, "
            f"outside {contract.output_range}"
        )
    return None
