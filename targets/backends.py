"""The back end for each instruction set."""

from __future__ import annotations

from nttgen.generator.backend.compiler import Compiler
from nttgen.generator.backend.interface import Backend
from nttgen.generator.backend.machine import Machine
from nttgen.generator.request import Platform
from nttgen.isa_models.cores import CORES
from nttgen.targets.c.backend import CBackend
from nttgen.targets.mips.machine import MipsMachine
from nttgen.targets.riscv.machine import RiscvMachine
from nttgen.targets.thumb1.machine import Thumb1Machine
from nttgen.targets.thumb2.machine import Thumb2Machine

MACHINES: dict[str, type[Machine]] = {
    "thumb1": Thumb1Machine,
    "thumb2": Thumb2Machine,
    "riscv": RiscvMachine,
    "mips": MipsMachine,
}


def backend_for(platform: Platform) -> Backend:
    if platform.target not in CORES:
        return CBackend()
    return Compiler(MACHINES[CORES[platform.target].isa.name](platform))
