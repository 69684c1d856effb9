"""Races the AVX2 kernels against the best public ones, in one run on this processor.

    ./run python benchmarks/avx2.py [--contract closed]

It needs cc, cargo and llvm-mca, which also models each of ours on Ice Lake.
It exits 1 unless ours is ahead in every `ntt` and every product.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from avx2_peers import kernel_peers
from racing import Runner, processor, race, shared_library

from nttgen import api

PRESETS = ("newhope512", "newhope1024", "mlkem", "mldsa")
BUFFERS = {"ntt": (0,), "invntt": (0,), "basemul": (0, 1, 2)}
PRODUCT = {"ntt": 2, "basemul": 1, "invntt": 1}
OURS = "nttgen"


def ours(preset, contract, scratch):
    folder = scratch / preset
    api.generate(
        preset=preset,
        target="avx2",
        contract=contract,
        kernels=list(BUFFERS),
        max_bytes=16384,  # the fastest, and not the knee
        no_check=True,
        output=folder,
    )
    library = shared_library(scratch / f"{preset}.so", folder / f"{preset}.S")
    for kernel, buffers in BUFFERS.items():
        yield preset, kernel, OURS, Runner(library, f"{preset}_{kernel}", buffers)


def on_ice_lake(source, symbol):
    """What llvm-mca makes of the instructions that one call runs."""
    body = re.search(rf"(?s)\n{symbol}:\n(.*?)\n +vzeroupper", source.read_text())[1]
    loops = [(1, [])]
    for line in body.splitlines():
        if label := re.match(r"\d: +/\* (\d+) times", line):
            loops.append((int(label[1]), []))
        elif re.match(r" +jne ", line):
            times, inside = loops.pop()
            loops[-1][1].extend([*inside, "jne back"] * times)
        elif re.match(r" +(?!endbr)[a-z]", line):
            loops[-1][1].append(line)
    command = [
        "llvm-mca",
        "-mcpu=icelake-server",
        "-iterations=1",
        "--all-views=0",
        "--summary-view",
    ]
    trace = "\n".join([".intel_syntax noprefix", *loops[0][1], ""])
    done = subprocess.run(command, input=trace, capture_output=True, text=True, check=True)
    return int(re.search(r"Total Cycles: +(\d+)", done.stdout)[1])


def rows(preset, cycles):
    """Each kernel against its best peer. The peers' product takes the best of each kernel."""
    found = {}
    for kernel in BUFFERS:
        theirs = {name: c for (*case, name), c in cycles.items() if case == [preset, kernel]}
        own, best = theirs.pop(OURS), min(theirs, key=theirs.get)
        found[kernel] = own, theirs[best], best
    own, theirs = (sum(found[k][side] * times for k, times in PRODUCT.items()) for side in (0, 1))
    return found | {"product": (own, theirs, "the best of each")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--contract", choices=("lazy", "closed"), default="lazy")
    contract = parser.parse_args().contract
    with TemporaryDirectory() as name:
        scratch = Path(name)
        entries = [
            *kernel_peers(scratch),
            *(x for p in PRESETS for x in ours(p, contract, scratch)),
        ]
        cycles = race({entry[:3]: entry[3] for entry in entries}, scratch)
        modelled = {
            preset: {
                k: on_ice_lake(scratch / preset / f"{preset}.S", f"{preset}_{k}") for k in BUFFERS
            }
            for preset in PRESETS
        }
    print(f"Measured on {processor()}, under --contract {contract}.\n")
    print("| Preset | Kernel | nttgen | Best peer | Ratio | Peer | On Ice Lake, modelled |")
    print("|---|---|--:|--:|--:|---|--:|")
    behind = False
    for preset, model in modelled.items():
        model["product"] = sum(model[kernel] * times for kernel, times in PRODUCT.items())
        for kernel, (own, theirs, name) in rows(preset, cycles).items():
            figures = f"{own:,.0f} | {theirs:,.0f} | {own / theirs:.2f}"
            print(f"| {preset} | {kernel} | {figures} | {name} | {model[kernel]:,} |")
            behind |= kernel in ("ntt", "product") and own >= theirs
    return int(behind)


if __name__ == "__main__":
    sys.exit(main())
