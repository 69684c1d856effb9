"""Prices candidates with the back end, and unrolls them as far as that pays."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.backend import Backend, CompiledNest, Layout
from nttgen.generator.ir.tradeoff import preferred
from nttgen.generator.pointwise.task import Candidate
from nttgen.generator.request import Request

LOOP_BYTES = 20  # about what setting up and closing a loop takes
FRAME_BYTES = 8  # and the least that saving registers and returning does


@dataclass(frozen=True)
class Nests:
    """The loops of one function, before it is linked."""

    compiled: Sequence[CompiledNest]

    @property
    def cycles(self) -> int:
        return sum(nest.cost.cycles for nest in self.compiled)

    @property
    def bytes(self) -> int:
        return sum(nest.cost.bytes for nest in self.compiled) + FRAME_BYTES


@dataclass(frozen=True)
class Priced(Nests):
    candidate: Candidate
    layout: Layout

    @property
    def cycles_unrolled(self) -> int:
        """What is left if unrolling removes the loop."""
        looping = sum(nest.cost.categories.get("loops", 0) for nest in self.compiled)
        return self.cycles - (0 if self.layout.spill else looping)


class _Promise(NamedTuple):
    cycles: int
    bytes: int
    copies: int


@dataclass(frozen=True)
class Tuner:
    request: Request
    backend: Backend

    def rolled(self, candidate: Candidate) -> Priced:
        """Without unrolling. Operands go to the stack only if the registers cannot hold them."""
        with suppress(InfeasibleError):
            twiddles, interleave = self.request.twiddles, self.request.optimize == "speed"
            return self._compile(candidate, Layout(twiddles=twiddles, interleave=interleave))
        if self.request.twiddles != "auto":
            with suppress(InfeasibleError):
                return self._compile(candidate, Layout())
        nest = replace(
            candidate.nest, comment=f"{candidate.nest.comment}; operands wait on the stack"
        )
        return self._compile(replace(candidate, nest=nest), Layout(spill=True))

    def unrolled(self, rolled: Priced, statements: int) -> Iterator[Priced]:
        """With the copies that promise best within so many statements; fewer if they do not fit."""
        promises = [self._promise(rolled, copies) for copies in self._copies(rolled, statements)]
        while (copies := preferred(self.request, promises).copies) > 1:
            with suppress(InfeasibleError):
                yield (longer := self._with_copies(rolled, copies))
                if longer.bytes <= self.request.byte_limit:
                    return
            promises = [each for each in promises if each.copies <= copies // 2]

    def unrollings(self, rolled: Priced, statements: int) -> Iterator[Priced]:
        """With every number of copies that fits so many statements."""
        for copies in self._copies(rolled, statements)[1:]:
            with suppress(InfeasibleError):
                yield self._with_copies(rolled, copies)

    def _copies(self, rolled: Priced, statements: int) -> list[int]:
        body = rolled.candidate.nest.body
        count = body.counts[-1]
        most = min(self.request.unroll or count, statements // len(body.statements))
        if self.request.optimize == "size" or rolled.layout.spill:
            return [1]
        return [1, *(copies for copies in range(2, most + 1) if count % copies == 0)]

    def _promise(self, rolled: Priced, copies: int) -> _Promise:
        code = rolled.compiled[0].cost.code_bytes
        cycles = rolled.cycles_unrolled + (rolled.cycles - rolled.cycles_unrolled) // copies
        size = rolled.bytes + (copies - 1) * max(code - LOOP_BYTES, code // 3)
        return _Promise(cycles, size, copies)

    def _with_copies(self, rolled: Priced, copies: int) -> Priced:
        return self._compile(rolled.candidate, replace(rolled.layout, unroll=copies))

    def _compile(self, candidate: Candidate, layout: Layout) -> Priced:
        return Priced([self.backend.compile(candidate.nest, layout)], candidate, layout)
