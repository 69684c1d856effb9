"""Runs assembled code on symbolic values. The ISA model says what each instruction does.

Counters and twiddles are plain numbers, so loops simply run. A branch, an address or a
variable-time operand that is not one ends the proof.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import cache

from nttgen.isa_models import arm
from nttgen.isa_models.algebra import Value
from nttgen.isa_models.cores import Core
from nttgen.isa_models.decoding import LONGEST, Decoder, Instruction, UnknownInstructionError
from nttgen.verify.image import Segment
from nttgen.verify.prover.algebra import AffineAlgebra
from nttgen.verify.prover.failure import NotProvedError
from nttgen.verify.prover.memory import Memory
from nttgen.verify.prover.state import State
from nttgen.verify.prover.transfers import transfer

# Runs one instruction, and gives the address to jump to, or None to go on.
Step = Callable[[], Value]

_decoder_for = cache(Decoder)


class Executor:
    def __init__(
        self,
        algebra: AffineAlgebra,
        core: Core,
        constants: Sequence[Segment],
        reserved: Collection[int],
    ) -> None:
        self.memory = Memory(algebra, core, constants)
        self.state = State(algebra, core, reserved)
        self.executed = 0
        self._algebra, self._domain, self._core = algebra, algebra.domain, core
        self._decoder = _decoder_for(core)
        self._thumb = core.isa.program_counter is not None
        self._texts: dict[int, str] = {}

    def text(self, address: int) -> str | None:
        """The instruction at an address that was reached."""
        return self._texts.get(address)

    def call(self, entry: int, arguments: Sequence[Value], limit: int) -> None:
        """Run a function until it returns, and check that it kept the calling convention."""
        state, domain, abi = self.state, self._domain, self._core.isa.abi
        state.values[abi.stack_pointer] = self.memory.stack.pointer
        for register, argument in zip(abi.arguments, arguments, strict=False):
            state.values[register] = argument
        before = state.values.copy()
        steps: dict[int, tuple[Step, int, int]] = {}
        address = entry
        try:
            while self.executed < limit:
                domain.address = address
                if address not in steps:
                    instruction = self._decode(address)
                    steps[address] = self.step(instruction), instruction.end, len(instruction.block)
                step, following, extra = steps[address]
                self.executed += 1 + extra
                target = step()
                if target is None:
                    address = following
                elif state.same(target, before[abi.link]):
                    state.check_restored(before)
                    return
                else:
                    address = self._jump(target)
            raise NotProvedError("termination", f"still running after {limit} instructions")
        except NotProvedError as error:
            error.address = error.address or domain.address
            raise

    def _decode(self, address: int) -> Instruction:
        try:
            instruction = self._decoder.decode(self.memory.code(address, LONGEST), address)
        except UnknownInstructionError as error:
            raise NotProvedError("instructions", str(error), error.address) from None
        self._texts |= {each.address: each.text for each in (instruction, *instruction.block)}
        return instruction

    def _jump(self, target: Value) -> int:
        if type(target) is not int:
            raise NotProvedError("constant time", "the jump's target is not a constant")
        address = target % (1 << self._core.isa.bits)
        if not (address % 2 if self._thumb else address % 4 == 0):
            raise NotProvedError("instructions", f"jumps to {address:#x}, which faults")
        return address - self._thumb

    def step(self, instruction: Instruction) -> Step:
        """An instruction with its IT block or delay slot."""
        first = self._single(instruction)
        if not instruction.block:
            return first
        block = [(inner.address, self._conditional(inner)) for inner in instruction.block]

        def run() -> Value:
            target = first()
            for self._domain.address, inner in block:
                if (jump := inner()) is not None:
                    target = jump
            return target

        return run

    def _conditional(self, instruction: Instruction) -> Step:
        step, form, state = self._single(instruction), instruction.form, self.state
        if not instruction.condition:
            return step
        flags, holds = arm.CONDITIONS[instruction.condition]
        results = state.results(instruction)

        def run() -> Value:
            condition = holds(self._algebra, *map(state.implicit, flags))
            if type(condition) is int:
                return step() if condition else None
            # Run or skipped, these take one cycle and touch nothing but their results.
            if form.timing != "alu" or form.implicit_writes or state.moves_stack(instruction):
                raise NotProvedError("constant time", "whether this runs depends on the data")
            before = [state.values[place] for place in results]
            step()
            for place, old in zip(results, before, strict=True):
                state.write(place, self._algebra.select(condition, state.values[place], old))
            return None

        return run

    def _single(self, instruction: Instruction) -> Step:
        form, state = instruction.form, self.state
        if form.timing == "it":
            return lambda: None
        state.check_writes(instruction)
        if form.control:
            step = self._control(instruction)
        elif form.access:
            step = transfer(instruction, self._algebra, self._core, state, self.memory)
        else:
            step = self._computation(instruction)
        if not state.moves_stack(instruction):
            return step
        pointer = self._core.isa.abi.stack_pointer

        def run() -> Value:
            target = step()
            self.memory.move_stack(state.values[pointer])
            return target

        return run

    def _computation(self, instruction: Instruction) -> Step:
        form, state, algebra = instruction.form, self.state, self._algebra
        meaning, results, write = form.meaning, state.results(instruction), state.write
        read, sets = state.reader(instruction), form.implicit_writes
        varies = not self._core.is_constant_time(form)

        def run() -> None:
            sources = read()
            if varies and any(type(source) is not int for source in sources):
                raise NotProvedError("constant time", "its time depends on operands that are data")
            if meaning is not None:
                if len(results) == 1:
                    write(results[0], meaning(algebra, *sources))
                else:
                    for place, value in zip(results, meaning(algebra, *sources), strict=True):
                        write(place, value)
            if sets:
                state.defer(instruction, sources)

        return run

    def _control(self, instruction: Instruction) -> Step:
        form, state, link = instruction.form, self.state, self._core.isa.abi.link
        assert form.control
        control, read = form.control, state.reader(instruction)
        names = [operand.name for operand in form.sources]
        links = (state.results(instruction) or [link]) if control.links else []

        def run() -> Value:
            sources = read()
            if form.meaning is not None:
                taken = form.meaning(self._algebra, *sources)
                if type(taken) is not int:
                    raise NotProvedError(
                        "constant time", "the branch depends on data, or on where buffers lie"
                    )
                if not taken:
                    return None
            named = dict(zip(names, sources, strict=False))
            if "a" in named:
                target = named["a"] + self._thumb
            else:
                target = state.values[link] if control.returns else named["m"] + named.get("i", 0)
            for place in links:
                state.write(place, instruction.end + self._thumb)
            return self._domain.exact(target)

        return run
