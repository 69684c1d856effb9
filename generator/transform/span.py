"""Merged layers as a loop nest: the coefficients that one iteration holds, and its twiddles."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import prod

import numpy as np

from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.code import Values
from nttgen.generator.reductions.arithmetic import Twiddle
from nttgen.generator.transform.network import Layer, Network


@dataclass(frozen=True, eq=False)
class Span:
    """A slot is one register's worth: a coefficient, or two neighbours in its two lanes."""

    network: Network
    lanes: int
    layers: tuple[Layer, ...]  # with strides in slots; 0 pairs the lanes of each slot
    offsets: tuple[int, ...]  # of each slot in the first iteration, in coefficients
    counts: tuple[int, ...]  # iterations of each loop, outermost first
    steps: tuple[int, ...]  # in coefficients
    twiddles: tuple[tuple[Twiddle, ...], ...]  # by diagonal, then by slot


def cut(network: Network, lanes: int, mirrored: bool = False) -> Span:
    """The span of a network's part. A mirrored one takes its blocks last to first."""
    ring, layers = network.ring, network.layers
    gap, slots = min(layer.stride for layer in layers), prod(layer.radix for layer in layers)
    if gap % lanes:
        lowest = min(layers, key=lambda layer: layer.stride)
        if gap > 1 or lowest.shape not in ("radix-2", "flipped"):
            raise InfeasibleError(f"coefficients {gap} apart do not pair up in packed registers")
        gap, slots = lanes, slots // lanes

    # Memory as an array [rows, blocks, slots, columns, repeats, lanes]. Rows and repeats run
    # over the coefficients of one final block, which share every twiddle.
    rows = ring.degree if network.layout == "rows" else 1
    repeats = 1 if rows > 1 or ring.degree % lanes else ring.degree // lanes
    shape = (rows, ring.n // (rows * slots * gap), slots, gap // (repeats * lanes), repeats, lanes)
    steps = [prod(shape[axis + 1 :]) for axis in (0, 1, 3, 4)]
    twiddles = np.moveaxis(np.stack(network.diagonals).reshape(-1, *shape), 3, 1)
    first = 0
    if mirrored:
        twiddles, first, steps[1] = twiddles[:, :, :, ::-1], (shape[1] - 1) * steps[1], -steps[1]

    twiddles, counts, steps = as_loops(twiddles, steps)
    return Span(
        network,
        lanes,
        tuple(replace(layer, stride=layer.stride // gap) for layer in layers),
        tuple(first + slot * gap for slot in range(slots)),
        counts,
        tuple(steps),
        tuple(tuple(map(Twiddle.of, diagonal)) for diagonal in twiddles),
    )


def as_loops(twiddles: Values, steps: list[int]) -> tuple[Values, tuple[int, ...], list[int]]:
    """The fewest loops over axes 2 to 5, those that change the twiddles outermost."""
    counts = twiddles.shape[2:6]
    varies = []
    for axis in range(2, 6):
        first = twiddles.take([0], axis)
        varies.append(bool((twiddles != first).any()))
        if not varies[-1]:
            twiddles = first
    order = sorted(range(4), key=lambda axis: not varies[axis])
    twiddles = twiddles.transpose(0, 1, *(axis + 2 for axis in order), 6)

    loops: list[tuple[int, int, bool]] = []  # count, step, varies
    for axis in order:
        count = counts[axis]
        if count == 1:
            continue
        if loops and loops[-1][1:] == (count * steps[axis], varies[axis]):
            count *= loops.pop()[0]
        loops.append((count, steps[axis], varies[axis]))
    loops = loops or [(1, 0, False)]
    lengths = [count if varying else 1 for count, _, varying in loops]
    twiddles = twiddles.reshape(*twiddles.shape[:2], *lengths, twiddles.shape[-1])
    return twiddles, tuple(loop[0] for loop in loops), [loop[1] for loop in loops]
