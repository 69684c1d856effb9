"""Has a compiler read the headers, as it will for their callers."""

from __future__ import annotations

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection

from nttgen.isa_models.cores import STAND_IN
from nttgen.verify.checks.headers.promises import Header, same_type
from nttgen.verify.toolchain import HOST, BuildError, Toolchain, find_toolchain


def compiled_fault(folder: Path, headers: list[Header], tools: Toolchain) -> str | None:
    """The compiler reads the headers as callers' code will, and calls each function."""
    lines, claims, symbols = ["#include <stdint.h>"], list[str](), list[str]()
    for header in headers:
        lines.append(f"#include <{header.name}>")
        tests = [(f"({m}) == {n}LL", f"{m} must be {n}") for m, n in header.macros.items()]
        tests += [(test, f"{name} must {words}") for name, (test, words) in header.types.items()]
        for symbol, (result, parameters) in header.functions.items():
            kind = f"{result}({', '.join(parameters)})"
            tests.append((same_type(f"__typeof__({symbol})", kind), f"{symbol} must be {kind}"))
            names = [f"x{number}" for number in range(len(parameters))]
            given = ", ".join(map("{} {}".format, parameters, names))
            claims.append(f"{header.name}: {symbol} must be {kind}")
            lines.append(f'#line {len(claims)} "claim"')
            call = f"{symbol}({', '.join(names)})"
            lines.append(f"void probe{len(symbols)}({given}) {{ {call}; }}")
            symbols.append(symbol)
        for test, words in tests:
            claims.append(f"{header.name}: {words}, as the manifest has it")
            lines += [f'#line {len(claims)} "claim"', f'_Static_assert({test}, "");']
    with TemporaryDirectory(prefix="nttgen-") as scratch:
        probe = Path(scratch, "probe.c")
        probe.write_text("\n".join(lines) + "\n")
        flags = ["-O1", "-w", f"-I{folder.absolute()}"]
        try:
            # This machine's own objects need not be ELF files.
            compiler = find_toolchain("zig", STAND_IN) if tools.target == HOST else tools
            called = _called(compiler.compile(probe, probe.with_suffix(".o"), flags))
        except BuildError as error:
            first = re.search(r"(?m)^claim:(\d+):\d+: error|^.*error: .*", str(error))
            return claims[int(first[1]) - 1] if first and first[1] else str(error)
    for number, symbol in enumerate(symbols):
        if called.get(f".text.probe{number}") != {symbol}:
            return f"a call of {symbol} through the header does not reach that function"
    return None


def _called(path: Path) -> dict[str, set[str]]:
    """For each section of an object, the functions of other files that it needs."""
    with path.open("rb") as file:
        elf = ELFFile(file)
        sections, found = list(elf.iter_sections()), {}
        for table in sections:
            if (
                isinstance(table, RelocationSection)
                and "probe" in table.name
                and ".ARM." not in table.name
            ):
                numbers = (entry["r_info_sym"] for entry in table.iter_relocations())
                symbols = map(sections[table["sh_link"]].get_symbol, numbers)
                found[sections[table["sh_info"]].name] = {
                    s.name
                    for s in symbols
                    if s["st_shndx"] == "SHN_UNDEF" and s["st_info"]["bind"] == "STB_GLOBAL"
                }
        return found
