"""Runs C that was compiled for RV32IM on shadowed memory, and holds it to the rules on secrets.

A secret may not steer a branch or an address, and a secret coefficient may only be copied.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from nttgen.generator.contract import Range
from nttgen.verify.calls.operations import MASK, VALUES, moved_bytes, result_range, signed
from nttgen.verify.calls.shadow import KNOWN, Cell, Fact, NotFollowedError, Shadow
from nttgen.verify.image import Image
from nttgen.verify.prover.failure import Deadline, NotProvedError

_ALL_KNOWN = (KNOWN,) * 4
_RA, _SP, _A0, _NOWHERE = 1, 2, 10, 32  # what is written to x0 goes to the last
_RETURN = 4  # where there is no code
_MOST_STEPS = 20_000_000  # several times what the longest operation takes
_LOAD, _IMMEDIATE, _AUIPC, _STORE, _REGISTERS, _LUI = 0x03, 0x13, 0x17, 0x23, 0x33, 0x37
_BRANCH, _JALR, _JAL = 0x63, 0x67, 0x6F
_BASIC = ("add", "sll", "slt", "sltu", "xor", "srl", "or", "and")
_PRODUCTS = ("mul", "mulh", "mulhsu", "mulhu", "div", "divu", "rem", "remu")
_CONDITIONS = {0: "xor", 4: "slt", 6: "sltu"}


class Word(NamedTuple):
    sample: int
    cells: Sequence[Cell] = _ALL_KNOWN


External = Callable[[list[Word]], Word | None]  # stands for a function, on its first four arguments


@cache
def _decoded(word: int) -> tuple[int, int, int, int, int, int, str]:
    """The opcode, the three registers, the immediate, funct3, and the name of the operation."""

    def bits(first: int, count: int) -> int:
        return word >> first & (1 << count) - 1

    opcode, variant, sign = bits(0, 7), bits(12, 3), -bits(31, 1)
    immediate = {
        _STORE: sign << 11 | bits(25, 6) << 5 | bits(7, 5),
        _BRANCH: sign << 12 | bits(7, 1) << 11 | bits(25, 6) << 5 | bits(8, 4) << 1,
        _JAL: sign << 20 | bits(12, 8) << 12 | bits(20, 1) << 11 | bits(21, 10) << 1,
        _LUI: bits(12, 20) << 12,
        _AUIPC: bits(12, 20) << 12,
    }.get(opcode, sign << 11 | bits(20, 11))
    name = (_PRODUCTS if opcode == _REGISTERS and bits(25, 1) else _BASIC)[variant]
    if bits(30, 1) and (name == "srl" or (name == "add" and opcode == _REGISTERS)):
        name = {"srl": "sra", "add": "sub"}[name]
    if opcode == _BRANCH:
        name = _CONDITIONS[variant & 6]
    return opcode, bits(7, 5) or _NOWHERE, bits(15, 5), bits(20, 5), immediate, variant, name


class Interpreter:
    def __init__(self, image: Image) -> None:
        self.image = image
        self.reached: set[int] = set()  # the calls of externals
        self._code = {
            segment.address + at: _decoded(int.from_bytes(segment.data[at : at + 4], "little"))
            for segment in image.segments
            if segment.executable
            for at in range(0, len(segment.data), 4)
        }

    def calls(self) -> Iterator[tuple[int, str]]:
        """The address of each call by name, and that name."""
        for address, (opcode, link, _, _, offset, _, _) in self._code.items():
            if opcode == _JAL and link == _RA:
                yield address, self.image.function_at(address + offset)
            elif opcode == _AUIPC and link == _RA:  # with the jalr behind it
                target = address + offset + self._code[address + 4][4] & MASK
                yield address + 4, self.image.function_at(target)

    def run(
        self,
        symbol: str,
        arguments: Sequence[int],
        shadow: Shadow,
        outside: Mapping[str, External],
        deadline: Deadline,
    ) -> int:
        """Gives the sample of the result. The stack lies at the end of the memory."""
        code, samples, memory = self._code, shadow.samples, shadow.cells
        externals = {self.image.symbols[name].address: each for name, each in outside.items()}
        x, tags = [0] * 33, list[Sequence[Cell] | None]([None] * 33)
        x[_RA], x[_SP], x[_A0 : _A0 + len(arguments)] = _RETURN, len(memory), arguments
        pc = self.image.symbols[symbol].address
        try:
            for _ in range(_MOST_STEPS):
                if pc not in code:
                    raise NotFollowedError("runs what is no code")
                opcode, rd, rs1, rs2, immediate, variant, name = code[pc]
                a, tag = x[rs1], tags[rs1]
                if opcode in (_IMMEDIATE, _REGISTERS):
                    b, other = (x[rs2], tags[rs2]) if opcode == _REGISTERS else (immediate, None)
                    b &= MASK
                    if other or (tag and (b or name != "add")):
                        tag = _computed(shadow, name, a, tag or _ALL_KNOWN, b, other or _ALL_KNOWN)
                    x[rd], tags[rd] = VALUES[name](a, b) & MASK, tag
                    if rd == _SP and x[rd] > a:  # another compiler would leave other things there
                        shadow.forget(a, x[rd] - a)
                elif opcode in (_LOAD, _STORE):
                    _require_public(shadow, tag, "an address")
                    size = 1 << (variant & 3)
                    place = shadow.place(a + immediate & MASK, size)
                    if opcode == _STORE:
                        samples[place] = x[rs2].to_bytes(4, "little")[:size]
                        memory[place] = (tags[rs2] or _ALL_KNOWN)[:size]
                    else:
                        x[rd] = int.from_bytes(samples[place], "little", signed=variant < 2) & MASK
                        cells = memory[place]
                        tags[rd] = (
                            _widened(shadow, cells, x[rd], variant < 2) if any(cells) else None
                        )
                elif opcode == _BRANCH:
                    _require_public(shadow, tag, "a branch")
                    _require_public(shadow, tags[rs2], "a branch")
                    if bool(VALUES[name](a, x[rs2])) == (variant in (1, 4, 6)):
                        pc += immediate - 4
                elif opcode in (_LUI, _AUIPC):
                    x[rd], tags[rd] = immediate + pc * (opcode == _AUIPC) & MASK, None
                elif opcode in (_JAL, _JALR):
                    _require_public(shadow, tag if opcode == _JALR else None, "a jump")
                    target = (pc if opcode == _JAL else a) + immediate & MASK
                    x[rd], tags[rd] = pc + 4, None
                    if target == _RETURN:
                        return signed(x[_A0])
                    if target in externals:
                        self.reached.add(pc)
                        deadline.check()
                        words = [Word(x[r], tags[r] or _ALL_KNOWN) for r in range(_A0, _A0 + 4)]
                        x[_A0], given = externals[target](words) or Word(0)
                        tags[_A0], target = given if any(given) else None, x[_RA]
                    pc = target - 4
                else:
                    raise NotFollowedError("stops")
                pc += 4
            raise NotFollowedError(f"is still running after {_MOST_STEPS:,} instructions")
        except (NotFollowedError, NotProvedError) as error:
            line = f"{self.image.locate(pc)}, in {self.image.function_at(pc)}"
            raise NotFollowedError(f"{line}: {error}") from None


def _require_public(shadow: Shadow, cells: Sequence[Cell] | None, what: str) -> None:
    for fact in shadow.facts(cells) if cells else ():
        if fact.secret:
            raise NotFollowedError(f"{what} may depend on a secret, from {fact.origin}")


def _widened(shadow: Shadow, cells: list[Cell], sample: int, extends: bool) -> Sequence[Cell]:
    size = len(cells)
    if not (extends and cells[-1]):
        return [*cells, *_ALL_KNOWN[size:]]
    span = shadow.span(cells, sample % (1 << 8 * size), True)
    if fact := shadow.whole(cells, size):
        return shadow.new(fact._replace(span=span, size=4, meaning=None), 4)
    return _derived(shadow, cells, span)


def _computed(
    shadow: Shadow, name: str, x: int, x_cells: Sequence[Cell], y: int, y_cells: Sequence[Cell]
) -> Sequence[Cell] | None:
    if cells := moved_bytes(name, x, x_cells, y, y_cells):
        return cells if any(cells) else None
    span = result_range(name, shadow.span(x_cells, x, True), shadow.span(y_cells, y, True))
    return _derived(shadow, [*x_cells, *y_cells], span)


def _derived(shadow: Shadow, sources: Sequence[Cell], span: Range) -> Sequence[Cell]:
    secrets = [fact for fact in shadow.facts(sources) if fact.secret]
    for fact in secrets:
        if fact.coefficient:
            raise NotFollowedError(f"the C computes on a secret coefficient from {fact.origin}")
    return shadow.new(Fact("the C", bool(secrets), span, 4), 4)
