"""The flags under which a C compiler keeps the promises of `--reserve` and `--execute-only`."""

from __future__ import annotations

from collections.abc import Sequence

from nttgen.generator.errors import RequestError
from nttgen.generator.manifest import Manifest
from nttgen.generator.platform import register_numbers
from nttgen.isa_models.core import Core
from nttgen.isa_models.cores import CORES
from nttgen.isa_models.model import Isa

_T9 = 25  # through which position-independent MIPS code calls


def c_flags(manifest: Manifest) -> list[str]:
    """In a spelling that GCC and clang share. Only Arm's compilers put data among the code."""
    core, platform = CORES.get(manifest.target), manifest.platform
    if not core or not any(name.endswith(".c") for name in manifest.sources):
        return []
    require_free_of_calls(core, platform.reserve)
    isa = core.isa
    numbers = [n for n in register_numbers(core, platform.reserve) if n not in isa.abi.fixed]
    flags = [f"-ffixed-{_spelling(isa, number)}" for number in sorted(set(numbers))]
    flags += ["-fomit-frame-pointer"] * any(n in isa.frame_pointers for n in numbers)
    flags += ["-fno-pic", "-mno-abicalls"] * (isa.name == "mips" and _T9 in numbers)
    return flags + ["-mpure-code"] * (platform.execute_only and isa.family.name == "thumb")


def require_free_of_calls(core: Core, reserve: Sequence[str]) -> None:
    abi = core.isa.abi
    for name in reserve:
        if core.register_number(name) in (*abi.arguments, abi.link, *abi.in_calls):
            raise RequestError(
                f"{name} cannot be reserved here: this output holds C, whose calls write it; "
                f"a register that calls preserve, such as {core.isa.registers[abi.saved[5]]}, "
                "would work"
            )


def _spelling(isa: Isa, number: int) -> str:
    return {"riscv": f"x{number}", "mips": str(number)}.get(
        isa.family.name, isa.register_name(number)
    )
