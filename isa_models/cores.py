"""The cores that we generate for: which forms each has, and which take a data-dependent time."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from nttgen.isa_models.mips import MIPS64
from nttgen.isa_models.model import FIRST_FPU, Form, Isa
from nttgen.isa_models.riscv import RV32IM
from nttgen.isa_models.thumb1 import THUMB1
from nttgen.isa_models.thumb2 import THUMB2
from nttgen.isa_models.timing import TIMINGS


@dataclass(frozen=True, eq=False)
class Core:
    name: str
    isa: Isa
    extensions: tuple[str, ...] = ()
    big_endian: bool = False

    @cached_property
    def forms(self) -> dict[str, Form]:
        present = ("", *self.extensions)
        return {name: form for name, form in self.isa.forms.items() if form.extension in present}

    @property
    def fpu_registers(self) -> int:
        return 32 if "fpu" in self.extensions else 0

    @property
    def unaligned_access(self) -> bool:
        """Whether single loads and stores may be unaligned."""
        return TIMINGS[self.name].allows_unaligned

    def register_number(self, name: str) -> int | None:
        fpu = {f"s{number}": FIRST_FPU + number for number in range(self.fpu_registers)}
        return fpu.get(name.lower(), self.isa.register_number(name))

    def is_constant_time(self, form: Form) -> bool:
        return form.timing not in TIMINGS[self.name].variable_time


CORES = {
    core.name: core
    for core in (
        Core("cortex-m0", THUMB1),
        Core("cortex-m0plus", THUMB1),
        Core("cortex-m3", THUMB2),
        Core("cortex-m4", THUMB2, ("dsp",)),
        Core("cortex-m4f", THUMB2, ("dsp", "fpu")),
        Core("rv32im", RV32IM),
        Core("mips64", MIPS64, big_endian=True),
        Core("mips64el", MIPS64),
    )
}
