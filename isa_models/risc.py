"""What RISC-V and MIPS spell alike: comparisons, conditional branches, loads and stores."""

from __future__ import annotations

from collections.abc import Iterator

from nttgen.isa_models.algebra import Meaning
from nttgen.isa_models.model import LABEL, Access, Control, Form, Operand, read, written

D, N, M = written(), read("n"), read("m")


def less(bits: int) -> Meaning:
    return lambda a, x, y: a.negative(a.signed(x, bits) - a.signed(y, bits))


def below(bits: int) -> Meaning:
    return lambda a, x, y: a.negative(a.unsigned(x, bits) - a.unsigned(y, bits))


def branch_pair(op: str, opposite: str, holds: Meaning, *registers: Operand) -> Iterator[Form]:
    """A branch that is taken if `holds` for its registers, and the one that is taken if not."""
    fields = "".join(f"{{{register.name}}}, " for register in registers)
    meanings: dict[str, Meaning] = {
        op: lambda a, *sources: holds(a, *sources[:-1]),
        opposite: lambda a, *sources: 1 - holds(a, *sources[:-1]),
    }
    for name, meaning in meanings.items():
        syntax, operands = f"{name} {fields}{{a}}", (*registers, LABEL)
        yield Form(name, syntax, operands, meaning, "branch", control=Control())


def common_branches(bits: int) -> Iterator[Form]:
    is_less = less(bits)
    yield from branch_pair("beq", "bne", lambda a, x, y: a.is_zero(x - y, bits), N, read("k"))
    yield from branch_pair("beqz", "bnez", lambda a, x: a.is_zero(x, bits), N)
    yield from branch_pair("bltz", "bgez", lambda a, x: is_less(a, x, 0), N)
    yield from branch_pair("bgtz", "blez", lambda a, x: is_less(a, 0, x), N)
    yield Form("j", "j {a}", (LABEL,), timing="branch", control=Control())
    yield Form("jal", "jal {a}", (LABEL,), timing="call", control=Control(links=True))
    yield Form("jr", "jr {m}", (M,), timing="branch_register", control=Control())
    yield Form("jalr", "jalr {m}", (M,), timing="branch_register", control=Control(links=True))


def transfer(op: str, data: Operand, offset: Operand, access: Access) -> Form:
    timing = "store" if access.store else "load"
    return Form(op, op + " {t}, {i}({n})", (data, offset, N), timing=timing, access=access)


def transfers(bits: int, offset: Operand) -> Iterator[Form]:
    for letter, size in (("b", 1), ("h", 2), ("w", 4), ("d", 8))[: 3 + (bits == 64)]:
        extends = 8 * size < bits
        yield transfer(f"l{letter}", written("t"), offset, Access(False, size, signed=extends))
        if extends:
            yield transfer(f"l{letter}u", written("t"), offset, Access(False, size))
        yield transfer(f"s{letter}", read("t"), offset, Access(True, size))
