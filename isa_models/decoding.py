"""From bytes to forms and operands: Capstone's text is matched against each form's syntax."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from string import Formatter
from typing import NamedTuple

import capstone

from nttgen.isa_models import arm
from nttgen.isa_models.cores import Core
from nttgen.isa_models.model import Form, Operand, OperandValue

LONGEST = 18  # bytes that `decode` may need: an `it` and its four instructions

_NUMBER = r"-?(?:0x[0-9a-f]+|\d+)"
_PATTERNS = {
    "register": r"[$a-z][a-z0-9]*",
    "fpu": r"s\d+",
    "immediate": _NUMBER,
    "label": rf"#?{_NUMBER}|[a-z]{{2}}",
    "list": r"\{[^}]+\}",
    "fpu_list": r"\{[^}]+\}",
}


class UnknownInstructionError(Exception):
    """The bytes are no instruction, or one that the core lacks or the model does not describe."""

    def __init__(self, address: int, message: str) -> None:
        super().__init__(message)
        self.address = address


@dataclass(frozen=True)
class Instruction:
    address: int
    size: int
    text: str
    form: Form
    values: tuple[OperandValue, ...]  # one for each operand; labels are addresses
    condition: str = ""  # inside an IT block
    block: tuple[Instruction, ...] = ()  # what an `it` governs, or a jump's delay slot

    @property
    def end(self) -> int:
        """The address after the instruction and its block."""
        return self.block[-1].end if self.block else self.address + self.size


class _Text(NamedTuple):
    address: int
    size: int
    mnemonic: str
    operands: str


class Decoder:
    def __init__(self, core: Core) -> None:
        self._core = core
        architecture, mode, self._spellings = _DIALECTS[core.isa.name]
        self._capstone = capstone.Cs(
            architecture, mode | capstone.CS_MODE_BIG_ENDIAN * core.big_endian
        )
        self._forms: dict[str, list[Form]] = {}
        for form in core.forms.values():
            self._forms.setdefault(form.mnemonic.removesuffix(".w"), []).append(form)

    def decode(self, code: bytes, address: int) -> Instruction:
        """The instruction at the start of `code`, with its block."""
        first = self._instruction(self._texts(code, address, 1)[0], code)
        if first.form.timing == "it":
            return self._with_it_block(first, code)
        if first.form.control and self._core.isa.delay_slots:
            slot = self._instruction(self._texts(code[4:], address + 4, 1)[0], code[4:])
            if slot.form.control:
                raise UnknownInstructionError(slot.address, f"`{slot.text}` is in a delay slot")
            return replace(first, block=(slot,))
        return first

    def _with_it_block(self, it: Instruction, code: bytes) -> Instruction:
        condition = str(it.values[0])
        if condition not in arm.CONDITIONS:
            raise UnknownInstructionError(it.address, f"`{it.text}` has no condition")
        letters = it.form.name[1:]
        block = []
        # Capstone knows the block's conditions only if it reads them in one go.
        texts = self._texts(code, it.address, 1 + len(letters))[1:]
        for letter, text in zip(letters, texts, strict=True):
            holds = condition if letter == "t" else arm.OPPOSITE[condition]
            stem, dot, suffix = text.mnemonic.partition(".")
            plain = text._replace(mnemonic=stem.removesuffix(holds) + dot + suffix)
            block.append(replace(self._instruction(plain, b""), condition=holds))
        for inner in block:
            jumps = inner.form.control or any(
                isinstance(value, tuple) and arm.PC in value for value in inner.values
            )
            if inner.form.timing == "it" or (jumps and inner is not block[-1]):
                raise UnknownInstructionError(inner.address, f"`{inner.text}` is in an IT block")
        return replace(it, block=tuple(block))

    def _texts(self, code: bytes, address: int, count: int) -> list[_Text]:
        texts = [_Text(*found) for found in self._capstone.disasm_lite(code, address, count)]
        if len(texts) < count:
            skipped = sum(text.size for text in texts)
            found = code[skipped : skipped + 4].hex() or "beyond the code"
            raise UnknownInstructionError(
                address + skipped, f"the bytes {found} are no instruction of {self._core.name}"
            )
        return texts

    def _instruction(self, text: _Text, code: bytes) -> Instruction:
        word = int.from_bytes(code[:4], "big" if self._core.big_endian else "little")
        shown = f"{text.mnemonic} {text.operands}".strip()
        for mnemonic, operands in self._spellings(text, word):
            for form in self._forms.get(mnemonic, ()):
                values = self._values(form, operands, text.address)
                # Thumb-1 spells its instructions like their 32-bit relatives, which it lacks.
                if values is not None and (
                    self._core.isa.name != "thumb1" or form.size(values) == text.size
                ):
                    return Instruction(text.address, text.size, shown, form, values)
        raise UnknownInstructionError(
            text.address, f"`{shown}` is not among the instructions modelled for {self._core.name}"
        )

    def _values(self, form: Form, text: str, address: int) -> tuple[OperandValue, ...] | None:
        match = _pattern(form).fullmatch(text)
        if match is None:
            return None
        values = []
        for operand in form.operands:
            value = self._value(operand, match[operand.name], address)
            if value is None or (isinstance(value, str) and form.timing != "it"):
                return None
            values.append(value)
        return tuple(values) if form.accepts(values) else None

    def _value(self, operand: Operand, text: str, address: int) -> OperandValue | None:
        isa = self._core.isa
        if operand.kind == "register":
            return isa.register_number(text)
        if operand.kind == "fpu":
            return int(text[1:])
        if operand.kind == "fpu_list":
            return tuple(int(name[1:]) for name in text[1:-1].split(", "))
        if operand.kind == "list":
            numbers = [isa.register_number(name) for name in text[1:-1].split(", ")]
            return None if None in numbers else tuple(n for n in numbers if n is not None)
        if text.isalpha():
            return text
        number = int(text.removeprefix("#"), 0)
        if operand.kind == "label":
            return (number + address * (isa.name == "riscv")) % (1 << isa.bits)
        return number if operand.accepts(number) else number % (1 << 32)


@cache
def _pattern(form: Form) -> re.Pattern[str]:
    parts, seen = [], set()
    for literal, name, _, _ in Formatter().parse(form.syntax.partition(" ")[2]):
        parts.append(re.escape(literal))
        if name:
            group = f"(?P<{name}>{_PATTERNS[form.operand(name).kind]})"
            parts.append(f"(?P={name})" if name in seen else group)
            seen.add(name)
    return re.compile("".join(parts))


# Each of the following gives the ways in which a form's syntax may spell what Capstone printed.
Spellings = Iterator[tuple[str, str]]


def _thumb(text: _Text, _: int) -> Spellings:
    mnemonic, operands = text.mnemonic.removesuffix(".w"), text.operands
    literals = text.address + 4 & ~3
    if match := re.fullmatch(rf"(.*)\[pc(?:, #({_NUMBER}))?\]", operands):
        operands = f"{match[1]}{literals + int(match[2] or '0', 0)}"
    elif mnemonic in ("adr", "addw", "subw") and (
        match := re.fullmatch(rf"(\w+, ){'pc, ' * (mnemonic != 'adr')}#({_NUMBER})", operands)
    ):
        offset = int(match[2], 0) * (-1 if mnemonic == "subw" else 1)
        mnemonic, operands = "adr", f"{match[1]}{literals + offset}"
    elif (mnemonic, operands) == ("ldr", "pc, [sp], #4"):
        mnemonic, operands = "pop", "{pc}"
    elif mnemonic in ("vmov", "vpush", "vpop") or mnemonic.startswith(("vldm", "vstm")):
        operands = re.sub(
            r"\bd(\d+)", lambda m: f"s{2 * int(m[1])}, s{2 * int(m[1]) + 1}", operands
        )
    operands = re.sub(r"\[(\w+)\](!?)$", r"[\1, #0]\2", operands)
    yield mnemonic, operands
    first, *rest = operands.split(", ")
    if len(rest) == 1 and text.size == 2:
        yield mnemonic, f"{first}, {operands}"
    if mnemonic == "add" and rest == ["sp", first]:
        yield mnemonic, f"{first}, sp"


def _riscv(text: _Text, word: int) -> Spellings:
    if text.mnemonic == "jalr":
        link, base, offset = word >> 7 & 31, word >> 15 & 31, (word >> 20 ^ 0x800) - 0x800
        if link != 1 or offset:
            yield "jalr", f"x{link}, {offset}(x{base})"
            return
    yield text.mnemonic, re.sub(r" \(", " 0(", text.operands)


def _mips(text: _Text, word: int) -> Spellings:
    mnemonic, operands = text.mnemonic, re.sub(r" \(", " 0(", text.operands)
    # Capstone's names for $8 to $15 are those of the o32 ABI.
    operands = re.sub(r"\$t([0-7])", lambda m: f"${8 + int(m[1])}", operands)
    operands = operands.replace("$zero", "$0")
    registers = ", ".join(operands.split(", ")[:2])
    high, low, function = word >> 11 & 31, word >> 6 & 31, word & 63
    if mnemonic == "move" and function == 0x21:  # it also shows this 32-bit sum as a move
        mnemonic, operands = "addu", f"{operands}, $0"
    elif mnemonic in ("dsll32", "dsrl32", "dsra32", "drotr32"):
        mnemonic, operands = mnemonic[:-2], f"{registers}, {low + 32}"
    elif mnemonic.startswith("dext"):
        position, width = low + 32 * (function == 2), high + 1 + 32 * (function == 1)
        mnemonic, operands = "dext", f"{registers}, {position}, {width}"
    elif mnemonic.startswith("dins"):
        position, last = low + 32 * (function == 6), high + 32 * (function != 7)
        mnemonic, operands = "dins", f"{registers}, {position}, {last - position + 1}"
    yield mnemonic, operands


_THUMB = (capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS, _thumb)
_DIALECTS: dict[str, tuple[int, int, Callable[[_Text, int], Spellings]]] = {
    "thumb1": _THUMB,
    "thumb2": _THUMB,
    "riscv": (capstone.CS_ARCH_RISCV, capstone.CS_MODE_RISCV32, _riscv),
    "mips": (capstone.CS_ARCH_MIPS, capstone.CS_MODE_MIPS64, _mips),
}
