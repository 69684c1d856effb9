"""Prints a nest as it stood after any of the passes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from nttgen.generator.backend.blocks import Block, Fitted, Lowered
from nttgen.generator.backend.colour import Coloured
from nttgen.generator.backend.instruction import Known, MachineInstruction, Register, Value
from nttgen.generator.backend.listing import Label, Literal, Loop
from nttgen.generator.backend.unroll import Access, Unrolled
from nttgen.generator.ir.code import Constant, Load, LoopNest, Operation, Pointer, Reg, Store
from nttgen.isa_models.model import Isa

_POINTERS = {-1: "stack", -2: "parks"}


class Printer:
    """Virtual registers are numbered as they appear. A constant shows its first value."""

    def __init__(self, isa: Isa) -> None:
        self._isa = isa
        self._numbers: dict[object, int] = {}

    def lines(self, stage: object) -> Iterator[str]:
        """`stage` is one of a nest's `stages`, or any part of one."""
        match stage:
            case LoopNest(body=body):
                yield from self._loop(body.counts, body.opening, body.statements, body.closing)
            case Unrolled():
                yield from self._loop(stage.counts, stage.before, stage.body, stage.after)
            case Lowered():
                yield from self._block("entry", stage.entry)
                yield from self.lines(stage.blocks)
            case Block():
                yield from self._block(f"block, run {stage.runs} times", stage.code)
            case Fitted():
                yield from self._block(f"block, run {stage.block.runs} times", stage.code)
            case Coloured():
                yield from self._block("block", stage.code)
            case Loop():
                yield from self._block(f"loop {stage.count}", [*stage.items, *stage.tail])
            case Label():
                yield f"{stage.name}:"
            case Literal():
                yield f"{stage.label}: {stage.expression}"
            case Operation():
                yield self._line(stage.results, stage.form, stage.sources)
            case MachineInstruction():
                yield self._line(stage.results, stage.form.name, stage.sources)
            case Load(result, at, offset, size) | Access(result, at, offset, size, _, False):
                yield self._line([result], f"load{8 * size}", [at, offset])
            case Store(value, at, offset, size) | Access(value, at, offset, size):
                yield self._line([], f"store{8 * size}", [value, at, offset])
            case list():
                for part in stage:
                    yield from self.lines(part)

    def _loop(self, counts: tuple[int, ...], *sections: object) -> Iterator[str]:
        titles = ("before", "loop " + " x ".join(map(str, counts or (1,))), "after")
        for title, section in zip(titles, sections, strict=True):
            yield from self._block(title, section)

    def _block(self, title: str, code: object) -> Iterator[str]:
        if lines := list(self.lines(code)):
            yield f"{title}:"
            yield from (f"    {line}" for line in lines)

    def _line(self, results: Iterable[object], form: str, sources: Iterable[object]) -> str:
        read, written = (", ".join(map(self._name, group)) for group in (sources, results))
        return (f"{written} = " * bool(written) + f"{form} {read}").rstrip()

    def _name(self, operand: object) -> str:
        match operand:
            case Register():
                return self._isa.register_name(operand.number)
            case Constant(values=values) | Known(values=values):
                return f"<{values.flat[0]}{', ...' * (values.size > 1)}>"
            case Reg() | Value():
                return f"%{self._numbers.setdefault(operand, len(self._numbers))}"
            case Pointer(argument):
                return _POINTERS.get(argument, f"argument{argument}")
        return str(operand)
