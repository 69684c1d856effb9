"""What a manifest says of Verilog: its top modules, and the arithmetic that can be proved."""

from __future__ import annotations

from dataclasses import dataclass

from nttgen.generator.json_object import JsonObject
from nttgen.generator.ring import Ring

VERILOG = "verilog"
PRNGS = ("shake", "trivium")
RING_MODULES = ("ntt", "invntt", "multiply")
SCHEME_MODULES = ("keypair", "encaps", "decaps", "encrypt", "decrypt")
OPERANDS = {"add": "ab", "sub": "ab", "mul": "ab", "butterfly": "xyw"}  # each unit's input ports
_MOST_BYTES, _MOST_CYCLES, _MOST_STAGES = 1 << 10, 1 << 20, 100


@dataclass(frozen=True)
class ModuleEntry:
    name: str
    data_bytes: int
    interval: int
    latency: int  # of a lone packet, from its first beat in to its last beat out


@dataclass(frozen=True)
class Unit:
    """A module of modular arithmetic, and what a proof of it must show."""

    operation: str
    latency: int
    most: tuple[int, ...]  # the greatest value of each operand
    shift: int = 0  # a product is divided by 2^shift


@dataclass(frozen=True)
class HardwareEntry:
    modules: dict[str, ModuleEntry]  # by operation
    arithmetic: dict[str, Unit]  # by module name


def read_hardware(data: JsonObject, ring: Ring | None) -> HardwareEntry:
    """Takes its keys out of the manifest's top level."""
    if ring is None or data.rest.get("kernels"):
        raise ValueError("a manifest of Verilog has a ring, and no kernels")
    scheme = "scheme" in data.rest
    modules, units = data.child("modules"), data.child("arithmetic")
    known = SCHEME_MODULES if scheme else RING_MODULES
    if (
        not modules.rest
        or modules.rest.keys() - known
        or (scheme and modules.rest.keys() != {*known})
    ):
        raise data.wrong("modules", f"{'all' if scheme else 'some'} of {', '.join(known)}")
    return HardwareEntry(
        {key: _module(modules.child(key)) for key in list(modules.rest)},
        {_name(key, units): _unit(units.child(key), ring.q) for key in list(units.rest)},
    )


def _module(data: JsonObject) -> ModuleEntry:
    limits = {"data_bytes": _MOST_BYTES, "interval": _MOST_CYCLES, "latency": _MOST_CYCLES}
    return ModuleEntry(data.symbol("name"), *(data.between(k, 1, n) for k, n in limits.items()))


def _unit(data: JsonObject, q: int) -> Unit:
    operation = data.choice("operation", tuple(OPERANDS), "")
    most = data.take("most", list)
    if [type(n) for n in most] != [int] * len(OPERANDS[operation]) or min(most) < q - 1:
        raise data.wrong("most", f"a number for each operand, none below {q - 1}")
    shift = data.between("shift", 0, _MOST_STAGES)
    return Unit(operation, data.between("latency", 1, _MOST_STAGES), tuple(most), shift)


def _name(key: str, units: JsonObject) -> str:
    return JsonObject({"name": key}, units.path).symbol("name")
