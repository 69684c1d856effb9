"""No compiler finds a reason to divide in a scheme's C, not even to count a loop's turns."""

import re
from itertools import product

import pytest
from elftools.elf.elffile import ELFFile
from support.schemes import write_scheme
from support.signatures import NAMES as SIGNATURES
from support.signatures import write_signature
from support.tools import swept, toolchain

from nttgen.generator.schemes.config import SCHEME_OBJECTIVES
from nttgen.generator.schemes.kem.parameters import KEMS
from nttgen.verify.toolchain import TOOLCHAINS

CORE = "cortex-m0"  # it has no instruction for that, so each division is a call
# The portable form leaves the most to the compiler. A core's own is linked by `nttgen scheme`.
CASES = product((*KEMS, *SIGNATURES), SCHEME_OBJECTIVES)


@pytest.mark.parametrize(("name", "optimize"), swept(CASES, but=[("compact768", "stack")]))
def test_nothing_is_divided(name, optimize, tmp_path):
    if name in KEMS:
        write_scheme(tmp_path, name, "c", optimize=optimize, unroll=1)
    else:
        write_signature(tmp_path, name, "c", optimize=optimize)
    for tools, level in product(TOOLCHAINS, ("-Os", "-O2")):
        path = toolchain(tools, CORE).compile(tmp_path / f"{name}.c", tmp_path / "c.o", [level])
        with path.open("rb") as file:
            symbols = ELFFile(file).get_section_by_name(".symtab").iter_symbols()
            called = [each.name for each in symbols if each["st_shndx"] == "SHN_UNDEF"]
        assert "randombytes" in called
        assert not [each for each in called if re.match("__.*(div|mod)", each)], (tools, level)
