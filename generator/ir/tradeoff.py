"""Cycles against bytes: the front of several ways to do one thing, and the one to take."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol, TypeVar

from nttgen.generator.ir.library import Kernel
from nttgen.generator.request import Request

KNEE = 1.015  # the default takes the smallest plan within this factor of the fastest
BYTE_MUST_GAIN = 2e-6  # of the cycles: even the fastest plan buys no cycle at any price


class Costed(Protocol):
    @property
    def cycles(self) -> float: ...

    @property
    def bytes(self) -> float: ...


T = TypeVar("T", bound=Costed)


@dataclass(frozen=True)
class Offer:
    """A kernel that is priced but not yet linked, which will change its figures a little."""

    cycles: int
    bytes: int
    build: Callable[[], Kernel]


def pareto(ways: Iterable[T]) -> list[T]:
    """Fastest first, each smaller than the one before."""
    front: list[T] = []
    for each in sorted(ways, key=lambda way: (way.cycles, way.bytes)):
        if not front or each.bytes < front[-1].bytes:
            front.append(each)
    return front


def knee(front: list[T], fastest: float) -> T:
    return next((way for way in reversed(front) if way.cycles <= KNEE * fastest), front[0])


def preferred(request: Request, ways: Iterable[T]) -> T:
    """What the request asks for; the smallest if none is within its bytes."""
    front = pareto(ways)
    fitting = [way for way in front if way.bytes <= request.byte_limit]
    if request.optimize == "size" or not fitting:
        return front[-1]
    fastest = min(fitting, key=lambda way: way.cycles * (1 + BYTE_MUST_GAIN * way.bytes))
    return fastest if request.max_bytes else knee(fitting, fastest.cycles)
