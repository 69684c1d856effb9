"""Puts a target together from its parts."""

from __future__ import annotations

from functools import lru_cache

from nttgen.generator.request import Platform
from nttgen.generator.target import Target
from nttgen.targets.arithmetic import pointwise_for, words_for
from nttgen.targets.backends import backend_for
from nttgen.targets.thumb2.packed import PackedMontgomery, PackedPlantard
from nttgen.targets.thumb2.packed_offset import PackedOffsetPlantard
from nttgen.targets.thumb2.words import DspWords


@lru_cache(maxsize=16)
def target_for(platform: Platform) -> Target:
    words = words_for(platform)
    packed = (PackedPlantard, PackedOffsetPlantard, PackedMontgomery) if words is DspWords else ()
    return Target(backend_for(platform), words, packed=packed, pointwise=pointwise_for(platform))
