"""A KEM with the user's options, and what follows from them."""

from __future__ import annotations

from dataclasses import dataclass

from nttgen.generator.errors import RequestError
from nttgen.generator.schemes.config import SchemeConfig
from nttgen.generator.schemes.kem.parameters import KEMS, SEED_BYTES, Kem


@dataclass(frozen=True)
class KemConfig(SchemeConfig):
    def __post_init__(self) -> None:
        if self.direct_noise and self.scheme.kind == "mlkem":
            raise RequestError(
                f"FIPS 203 derives all the noise of {self.name} from seeds; drop --direct-noise"
            )
        if self.direct_noise and self.short_key and self.scheme.rejects:
            raise RequestError(
                f"with --short-key, {self.name} must be able to make all its noise again from "
                "seeds; drop --direct-noise or --short-key"
            )

    @property
    def scheme(self) -> Kem:
        return KEMS[self.name]

    @property
    def streamed(self) -> bool:
        """Whether operands are used as they arrive, so that few polynomials are held."""
        return self.optimize == "stack" if self.streams is None else self.streams

    @property
    def direct_encaps(self) -> bool:
        """A receiver who encrypts again must get the sender's noise from the message."""
        return self.direct_noise and not self.scheme.rejects

    @property
    def keeps_secret(self) -> bool:
        """Whether the sender sets its secret aside, since it can neither hold nor remake it."""
        return self.streamed and self.direct_encaps

    @property
    def keeps_seed(self) -> bool:
        """Whether the secret key is the seed of its noise, so that the secret is never packed."""
        return self.short_key and not self.scheme.rejects

    @property
    def seeded_noise(self) -> bool:
        """Whether any noise is expanded from a seed."""
        return not self.direct_encaps or self.short_key

    @property
    def sk_bytes(self) -> int:
        if not self.short_key:
            return self.scheme.sk_bytes
        return self.scheme.coin_bytes if self.scheme.rejects else SEED_BYTES

    @property
    def primitives(self) -> tuple[str, ...]:
        with_cipher = self.scheme.kind == "exchange" and self.seeded_noise
        return ("keccak", "chacha20") if with_cipher else ("keccak",)

    @property
    def functions(self) -> tuple[str, ...]:
        """The public ones, by the ends of their names."""
        standard = self.scheme.kind == "mlkem"
        offered = {
            "keypair": True,
            "enc": True,
            "dec": True,
            "dec_trusted": standard,
            "keypair_derand": not self.direct_noise,
            "enc_derand": not self.direct_encaps,
            "check_pk": standard,
            "check_sk": standard and not self.short_key,
        }
        return tuple(name for name, present in offered.items() if present)
