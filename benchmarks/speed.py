"""Writes the tables of docs/speed.md and the README from figures.csv.

./run python benchmarks/speed.py                  # only write the tables
./run python benchmarks/speed.py 'ring-.*-mlkem'  # first measure the cases that match
./run python benchmarks/speed.py .                # first measure every case
"""

from __future__ import annotations

import re
import sys
from functools import partial

import figures
import kernels
import rtl
import schemes
import signatures
from figures import Case, Figures, Recorded, select
from page import Tables, each, publish, table
from rtl_cores import DESIGNS

from nttgen.driver.explore.peers import PRODUCT, Peer, best_peer, scheme_peers
from nttgen.generator.presets import PRESETS

BUILT = {"speed": "fastest", "peer": "in the peer's bytes", "size": "smallest"}
MEASURES = {
    "ring": kernels.measure,
    "primitive": kernels.measure_primitive,
    "scheme": schemes.measure,
    "signature": signatures.measure,
    "reference": signatures.measure_reference,
    **{design: partial(rtl.measure, design) for design in DESIGNS},
}


def beside(ours: int, theirs: int | None) -> tuple[object, ...]:
    return ours, theirs, theirs and ours / theirs


def product(found: dict[str, Figures] | dict[str, Peer | None]) -> tuple[int | None, int | None]:
    """The cycles of a product and the bytes of its three kernels, where all are known."""
    if not all(found.values()):
        return None, None
    sizes = [each.bytes for each in found.values()]
    return sum(found[name].cycles for name in PRODUCT), sum(sizes) if all(sizes) else None


def peers_of(target: str, preset: str) -> dict[str, Peer | None]:
    return {name: best_peer(target, PRESETS[preset].ring(), name) for name in PRODUCT}


def product_table(recorded: Recorded, optimize: str) -> str:
    rows = []
    for (_, target, preset, _), ours in select(recorded, "ring", optimize).items():
        cycles, size = map(beside, product(ours), product(peers_of(target, preset)))
        rows.append((target, preset, *cycles, *size))
    return table("Target, Ring, Cycles, Peers, Ratio, Bytes, Peers, Ratio", rows)


def kernel_table(recorded: Recorded, optimize: str) -> str:
    rows = []
    for (_, target, preset, _), ours in select(recorded, "ring", optimize).items():
        for name, own in ours.items():
            peer = peers_of(target, preset)[name]
            cycles = beside(own.cycles, peer and peer.cycles)
            more = own.instructions, own.floor, own.latency_3, peer and peer.source
            row = target, preset, name, *cycles, own.bytes, peer and peer.bytes
            rows.append((*row, *more) if optimize == "speed" else row)
    more = ", Instructions, Floor, Latency 3, The peer's source" * (optimize == "speed")
    return table(f"Target, Ring, Kernel, Cycles, Peer, Ratio, Bytes, Peer{more}", rows)


def headline_table(recorded: Recorded) -> str:
    rows = []
    for case, default in select(recorded, "ring", "default").items():
        peers = peers_of(case.target, case.subject)
        cycles, size = product(peers)
        ours = map(product, (default, recorded[case._replace(optimize="peer")]))
        cells = (cell for c, b in ours for cell in (f"{c:,} ({cycles / c:.2f}×)", b))
        theirs = f"{cycles:,} ({peers['ntt'].language})", size
        rows.append((case.target, case.subject, *theirs, *cells))
    heading = "Target, Ring, Best published: cycles, Bytes, nttgen by default: cycles, Bytes"
    return table(f"{heading}, Held to their size: cycles, Bytes", rows)


def ring_tables(recorded: Recorded) -> Tables:
    return {
        "headline": headline_table(recorded),
        **{f"products: {o}": product_table(recorded, o) for o in ("peer", "default", "speed")},
        **{f"kernels: {o}": kernel_table(recorded, o) for o in ("peer", "speed", "size")},
    }


def primitive_table(recorded: Recorded) -> Tables:
    rows = []
    for (kind, target, name, optimize), found in recorded.items():
        if kind == "primitive" and found:
            own, peer = found[name], best_peer(target, None, name)
            cycles = beside(own.cycles, peer and peer.cycles)
            more = own.bytes, peer and peer.bytes, own.instructions, own.floor, peer and peer.source
            rows.append((name, target, BUILT[optimize], *cycles, *more))
    heading = "Primitive, Target, Built, Cycles, Peer, Ratio, Bytes, Peer, Instructions, Floor"
    return {"primitives": table(f"{heading}, The peer's source", rows)}


def scheme_table(recorded: Recorded) -> Tables:
    rows = []
    for (kind, target, name, optimize), found in recorded.items():
        if kind == "scheme" and found:
            cycles, peer = (
                [own.cycles for own in found.values()],
                schemes.peer_of(target, name, optimize),
            )
            flash = found["keypair"].bytes, peer.flash
            stack = max(own.stack for own in found.values()), max(peer.stack, default=None)
            compared = *beside(sum(cycles), sum(peer.cycles)), *flash, *stack
            rows.append((name, target, optimize, *compared, *cycles, peer.name))
    heading = "Scheme, Target, Optimize, Cycles, Peer, Ratio, Flash, Peer, Stack, Peer"
    return {"schemes": table(f"{heading}, keypair, encaps, decaps, The peer", rows)}


def kem_headline(recorded: Recorded) -> Tables:
    target, name = "cortex-m4f", "mlkem768"
    rows = [(p.name, sum(p.cycles), p.flash, max(p.stack)) for p in scheme_peers(target, name)]
    for optimize in ("speed", "stack", "size"):
        ours = recorded[Case("scheme", target, name, optimize)].values()
        cycles, sizes, stacks, *_ = zip(*ours, strict=True)
        rows.append((f"nttgen, `--optimize {optimize}`", sum(cycles), max(sizes), max(stacks)))
    return {"ML-KEM-768": table("Code, Cycles, Flash, Stack", rows)}


def rtl_table(recorded: Recorded) -> Tables:
    rows = [
        (design, target, subject, name, own.simulated, own.cycles, own.instructions)
        for design in DESIGNS
        for (_, target, subject, _), found in select(recorded, design).items()
        for name, own in found.items()
    ]
    return {"rtl": table("Core, Target, Subject, Function, RTL, Model, Instructions", rows)}


def tables(recorded: Recorded) -> Tables:
    makers = (ring_tables, primitive_table, scheme_table, kem_headline, rtl_table)
    return {place: text for make in makers for place, text in make(recorded).items()}


def measure(kind: str, *case: str) -> dict[str, Figures]:
    return MEASURES[kind](*case)


def main(patterns: list[str]) -> None:
    recorded = figures.read()
    if patterns:
        if not (cases := [c for c in recorded if re.search("|".join(patterns), str(c))]):
            sys.exit(f"no case matches; they are named like {next(iter(recorded))}")
        recorded |= each(measure, cases)
        figures.write(recorded)
    publish(tables(recorded))
    publish(signatures.tables(recorded))


if __name__ == "__main__":
    main(sys.argv[1:])
