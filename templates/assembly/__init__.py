"""Prints linked functions as one assembly file for the C preprocessor, GNU as and LLVM."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from nttgen.generator.backend.instruction import MachineInstruction, register
from nttgen.generator.backend.link import LinkedFunction
from nttgen.generator.backend.listing import TABLE_SYMBOL, Item, Label, Literal, lines
from nttgen.generator.backend.table import Table
from nttgen.generator.backend.unwind import Rule, Unwinder
from nttgen.generator.ir.backend import Function
from nttgen.generator.platform import Platform
from nttgen.isa_models.arm.common import STATIC_BASE
from nttgen.isa_models.cores import CORES
from nttgen.isa_models.model import FIRST_FPU, Isa
from nttgen.templates.assembly.text import DIRECTIVES, comment, inert
from nttgen.templates.assembly.x86 import render_x86
from nttgen.templates.environment import render
from nttgen.templates.guard import core_guard

_FPU_LIST = re.compile(r"\{(s\d+), (?:s\d+, )+(s\d+)\}")
_IN_PLACE = re.compile(r"^(r\d), \1, #")
_DWARF_S0 = 64
ENTRIES_A_LINE = {1: 8, 2: 12, 4: 7, 8: 4}


def render_priced(
    functions: Sequence[Function],
    platform: Platform,
    banner: Sequence[str],
    prefix: str | None = None,
) -> str:
    """A file in which each function is headed by its costs."""
    line = "{0.cycles:,} cycles (modelled), {0.bytes:,} bytes, {0.stack_bytes} of stack."
    comments = {function.symbol: [line.format(function.cost)] for function in functions}
    return render_assembly(functions, platform, banner, comments, prefix)


def render_assembly(
    functions: Sequence[Function],
    platform: Platform,
    banner: Sequence[str] = (),
    comments: Mapping[str, Sequence[str]] | None = None,
    prefix: str | None = None,
) -> str:
    """`banner` heads the file, and `comments` has the lines that head each function, by symbol.

    With a prefix, a file for x86 also holds PREFIX_supported.
    """
    isa = CORES[platform.target].isa
    if isa.family.name == "x86":
        return render_x86(
            functions, platform, banner, comments or {}, prefix and f"{prefix}_supported"
        )
    shared: dict[Table, str] = {}
    printed = []
    linked = [function for function in functions if isinstance(function, LinkedFunction)]
    for function in linked:
        passes, tables = [], []
        unwinder = Unwinder(isa)
        prologue = _lines(unwinder.described(function.prologue), isa)
        for number, part in enumerate(function.passes, 1):
            symbol = f"{function.symbol}_table{number}"
            if part.table and part.table.shared:
                if shared.setdefault(part.table, symbol) == symbol:
                    tables.append(_table(symbol, part.table))
                symbol = shared[part.table]
            elif part.table:
                tables.append(_table(symbol, part.table))
            text = _lines(unwinder.sliding(part.items), isa, symbol)
            passes.append({"comment": comment([part.comment]), "lines": text})
        printed.append(
            {
                "symbol": function.symbol,
                "comment": comment((comments or {}).get(function.symbol, ())),
                "prologue": prologue,
                "passes": passes,
                "wipe": _lines(function.wipe, isa),
                "epilogue": _lines(
                    [*unwinder.described(function.epilogue[:-1]), function.epilogue[-1]], isa
                ),
                "padding": function.padding,
                "tables": tables,
            }
        )
    return render(
        f"assembly/{isa.name}.S.j2",
        banner=comment(banner),
        guard=core_guard(platform.target).rstrip(),
        platform=platform,
        isa=isa,
        landing_pad=isa.landing_pad,
        position_independent=all(function.position_independent for function in linked),
        writes_static_base=any(register(STATIC_BASE) in function.written for function in linked),
        functions=printed,
    )


def _lines(items: Iterable[Item | Rule], isa: Isa, table: str = "") -> list[str]:
    return [text.replace(TABLE_SYMBOL, table) for text in _texts(items, isa)]


def _directive(rule: Rule, isa: Isa) -> str:
    """LLVM knows Arm's single-precision registers by number only."""
    operands = [
        isa.registers[number] if number < FIRST_FPU else str(_DWARF_S0 + number - FIRST_FPU)
        for number in rule.registers
    ]
    operands += [] if rule.number is None else [str(rule.number)]
    operands += [f"{byte:#04x}" for byte in rule.encoded]
    return f"    .cfi_{rule.kind} {', '.join(operands)}"


def _texts(items: Iterable[Item | Rule], isa: Isa) -> Iterator[str]:
    delayed = False
    for line in (
        x for item in items for x in ([item] if isinstance(item, Rule) else lines([item]))
    ):
        if isinstance(line, Rule):
            yield _directive(line, isa)
        elif isinstance(line, Label):
            yield f"{line.name}:" + (f"{'':39}/* {line.note} */" if line.note else "")
        elif isinstance(line, Literal):
            yield from ("    .balignw 4, 0x46c0", f"{line.label}:  .long   {line.expression}")
        else:
            mnemonic, operands = _spelling(line, isa)
            text = f"    {' ' * delayed + mnemonic:7} {operands}".rstrip()
            text = f"{text:40} /* {inert(line.note)} */" if line.note else text
            if line.wide and (widening := isa.family.widening):
                yield from (f"    {widening[0]}", text, f"    {widening[1]}")
            else:
                yield text
            delayed = isa.delay_slots and line.form.control is not None


def _spelling(instruction: MachineInstruction, isa: Isa) -> tuple[str, str]:
    """The mnemonic and operands, written so that every assembler picks the same encoding."""
    text = isa.render(instruction.form, instruction.values(), instruction.wide)
    mnemonic, _, operands = text.partition(" ")
    if instruction.form.access and "#-" in operands:  # never short, and LLVM 14 refuses the suffix
        mnemonic = mnemonic.removesuffix(".w")
    if mnemonic in ("adds", "subs"):  # a small step in place has two short encodings
        operands = _IN_PLACE.sub(r"\1, #", operands)
    return mnemonic, _FPU_LIST.sub(r"{\1-\2}", operands)


def _table(symbol: str, table: Table) -> dict[str, object]:
    rows = []
    entries = table.rows
    if all(len(row) <= 2 for row in entries):  # too short to deserve a line each
        entries = (tuple(entry for row in entries for entry in row),)
    for row in entries:
        for size, group in groupby(row, key=lambda entry: entry[0]):
            numbers = [
                str(number) if size < 4 else f"0x{number % (1 << 8 * size):0{2 * size}x}"
                for _, number in group
            ]
            for start in range(0, len(numbers), ENTRIES_A_LINE[size]):
                line = ", ".join(numbers[start : start + ENTRIES_A_LINE[size]])
                rows.append(f"{DIRECTIVES[size]:7} {line}")
    return {"symbol": symbol, "alignment": table.alignment, "rows": rows}
