"""The best published code for each core.

Kernels are priced in the same cycle model as ours. Each row of peers.csv is the fastest within
8 KiB that uses no variable-time multiplication, from the named repository at the named commit.
C was built with GCC 12 at its best setting. The contracts are the authors' own, so ranges and
orders differ from row to row. The Cortex-M4 rows include code that needs the FPU's registers.

Whole schemes, in scheme_peers.csv, have the figures that their authors measured on boards.
"""

from __future__ import annotations

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

from nttgen.generator.presets import PRESETS
from nttgen.generator.ring import Ring


class Peer(NamedTuple):
    cycles: int
    bytes: int | None  # code and tables; None where the fastest build's size was not taken
    name: str  # the repository on GitHub, then the variant
    commit: str

    @property
    def language(self) -> str:
        return "C" if self.name.endswith(" C") else "assembly"

    @property
    def source(self) -> str:
        return f"{self.name} ({self.commit})"


class SchemePeer(NamedTuple):
    """What was not published is empty."""

    source: str
    variant: str
    cycles: tuple[int, ...]  # of each operation
    stack: tuple[int, ...]  # of each operation, or of the deepest
    flash: int | None  # with Keccak's permutation

    @property
    def name(self) -> str:
        return f"{self.source}, {self.variant}"


PRODUCT = ("ntt", "ntt", "basemul", "invntt")  # the kernels of one multiplication


def best_peer(target: str, ring: Ring | None, kernel: str) -> Peer | None:
    """For any ring of a peer's shape, whatever its root. `keccak` and `chacha20` take no ring."""
    for row in _rows("peers.csv"):
        named = row["kernel"] == kernel and target in row["targets"].split()
        if named and (ring is None or _same_shape(row["preset"], ring)):
            size = int(row["bytes"]) if row["bytes"] else None
            return Peer(int(row["cycles"]), size, row["source"], row["commit"])
    return None


def scheme_peers(target: str, scheme: str) -> list[SchemePeer]:
    """The fastest first. pqm4's sizes leave Keccak out, so its permutation is added."""
    keccak = best_peer(target, None, "keccak")
    return [
        SchemePeer(
            row["source"],
            row["variant"],
            tuple(map(int, row["cycles"].split())),
            tuple(map(int, row["stack"].split())),
            int(row["flash"]) + keccak.bytes if row["flash"] and keccak and keccak.bytes else None,
        )
        for row in _rows("scheme_peers.csv")
        if (row["target"], row["scheme"]) == (target, scheme)
    ]


@cache
def _rows(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader(Path(__file__).with_name(name).read_text("utf-8").splitlines()))


def _same_shape(name: str, ring: Ring) -> bool:
    preset = PRESETS.get(name)
    if preset is None or (preset.kind, preset.n, preset.q) != (ring.kind, ring.n, ring.q):
        return False
    return preset.ring().layers == ring.layers
