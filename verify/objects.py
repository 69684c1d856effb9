"""Object files, whose sections a user's linker may put anywhere, and a link that keeps them apart.

An ordinary link packs sections together and often aligns them better than they ask, which hides
code that leans on either.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from nttgen.verify.image import Image, Relocation, Segment
from nttgen.verify.runtime import DISCARDED
from nttgen.verify.toolchain import BASE, BuildError, Toolchain

_GAP = 64  # bytes between sections, at least
_MOST_BYTES = 1 << 24  # of all sections together
_EXECUTE_ONLY = 0x2000_0000  # SHF_ARM_PURECODE
_NAME = re.compile(r"[\w.$-]+")  # that a linker script can spell
UNLOADED = re.compile(r"\.(ARM\.ex|eh_frame|MIPS\.|reginfo|note)")
# Linker scripts put these in RAM by their names, whatever their flags.
_VARIABLES = re.compile(r"\.([st]?(data|bss)|noinit)($|\.(?!rel\.ro))")


class _Object:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.elf: Any = ELFFile(BytesIO(path.read_bytes()))
        self.sections: list[Any] = list(self.elf.iter_sections())
        self.symbols: Any = self.elf.get_section_by_name(".symtab")
        self.addresses: dict[int, int] = {}  # of the loaded sections, by their numbers

    def loaded(self) -> dict[str, list[int]]:
        """Sections' numbers by name, as a linker script cannot tell namesakes apart."""
        found: dict[str, list[int]] = {}
        for number, section in enumerate(self.sections):
            wanted = section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section["sh_size"]
            if wanted and not UNLOADED.match(section.name):
                found.setdefault(section.name, []).append(number)
        return found

    def globals(self, defined: bool = True) -> Iterator[Any]:
        numbers = range(self.symbols["sh_info"], self.symbols.num_symbols()) if self.symbols else ()
        symbols = (self.symbols.get_symbol(number) for number in numbers)
        return (s for s in symbols if (s["st_shndx"] != "SHN_UNDEF") == defined)


def link_apart(paths: Sequence[Path], tools: Toolchain, output: Path, whole: bool = True) -> Image:
    """Each section alone, at an odd multiple of its alignment. Raises `BuildError`.

    Unless they must be `whole`, the objects may use symbols that none of them defines.
    """
    objects, end = [_Object(path) for path in paths], BASE
    rules: list[str] = []
    for file in objects:
        for name, numbers in file.loaded().items():
            if not _NAME.fullmatch(name):
                raise BuildError(f"a linker script cannot name the section {name!r}")
            step = max(1, *(file.sections[number]["sh_addralign"] for number in numbers))
            end = ((end + _GAP) // step | 1) * step
            rules.append(f".part{len(rules)} {end:#x} : {{ */{file.path.name}({name}) }}")
            for number in numbers:
                end += -end % max(1, file.sections[number]["sh_addralign"])
                file.addresses[number] = end
                end += file.sections[number]["sh_size"]
            if end - BASE > _MOST_BYTES:
                raise BuildError(f"code and data take more than {_MOST_BYTES >> 20} MiB")
    if not whole:
        used = {s.name for file in objects for s in file.globals(defined=False)}
        nowhere = (end + _GAP) // 16 * 16
        rules += (
            f'PROVIDE("{name}" = {nowhere:#x});' for name in sorted(used) if _NAME.fullmatch(name)
        )
    script = output.with_suffix(".ld")
    script.write_text("\n".join(["SECTIONS {", *rules, DISCARDED, "}\n"]))
    definitions = {
        symbol.name: (file, symbol)
        for binding in ("STB_WEAK", "STB_GLOBAL")
        for file in objects
        for symbol in file.globals()
        if symbol["st_info"]["bind"] == binding
    }
    sections = [_section(file, n, definitions) for file in objects for n in file.addresses]
    return Image(tools.link(paths, output, tools.bare_options(), script=script), sections)


def _section(file: _Object, number: int, definitions: dict[str, tuple[_Object, Any]]) -> Segment:
    section = file.sections[number]
    flags, name = section["sh_flags"], section.name
    tables = (s for s in file.sections if s["sh_type"] in ("SHT_REL", "SHT_RELA"))
    entries = (
        e for table in tables if table["sh_info"] == number for e in table.iter_relocations()
    )
    return Segment(
        file.addresses[number],
        section.data(),
        writable=bool(flags & SH_FLAGS.SHF_WRITE or _VARIABLES.match(name)),
        executable=bool(flags & SH_FLAGS.SHF_EXECINSTR),
        readable=not (file.elf["e_machine"] == "EM_ARM" and flags & _EXECUTE_ONLY),
        name=name,
        alignment=max(1, section["sh_addralign"]),
        entry_bytes=section["sh_entsize"] if flags & SH_FLAGS.SHF_MERGE else 0,
        relocations=tuple(_relocation(file, entry.entry, definitions) for entry in entries),
    )


def _relocation(
    file: _Object, entry: Any, definitions: dict[str, tuple[_Object, Any]]
) -> Relocation:
    symbol = file.symbols.get_symbol(entry["r_info_sym"])
    if symbol["st_info"]["bind"] != "STB_LOCAL":
        file, symbol = definitions.get(symbol.name, (file, symbol))
    number, binding = symbol["st_shndx"], symbol["st_info"]["bind"]
    section = file.sections[number] if number in file.addresses else None
    types = (entry.get(key, 0) for key in ("r_info_type", "r_info_type2", "r_info_type3"))
    return Relocation(
        place=entry["r_offset"],
        types=tuple(filter(None, types)),
        symbol=symbol.name or (section.name if section else "?"),
        section=file.addresses.get(number),
        value=symbol["st_value"],
        addend=entry.get("r_addend", 0),
        is_function=symbol["st_info"]["type"] == "STT_FUNC",
        replaceable=binding == "STB_WEAK" or bool(section and _is_shared(section)),
        exported=binding != "STB_LOCAL" and symbol["st_other"]["visibility"] == "STV_DEFAULT",
    )


def _is_shared(section: Any) -> bool:
    """Whether the linker keeps only one of the sections that bear this one's signature."""
    return bool(section["sh_flags"] & SH_FLAGS.SHF_GROUP) or ".gnu.linkonce." in section.name
