"""The network of butterflies and twiddles is the transform, in every form that it takes."""

import numpy as np
import pytest

from nttgen.generator.contract import coefficient_positions
from nttgen.generator.ring import make_ring
from nttgen.generator.transform.network import (
    COOLEY_TUKEY,
    GENTLEMAN_SANDE,
    forward_network,
    inverse_network,
)

RINGS = [
    (32, 193, "negacyclic"),
    (64, 97, "negacyclic"),
    (32, 97, "cyclic"),
    (48, 97, "cyclic"),
    (27, 109, "negacyclic"),
    (72, 433, "trinomial"),
    (96, 97, "trinomial"),
]


def butterfly_matrix(layer, q):
    z = layer.root
    ratio = pow(2 * z - 1, -1, q)
    return {
        "radix-2": [[1, 1], [1, -1]],
        "flipped": [[1, 1], [-1, 1]],
        "radix-3": [[1, 1, 1], [1, z, z * z], [1, z * z, z]],
        "split": [[1, z], [1, 1 - z]],
        "join": [[1 - ratio, 1 + ratio], [2 * ratio, -2 * ratio]],
    }[layer.shape]


def run(network, values):
    q = network.ring.q
    for layer, diagonal in zip(network.layers, network.diagonals, strict=False):
        inputs = layer.by_butterfly(values * diagonal % q)
        values = (np.array(butterfly_matrix(layer, q)) @ inputs).reshape(-1) % q
    return values * network.diagonals[-1] % q


@pytest.mark.parametrize("kind", [COOLEY_TUKEY, GENTLEMAN_SANDE])
@pytest.mark.parametrize("layout", ["natural", "rows"])
@pytest.mark.parametrize("parameters", RINGS)
def test_forward_gives_remainders_and_inverse_undoes_it(parameters, layout, kind):
    ring = make_ring(*parameters)
    q, degree = ring.q, ring.degree
    polynomial = np.random.default_rng(1).integers(q, size=ring.n)
    place = coefficient_positions(ring, layout)
    stored = np.zeros_like(polynomial)
    stored[place] = polynomial
    remainders = [
        sum(int(c) * pow(ring.root, e * t, q) for t, c in enumerate(polynomial[j::degree])) % q
        for e in ring.block_exponents
        for j in range(degree)
    ]

    transformed = run(forward_network(ring, layout, kind), stored)

    assert transformed[place].tolist() == remainders
    assert (run(inverse_network(ring, layout, kind, 5), transformed) == stored * 5 % q).all()
