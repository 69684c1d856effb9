"""What the generator needs to know of a target."""

from __future__ import annotations

from dataclasses import dataclass

from nttgen.generator.backend.interface import Backend
from nttgen.generator.words import Words


@dataclass(frozen=True)
class Target:
    backend: Backend
    words: type[Words]
