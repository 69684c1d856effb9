"""What a kernel may touch: its buffers and stack, at any address, and the image's constants."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from nttgen.isa_models.algebra import Value
from nttgen.isa_models.cores import Core
from nttgen.verify.image import Segment
from nttgen.verify.prover.algebra import AffineAlgebra
from nttgen.verify.prover.failure import NotProvedError
from nttgen.verify.prover.values import Affine, Joined, Widened
from nttgen.verify.prover.variables import ONE, Variable

STACK_BYTES = 1 << 16


@dataclass(eq=False)
class Region:
    """Bytes from `start` to `end`, counted from a pointer whose value is not known."""

    name: str
    pointer: Affine
    start: int
    end: int
    writable: bool
    alignment: int
    # For each byte: a value, and which of its bytes this is, the least significant being 0.
    cells: dict[int, tuple[Value, int]] = field(default_factory=dict)
    stores: dict[int, int] = field(default_factory=dict)  # the instruction that last wrote each
    shadow: Region | None = None  # the written buffer, if the caller may pass this one for it


class Memory:
    def __init__(self, algebra: AffineAlgebra, core: Core, constants: Sequence[Segment]) -> None:
        self._algebra, self._domain, self._core = algebra, algebra.domain, core
        self._constants = constants
        self._byteorder: Literal["big", "little"] = "big" if core.big_endian else "little"
        self._regions: dict[Variable, Region] = {}
        self.stack = self.region("the stack", 0, True, core.isa.abi.stack_alignment)
        self.deepest = 0
        self.aliasing_hazard: int | None = None  # a load that r = a would change

    def region(self, name: str, size: int, writable: bool, alignment: int) -> Region:
        top = (1 << self._core.isa.bits) - size - alignment
        pointer = self._domain.unknown(
            alignment, top, f"the address of {name} is used as data", None
        )
        region = Region(name, pointer, 0, size, writable, alignment)
        self._regions[next(iter(pointer.terms))] = region
        return region

    def code(self, address: int, size: int) -> bytes:
        """Up to `size` executable bytes."""
        for segment in self._constants:
            if segment.executable and segment.address <= address < segment.end:
                return segment.data[address - segment.address :][:size]
        return b""

    def move_stack(self, pointer: Value) -> None:
        """Follow the stack pointer. An interrupt may overwrite whatever lies below it."""
        region, offset = self.resolve(pointer, 0)
        if region is not self.stack or not -STACK_BYTES <= offset <= 0 or offset % 4:
            raise NotProvedError("abi", "the stack pointer leaves the stack, or its alignment")
        for byte in range(region.start, offset):
            region.cells.pop(byte, None)
        region.start, self.deepest = offset, max(self.deepest, -offset)

    def resolve(self, base: Value, offset: int) -> tuple[Region | None, int]:
        """The region and the offset in it, or None and a constant address."""
        bits = self._core.isa.bits
        if type(base) is not Affine:
            base = self._domain.exact(base)
            if type(base) is int:
                return None, (base + offset) % (1 << bits)
        terms = base.terms
        for variable in terms:
            region = self._regions.get(variable)
            if region and terms[variable] == 1 and len(terms) == 1 + (ONE in terms):
                return region, self._algebra.signed(terms.get(ONE, 0) + offset, bits)
        if any(variable.residue is not None and variable is not ONE for variable in terms):
            raise NotProvedError("constant time", "the address depends on the data")
        raise NotProvedError("memory", "the address is no fixed place in a buffer or the stack")

    def load(self, region: Region | None, offset: int, size: int, aligned: bool) -> Value:
        """Some number whose low bytes are those in memory."""
        self._check(region, offset, size, aligned, "reads")
        if region is None:
            for segment in self._constants:
                if segment.address <= offset <= segment.end - size:
                    start = offset - segment.address
                    return int.from_bytes(segment.data[start : start + size], self._byteorder)
            raise NotProvedError("memory", f"reads {offset:#x}, where there is no constant")
        if region.shadow and any(
            byte in region.shadow.stores for byte in range(offset, offset + size)
        ):
            self.aliasing_hazard = self.aliasing_hazard or self._domain.address
        return self.read(region, offset, size)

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
            where = region.name if region else f"{offset:#x}"
            raise NotProvedError("memory", f"writes to {where}, which it may not")
        self._check(region, offset, size, aligned, "writes")
        if region is not self.stack:
            x = self._shortened(x, 8 * size)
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

    def _shortened(self, x: Value, bits: int) -> Value:
        x = self._algebra.part(x, bits)
        if type(x) is Joined:
            low, high = self._shortened(x.low, x.bits), self._shortened(x.high, bits - x.bits)
            return self._algebra.join(low, high, x.bits)
        if type(x) is Widened or type(x) is int:
            return x
        return self._domain.leaves.stored(x, bits)

    def _check(
        self, region: Region | None, offset: int, size: int, aligned: bool, verb: str
    ) -> None:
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
