"""Measures mlkem-native and mldsa-native with and without our kernels, and updates their page.

python benchmarks/native_backends.py
"""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from native_libraries import build, exercise

from nttgen import api

PAGE = Path(__file__).parents[1] / "docs" / "native-backends.md"
TARGETS = ("cortex-m0", "cortex-m3", "cortex-m4f", "rv32im", "mips64")
LEVELS = {"mlkem-native": 768, "mldsa-native": 65}
SEEDS = range(3)  # signing repeats a varying number of times
HEADING = (
    "| Library | Target | Their C | With our kernels | Speed-up | Speed-up without hashing |\n"
    "|---|---|--:|--:|--:|--:|\n"
)


def measure(library: str, target: str, scratch: Path) -> str:
    backend, keccak = scratch / f"{library}-{target}", scratch / f"keccak-{target}"
    api.generate(backend=library, target=target, output=backend, no_check=True)
    if not keccak.exists():
        api.scheme("keccak", prefix="fips202", target=target, output=keccak, no_check=True)
    whole, unhashed = [], []
    for native in (False, True):
        level, cycles = LEVELS[library], Counter[str]()
        machine = build(library, level, backend, keccak, scratch / "library.elf", native, "-O3")
        for seed in SEEDS:
            for run in exercise(library, level, machine, seed).values():
                cycles.update(run.profile)
        whole.append(cycles.total() // len(SEEDS))
        unhashed.append(sum(n for name, n in cycles.items() if not name.startswith("fips202_")))
    return (
        f"| {library} | `{target}` | {whole[0]:,} | {whole[1]:,} | {whole[0] / whole[1]:.2f} "
        f"| {unhashed[0] / unhashed[1]:.2f} |\n"
    )


def main() -> None:
    table = HEADING
    print(table, end="")
    with TemporaryDirectory() as scratch:
        for library in LEVELS:
            for target in TARGETS:
                table += (row := measure(library, target, Path(scratch)))
                print(row, end="", flush=True)
    PAGE.write_text(
        re.sub(r"^\| Library \| Target .*\n(\|.*\n)*", table, PAGE.read_text(), flags=re.M)
    )


if __name__ == "__main__":
    main()
