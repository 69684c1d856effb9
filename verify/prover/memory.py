"""What a kernel may touch: its buffers, its stack and the constants, each at any address."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import gcd
from typing import NamedTuple

from nttgen.isa_models.algebra import Value
from nttgen.isa_models.core import Core
from nttgen.verify.image import Segment
from nttgen.verify.prover.addresses import Addresses
from nttgen.verify.prover.domain import Interpretation
from nttgen.verify.prover.failure import NotProvedError

STACK_BYTES = 1 << 16
_MOST_ROWS = 256  # of a table that data indexes
_FARTHEST = 1 << 16  # that data may move an address


class Store(NamedTuple):
    offset: Value
    size: int
    value: Value
    address: int  # of the instruction


@dataclass(eq=False)
class Region:
    """Bytes from `start` to `end`, counted from a pointer whose value is not known."""

    name: str
    pointer: Value
    start: int
    end: int
    writable: bool
    alignment: int
    # For each byte: a value, and which of its bytes this is, the least significant being 0.
    cells: dict[int, tuple[Value, int]] = field(default_factory=dict)
    stores: dict[int, int] = field(default_factory=dict)  # the instruction that last wrote each
    shadow: Region | None = None  # the written buffer, if the caller may pass this one for it
    section: Segment | None = None  # of constants, with `address` for the pointer in our link
    address: int = 0
    # Where data may steer stores, each of them in turn. The claim must account for their places.
    steered: list[Store] | None = None


class Rules(NamedTuple):
    """What a build asks beyond the core and the ABI."""

    trusts_data: bool = False  # writable data is taken to hold its initial values
    execute_only: bool = False
    shared: bool = False  # it may become a shared library
    aligned_tables: bool = False  # even where the core could read them unaligned


class Memory:
    def __init__(
        self, algebra: Interpretation, core: Core, sections: Sequence[Segment], rules: Rules
    ) -> None:
        self._algebra, self._domain, self._core = algebra, algebra.domain, core
        self._rules = rules
        self._regions: dict[object, Region] = {}
        self.stack = self.region("the stack", 0, True, core.isa.abi.stack_alignment)
        self.deepest = self.deepest_at = 0  # bytes, and the instruction that took them
        self.aliasing_hazard: tuple[str, int] | None = None  # a load that would change, and of what
        # Where data may choose among constants, each such load. The claim must account for them.
        self.lookups: list[Store] | None = None
        self.addresses = Addresses(algebra, core, list(sections), rules.shared)
        for section in sections:
            if section.alignment:
                size = section.piece_at(section.address)[1]
                for start in range(section.address, section.end, size):
                    region = self.region(
                        section.name,
                        size,
                        False,
                        min(section.alignment, size & -size)
                        if section.entry_bytes
                        else section.alignment,
                    )
                    region.section, region.address = section, start
                    self.addresses.pointers[start] = region.pointer

    def region(self, name: str, size: int, writable: bool, alignment: int) -> Region:
        top = (1 << self._core.isa.bits) - size - alignment
        pointer = self._domain.unknown(
            alignment, top, f"the address of {name} is used as data", None
        )
        region = Region(name, pointer, 0, size, writable, alignment)
        self._regions[next(iter(self._domain.linear(pointer)[0]))] = region
        return region

    def start_stack(self, arguments: Sequence[Value]) -> None:
        """At a call it holds nothing but the arguments for which there are no registers."""
        word = self._core.isa.bits // 8
        self.stack.cells.clear()
        self.stack.end = word * len(arguments)
        for number, argument in enumerate(arguments):
            self.write(self.stack, word * number, word, argument)

    def move_stack(self, pointer: Value) -> None:
        """Follow the stack pointer. An interrupt may overwrite whatever lies below it."""
        region, offset = self.resolve(pointer, 0)
        if region is not self.stack or not -STACK_BYTES <= offset <= 0:
            raise NotProvedError("abi", "the stack pointer leaves the stack")
        if offset % (step := self._core.isa.abi.stack_step):
            raise NotProvedError("abi", f"leaves the stack pointer no multiple of {step}")
        for byte in range(region.start, offset):
            region.cells.pop(byte, None)
        region.start = offset
        if -offset > self.deepest:
            self.deepest, self.deepest_at = -offset, self._domain.address

    def resolve(self, base: Value, offset: int) -> tuple[Region | None, Value]:
        """The region and the offset in it, or None and a constant address.

        Only in a region that is `steered`, or for `lookups`, may the offset be no number.
        """
        bits = self._core.isa.bits
        base = self._domain.exact(base)
        if type(base) is int:
            return None, (base + offset) % (1 << bits)
        terms, constant = self._domain.linear(base)
        for variable, coefficient in terms.items():
            if (region := self._regions.get(variable)) and coefficient == 1:
                if len(terms) == 1:
                    return region, self._algebra.signed(constant + offset, bits)
                if region.steered is not None or (region.section and self.lookups is not None):
                    return region, self._algebra.signed(base - region.pointer + offset, bits)
        if (pointer := self.simplified(base)) is not base:
            return self.resolve(pointer, offset)
        if self.lookups is not None and all(map(self._domain.is_data, terms)):
            return None, self._algebra.unsigned(base + offset, bits)  # a table of a linked image
        if any(map(self._domain.is_data, terms)):
            raise NotProvedError("constant time", "the address depends on the data")
        raise NotProvedError(
            "memory", "the address is no fixed place in a buffer, a section or the stack"
        )

    def simplified(self, word: Value) -> Value:
        """The word; as a pointer plus a number, if that has the same bits."""
        bits, exact = self._core.isa.bits, self._domain.exact(word)
        terms, constant = ({}, 0) if type(exact) is int else self._domain.modulo(exact, bits)
        offset = self._algebra.signed(constant, bits)
        if list(terms.values()) == [1] and (region := self._regions.get(next(iter(terms)))):
            return region.pointer + offset
        return word

    def load(self, region: Region | None, offset: Value, size: int, aligned: bool) -> Value:
        """Some number whose low bytes are those in memory."""
        self.check(region, offset, size, aligned, "reads")
        if not isinstance(offset, int):
            return self._lookup(region, offset, size)
        if region is None or region.section:
            return self._constant(region, offset, size)
        if region.shadow and any(
            byte in region.shadow.stores for byte in range(offset, offset + size)
        ):
            self.aliasing_hazard = self.aliasing_hazard or (region.name, self._domain.address)
        return self.read(region, offset, size)

    def _lookup(self, region: Region | None, offset: Value, size: int) -> Value:
        assert self.lookups is not None
        places = self._places(offset)
        if len(places) > _MOST_ROWS:
            raise NotProvedError("constant time", "the address depends on the data")
        rows = [self._constant(region, place, size) for place in places]
        value = self._algebra.choose((offset - places.start) // places.step, rows)
        self.lookups.append(Store(offset, size, value, self._domain.address))
        return value

    def _places(self, offset: Value) -> range:
        """All that an offset may be."""
        offset = self._domain.exact(offset)
        if isinstance(offset, int):
            return range(offset, offset + 1)
        terms, constant = self._domain.linear(offset)
        step = gcd(*terms.values())
        if offset.hi - offset.lo > _FARTHEST:
            raise NotProvedError("memory", "the data may take the address anywhere")
        return range(offset.lo + (constant - offset.lo) % step, offset.hi + 1, step)

    def _constant(self, region: Region | None, offset: int, size: int) -> Value:
        section, rules = (
            region.section if region else self.addresses.section_at(offset),
            self._rules,
        )
        if section is None or (not region and (section.alignment or offset + size > section.end)):
            raise NotProvedError("memory", f"reads {offset:#x}, where there is no constant")
        if section.writable and not rules.trusts_data:
            raise NotProvedError("memory", f"reads {section.name}, which is writable")
        if not section.readable or (section.executable and rules.execute_only):
            raise NotProvedError("memory", f"reads {section.name}, which is execute-only")
        if region and rules.aligned_tables and region.alignment < size and offset % size == 0:
            message = f"reads {size} bytes of {section.name}, whose alignment is {region.alignment}"
            raise NotProvedError("memory", message)
        return self.addresses.constant(section, offset + (region.address if region else 0), size)

    def read(self, region: Region, offset: int, size: int) -> Value:
        runs: list[list[Value]] = []  # a value, its first byte here and how many follow on
        for byte in self._order(offset, size):
            if byte not in region.cells:
                why = f"byte {byte} of {region.name} is read before it is written"
                region.cells[byte] = self._domain.unknown(0, 255, why, None), 0
            value, index = region.cells[byte]
            if runs and (last := runs[-1])[0] is value and last[1] + last[2] == index:
                last[2] += 1
            else:
                runs.append([value, index, 1])
        result = None
        for value, index, count in reversed(runs):
            part = self._algebra.part(value, 8 * count, 8 * index)
            result = part if result is None else self._algebra.join(part, result, 8 * count)
        return result

    def store(self, region: Region | None, offset: int, size: int, aligned: bool, x: Value) -> None:
        if region is None or not region.writable:
            where = region.name if region else f"{self._places(offset)[0]:#x}"
            raise NotProvedError("memory", f"writes to {where}, which it may not")
        self.check(region, offset, size, aligned, "writes")
        if region.steered is not None:
            region.steered.append(Store(offset, size, x, self._domain.address))
            places = self._places(offset)
            region.stores |= dict.fromkeys(
                range(places[0], places[-1] + size), self._domain.address
            )
            return
        if region is not self.stack:
            x = self._algebra.stored(x, 8 * size)
            for byte in range(offset, offset + size):
                region.stores[byte] = self._domain.address
        self.write(region, offset, size, x)

    def write(self, region: Region, offset: int, size: int, x: Value) -> None:
        for index, byte in enumerate(self._order(offset, size)):
            region.cells[byte] = x, index

    def _order(self, offset: int, size: int) -> range:
        """Addresses, from the least significant byte's."""
        if self._core.big_endian:
            return range(offset + size - 1, offset - 1, -1)
        return range(offset, offset + size)

    def check(
        self, region: Region | None, offset: Value, size: int, aligned: bool, verb: str
    ) -> None:
        if region and region.steered is not None and verb == "reads":
            raise NotProvedError("memory", f"reads {region.name}, which it may only write")
        if not isinstance(offset, int):
            places = self._places(offset)
            for place in (*places[:2], places[-1]):
                self.check(region, place, size, aligned, verb)
            return
        if region and not region.start <= offset <= region.end - size:
            raise NotProvedError(
                "memory",
                f"{verb} {size} bytes at offset {offset} of {region.name}, "
                f"outside {region.start} to {region.end}",
            )
        if aligned and (offset % size or (region and region.alignment < size)):
            raise NotProvedError(
                "memory", f"{verb} {size} bytes at an address that may be unaligned"
            )
