"""The published figures that plots and benchmarks compare with."""

import csv

import speed
from support.tools import shared_file

from nttgen.driver.explore.peers import best_peer
from nttgen.generator.presets import PRESETS
from nttgen.generator.ring import make_ring


def test_the_peers_are_those_of_the_speed_goals():
    for row in csv.DictReader(shared_file("speed-goals.csv").read_text().splitlines()):
        ring = PRESETS[row["preset"]].ring()
        peer = best_peer(row["target"], ring, "ntt")
        assert (peer.cycles, peer.language) == (int(row["peer_ntt"]), row["peer"])
        peers = speed.peers_of(row["target"], row["preset"])
        assert speed.product(peers)[0] == int(row["peer_product"])


def test_a_peer_needs_the_same_ring_but_not_the_same_root():
    assert best_peer("cortex-m4f", PRESETS["falcon512"].ring(), "ntt").cycles == 27725
    assert best_peer("cortex-m4f", make_ring(512, 12289, layers=7), "ntt") is None
    assert best_peer("cortex-m4f", make_ring(512, 12289, "cyclic"), "ntt") is None
