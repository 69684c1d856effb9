"""PREFIX_supported is proved for every answer of the processor, and faulty ones are refused."""

import pytest
from support.routines import routine

from nttgen.generator.platform import Platform
from nttgen.templates.assembly import render_assembly
from nttgen.verify.prover.features import support_fault


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("", "", None),
        ("0x128", "0x28", "its answer may be wrong"),
        ("cmp         eax, 7", "cmp eax, 6", "its answer may be wrong"),
        ("    xor         esi, esi\n", "", "its answer may be wrong"),
        ("0x18800000", "0x10800000", "xgetbv may fault"),
        ("pop         rbx", "pop rcx", "callee-saved"),
        ("    pop         rbx\n", "", "another stack pointer"),
        ("not         ebx", "andn ebx, ebx, ebx", "`andn` is not followed"),
    ],
)
def test_it_is_proved_unless_it_is_wrong(old, new, cause):
    source = render_assembly([], Platform("avx2"), prefix="k")
    assert old in source
    made = routine("avx2", source.replace(old, new), [])
    fault = support_fault(made.image, made.core, "k_supported")
    assert cause in fault if cause else fault is None
