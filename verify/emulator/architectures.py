"""How Unicorn sees each instruction set. Registers go by their number in the encoding."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import unicorn
from unicorn import arm_const, mips_const, riscv_const
from unicorn.unicorn_py3.unicorn import Uc

from nttgen.generator.errors import unknown_name

FLOAT = 32  # the number of Arm's s0


@dataclass(frozen=True)
class Architecture:
    family: str
    elf_machine: str
    word: int
    names: tuple[str, ...]  # of the registers
    aliases: Mapping[str, int]
    first: int  # Unicorn's number for register 0
    pc: int  # Unicorn's number
    sp: int
    link: int
    arguments: tuple[int, ...]
    result: int
    saved: tuple[int, ...]  # by the callee
    off_limits: tuple[int, ...]  # the platform's: never written, even briefly
    stack_alignment: int

    def engine_register(self, number: int) -> int:
        if self.family != "thumb" or number < 13:
            return self.first + number
        if number >= FLOAT:
            return arm_const.UC_ARM_REG_S0 + number - FLOAT
        return (arm_const.UC_ARM_REG_SP, arm_const.UC_ARM_REG_LR)[number - 13]

    def name(self, number: int) -> str:
        return f"s{number - FLOAT}" if number >= FLOAT else self.names[number]

    def number(self, name: str) -> int:
        known = {text: number for number, text in enumerate(self.names)} | dict(self.aliases)
        if (plain := name.lower().lstrip("$")) not in known:
            raise unknown_name("register", name, self.names)
        return known[plain]


def _series(letter: str, first: int, last: int) -> list[str]:
    return [f"{letter}{number}" for number in range(first, last + 1)]


THUMB = Architecture(
    family="thumb",
    elf_machine="EM_ARM",
    word=4,
    names=(*_series("r", 0, 12), "sp", "lr", "pc"),
    aliases={"sb": 9, "sl": 10, "fp": 11, "ip": 12, "r13": 13, "r14": 14, "r15": 15},
    first=arm_const.UC_ARM_REG_R0,
    pc=arm_const.UC_ARM_REG_PC,
    sp=13,
    link=14,
    arguments=(0, 1, 2, 3),
    result=0,
    saved=tuple(range(4, 12)),
    off_limits=(),
    stack_alignment=8,
)
RISCV = Architecture(
    family="riscv",
    elf_machine="EM_RISCV",
    word=4,
    names=(
        *("zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1"),
        *(*_series("a", 0, 7), *_series("s", 2, 11), *_series("t", 3, 6)),
    ),
    aliases={f"x{number}": number for number in range(32)} | {"fp": 8},
    first=riscv_const.UC_RISCV_REG_X0,
    pc=riscv_const.UC_RISCV_REG_PC,
    sp=2,
    link=1,
    arguments=tuple(range(10, 18)),
    result=10,
    saved=(3, 4, 8, 9, *range(18, 28)),
    off_limits=(3, 4),
    stack_alignment=16,
)
MIPS = Architecture(
    family="mips",
    elf_machine="EM_MIPS",
    word=8,
    names=(
        *("zero", "at", "v0", "v1", *_series("a", 0, 7), *_series("t", 0, 3)),
        *(*_series("s", 0, 7), "t8", "t9", "k0", "k1", "gp", "sp", "s8", "ra"),
    ),
    aliases={f"{r}{number}": number for number in range(32) for r in ("", "r")} | {"fp": 30},
    first=mips_const.UC_MIPS_REG_0,
    pc=mips_const.UC_MIPS_REG_PC,
    sp=29,
    link=31,
    arguments=tuple(range(4, 12)),
    result=2,
    saved=(*range(16, 24), 28, 30),
    off_limits=(26, 27),
    stack_alignment=16,
)


@dataclass(frozen=True)
class Processor:
    architecture: Architecture
    engine: tuple[int, int]  # Unicorn's architecture and mode
    model: int | None = None
    features: frozenset[str] = frozenset()
    byteorder: Literal["little", "big"] = "little"

    def start(self) -> Uc:
        engine = Uc(*self.engine)
        if self.model is not None:
            engine.ctl_set_cpu_model(self.model)
        return engine


def _cortex(model: int, *features: str) -> Processor:
    # With UC_MODE_MCLASS as well, Unicorn would ignore the model.
    engine = (unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
    return Processor(THUMB, engine, model, frozenset(features))


def _mips(byteorder: Literal["little", "big"]) -> Processor:
    mode = unicorn.UC_MODE_MIPS64 | unicorn.UC_MODE_BIG_ENDIAN * (byteorder == "big")
    model = mips_const.UC_CPU_MIPS64_MIPS64R2_GENERIC
    return Processor(MIPS, (unicorn.UC_ARCH_MIPS, mode), model, byteorder=byteorder)


PROCESSORS = {
    "cortex-m0": _cortex(arm_const.UC_CPU_ARM_CORTEX_M0),
    "cortex-m0plus": _cortex(arm_const.UC_CPU_ARM_CORTEX_M0),
    "cortex-m3": _cortex(arm_const.UC_CPU_ARM_CORTEX_M3, "thumb2"),
    "cortex-m4": _cortex(arm_const.UC_CPU_ARM_CORTEX_M4, "thumb2", "dsp"),
    "cortex-m4f": _cortex(arm_const.UC_CPU_ARM_CORTEX_M4, "thumb2", "dsp", "fpu"),
    "rv32im": Processor(RISCV, (unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)),
    "mips64": _mips("big"),
    "mips64el": _mips("little"),
}
