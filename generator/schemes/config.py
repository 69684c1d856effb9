"""The user's options for a whole scheme."""

from __future__ import annotations

from dataclasses import dataclass

from nttgen.generator.request import OBJECTIVES

SCHEME_OBJECTIVES = (*OBJECTIVES, "stack")
KECCAKS = ("own", "external")


@dataclass(frozen=True)
class SchemeConfig:
    """Each family's subclass adds what follows from them, for its templates."""

    name: str
    optimize: str = "speed"
    short_key: bool = False
    direct_noise: bool = False
    keccak: str = "own"
    streams: bool | None = None  # whether few polynomials are held; by default the objective says
    bounded: bool = False  # by --max-flash or --max-stack, so no compiler may inflate the C

    @property
    def unrolled(self) -> bool:
        return self.optimize != "size"

    @property
    def has_lanes(self) -> bool:
        """Whether samplers may read Keccak's state, or must keep to the sponge's interface."""
        return self.keccak == "own"

    @property
    def primitives(self) -> tuple[str, ...]:
        return ("keccak",)
