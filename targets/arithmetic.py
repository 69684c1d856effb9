"""Which word arithmetic each target has."""

from __future__ import annotations

from nttgen.generator.request import Platform
from nttgen.generator.words import Words
from nttgen.targets.mips.words import MipsWords
from nttgen.targets.riscv.words import RiscvWords
from nttgen.targets.thumb1.words import Thumb1Words
from nttgen.targets.thumb2.words import DspWords, Thumb2Words

_WORDS: dict[str, type[Words]] = {
    "cortex-m0": Thumb1Words,
    "cortex-m0plus": Thumb1Words,
    "cortex-m3": Thumb2Words,
    "cortex-m4": DspWords,
    "cortex-m4f": DspWords,
    "rv32im": RiscvWords,
    "mips64": MipsWords,
    "mips64el": MipsWords,
}


def words_for(platform: Platform) -> type[Words]:
    return _WORDS[platform.target]
