"""Shares a core's registers between a primitive's state and its loop."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from itertools import islice, product

from nttgen.generator.backend.listing import written_registers
from nttgen.generator.backend.machine import NeedsLinkRegisterError, TargetMachine
from nttgen.generator.backend.residency.compiler import functions
from nttgen.generator.backend.residency.direct import direct_function
from nttgen.generator.backend.residency.rewrite import StateLayout, placed
from nttgen.generator.backend.residency.sliding import SlidingMachine
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.backend import Fitter, Function, Pointers
from nttgen.generator.ir.code import LoopNest
from nttgen.generator.ir.program import Limits, Program
from nttgen.isa_models.model import FIRST_FPU

FEWEST_REGISTERS = 6
CONTROL_REGISTERS = 2  # a counter, and a pointer to the round constants
SLACK = 2  # the most registers that are left free for a list scheduler
ROOMY = 16  # registers, beyond which the state can spare those


class StateFitter(Fitter):
    def __init__(self, machine: TargetMachine) -> None:
        self.whole = machine
        self.machine = machine = copy(machine)
        if len(machine.pool) < FEWEST_REGISTERS:
            raise InfeasibleError(
                f"Keccak and ChaCha20 need {FEWEST_REGISTERS} registers to compute in, and may use "
                f"{len(machine.pool)}; allow more with --registers, or reserve fewer"
            )
        # Saving an FPU register costs more than parking in it gains.
        saved = {FIRST_FPU + number for number in machine.isa.abi.saved_fpu}
        machine.parks = [park for park in machine.parks if park.number not in saved]
        if machine.park_cycles > 1:
            machine.parks = []
        self.roomy = len(machine.pool) > ROOMY
        self.slides = isinstance(machine, SlidingMachine)

    @property
    def has_direct(self) -> bool:
        """Forming the table's address must leave the other registers alone."""
        first = self.whole.pool[0]
        return written_registers(self.whole.address(first)) <= {first}

    @staticmethod
    def loop_cycles(program: Program, limits: Limits) -> int:
        return StateLayout(program, limits).loop_cycles()

    def limits(self, pointers: Pointers, parks: int, keeps_control: bool) -> Limits:
        pool, timing = len(self.machine.pool), self.machine.timing
        before, inside, after = (pool - count for count in pointers)
        return Limits(
            (before, inside - CONTROL_REGISTERS * keeps_control, after),
            parks,
            self.machine.word,
            timing.cycles.get("store", 1),
            timing.overlaps_loads,
            timing.load_use_stall,
        )

    def fitted(
        self, symbol: str, comment: str, pointers: Pointers, build: Callable[[Limits], Program]
    ) -> list[Function]:
        choices = dict.fromkeys((self.roomy, False))
        return [f for each in choices for f in self._fitted(symbol, comment, pointers, build, each)]

    def direct(
        self, symbol: str, comment: str, pointers: Pointers, build: Callable[[Limits], Program]
    ) -> list[Function]:
        """No FPU registers give the fewest bytes, and all of them the fewest runs of loads.

        A copy of an operand may take one more register, and a list scheduler gains from more.
        """
        machine = self.whole

        def compiled(parks: int) -> Iterator[Function]:
            for spared in range(machine.needs_list_schedule, 1 + SLACK):
                before, inside, after = (count + spared for count in pointers)
                limits = self.limits((before, inside, after), parks, False)
                with suppress(InfeasibleError, NeedsLinkRegisterError):
                    program = build(limits)
                    yield direct_function(
                        machine, symbol, comment, program, placed(program, limits)
                    )

        counts = [len(self.machine.parks)]
        if counts[0] and machine.timing.overlaps_loads:
            counts += [0, len(machine.parks)]
        tries = SLACK if machine.needs_list_schedule else 1
        return [function for parks in counts for function in islice(compiled(parks), tries)]

    def _fitted(
        self,
        symbol: str,
        comment: str,
        pointers: Pointers,
        build: Callable[[Limits], Program],
        keeps_control: bool,
    ) -> list[Function]:
        """The loop's jump may need the last park, and its test one more register.

        A list scheduler may gain more from free registers than they cost in loads and stores.
        """
        parks = self.machine.parks
        jumps_through_park = self.machine.link in parks
        most = len(parks) - (CONTROL_REGISTERS + 1) * bool(self.machine.core.fpu_registers)
        before, inside, after = pointers
        counts = range(most, most - 1 - jumps_through_park, -1)
        found: list[Function] = []
        slack = SLACK * self.machine.needs_list_schedule
        for spared, count in product(range(slack + 2), counts):
            limits = self.limits((before, inside + spared, after), max(count, 0), keeps_control)
            program = build(limits)
            nest = LoopNest(placed(program, limits), {}, comment)
            machine = copy(self.machine)
            machine.parks = parks[:count] if jumps_through_park else parks
            found += functions(machine, symbol, nest, keeps_control, program.bursts)
            if found and spared >= slack:
                break
        return found
