"""The flash and the stack that a folder's sources take under one compiler. Nothing is run."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from nttgen.generator.manifest import Manifest
from nttgen.isa_models.cores import CORES
from nttgen.verify.objects import UNLOADED
from nttgen.verify.toolchain import BASE, BuildError, Toolchain

_CLONE = re.compile(r"\.\d+")  # GCC numbers its clones in symbols, but not in its list of frames


@dataclass(eq=False)
class _Section:
    name: str
    size: int
    compiled: bool  # from C
    frame: int = 0  # of a function of C
    uses: list[_Section | str] = field(default_factory=list)  # a name is another file's


class Footprint:
    """`roots` are the symbols that a program calls. Without any, all in the sources counts."""

    def __init__(
        self, folder: Path, manifest: Manifest, tools: Toolchain, level: str, scratch: Path
    ) -> None:
        """Raises `BuildError`, as the methods do."""
        self._tools, self._image = tools, scratch / "footprint.elf"
        self._thumb = CORES[manifest.target].isa.family.name == "thumb"
        flags = [level, "-g0", f"-I{folder.absolute()}"]
        flags += ["-mpure-code"] * (self._thumb and manifest.platform.execute_only)
        flags += ["-fPIC"] * (self._thumb and manifest.platform.pic)
        sources = [folder / name for name in manifest.sources]
        self._objects = {
            tools.compile(
                source,
                scratch / f"footprint{number}.o",
                flags + ["-fstack-usage"] * (source.suffix == ".c"),
            ): source.suffix == ".c"
            for number, source in enumerate(sources)
        }
        self._sections: list[_Section] = []
        self._globals: dict[str, _Section] = {}
        for path, compiled in self._objects.items():
            self._read(path, compiled)

    def flash(self, roots: Sequence[str] = ()) -> int:
        """Code and constants as linked, with the padding between them."""
        self._starts(roots)
        options = ["--gc-sections", *(f"-u{name}" for name in roots or self._globals)]
        # So near an address needs no veneer.
        options += (f"--defsym={name}={BASE | self._thumb:#x}" for name in self._foreign)
        self._tools.link(self._objects, self._image, options)
        linked: Any = ELFFile(BytesIO(self._image.read_bytes()))
        return sum(section["sh_size"] for _, section in _loaded(linked))

    def compiled_bytes(self, roots: Sequence[str] = ()) -> int:
        """What comes from C, before the linker shortens any call."""
        return sum(section.size for section in self._kept(roots) if section.compiled)

    def reached(self, roots: Sequence[str] = ()) -> set[str]:
        kept = self._kept(roots)
        return {name for name, section in self._globals.items() if section in kept}

    def frames(self, roots: Sequence[str] = ()) -> int:
        """The deepest chain of frames of C, on any path."""
        depths: dict[_Section, int | None] = {}

        def depth(section: _Section) -> int:
            if section not in depths:
                depths[section] = None
                below = (depth(each) for each in self._used(section) if each.frame >= 0)
                depths[section] = max(section.frame, 0) + max(below, default=0)
            if (found := depths[section]) is None:
                raise BuildError(f"{section.name} calls itself, so its stack has no bound")
            return found

        return max(map(depth, self._starts(roots)))

    @cached_property
    def _foreign(self) -> list[str]:
        """Such as randombytes and memcpy, which are the user's."""
        names = {use for section in self._sections for use in section.uses if isinstance(use, str)}
        return sorted(name for name in names - self._globals.keys() if name.isidentifier())

    def _starts(self, roots: Sequence[str]) -> list[_Section]:
        if missing := [name for name in roots if name not in self._globals]:
            raise BuildError(f"the sources define no {missing[0]}")
        return [self._globals[name] for name in roots or self._globals]

    def _used(self, section: _Section) -> Iterable[_Section]:
        found = (self._globals.get(use) if isinstance(use, str) else use for use in section.uses)
        return (each for each in found if each and each is not section)

    def _kept(self, roots: Sequence[str]) -> set[_Section]:
        kept, waiting = set(), self._starts(roots)
        while waiting:
            if (section := waiting.pop()) not in kept:
                kept.add(section)
                waiting += self._used(section)
        return kept

    def _read(self, path: Path, compiled: bool) -> None:
        elf: Any = ELFFile(BytesIO(path.read_bytes()))
        # Constants have no frame. A jump table points back into its function, and calls nothing.
        sections = {n: _Section(s.name, s["sh_size"], compiled, -1) for n, s in _loaded(elf)}
        frames = _frames(path.with_suffix(".su")) if compiled else {}
        symbols = list(elf.get_section_by_name(".symtab").iter_symbols())
        for symbol in symbols:
            if home := sections.get(symbol["st_shndx"]):
                if symbol["st_info"]["type"] == "STT_FUNC":
                    home.frame = max(home.frame, frames.get(_CLONE.sub("", symbol.name), 0))
                if symbol["st_info"]["bind"] != "STB_LOCAL":
                    self._globals[symbol.name] = home
        for table in elf.iter_sections():
            if table["sh_type"] in ("SHT_REL", "SHT_RELA") and table["sh_info"] in sections:
                for number in {entry["r_info_sym"] for entry in table.iter_relocations()}:
                    symbol = symbols[number]
                    use = sections.get(symbol["st_shndx"], symbol.name)
                    sections[table["sh_info"]].uses.append(use)
        self._sections += sections.values()


def _loaded(elf: Any) -> Iterator[tuple[int, Any]]:
    for number, section in enumerate(elf.iter_sections()):
        if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and not UNLOADED.match(section.name):
            yield number, section


def _frames(path: Path) -> dict[str, int]:
    """What -fstack-usage wrote: for each function its place and name, its bytes, and their kind."""
    frames: dict[str, int] = {}
    for line in path.read_text(errors="replace").splitlines() if path.exists() else ():
        place, size, kind = line.rsplit("\t", 2)
        name = _CLONE.sub("", place.rpartition(":")[2])
        if kind == "dynamic":
            raise BuildError(f"the frame of {name} has no fixed size, so its stack has no bound")
        frames[name] = max(frames.get(name, 0), int(size))
    return frames
