"""A plan: every choice that makes one transform, and its spelling in manifests and on `--plan`.

cooley-tukey:3,plantard-packed,fused,unroll=2+4,fraction,tile=2
"""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any

from nttgen.generator.errors import RequestError
from nttgen.generator.transform.network import COOLEY_TUKEY, GENTLEMAN_SANDE


@dataclass(frozen=True)
class PassPlan:
    layers: int
    arithmetic: str
    fused: bool = False  # for these three and `folded`, see `flow.FlowOptions`
    tile: int = 0
    computed: bool = False
    derived: bool = False  # the table holds half of each twiddle's bytes, and the rest is made
    twisted: bool = False  # see `network.twisted`
    folded: bool = False
    limit: int = 0  # the largest size to store; 0 takes all the room there is
    unroll: int = 1

    def __str__(self) -> str:
        words = [str(self.layers), self.arithmetic]
        for name, default in _OPTIONAL.items():
            value = getattr(self, name)
            if value != default:
                words.append(name if value is True else f"{name}={value}")
        return ",".join(words)


_OPTIONAL = {option.name: option.default for option in fields(PassPlan)[2:]}


@dataclass(frozen=True)
class Plan:
    butterfly: str
    passes: tuple[PassPlan, ...] = field(default=())

    @property
    def merge(self) -> tuple[int, ...]:
        return tuple(each.layers for each in self.passes)

    def __str__(self) -> str:
        return f"{self.butterfly}:{'+'.join(map(str, self.passes))}"


def parse_plan(text: str) -> Plan:
    butterfly, _, passes = text.strip().partition(":")
    try:
        if butterfly in (COOLEY_TUKEY, GENTLEMAN_SANDE):
            return Plan(butterfly, tuple(map(_parse_pass, passes.split("+"))))
    except (ValueError, KeyError):
        pass
    raise RequestError(
        f"{text!r} is no plan; copy one from a manifest or from `nttgen explore`, such as "
        f"{Plan(COOLEY_TUKEY, (PassPlan(3, 'fraction', True), PassPlan(4, 'fraction', unroll=2)))}"
    )


def _parse_pass(text: str) -> PassPlan:
    layers, arithmetic, *words = text.split(",")
    options: dict[str, Any] = {}
    for word in words:
        name, equals, value = word.partition("=")
        if isinstance(_OPTIONAL[name], bool) == bool(equals):
            raise ValueError(word)
        options[name] = int(value) if equals else True
    parsed = PassPlan(int(layers), arithmetic, **options)
    if not 0 <= parsed.tile < parsed.layers or parsed.unroll < 1 or parsed.limit < 0:
        raise ValueError(text)
    return parsed
