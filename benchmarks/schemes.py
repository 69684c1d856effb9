"""Measures whole schemes in the cycle model.

./run python benchmarks/schemes.py TARGET SCHEME [OBJECTIVE]
"""

from __future__ import annotations

import sys
from statistics import median_low

from figures import Figures

from nttgen.driver.explore.peers import SchemePeer, scheme_peers
from nttgen.driver.options.commands import SchemeOptions
from nttgen.driver.scheme import make_scheme
from nttgen.verify.checks.schemes.costs import kem_costs
from nttgen.verify.checks.schemes.party import Builder
from nttgen.verify.image import Image
from nttgen.verify.reference.schemes import reference_for
from nttgen.verify.toolchain import find_toolchain

OPERATIONS = ("keypair", "encaps", "decaps")
SAMPLES = 3  # rejection sampling makes the time depend on the public seed; the median is given


def peer_of(target: str, scheme: str, optimize: str) -> SchemePeer:
    """For `stack` the variant of least stack, with the fastest one's cycles if it gives none."""
    peers = scheme_peers(target, scheme)
    fastest, leanest = peers[0], peers[-1]
    if optimize != "stack":
        return fastest
    return leanest._replace(cycles=leanest.cycles or fastest.cycles)


def measure(target: str, scheme: str, optimize: str = "speed") -> dict[str, Figures]:
    """With the C compiled by GCC: -Os for `size`, and otherwise -O3."""
    product = make_scheme(scheme, SchemeOptions({"target": target, "optimize": optimize}))
    with product.staged() as folder:
        level = "-Os" if optimize == "size" else "-O3"
        builder = Builder(folder, product.manifest, folder)
        party = builder.build(find_toolchain("gnu", target), level)
        samples = [kem_costs(party, reference_for(scheme), seed) for seed in range(SAMPLES)]
        segments = Image(party.path).segments
    # The published implementations do not check the secret key.
    samples = [runs | {"decaps": runs.get("decaps_trusted", runs["decaps"])} for runs in samples]
    # All code and tables, with the small harness that replays random bytes.
    flash = sum(len(segment.data) for segment in segments if not segment.writable)
    return {
        name: Figures(
            median_low(runs[name].cycles for runs in samples),
            flash,
            max(runs[name].stack_bytes for runs in samples),
        )
        for name in OPERATIONS
    }


if __name__ == "__main__":
    for operation, found in measure(*sys.argv[1:]).items():
        print(
            f"{operation}: {found.cycles:,} cycles, {found.stack:,} of stack, {found.bytes:,} bytes"
        )
