"""The parameter sets of FIPS 204, section 4, and the hashes of its section 5.4."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from nttgen.generator.contract import Range
from nttgen.generator.presets import PRESETS
from nttgen.generator.ring import Ring

SEED_BYTES, HASH_BYTES = 32, 64
DROPPED_BITS = 13  # d


@dataclass(frozen=True)
class MlDsa:
    rows: int  # k
    columns: int  # l
    eta: int
    tau: int
    strength: int  # lambda
    gamma1: int
    high_values: int  # (q - 1) / (2 * gamma2)
    omega: int

    @property
    def title(self) -> str:
        return f"ML-DSA-{self.rows}{self.columns}"

    @cached_property
    def ring(self) -> Ring:
        return PRESETS["mldsa"].ring()

    @property
    def beta(self) -> int:
        return self.tau * self.eta

    @property
    def gamma2(self) -> int:
        return (self.ring.q - 1) // (2 * self.high_values)

    @property
    def responses(self) -> Range:
        """Holds z before its check too, so that packing it rests on no verdict."""
        return Range.within(2 * self.gamma1)

    @property
    def bits(self) -> dict[str, int]:
        """Of each packed coefficient."""
        return {
            "s": (2 * self.eta).bit_length(),
            "t0": DROPPED_BITS,
            "t1": self.ring.q.bit_length() - DROPPED_BITS,
            "z": self.gamma1.bit_length(),
            "w1": (self.high_values - 1).bit_length(),
        }

    @property
    def sizes(self) -> dict[str, int]:
        size = {name: self.ring.n * bits // 8 for name, bits in self.bits.items()}
        secrets = (self.rows + self.columns) * size["s"] + self.rows * size["t0"]
        hints = self.omega + self.rows
        return {
            "pk_bytes": SEED_BYTES + self.rows * size["t1"],
            "sk_bytes": 2 * SEED_BYTES + HASH_BYTES + secrets,
            "signature_bytes": self.strength // 4 + self.columns * size["z"] + hints,
        }


SIGNATURES = {
    "mldsa44": MlDsa(4, 4, eta=2, tau=39, strength=128, gamma1=1 << 17, high_values=44, omega=80),
    "mldsa65": MlDsa(6, 5, eta=4, tau=49, strength=192, gamma1=1 << 19, high_values=16, omega=55),
    "mldsa87": MlDsa(8, 7, eta=2, tau=60, strength=256, gamma1=1 << 19, high_values=16, omega=75),
}


class Prehash(NamedTuple):
    name: str  # as NIST's test vectors spell it
    digest_bytes: int

    @property
    def macro(self) -> str:
        return self.name.replace("SHAKE-", "SHAKE").replace("-", "_").replace("/", "_")


# By the last arc of the object identifier, 2.16.840.1.101.3.4.2.x.
PREHASHES = {
    1: Prehash("SHA2-256", 32),
    2: Prehash("SHA2-384", 48),
    3: Prehash("SHA2-512", 64),
    4: Prehash("SHA2-224", 28),
    5: Prehash("SHA2-512/224", 28),
    6: Prehash("SHA2-512/256", 32),
    7: Prehash("SHA3-224", 28),
    8: Prehash("SHA3-256", 32),
    9: Prehash("SHA3-384", 48),
    10: Prehash("SHA3-512", 64),
    11: Prehash("SHAKE-128", 32),
    12: Prehash("SHAKE-256", 64),
}
