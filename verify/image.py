"""A linked ELF file: its bytes, its symbols, and the source line of each address."""

from __future__ import annotations

import hashlib
from bisect import bisect_right
from functools import cached_property
from io import BytesIO
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from elftools.elf.constants import P_FLAGS
from elftools.elf.elffile import ELFFile

from nttgen.isa_models.cores import Core

_MACHINES = {"thumb1": "EM_ARM", "thumb2": "EM_ARM", "riscv": "EM_RISCV", "mips": "EM_MIPS"}


class Segment(NamedTuple):
    address: int
    data: bytes  # with the zeros of .bss
    writable: bool
    executable: bool

    @property
    def end(self) -> int:
        return self.address + len(self.data)


class Symbol(NamedTuple):
    name: str
    address: int  # without Thumb's low bit
    size: int
    is_function: bool
    is_global: bool


class Image:
    def __init__(self, path: Path) -> None:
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

    @cached_property
    def symbols(self) -> dict[str, Symbol]:
        """Defined symbols by name. A global one hides a local one."""
        return {symbol.name: symbol for symbol in self._symbols}

    @cached_property
    def functions(self) -> list[Symbol]:
        """In the order of their addresses."""
        return sorted((s for s in self._symbols if s.is_function), key=lambda s: s.address)

    @property
    def digest(self) -> str:
        """The SHA-256 of the loaded bytes."""
        return hashlib.sha256(b"".join(segment.data for segment in self.segments)).hexdigest()

    def is_for(self, core: Core) -> bool:
        found = (self.machine, self._elf.elfclass, not self._elf.little_endian)
        return found == (_MACHINES[core.isa.name], core.isa.bits, core.big_endian)

    def missing(self, name: str) -> str | None:
        """A failure, unless other files can call this symbol."""
        found = name in self.symbols and self.symbols[name].is_global
        return None if found else f"the sources define no global {name}"

    def function_at(self, address: int) -> str:
        index = bisect_right(self.functions, address, key=lambda symbol: symbol.address)
        return self.functions[index - 1].name if index else "?"

    def locate(self, address: int) -> str:
        """`file:line`, or the bare address where the file has no line information."""
        index = bisect_right(self._lines, address, key=lambda row: row[0])
        return (self._lines[index - 1][1] if index else "") or f"{address:#x}"

    @cached_property
    def _symbols(self) -> list[Symbol]:
        table = self._elf.get_section_by_name(".symtab")
        found = []
        for entry in table.iter_symbols() if table else ():
            kind, binding = entry["st_info"]["type"], entry["st_info"]["bind"]
            if entry.name and kind != "STT_FILE" and entry["st_shndx"] != "SHN_UNDEF":
                is_function = kind == "STT_FUNC"
                address = entry["st_value"] & ~(is_function and self.machine == "EM_ARM")
                is_global = binding != "STB_LOCAL"
                found.append(Symbol(entry.name, address, entry["st_size"], is_function, is_global))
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
