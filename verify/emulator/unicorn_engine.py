"""Unicorn as the engine, for every core whose instructions it has."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import unicorn
from unicorn import arm_const, mips_const
from unicorn.unicorn_py3.unicorn import UcError

from nttgen.verify.emulator.architectures import MIPS, THUMB, Processor
from nttgen.verify.emulator.engine import RETURN, Engine, Stop
from nttgen.verify.emulator.recorder import Events, Recorder

_PAGE = 0x1000
_CAUSES = {
    unicorn.UC_ERR_READ_UNMAPPED: "memory",
    unicorn.UC_ERR_WRITE_UNMAPPED: "memory",
    unicorn.UC_ERR_INSN_INVALID: "instructions",
    unicorn.UC_ERR_EXCEPTION: "exception",
}


class UnicornEngine(Engine):
    def __init__(self, processor: Processor) -> None:
        self._architecture, self._unicorn = processor.architecture, processor.start()
        self._unicorn.mem_map(RETURN, _PAGE)
        self._recorder = Recorder(self._unicorn, processor)
        self._thumb = self._architecture is THUMB
        self._status = {"the flags": arm_const.UC_ARM_REG_APSR} if self._thumb else {}
        if self._architecture is MIPS:
            self._status = {"hi": mips_const.UC_MIPS_REG_HI, "lo": mips_const.UC_MIPS_REG_LO}

    def map(self, address: int, size: int, executable: bool) -> None:
        data = unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE
        self._unicorn.mem_map(address, size, unicorn.UC_PROT_ALL if executable else data)

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._unicorn.mem_read(address, size))

    def write(self, address: int, data: bytes) -> None:
        self._unicorn.mem_write(address, data)

    def run(
        self, entry: int, registers: Mapping[int, int], sink: Callable[[Events], None]
    ) -> Stop | None:
        for register, value in registers.items():
            self._unicorn.reg_write(self._architecture.engine_register(register), value)
        for number in self._status.values():
            # Written under the name by which it is read, APSR would keep its GE bits.
            self._unicorn.reg_write(arm_const.UC_ARM_REG_APSR_NZCVQG if self._thumb else number, 0)
        if self._thumb:
            # With the FPU's context left active, Unicorn would cut long blocks at other places.
            self._unicorn.reg_write(arm_const.UC_ARM_REG_CONTROL, 0)
        self._recorder.sink, error = sink, None
        try:
            self._unicorn.emu_start(entry | self._thumb, RETURN)
        except UcError as raised:
            error = raised
        self._recorder.flush()  # the watcher's reasons are more exact than Unicorn's
        pc = int(self._unicorn.reg_read(self._architecture.pc))
        if error:
            return Stop(pc, _CAUSES.get(error.errno, ""), str(error))
        return None if pc == RETURN else Stop(pc, "", "it halted")

    def get(self, register: int) -> int:
        return int(self._unicorn.reg_read(self._architecture.engine_register(register)))

    def status(self) -> dict[str, int]:
        return {name: int(self._unicorn.reg_read(number)) for name, number in self._status.items()}
