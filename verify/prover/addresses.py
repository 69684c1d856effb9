"""Addresses in sections that the linker may put anywhere, and the relocations that spell them.

Such an address is its section's pointer, whose value is not known, plus a number. A relocation
gives an instruction a piece of one. Each higher piece is a new unknown and the lowest is what they
leave, so code that puts the pieces together rightly gets the pointer back, and no other code does.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from nttgen.isa_models.algebra import INTEGERS, Value
from nttgen.isa_models.core import Core
from nttgen.isa_models.decoding import Decoded
from nttgen.verify.image import Relocation, Segment
from nttgen.verify.prover.domain import Interpretation
from nttgen.verify.prover.failure import NotProvedError


class Field(NamedTuple):
    """What a type of relocation puts in its place."""

    kind: str  # "word", "label", "piece", or "hint" for nothing
    base: str = ""  # the address counts from "here", the "partner" that it names, or back from "gp"
    widths: tuple[int, ...] = ()  # a word's bits; or those of all the pieces but the highest
    piece: int = 0  # which of them, from the lowest


_LABEL, _HINT = Field("label"), Field("hint")
_HIGH = Field("piece", "here", (12,), 1)  # of RISC-V's auipc
_FIELDS: dict[str, dict[tuple[int, ...], Field]] = {
    "thumb": {
        (2,): Field("word", "", (32,)),  # R_ARM_ABS32
        (3,): Field("word", "here", (32,)),  # REL32
        **{(number,): _LABEL for number in (10, 30, 51, 102, 103)},  # THM_CALL, THM_JUMP
        **{(47 + k,): Field("piece", "", (16,), k) for k in range(2)},  # MOVW_ABS, MOVT_ABS
        **{(49 + k,): Field("piece", "here", (16,), k) for k in range(2)},  # the same, PREL
        **{(132 + k,): Field("piece", "", (8, 8, 8), k) for k in range(4)},  # ALU_ABS_G0 to G3
    },
    "riscv": {
        (1,): Field("word", "", (32,)),  # R_RISCV_32
        (2,): Field("word", "", (64,)),  # R_RISCV_64
        **{(number,): _LABEL for number in (16, 17, 44, 45)},  # BRANCH, JAL, and their RVC forms
        **{(number,): _HIGH for number in (18, 19, 23)},  # CALL, CALL_PLT, PCREL_HI20
        (24,): Field("piece", "partner", (12,)),  # PCREL_LO12_I
        (26,): Field("piece", "", (12,), 1),  # HI20
        (27,): Field("piece", "", (12,)),  # LO12_I
        **{(number,): _HINT for number in (43, 51)},  # ALIGN, RELAX
    },
    "x86": {(1,): Field("word", "", (64,))},  # R_X86_64_64
    "mips": {
        (18,): Field("word", "", (64,)),  # R_MIPS_64
        **{(number,): _LABEL for number in (4, 10)},  # 26, PC16
        # LO16, HI16, HIGHER, HIGHEST
        **{(n,): Field("piece", "", (16, 16, 16), k) for k, n in enumerate((6, 5, 28, 29))},
        # GPREL16 and SUB, then LO16 or HI16
        **{(7, 24, n): Field("piece", "gp", (16,), k) for k, n in enumerate((6, 5))},
        **{(n,): Field("piece", "here", (16,), k) for k, n in enumerate((65, 64))},  # PCLO, PCHI
        (37,): _HINT,  # JALR
    },
}
_X86_RELATIVE = ((2,), (4,))  # PC32, PLT32
_MIPS_BRANCH, _RISCV_CALLS = (10,), ((18,), (19,))
# The types for 16-bit instructions.
_NARROW = {"thumb": (102, 103, 132, 133, 134, 135), "riscv": (44, 45)}
_LOW_IMMEDIATE = 0x40  # in the third byte of a RISC-V instruction: an immediate of 4
_REACH = (1 << 31) - (1 << 15) - 1  # of relative addresses on 64-bit cores; no module is larger


class Addresses:
    def __init__(
        self, algebra: Interpretation, core: Core, sections: list[Segment], shared: bool
    ) -> None:
        """In a `shared` library, another module may take the place of an exported symbol."""
        self._algebra, self._domain, self._core = algebra, algebra.domain, core
        self._sections, self._shared = sections, shared
        self._thumb = core.isa.family.name == "thumb"
        self._fields = _FIELDS[core.isa.family.name]
        self._relocations: dict[int, dict[int, tuple[Relocation, Field | None]]] = {}
        self._pieces: dict[object, list[Value]] = {}
        self._gp = self._unknown(0, (1 << core.isa.bits) - 1)
        self.pointers: dict[int, Value] = {}  # by the address of what they point to in our link

    def section_at(self, address: int) -> Segment | None:
        return next((s for s in self._sections if s.address <= address < s.end), None)

    def of(self, address: int, within: int | None = None) -> Value:
        """What an address of our link is in any link, if it moves with the byte at `within`."""
        within = address if within is None else within
        section = self.section_at(within)
        if section is None or section.alignment is None:
            return address
        start = section.piece_at(within)[0]
        return self.pointers[start] + (address - start)

    def code(self, section: Segment, address: int, size: int) -> bytes:
        """With something in each field that, while it is 0, makes the disassembler hide it."""
        code = bytearray(section.data[address - section.address :][:size])
        field = self._at(section).get(address, (None, None))[1]
        if field and field.widths == (12,) and field.piece == 0 and len(code) > 2:
            code[2] |= _LOW_IMMEDIATE
        return bytes(code)

    def relocated(self, section: Segment, instruction: Decoded) -> Decoded:
        """A jump's label stays an address of our link; other addresses become those of any link."""
        if section.alignment is None:
            return instruction
        at, form, values = instruction.address, instruction.form, list[Value](instruction.values)
        names = [operand.name for operand in form.operands]
        found = self._overlapping(section, at, instruction.size)
        if found and found[1].kind == "piece" and "i" in names:
            values[names.index("i")] = self._piece(section, at, *found, values[names.index("i")])
        elif found and found[1].kind == "label" and form.control and "a" in names:
            values[names.index("a")] = self._label(at, found[0], values[names.index("a")])
        elif found:
            raise NotProvedError("link", "the linker overwrites this instruction", at)
        elif "a" in names and form.timing != "it":
            label: Value = values[names.index("a")]
            absolute = self._core.isa.delay_slots and form.name in ("j", "jal")
            if form.control and (absolute or not section.address <= label < section.end):
                raise NotProvedError("link", f"jumps out of {section.name} to no symbol", at)
            if not form.control:
                if section.alignment < 4:  # Thumb rounds the program counter down to a word
                    raise NotProvedError("link", f"{section.name} must be aligned to 4 bytes", at)
                values[names.index("a")] = self.of(label, at)
        block = tuple(self.relocated(section, inner) for inner in instruction.block)
        return replace(instruction, values=tuple(values), block=block)

    def displaced(
        self, section: Segment, instruction: Decoded, field: int | None
    ) -> tuple[int, int] | None:
        """Where the linker points x86's displacement at `field`, and a byte that moves with it."""
        found = None
        for relocation in section.relocations:
            at = section.address + relocation.place
            length = 4 if relocation.types in _X86_RELATIVE else 8
            if relocation.types and instruction.address - length < at < instruction.end:
                if found or at != field or length != 4:
                    raise NotProvedError(
                        "link", f"the proof does not follow this use of {relocation.symbol}"
                    )
                symbol = self._symbol(relocation)
                home = self.section_at(relocation.section or 0)
                if home is None or home.entry_bytes:
                    raise NotProvedError(
                        "link", f"the linker may move {relocation.symbol} by itself"
                    )
                found = symbol + relocation.addend + instruction.end - at, home.address
        return found

    def constant(self, section: Segment, address: int, size: int) -> Value:
        data = section.data[address - section.address :][:size]
        number = int.from_bytes(data, "big" if self._core.big_endian else "little")
        if not (section.relocations and (found := self._overlapping(section, address, size))):
            return number
        relocation, field = found
        if field.kind != "word" or field.widths != (8 * size,):
            raise NotProvedError("link", "reads a part of what the linker fills in")
        addend = INTEGERS.signed(number, 32) * self._thumb
        return self._value(address, relocation, field, addend)

    def _at(self, section: Segment) -> dict[int, tuple[Relocation, Field | None]]:
        if section.address not in self._relocations:
            found = self._relocations[section.address] = {}
            for relocation in section.relocations:
                at, field = section.address + relocation.place, self._fields.get(relocation.types)
                if relocation.types and field is not _HINT:
                    found[at] = relocation, None if at in found else field
                if field is _HIGH and relocation.types in _RISCV_CALLS:  # a jump follows
                    partner = relocation._replace(section=at, value=0, addend=0, exported=False)
                    found[at + 4] = partner, Field("piece", "partner", (12,))
        return self._relocations[section.address]

    def _overlapping(self, section: Segment, at: int, size: int) -> tuple[Relocation, Field] | None:
        relocations, result = self._at(section), None
        for place in relocations.keys() & range(at - 7, at + size):
            relocation, field = relocations[place]
            word = field.widths[0] // 8 if field and field.kind == "word" else 4
            narrow = relocation.types[0] in _NARROW.get(self._core.isa.family.name, ())
            length = 2 if narrow else word
            if place + length <= at:
                continue
            if field is None or place != at:
                numbers = ", ".join(map(str, relocation.types))
                message = f"the proof does not follow this use of {relocation.symbol}"
                raise NotProvedError("link", f"{message} (relocation type {numbers})")
            result = relocation, field
        return result

    def _symbol(self, relocation: Relocation) -> int:
        """Its address in our link, if every link takes this definition."""
        name = relocation.symbol
        if relocation.replaceable:
            raise NotProvedError("link", f"{name} is weak, so another file may replace it")
        if relocation.section is None:
            raise NotProvedError("link", f"{name} lies in no section of these files that is loaded")
        if self._shared and relocation.exported:
            raise NotProvedError("link", f"{name} is exported, so another module may replace it")
        return relocation.section + relocation.value

    def _label(self, at: int, relocation: Relocation, label: Value) -> int:
        target = self._symbol(relocation) + relocation.addend
        if self._thumb:  # whose addends stand in the instructions
            if relocation.is_function and not relocation.value & 1:
                raise NotProvedError("link", f"{relocation.symbol} is no Thumb function")
            target += label - at - (relocation.value & 1)
        elif self._core.isa.delay_slots and relocation.types == _MIPS_BRANCH:
            target += 4
        section = self.section_at(target)
        if section is None or section.address != relocation.section:
            raise NotProvedError("link", f"jumps out of the section of {relocation.symbol}")
        return target

    def _value(self, at: int, relocation: Relocation, field: Field, addend: int) -> Value:
        symbol = self._symbol(relocation)
        assert relocation.section is not None
        home = self.section_at(relocation.section)
        within = symbol if home and symbol < home.end else relocation.section
        if self._thumb and relocation.is_function:
            addend &= ~(symbol & 1)  # the Thumb bit is set, not added
        value = self.of(symbol + relocation.addend + addend, within)
        if not field.base:
            return value
        distance = self._gp - value if field.base == "gp" else value - self.of(at)
        if self._core.isa.bits == 64 and type(distance) is not int:
            return self._domain.bounded(distance, -_REACH, _REACH)
        return distance

    def _piece(
        self, section: Segment, at: int, relocation: Relocation, field: Field, written: Value
    ) -> Value:
        source = field
        if field.base == "partner":
            at = (relocation.section or 0) + relocation.value + relocation.addend
            partner, found = self._at(section).get(at, (relocation, None))
            if found is not _HIGH:
                raise NotProvedError("link", f"{relocation.symbol} marks no %pcrel_hi")
            relocation, source = partner, _HIGH
        addend = INTEGERS.signed(written, 16) if self._thumb else 0
        value = self._value(at, relocation, source, addend)
        terms, constant = ({}, value) if type(value) is int else self._domain.linear(value)
        key = field.widths, frozenset(terms.items()), constant
        if key not in self._pieces:
            # Thumb's highest piece drops what lies above the word, as a negative distance has.
            self._pieces[key] = self._split(value, field.widths + field.widths[:1] * self._thumb)
        return self._pieces[key][field.piece]

    def _split(self, rest: Value, widths: tuple[int, ...]) -> list[Value]:
        """Thumb's pieces are unsigned. The others' are added, with their signs."""
        pieces: list[Value] = []
        for width in widths:
            bias = 0 if self._thumb else 1 << width - 1
            if type(rest) is int:
                high: Value = rest + bias >> width
                pieces.append(rest - (high << width))
            else:
                lo, hi = rest.lo + bias >> width, rest.hi + bias >> width
                high = lo if lo == hi else self._unknown(lo, hi)
                most = (1 << width) - 1 - bias
                pieces.append(self._domain.bounded(rest - (high << width), -bias, most))
            rest = high
        return [*pieces, rest]

    def _unknown(self, lo: int, hi: int) -> Value:
        return self._domain.unknown(lo, hi, "a part of an address is used as data", None)
