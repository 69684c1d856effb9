"""The cycle model: its rules one by one, and whole programs against the referee."""

from random import Random

import pytest
from support.tools import REFEREED, referee, toolchain

from nttgen.isa_models.cores import CORES
from nttgen.isa_models.timing import Executed
from nttgen.verify.emulator import Machine, native, recorder

MIXED_C = """
#include <stdint.h>
static const int16_t table[] = {1, 5, 3, 9, 77, -4, 12, 99};
__attribute__((noinline)) static int pick(int x, int y) {
    return (x & 3) == 0 ? y + 1 : x & 2 ? y * x + 3 : x > y ? x - y : y ^ x;
}
int f(int16_t *a, uint8_t *b, int count) {
    int32_t local[32], sum = 0;
    for (int i = 0; i < 32; i++) local[i] = a[i] * table[i & 7];
    for (int i = 0; i < count; i++) {
        int j = i & 255;
        if (a[j] > 0) b[j] = sum; else a[j] += local[b[j] & 31];
        sum = (sum & 0xffff) + pick(a[j], b[j * 7 & 255]);
#ifndef __ARM_ARCH_6M__
        sum += ((int64_t)sum * a[j] + sum) >> 20;
        sum += sum / (b[j] | 1);
#endif
    }
    return sum;
}
"""
DATA = Random(1).randbytes(512)

# Instructions that compilers seldom choose, each of which has a rule of its own.
RARE_THUMB2 = """
    .syntax unified
    .thumb
    .global f
    .type f, %function
f:  push {r4-r7, lr}
    vpush {d8-d9}
    ldrd r4, r5, [r0]
    ldr r6, [r0, #1]
    ldrh r6, [r0, #3]
    ldr r7, [r0, #2]
    movs r2, #4
    str r7, [r0, r2]
    ldr r6, [r0], #4
    str r6, [r0, r2]
    vmov s0, s1, r4, r5
    vmov r4, r5, d0
    vmov s2, r0
    vmov r3, s2
    vldm r3!, {s4-s7}
    vldr d3, [r3]
    vstr s3, [r3]
    vmla.f32 s0, s1, s2
    smlald r4, r5, r6, r7
    cmp r2, #4
    itt ne
    ldrne r4, [r0]
    popne {r4-r7, pc}
    tbb [pc, r2]
    .byte 0, 0, 0, 0, 3, 0
    b 1f
1:  bl 2f
    adr r3, 2f + 1
    blx r3
    vpop {d8-d9}
    pop {r4-r7, pc}
    .balign 4
2:  push.w {lr}
    ldr pc, [sp], #4
"""


def build(folder, target, name, text, tools="zig", optimize="-O2"):
    (folder / name).write_text(text)
    return toolchain(tools, target).build([folder / name], folder / "f.elf", optimize=optimize)


def run_ours(elf, target, count=300):
    machine = Machine(elf, target)
    return machine.call("f", machine.place(DATA), machine.place(DATA[:256]), count)


def assert_agreement(elf, target):
    machine = referee().Machine(elf, target.replace("m4f", "m4"))
    theirs = machine.call("f", machine.alloc(DATA, 8), machine.alloc(DATA[:256], 8), 300)
    ours = run_ours(elf, target)
    for figure in ("cycles", "instructions", "stack_bytes", "clobbered"):
        assert getattr(ours, figure) == getattr(theirs, figure), figure
    assert sum(ours.profile.values()) + ours.unaligned_cycles == ours.cycles
    return ours, theirs


@pytest.mark.parametrize(("tools", "optimize"), [("zig", "-O3"), ("gnu", "-O1")])
@pytest.mark.parametrize("target", REFEREED)
def test_compiled_c_costs_what_the_referee_says(tmp_path, target, tools, optimize):
    ours, theirs = assert_agreement(
        build(tmp_path, target, "f.c", MIXED_C, tools, optimize), target
    )
    assert ours.value == theirs.value
    assert set(ours.profile) == {"f", "pick"}


def test_rare_instructions_cost_what_the_referee_says(tmp_path):
    assert_agreement(build(tmp_path, "cortex-m4f", "f.S", RARE_THUMB2), "cortex-m4f")


@pytest.mark.parametrize("target", ["cortex-m4", "rv32im", "mips64"])
def test_small_batches_change_nothing(tmp_path, monkeypatch, target):
    elf = build(tmp_path, target, "f.c", MIXED_C)
    native = run_ours(elf, target)
    monkeypatch.setattr(recorder, "CAPACITY", 101)
    slow = run_ours(elf, target)
    assert (slow.digest, slow.cycles, slow.value) == (native.digest, native.cycles, native.value)


@pytest.mark.parametrize("target", ["cortex-m4f", "cortex-m33f", "cortex-m7"])
def test_the_first_call_to_use_the_fpu_leaves_the_same_trace_as_the_next(tmp_path, target):
    head = RARE_THUMB2.partition("f:")[0]
    long_block = "vmov s0, r0\n" + "adds r0, r0, r1\n" * 600
    machine = Machine(build(tmp_path, target, "f.S", f"{head}f: {long_block}bx lr\n"), target)
    assert machine.call("f").digest == machine.call("f").digest


def test_the_hooks_are_built_once_and_need_no_cache(tmp_path, monkeypatch):
    load = recorder.native_hooks.__wrapped__
    (tmp_path / "file").touch()
    for home in (tmp_path / "file", tmp_path):
        monkeypatch.setattr(native, "user_cache_path", home.joinpath)
        assert load().on_block
    monkeypatch.setattr(recorder, "find_toolchain", None)
    assert load().on_block


def test_a_run_of_many_batches_is_priced_whole(tmp_path):
    source = ".global f; f: li a2, 200000; 1: lw a3, 0(a0); addi a2, a2, -1; bnez a2, 1b; ret"
    run = run_ours(build(tmp_path, "rv32im", "f.S", source), "rv32im")
    assert (run.instructions, run.cycles) == (2 + 3 * 200000 + 1, 2 + 5 * 200000 - 2 + 3)


def step(kind, reads="", writes="", **more):
    return Executed(kind, reads=frozenset(reads), writes=frozenset(writes), **more)


def test_a_multiplier_latency_stalls_only_an_early_user():
    slow = CORES["rv32im"].timing.with_options(multiplier_latency=4)
    multiply, other, user = step("mul", "ab", "c"), step("alu", "a", "d"), step("alu", "c", "e")
    assert slow.prices([multiply, user]) == [1, 4]
    assert slow.prices([multiply, other, user]) == [1, 1, 3]
    assert slow.prices([multiply, other, other, other, user]) == [1] * 5
    assert slow.prices([multiply, step("alu", "a", "c"), user]) == [1] * 3


def test_the_small_multiplier_takes_32_cycles():
    slow = CORES["cortex-m0"].timing.with_options(slow_multiplier=True)
    assert slow.prices([step("mul"), step("alu")]) == [32, 1]


def test_wait_states_fall_on_taken_branches_and_reads_of_flash(tmp_path):
    source = ".syntax unified; .global f; f: ldr r1, =0x12345; ldr r2, [r0]; b 1f; nop; 1: bx lr"
    run = run_ours(build(tmp_path, "cortex-m0", "f.S", source), "cortex-m0")
    assert run.cycles == 2 + 2 + 3 + 3
    assert run.cycles_under(run.timing.with_options(wait_states=2)) == run.cycles + 2 * 3
