"""A linked ELF file: its bytes, its symbols, and the source line of each address."""

from __future__ import annotations

import hashlib
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from io import BytesIO
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from elftools.elf.constants import P_FLAGS, SH_FLAGS
from elftools.elf.elffile import ELFFile

from nttgen.isa_models.core import Core


class Relocation(NamedTuple):
    place: int  # in its section
    types: tuple[int, ...]  # MIPS composes up to three
    symbol: str
    section: int | None  # the address of the symbol's
    value: int  # the symbol's place there, with Thumb's low bit
    addend: int  # Arm's stand in the place itself
    is_function: bool
    replaceable: bool  # by another file's definition
    exported: bool  # from a shared library


class Segment(NamedTuple):
    """Loaded bytes. With an alignment they are an object's section, which may lie elsewhere."""

    address: int
    data: bytes  # with the zeros of .bss
    writable: bool
    executable: bool
    readable: bool = True
    name: str = "the image"
    alignment: int | None = None
    entry_bytes: int = 0  # where the linker may merge and reorder entries
    relocations: tuple[Relocation, ...] = ()

    @property
    def end(self) -> int:
        return self.address + len(self.data)

    def piece_at(self, address: int) -> tuple[int, int]:
        """The start and the size of the bytes that stay together with this one."""
        size = self.entry_bytes or len(self.data)
        return address - (address - self.address) % size, size


class Symbol(NamedTuple):
    name: str
    address: int  # without Thumb's low bit
    size: int
    is_function: bool
    is_global: bool
    is_weak: bool
    is_entry: bool  # a call through a pointer to it runs the code at its address


class Image:
    def __init__(self, path: Path, sections: Sequence[Segment] = ()) -> None:
        """`sections` are those of the objects, unrelocated, if each was linked apart."""
        self.path = path
        self._elf: Any = ELFFile(BytesIO(path.read_bytes()))
        self.machine: str = self._elf["e_machine"]
        self.segments = [
            Segment(
                segment["p_vaddr"],
                segment.data().ljust(segment["p_memsz"], b"\0"),
                writable=bool(segment["p_flags"] & P_FLAGS.PF_W),
                executable=bool(segment["p_flags"] & P_FLAGS.PF_X),
            )
            for segment in self._elf.iter_segments("PT_LOAD")
            if segment["p_memsz"]
        ]
        self.is_linked = not sections  # and so to be proved for its own addresses alone
        self.sections = list(sections) or self._linked_sections() or self.segments
        if sections:  # so that nothing between them counts as loaded
            linked = {
                section["sh_addr"]: section.data()
                for section in self._elf.iter_sections()
                if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section["sh_size"]
            }
            self.segments = [
                s._replace(data=linked[s.address]) for s in sections if s.address in linked
            ]

    def __reduce__(self) -> tuple[object, ...]:
        return Image, (self.path, [s for s in self.sections if s.alignment])

    @cached_property
    def symbols(self) -> dict[str, Symbol]:
        """Defined symbols by name. A global one hides a local one."""
        return {symbol.name: symbol for symbol in self._symbols}

    @cached_property
    def functions(self) -> list[Symbol]:
        """In the order of their addresses."""
        return sorted((s for s in self._symbols if s.is_function), key=lambda s: s.address)

    @property
    def entries(self) -> list[str]:
        """The global symbols in the code, of whatever type."""
        code = [section for section in self.sections if section.executable]
        return [
            symbol.name
            for symbol in self.symbols.values()
            if symbol.is_global and any(s.address <= symbol.address < s.end for s in code)
        ]

    @property
    def digest(self) -> str:
        """The SHA-256 of the loaded bytes."""
        return hashlib.sha256(b"".join(segment.data for segment in self.segments)).hexdigest()

    def is_for(self, core: Core) -> bool:
        found = (self.machine, self._elf.elfclass, not self._elf.little_endian)
        return found == (core.isa.family.elf_machine, core.isa.bits, core.big_endian)

    def missing(self, name: str) -> str | None:
        """A failure, unless other files can call this symbol."""
        symbol = self.symbols.get(name)
        if not (symbol and symbol.is_global):
            return f"the sources define no global {name}"
        if symbol.is_weak:
            return f"{name} is weak, so another file may replace it"
        return self.uncallable(name)

    def uncallable(self, name: str) -> str | None:
        kind = "Thumb function" if self.machine == "EM_ARM" else "function"
        advice = f"{name} is no {kind}; put `.type {name}, %function` before its label"
        return None if self.symbols[name].is_entry else advice

    def function_at(self, address: int) -> str:
        index = bisect_right(self.functions, address, key=lambda symbol: symbol.address)
        return self.functions[index - 1].name if index else "?"

    def locate(self, address: int) -> str:
        """`file:line`, or the bare address where the file has no line information."""
        index = bisect_right(self._lines, address, key=lambda row: row[0])
        return (self._lines[index - 1][1] if index else "") or f"{address:#x}"

    def _linked_sections(self) -> list[Segment]:
        """The loaded bytes with their sections' rights, as one segment may hold code and data."""
        return [
            Segment(
                start,
                home.data[start - home.address :][: section["sh_size"]],
                writable=bool(section["sh_flags"] & SH_FLAGS.SHF_WRITE),
                executable=bool(section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR),
                name=section.name,
            )
            for section in self._elf.iter_sections()
            if section["sh_flags"] & (SH_FLAGS.SHF_ALLOC | SH_FLAGS.SHF_TLS) == SH_FLAGS.SHF_ALLOC
            for home in self.segments
            if home.address <= (start := section["sh_addr"]) < home.end
        ]

    @cached_property
    def _symbols(self) -> list[Symbol]:
        table = self._elf.get_section_by_name(".symtab")
        found = []
        for entry in table.iter_symbols() if table else ():
            kind, binding = entry["st_info"]["type"], entry["st_info"]["bind"]
            if entry.name and kind != "STT_FILE" and entry["st_shndx"] != "SHN_UNDEF":
                is_function = kind == "STT_FUNC"
                address = entry["st_value"] & ~int(is_function and self.machine == "EM_ARM")
                is_entry = kind in ("STT_FUNC", "STT_NOTYPE")
                if self.machine == "EM_ARM":
                    is_entry = address != entry["st_value"]
                traits = is_function, binding != "STB_LOCAL", binding == "STB_WEAK", is_entry
                found.append(Symbol(entry.name, address, entry["st_size"], *traits))
        return sorted(found, key=lambda symbol: symbol.is_global)

    @cached_property
    def _lines(self) -> list[tuple[int, str]]:
        """Where each line starts; an empty name marks the end of a run of them."""
        if not self._elf.has_dwarf_info(strict=True):
            return []
        dwarf, rows = self._elf.get_dwarf_info(), []
        for program in filter(None, map(dwarf.line_program_for_CU, dwarf.iter_CUs())):
            states = [entry.state for entry in program.get_entries() if entry.state]
            files = [PurePath(f.name.decode(errors="replace")).name for f in program["file_entry"]]
            first = int(program["version"] < 5)
            rows += [
                (s.address, "" if s.end_sequence else f"{files[s.file - first]}:{s.line}")
                for s in states
            ]
        return sorted(rows, key=lambda row: (row[0], bool(row[1])))
