"""The vector back end's loops, beyond those that the arithmetic kernels use."""

from random import Random

import numpy as np
import pytest
from support.tools import program, toolchain

from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.backend import Layout
from nttgen.generator.ir.code import STACK, Body, LoopNest, Pointer
from nttgen.generator.platform import Platform
from nttgen.targets.registry import target_for
from nttgen.templates.assembly import render_assembly
from nttgen.verify.checks.abi import wiped
from nttgen.verify.emulator import Machine

PLATFORM = Platform("avx2")
TARGET = target_for(PLATFORM)
OUT, IN = Pointer(0), Pointer(1)


def called(folder, nests, data, *numbers, layout=Layout(spill=True)):  # noqa: B008
    """The result and the first buffer, after f(out, data, *numbers). It must leave no data."""
    program("qemu-x86_64")
    function = TARGET.backend.link("f", [TARGET.backend.compile(nest, layout) for nest in nests])
    (folder / "f.S").write_text(render_assembly([function], PLATFORM))
    machine = Machine(toolchain("zig", "avx2").build([folder / "f.S"], folder / "f.elf"), "avx2")
    out, given, leftovers = machine.place(bytes(1024)), machine.place(data.tobytes()), []
    for each in (~data, data):
        machine.write(given, each.tobytes())
        run = machine.call("f", out, given, *numbers, junk=0)
        leftovers.append(machine.leftovers(run) | ({"rax": 0} if nests[-1].result else {}))
    assert not run.clobbered and wiped(leftovers)[1] is None
    assert run.stack_bytes <= function.cost.stack_bytes
    assert machine.image.symbols["f"].size == function.cost.code_bytes
    return run.value, np.frombuffer(machine.read(out, 1024), data.dtype)


@pytest.mark.parametrize("seed", range(6))
def test_random_state_is_carried_and_spilled(seed, tmp_path):
    """Values trade places from round to round, and there may be more than the registers hold."""
    random, size = Random(seed), (32, 8)[seed % 2]
    forms = {"add": np.add, "sub": np.subtract, "xor": np.bitwise_xor}
    names = {"add": "vpaddq", "sub": "vpsubq", "xor": "vpxor"} if size == 32 else {}
    state, rounds = (5, 9, 10)[seed % 3], 6
    data = np.random.default_rng(seed).integers(0, 1 << 63, (state, size // 8), np.uint64)
    constants = np.random.default_rng(seed).integers(-1 << 62, 1 << 62, (rounds, size // 8))
    body = Body((rounds,))
    with body.before():
        values = [body.carry(body.load(IN, k * size, size)) for k in range(state)]
    if size == 32:
        values.append(TARGET.vectors[4](body).constant(constants, "round constant", 8))
    else:
        values.append(body.constant(constants[:, 0], "round constant", 8))
    steps = [
        (random.choice(list(forms)), *random.choices(range(state + 1 + k), k=2)) for k in range(60)
    ]
    steps.append(("add", state, state + 60))
    for form, a, b in steps:
        values.append(body.op(names.get(form, form), values[a], values[b]))
    ends = [
        len(values) - 1,
        *random.sample(range(state), 3),
        *random.sample(range(state + 1, state + 60), state - 4),
    ]
    random.shuffle(ends)
    with body.after():
        for k, end in enumerate(ends):
            values[k].following = values[end]
            body.store(OUT, k * size, size, values[k])
    expected = list(data)
    for constant in constants:
        expected.append(constant.astype(np.uint64))
        for form, a, b in steps:
            expected.append(forms[form](expected[a], expected[b]))
        expected = [expected[end] for end in ends]
    layout = Layout(unroll=1 + seed // 3, spill=True)
    out = called(tmp_path, [LoopNest(body, {})], data, layout=layout)[1]
    assert out[: data.size].tolist() == np.ravel(expected).tolist()


def test_spills_must_be_allowed():
    body = Body((2,))
    values = [body.op("vpslld", body.load(IN, 32 * k, 32), 1) for k in range(17)]
    for k, value in enumerate(values):
        body.store(OUT, 32 * k, 32, body.op("vpaddd", value, values[k - 1]))
    with pytest.raises(InfeasibleError, match="vector registers"):
        TARGET.backend.compile(LoopNest(body, {}), Layout())


def test_counts_given_at_run_time_and_scratch_between_nests(tmp_path):
    data, first, second = np.arange(64, dtype=np.uint32), Body((1, 2)), Body((5,))
    words = TARGET.vectors[4](first)
    weights = words.constant(np.array([[[2], [3]]]), "weights")
    first.store(STACK, 0, 32, words.multiply(words.load(IN, 0), weights))
    blocks = LoopNest(first, {IN: (64, 32)}, repeat=first.argument(2))

    with second.before():
        total = second.carry(second.load(STACK, 0, 4, False))
        at = second.carry(second.argument(1))
    total.following = second.op("add32", total, second.load(at, 0, 4, False))
    at.following = second.op("add_imm", at, 4)
    summing = LoopNest(second, {}, result=total)
    assert called(tmp_path, [blocks, summing], data, 3)[0] == 3 * 40 + sum(range(5))
