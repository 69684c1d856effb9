"""ML-DSA with the user's options."""

from __future__ import annotations

from dataclasses import dataclass

from nttgen.generator.errors import RequestError
from nttgen.generator.schemes.config import SchemeConfig
from nttgen.generator.schemes.signature.parameters import SEED_BYTES, SIGNATURES, MlDsa

BLOCK = 32  # coefficients that the C handles at a time


@dataclass(frozen=True)
class SignatureConfig(SchemeConfig):
    def __post_init__(self) -> None:
        if self.direct_noise:
            raise RequestError(
                f"FIPS 204 derives all the noise of {self.name} from seeds; drop --direct-noise"
            )

    @property
    def scheme(self) -> MlDsa:
        return SIGNATURES[self.name]

    @property
    def streamed(self) -> bool:
        """Whether the matrix is used as it arrives. Where flash is short, so is RAM."""
        return self.optimize != "speed" if self.streams is None else self.streams

    @property
    def sizes(self) -> dict[str, int]:
        return self.scheme.sizes | ({"sk_bytes": SEED_BYTES} if self.short_key else {})
