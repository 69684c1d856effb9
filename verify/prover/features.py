"""Proves PREFIX_supported, which asks an x86-64 whether it can run the rest.

It branches on the processor's answers, which the executor forbids. So it is run here on z3's
bit-vectors, down every path, and with only the few instructions that any x86-64 has and it needs.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from nttgen.isa_models.core import Core
from nttgen.isa_models.decoding import disassemble
from nttgen.isa_models.x86.forms import NAMES
from nttgen.verify.image import Image
from nttgen.verify.lemmas.solver import find_model
from nttgen.verify.prover.failure import NotProvedError

# The bits of leaf 1's ecx, leaf 7's ebx, and XCR0.
_POPCNT, _OSXSAVE, _AVX = 1 << 23, 1 << 27, 1 << 28
_BMI1, _AVX2, _BMI2 = 1 << 3, 1 << 5, 1 << 8
_XMM_AND_YMM = 0b110
_MOST_STEPS = 256  # on all paths together
_A, _B, _C, _D, _SP = (NAMES[name][0] for name in ("rax", "rbx", "rcx", "rdx", "rsp"))

_State = dict[Any, Any]  # registers by number, and "zero", "carry", "stack" and "path"


def support_fault(image: Image, core: Core, symbol: str) -> str | None:
    """Unless it gives 1 where AVX2, BMI1, BMI2 and POPCNT can be used, gives 0 on every other
    processor without faulting, and keeps the ABI."""
    if failure := image.uncallable(symbol) if image.is_linked else image.missing(symbol):
        return failure
    try:
        _Paths(image, core, image.symbols[symbol].address).follow()
    except NotProvedError as error:
        return f"not proved: {image.locate(error.address or 0)}: {error}"
    return None


class _Paths:
    def __init__(self, image: Image, core: Core, entry: int) -> None:
        import z3

        self._z3, self._core, self._entry = z3, core, entry
        self._home = next(s for s in image.sections if s.address <= entry < s.end)
        word = z3.BitVecSort(32)
        # Of the register's number, the leaf and the subleaf, which only later leaves heed.
        self._answers, self._xcr0 = z3.Function("cpuid", *[word] * 4), z3.BitVec("xcr0", 32)
        self._start = {number: z3.BitVec(f"r{number}", 64) for number in range(16)}

    def follow(self) -> None:
        z3 = self._z3
        flags = {"zero": z3.Bool("zero"), "carry": z3.Bool("carry")}
        start: _State = {"stack": (), "path": (), **flags}
        pending = [(self._entry, start | self._start)]
        for _ in range(_MOST_STEPS):
            address, state = pending.pop()
            try:
                pending += self._step(address, dict(state))
            except NotProvedError as error:
                error.address = address
                raise
            if not pending:
                return
        raise NotProvedError("termination", "it does not return", self._entry)

    def _step(self, address: int, state: _State) -> Iterator[tuple[int, _State]]:
        z3, at = self._z3, address - self._home.address
        code = self._home.data[at : at + 15] if at >= 0 and self._home.executable else b""
        for _, size, mnemonic, text in disassemble(self._core, code, address, 1):
            if any(at <= each.place < at + size for each in self._home.relocations):
                raise NotProvedError("link", "the linker may change this instruction")
            operands = text.split(", ") if text else []
            if (mnemonic, size) == ("ret", 1):
                self._check_return(state)
            elif mnemonic in ("jb", "jne") and code[0] >> 4 == 7:
                taken = state["carry"] if mnemonic == "jb" else z3.Not(state["zero"])
                for target, holds in (int(text, 0), taken), (address + size, z3.Not(taken)):
                    yield target, state | {"path": (*state["path"], holds)}
            else:
                self._execute(mnemonic, operands, state)
                yield address + size, state
            return
        raise NotProvedError("termination", "it runs what is no instruction")

    def _execute(self, mnemonic: str, operands: list[str], state: _State) -> None:
        z3 = self._z3
        first, size = NAMES.get(operands[0], (_SP, 0)) if operands else (0, 0)

        def low(number: int) -> Any:
            return z3.Extract(31, 0, state[number])

        def value(text: str) -> Any:
            if NAMES.get(text, (0, 0))[1] == 4:
                return low(NAMES[text][0])
            if not text[0].isdigit():
                raise NotProvedError("instructions", f"the operand {text} is not followed here")
            return z3.BitVecVal(int(text, 0), 32)

        results = {}
        match mnemonic, size if first != _SP else None:
            case "endbr64", 0:
                pass
            case "push", 8:
                state["stack"] += (state[first],)
            case "pop", 8 if state["stack"]:
                state[first], state["stack"] = state["stack"][-1], state["stack"][:-1]
            case "mov", 4:
                results[first] = value(operands[1])
            case "not", 4:
                results[first] = ~low(first)
            case "xor", 4:
                results[first] = low(first) ^ value(operands[1])
                state["zero"], state["carry"] = results[first] == 0, z3.BoolVal(False)
            case "test", 4:
                state["zero"], state["carry"] = (
                    low(first) & value(operands[1]) == 0,
                    z3.BoolVal(False),
                )
            case "cmp", 4:
                other = value(operands[1])
                state["zero"], state["carry"] = low(first) == other, z3.ULT(low(first), other)
            case "sete", 1:
                state[first] = state[first] & ~255 | z3.If(state["zero"], z3.BitVecVal(1, 64), 0)
            case "cpuid", 0:
                results = {each: self._cpuid(each, low(_A), low(_C)) for each in (_A, _B, _C, _D)}
            case "xgetbv", 0:
                allowed = z3.And(self._cpuid(_C, 1) & _OSXSAVE != 0, low(_C) == 0)
                self._require(state, allowed, "xgetbv may fault")
                results = {_A: self._xcr0, _D: z3.FreshConst(z3.BitVecSort(32))}
            case _:
                raise NotProvedError("instructions", f"`{mnemonic}` is not followed here")
        state |= {number: z3.ZeroExt(32, result) for number, result in results.items()}

    def _cpuid(self, register: int, leaf: Any, subleaf: Any = 0) -> Any:
        z3 = self._z3
        leaf, subleaf = (z3.BitVecVal(0, 32) + each for each in (leaf, subleaf))
        return self._answers(register, leaf, z3.If(z3.ULE(leaf, 1), 0, subleaf))

    def _check_return(self, state: _State) -> None:
        z3 = self._z3
        if state["stack"]:
            raise NotProvedError("abi", "it returns with another stack pointer")
        kept = [state[number] == self._start[number] for number in self._core.isa.abi.saved]
        self._require(state, z3.And(kept), "a callee-saved register may come back changed")
        wanted = [
            (self._cpuid(_C, 1), _POPCNT | _OSXSAVE | _AVX),
            (self._xcr0, _XMM_AND_YMM),
            (self._cpuid(_B, 7), _BMI1 | _AVX2 | _BMI2),
        ]
        has = z3.And(z3.UGE(self._cpuid(_A, 0), 7), *(word & bits == bits for word, bits in wanted))
        right = z3.Extract(31, 0, state[_A]) == z3.If(has, z3.BitVecVal(1, 32), 0)
        self._require(state, right, "its answer may be wrong")

    def _require(self, state: _State, condition: Any, message: str) -> None:
        if find_model(*state["path"], self._z3.Not(condition)) is not None:
            raise NotProvedError("result", message)
