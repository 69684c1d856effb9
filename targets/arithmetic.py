"""Which word arithmetic each target has."""

from __future__ import annotations

from nttgen.generator.pointwise.task import Strategy
from nttgen.generator.request import Platform
from nttgen.generator.words import Words
from nttgen.targets.c.words import CWords
from nttgen.targets.mips.words import MipsWords
from nttgen.targets.riscv.words import RiscvWords
from nttgen.targets.thumb1.words import Thumb1Words
from nttgen.targets.thumb2.pointwise import packed_drafts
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
    "c": CWords,
}


def words_for(platform: Platform) -> type[Words]:
    return _WORDS[platform.target]


def pointwise_for(platform: Platform) -> tuple[Strategy, ...]:
    """The target's own pointwise strategies, beside those that all targets share."""
    return (packed_drafts,) if words_for(platform) is DspWords else ()
