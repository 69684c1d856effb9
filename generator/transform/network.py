"""The transform, written once: small fixed butterflies between diagonal matrices of twiddles.

    output = D[L] * H[L-1] * ... * D[1] * H[0] * D[0] * input

A factor common to one butterfly's inputs commutes with it. Moving such factors towards the
output gives Cooley-Tukey butterflies, and towards the input Gentleman-Sande ones, so both kinds,
in both directions, come from the one definition in `forward_network`.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from nttgen.generator.contract import coefficient_positions
from nttgen.generator.ir.code import Values
from nttgen.generator.ring import Ring

COOLEY_TUKEY, GENTLEMAN_SANDE = "cooley-tukey", "gentleman-sande"

# What a layer's butterfly makes of its inputs, with z the layer's root of unity:
#   radix-2  a + b, a - b          flipped  a + b, b - a
#   radix-3  a + b + c, a + z*b + z^2*c, a + z^2*b + z*c
#   split    a + z*b, a + (1 - z)*b: a trinomial's first layer;  join: twice its inverse
Shape = Literal["radix-2", "flipped", "radix-3", "split", "join"]


@dataclass(frozen=True)
class Layer:
    shape: Shape
    stride: int  # coefficients from one input of a butterfly to the next
    root: int

    @property
    def radix(self) -> int:
        return 3 if self.shape == "radix-3" else 2

    def by_butterfly(self, diagonal: Values) -> Values:
        """A view whose middle axis runs over one butterfly's inputs, or outputs."""
        return diagonal.reshape(-1, self.radix, self.stride)


@dataclass(frozen=True, eq=False)
class Network:
    ring: Ring
    layout: str  # the coefficient order; every stage keeps its places
    kind: str
    layers: tuple[Layer, ...]
    diagonals: tuple[Values, ...]  # by place in memory; one more than there are layers

    def part(self, start: int, end: int) -> Network:
        """layers[start:end], with ones in place of the diagonals that a neighbour applies."""
        own = list(self.diagonals[start : end + 1])
        if self.kind == COOLEY_TUKEY and end < len(self.layers):
            own[-1] = np.ones_like(own[-1])
        if self.kind == GENTLEMAN_SANDE and start > 0:
            own[0] = np.ones_like(own[0])
        return replace(self, layers=self.layers[start:end], diagonals=tuple(own))


def forward_network(ring: Ring, layout: str, kind: str) -> Network:
    """A layer splits each factor X^(r*m) - w^r of the modulus into r factors X^m - z^k*w."""
    place = np.array(coefficient_positions(ring, layout))
    layers, diagonals = [], []
    width = ring.n
    for index, radix in enumerate(ring.radices):
        width //= radix
        stride = int(place[width])
        diagonal = np.ones(ring.n, np.int64)
        if index == 0 and ring.kind == "trinomial":
            layers.append(Layer("split", stride, pow(ring.root, ring.root_order // 6, ring.q)))
        else:
            unity = pow(ring.root, ring.root_order // radix, ring.q)
            layers.append(Layer("radix-3" if radix == 3 else "radix-2", stride, unity))
            exponents = ring.exponents(index + 1)[::radix]
            powers = [pow(ring.root, e * j, ring.q) for e in exponents for j in range(radix)]
            diagonal[place] = np.repeat(powers, width)
        diagonals.append(diagonal)
    diagonals.append(np.ones(ring.n, np.int64))
    forward = Network(ring, layout, kind, tuple(layers), tuple(diagonals))
    return forward if kind == COOLEY_TUKEY else _as_gentleman_sande(forward)


def inverse_network(ring: Ring, layout: str, kind: str, factor: int) -> Network:
    """`factor` times the inverse of `forward_network`."""
    q = ring.q
    forward = forward_network(ring, layout, COOLEY_TUKEY)
    diagonals = [inverses(diagonal, q) for diagonal in reversed(forward.diagonals)]
    diagonals[-1] = diagonals[-1] * (factor * pow(ring.blocks, -1, q) % q) % q
    layers = []
    for index, layer in enumerate(reversed(forward.layers)):
        if layer.shape == "split":
            layers.append(replace(layer, shape="join"))
        elif layer.shape == "radix-2" and (kind == GENTLEMAN_SANDE or index == 0):
            # With b - a the twiddles are the forward transform's own, and it is the difference
            # that one instruction gives within a packed register.
            layers.append(replace(layer, shape="flipped"))
            second = layer.by_butterfly(diagonals[index + 1])[:, 1]
            second[...] = q - second
        else:
            layers.append(replace(layer, root=pow(layer.root, -1, q)))
    inverse = Network(ring, layout, kind, tuple(layers), tuple(diagonals))
    # As it stands it has Gentleman-Sande butterflies, and the scale where it costs least.
    return inverse if kind == GENTLEMAN_SANDE else _as_cooley_tukey(inverse)


def twisted(network: Network) -> Network:
    """Part of a Gentleman-Sande network as a cyclic transform and then a twist.

    It takes as many products, but all outputs but the first are products, and so reduced.
    """
    layers, diagonals = list(network.layers), [each.copy() for each in network.diagonals]
    for index, layer in enumerate(layers):
        if layer.shape == "flipped" and layer.stride > 1:
            layers[index] = replace(layer, shape="radix-2")
            second = layer.by_butterfly(diagonals[index + 1])[:, 1]
            second[...] = network.ring.q - second
    plain = replace(network, kind=COOLEY_TUKEY, layers=tuple(layers), diagonals=tuple(diagonals))
    return _as_cooley_tukey(plain)


def _as_cooley_tukey(network: Network) -> Network:
    """Leave every butterfly's first input without a twiddle, and all that remains at the end."""
    return _moved(network, [(k, k, k + 1) for k in range(len(network.layers))])


def _as_gentleman_sande(network: Network) -> Network:
    """Leave every butterfly's first output without a twiddle, and all that remains at the start."""
    return _moved(network, [(k, k + 1, k) for k in reversed(range(len(network.layers)))])


def _moved(network: Network, moves: list[tuple[int, int, int]]) -> Network:
    """Each move takes a layer's first twiddles from one diagonal, across it, to the other."""
    q = network.ring.q
    diagonals = [diagonal.copy() for diagonal in network.diagonals]
    for index, source, destination in moves:
        here = network.layers[index].by_butterfly(diagonals[source])
        there = network.layers[index].by_butterfly(diagonals[destination])
        common = here[:, :1].copy()
        here[...] = here * inverses(common, q) % q
        there[...] = there * common % q
    return replace(network, diagonals=tuple(diagonals))


def inverses(values: Values, q: int) -> Values:
    distinct, where = np.unique(values, return_inverse=True)
    inverted = np.array([pow(int(value), -1, q) for value in distinct], np.int64)
    return inverted[where].reshape(values.shape)
