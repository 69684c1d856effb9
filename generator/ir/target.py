"""What the generator needs to know of a target."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from nttgen.generator.ir.backend import Backend
from nttgen.generator.ir.fields import VectorFields
from nttgen.generator.ir.hashing import HashWords
from nttgen.generator.ir.logic import Logic
from nttgen.generator.ir.vector import VectorWords
from nttgen.generator.ir.words import Words
from nttgen.generator.request import Request
from nttgen.isa_models.core import Core


class Strategy(Protocol):
    """A subclass of `reductions.arithmetic.Arithmetic`, which explains the fields."""

    name: str
    reduction: str
    lanes: int
    spread: int
    planned: bool
    offset: bool
    scales_twiddles: bool

    def __call__(self, request: Request, words: Words) -> Any: ...


class Writer(Protocol):
    """Gives, for a `pointwise.task.Task`, calls that write a `Candidate` or find it infeasible."""

    def __call__(self, task: Any) -> Iterable[Callable[[], Any]]: ...


@dataclass(frozen=True, eq=False)  # so that it can key a cache
class Target:
    backend: Backend
    words: type[Words]
    packed: tuple[Strategy, ...] = ()  # for transforms, two coefficients a register
    pointwise: tuple[Writer, ...] = ()  # likewise, for the other kernels
    core: Core | None = None  # None for portable C
    logic: type[Logic] | None = None  # without it, hashes and samplers stay in C
    wide: tuple[Strategy, ...] = ()  # for transforms of 32-bit coefficients, in larger registers
    # By the bytes of a lane. With them, every arithmetic kernel is written in vectors.
    vectors: Mapping[int, type[VectorWords]] = field(default_factory=dict)
    # By their lanes and each lane's bits. They take the place of `logic` in the hashes.
    hash_words: Mapping[tuple[int, int], type[HashWords]] = field(default_factory=dict)
    fields: type[VectorFields] | None = None  # with it, schemes sample and pack in vectors
