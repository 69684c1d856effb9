"""The target c: strict C99 that calls nothing. Its results are checked with the other targets'."""

import pytest
from support.commands import run
from support.outputs import output, pinned
from support.tools import STRICT, program

from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.backend import Layout
from nttgen.generator.ir.code import STACK, Body, LoopNest
from nttgen.targets.c.backend import CBackend


@pytest.fixture(params=[3329, 8380417], scope="module")
def source(request):
    ring = ("--n", "32", "--q", str(request.param), "--layers", "4", "--prefix", "p")
    return output("generate", *ring, "--target", "c", *pinned("2+2")) / "p.c"


@pytest.mark.parametrize("compiler", ["gcc", "clang-14"])
def test_it_compiles_without_a_warning(source, compiler):
    assert run(program(compiler), *STRICT, "-fsyntax-only", source) == ""


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_it_needs_no_runtime_library_on_the_m0(source, level, tmp_path):
    flags = ("-mcpu=cortex-m0", "-mthumb", "-ffreestanding", level)
    run(program("arm-none-eabi-gcc"), *flags, "-c", source, "-o", tmp_path / "p.o")
    assert run(program("arm-none-eabi-nm"), "--undefined-only", tmp_path / "p.o") == ""


TWO_RUNS = """
#include <string.h>
#include <ucontext.h>
#include "p.h"
static p_poly a;
static ucontext_t caller, callee, start;
static char stack[1 << 16], first[sizeof stack];
static void transform(void) { p_ntt(a.coeffs); }
static void run(int secret) {
    for (int i = 0; i < P_N; i++) a.coeffs[i] = secret * i;
    memset(stack, 0, sizeof stack);
    callee = start;
    callee.uc_stack.ss_sp = stack, callee.uc_stack.ss_size = sizeof stack, callee.uc_link = &caller;
    makecontext(&callee, transform, 0);
    swapcontext(&caller, &callee);
}
int main(void) {
    getcontext(&start);
    run(3);
    memcpy(first, stack, sizeof stack);
    run(5);
    return memcmp(first, stack, sizeof stack) != 0;
}
"""


@pytest.mark.parametrize(("level", "wiped"), [("-O0", True), ("-O2", True), ("-O0", False)])
def test_it_leaves_no_data_on_the_stack(source, level, wiped, tmp_path):
    text = source.read_text()
    (tmp_path / "p.c").write_text(text if wiped else text.replace("p_scrub(*depth);", ""))
    (tmp_path / "main.c").write_text(TWO_RUNS)
    run(program("gcc"), level, "-Wl,-z,now", "-I", source.parent, "p.c", "main.c", cwd=tmp_path)
    run(tmp_path / "a.out", status=0 if wiped else 1)


def test_a_nest_that_it_cannot_print_is_refused():
    body = Body((4,))
    body.store(STACK, 0, 4, body.constant(1))
    with pytest.raises(InfeasibleError, match="only counted loops"):
        CBackend().compile(LoopNest(body, {}), Layout())
