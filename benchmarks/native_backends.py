"""Measures mlkem-native and mldsa-native with and without our adapters, and updates their page.

python benchmarks/native_backends.py
"""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from native_libraries import build, exercise, flash_bytes
from page import publish, table

from nttgen import api

TARGETS = ("cortex-m0", "cortex-m3", "cortex-m4f", "rv32im", "mips64")
LEVELS = {"mlkem-native": 768, "mldsa-native": 65}
SEEDS = {"mlkem-native": 1, "mldsa-native": 3}  # signing repeats a varying number of times
SPEED = (
    "Library, Target, Their cycles, With ours, Speed-up, Without hashing, Their bytes, With ours"
)
SIZE = "Library, Target, Their bytes, With ours, With all kernels"


class Library:
    def __init__(self, name: str, target: str, optimize: str, scratch: Path) -> None:
        self.name, self.elf = name, scratch / "library.elf"
        self.backend = scratch / f"{name}-{target}-{optimize}"
        self.keccak = scratch / f"keccak-{target}-{optimize}"
        options = {"target": target, "optimize": optimize, "no_check": True}
        api.generate(backend=name, output=self.backend, **options)
        if not self.keccak.exists():
            api.scheme("keccak", prefix="fips202", output=self.keccak, **options)

    def built(self, native: bool, level: str, *flags: str) -> int:
        """Gives the image's bytes."""
        folders = self.backend, self.keccak, self.elf
        self.machine = build(self.name, LEVELS[self.name], *folders, native, level, flags)
        return flash_bytes(self.elf)

    def cycles(self) -> tuple[int, int]:
        """Of the latest image: all, and those outside Keccak."""
        cycles, seeds = Counter[str](), SEEDS[self.name]
        for seed in range(seeds):
            for run in exercise(self.name, LEVELS[self.name], self.machine, seed).values():
                cycles.update(run.profile)
        unhashed = sum(n for name, n in cycles.items() if not name.startswith("fips202_"))
        return cycles.total() // seeds, unhashed // seeds


def speed(library: Library) -> tuple[object, ...]:
    (their_bytes, theirs, their_rest), (our_bytes, ours, our_rest) = (
        (library.built(native, "-O3"), *library.cycles()) for native in (False, True)
    )
    ratios = f"{theirs / ours:.2f}×", f"{their_rest / our_rest:.2f}×"
    return theirs, ours, *ratios, their_bytes, our_bytes


def size(library: Library) -> tuple[object, ...]:
    every = f"-DNTTGEN_{library.name.removesuffix('-native').upper()}_ALL_KERNELS"
    return (
        library.built(False, "-Os"),
        library.built(True, "-Os"),
        library.built(True, "-Os", every),
    )


def main() -> None:
    with TemporaryDirectory() as scratch:
        for measure, heading in ((speed, SPEED), (size, SIZE)):
            rows, optimize = [], measure.__name__
            for name in LEVELS:
                for target in TARGETS:
                    figures = measure(Library(name, target, optimize, Path(scratch)))
                    rows.append((name, f"`{target}`", *figures))
                    print(*rows[-1], flush=True)
            publish({f"adapters {optimize}": table(heading, rows)})


if __name__ == "__main__":
    main()
