"""One emulated core with one image loaded."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from pathlib import Path
from random import Random

import numpy as np

from nttgen.generator.errors import RequestError, unknown_name
from nttgen.generator.platform import register_numbers
from nttgen.isa_models.cores import CORES
from nttgen.isa_models.model import FIRST_FPU
from nttgen.isa_models.timing import MEMORY, Timing
from nttgen.verify.emulator.architectures import MIPS, PROCESSORS, THUMB
from nttgen.verify.emulator.engine import RETURN, Engine, Stop
from nttgen.verify.emulator.fault import Fault
from nttgen.verify.emulator.memory import STACK, STACK_END, Memory
from nttgen.verify.emulator.program import Program
from nttgen.verify.emulator.qemu import QemuEngine, qemu_command
from nttgen.verify.emulator.run import Run
from nttgen.verify.emulator.unicorn_engine import UnicornEngine
from nttgen.verify.emulator.watcher import Watcher
from nttgen.verify.image import Image

_JUNK_BYTES = 4096  # of the pattern that fills the stack


def require_engine(target: str) -> None:
    """Raises `MissingToolError` where the target's code cannot be run here."""
    if target in PROCESSORS and not PROCESSORS[target].engine:
        qemu_command(CORES[target])


class Machine:
    """Buffers and the image's data last from call to call. Registers and stack start as junk."""

    def __init__(self, elf: Path | Image, target: str, timing: Timing | None = None) -> None:
        if target not in PROCESSORS:
            raise unknown_name("target", target, PROCESSORS)
        self.target = target
        self.image = image = elf if isinstance(elf, Image) else Image(elf)
        self.timing = timing or CORES[target].timing
        self._processor = PROCESSORS[target]
        self.architecture = self._processor.architecture
        self.byteorder = self._processor.byteorder
        if not image.is_for(CORES[target]):
            raise RequestError(f"{image.path} was not built for {target}")
        self._engine: Engine = (
            UnicornEngine(self._processor) if self._processor.engine else QemuEngine(CORES[target])
        )
        vectors = self.architecture.isa.vectors
        floats = range(FIRST_FPU, FIRST_FPU + CORES[target].fpu_registers)
        self._second_file = vectors.numbers if vectors else floats
        self._memory = Memory(self._engine, image)
        self._program = Program(image, target)
        self._seeds = count()

    def place(self, data: bytes, writable: bool = True, offset: int = 0) -> int:
        """The address of a new buffer: `offset` past a multiple of 8 that is none of 16."""
        return self._memory.place(data, writable, offset)

    def release(self) -> None:
        """Give up every buffer. The same calls of `place` then give the same addresses."""
        self._memory.release()

    def address(self, symbol: str) -> int:
        return self.image.symbols[symbol].address

    def read(self, address: int, size: int) -> bytes:
        return self._engine.read(address, size)

    def write(self, address: int, data: bytes) -> None:
        self._engine.write(address, data)

    def dead_stack(self, run: Run) -> bytes:
        """What the latest call left in the stack that it used."""
        return self.read(STACK_END - run.stack_bytes, run.stack_bytes)

    def leftovers(self, run: Run, reserve: Sequence[str] = ()) -> dict[str, int | bytes]:
        """What the latest call left in each register that it need not restore, and in its stack.

        Nothing may wipe the registers of `reserve`; a folder's build files keep its C off them.
        """
        abi = self.architecture.abi
        numbers = [*abi.scratch, *[abi.link] * (not abi.pushed_by_call)]
        numbers += (n for n in self._second_file if n - FIRST_FPU not in abi.saved_fpu)
        spared = register_numbers(CORES[self.target], reserve)
        found = {self.architecture.name(n): self._engine.get(n) for n in numbers if n not in spared}
        return {**found, **self._engine.status(), "the stack": self.dead_stack(run)}

    def call(
        self,
        symbol: str,
        *arguments: int,
        limit: int = 200_000_000,
        keep_trace: bool = False,
        junk: int | None = None,
    ) -> Run:
        """Run a function to its return, or raise `Fault`.

        `limit` counts instructions. Calls with the same `junk` start from the same junk.
        """
        architecture, entry = self.architecture, self.address(symbol)
        random = Random(next(self._seeds) if junk is None else junk)
        top, before = self._enter(entry, arguments, random)
        watcher = Watcher(self._program, self._memory, top, limit, keep_trace)
        stop = self._engine.run(entry, before, watcher)
        if stop or not watcher.last:
            raise self._stopped(stop or Stop(entry, "", "it halted"), watcher, entry)
        before[architecture.sp] = top
        watcher.edges[watcher.last, None] += 1
        abi = architecture.abi
        floats = (FIRST_FPU + number for number in abi.saved_fpu if FIRST_FPU + number in before)
        kept = (*abi.saved, *abi.fixed, architecture.sp, *floats)
        return Run(
            value=self._engine.get(abi.result),
            stack_bytes=top - watcher.lowest,
            digest=watcher.hash.hexdigest(),
            clobbered=tuple(architecture.name(r) for r in kept if self._engine.get(r) != before[r]),
            code_read=watcher.code_read,
            flash_reads=watcher.flash_reads,
            unaligned_cycles=watcher.unaligned_cycles,
            timing=self.timing,
            program=self._program,
            edges=dict(watcher.edges),
            trace=np.concatenate(watcher.kept) if watcher.kept else None,
        )

    def _enter(
        self, entry: int, arguments: Sequence[int], random: Random
    ) -> tuple[int, dict[int, int]]:
        """Set up the stack. Gives the caller's sp, and the value of each register."""
        architecture, word = self.architecture, self.architecture.word
        words = [argument % (1 << 8 * word) for argument in arguments]
        in_registers = len(architecture.abi.arguments)
        stacked = b"".join(value.to_bytes(word, self.byteorder) for value in words[in_registers:])
        top = (STACK_END - len(stacked)) // 16 * 16
        self.write(STACK, random.randbytes(_JUNK_BYTES) * ((STACK_END - STACK) // _JUNK_BYTES))
        self.write(top, stacked)

        isa, abi = architecture.isa, architecture.abi
        general = (
            range(13) if architecture is THUMB else range(isa.zero is not None, len(isa.registers))
        )
        values = {register: random.getrandbits(8 * word) for register in general}
        size = isa.vectors.bytes if isa.vectors else word
        values |= {register: random.getrandbits(8 * size) for register in self._second_file}
        values |= zip(architecture.abi.arguments, words, strict=False)
        values[architecture.sp] = top - abi.pushed_by_call
        if abi.pushed_by_call:
            self.write(values[architecture.sp], RETURN.to_bytes(word, self.byteorder))
        else:
            values[abi.link] = RETURN | (architecture is THUMB)
        if architecture is MIPS:
            values[MIPS.isa.aliases["t9"]] = entry  # as position-independent callers leave it
        for name in self.image.symbols.keys() & {"_gp", "__global_pointer$"}:
            values[register_numbers(CORES[self.target], ["gp"])[0]] = self.address(name)
        return top, values

    def _stopped(self, stop: Stop, watcher: Watcher, entry: int) -> Fault:
        block = self._program.block(watcher.last) if watcher.last else {}
        at = stop.pc if stop.pc in block else max(block, default=entry)
        if stop.cause == "memory":
            unaligned = ", or one that is not aligned" * (not self._processor.engine)
            return self._program.fault(
                "memory", at, f"touches an address outside what it may{unaligned}"
            )
        if stop.cause == "instructions":
            return self._program.fault("instructions", at, f"{self.target} cannot run this")
        # The M0 raises this before any hook sees the access.
        if stop.cause == "exception" and stop.pc in block and block[at].step.kind in MEMORY:
            return self._program.fault("alignment", at, "unaligned access")
        return self._program.fault("termination", at, f"did not return: {stop.words}")
