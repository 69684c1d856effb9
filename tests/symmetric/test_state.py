"""Placement changes where values wait, and nothing else."""

import hashlib
from random import Random

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support.nests import run_nest

from nttgen.generator.backend.residency.rewrite import placed
from nttgen.generator.ir.code import PARKS, STACK, Constant, LoopNest, Operation, Reg
from nttgen.generator.ir.program import Limits
from nttgen.generator.platform import Platform
from nttgen.generator.symmetric.chacha.block import block
from nttgen.generator.symmetric.chacha.definition import CONSTANTS
from nttgen.generator.symmetric.keccak.definition import RHO, ROUND_CONSTANTS
from nttgen.generator.symmetric.keccak.permutation import Permutation, Shape
from nttgen.generator.symmetric.keccak.round import split
from nttgen.generator.symmetric.keccak.schedule import Row, Schedule
from nttgen.isa_models.cores import CORES
from nttgen.targets.registry import target_for

TARGETS = st.sampled_from(("cortex-m0", "cortex-m3", "rv32im", "mips64el"))
QUICK = settings(max_examples=12, derandomize=True, deadline=None, phases=[Phase.generate])


@st.composite
def limits(draw, word):
    registers = draw(st.tuples(*[st.integers(5, 30)] * 3))
    parks, pairs, lead = draw(st.integers(0, 8)), draw(st.booleans()), draw(st.integers(0, 2))
    return Limits(registers, parks, word, 1, pairs, lead)


def peak(statements, live_out):
    live, most = set(live_out), len(set(live_out))
    for statement in reversed(statements):
        sources, results = statement.reads, statement.results
        live = (live - set(results)) | {x for x in sources if isinstance(x, Reg)}
        most = max(most, len(live))
        live = {x for x in live if not isinstance(x, Constant)}
    return most


def run_placed(program, within, target, *buffers):
    body = placed(program, within)
    assert peak(body.opening, [c.initial for c in body.carried]) <= within.registers[0]
    assert peak(body.statements, [c.following for c in body.carried]) <= within.registers[1]
    assert peak(body.closing, []) <= within.registers[2]
    memory = dict(enumerate(buffers))
    memory[STACK.argument] = bytearray(Random(0).randbytes(1024))
    memory[PARKS.argument] = bytearray(within.parks * within.word)
    if target == "cortex-m0":  # a rotation by nothing would hand on the carry, so it needs one
        body.opening.insert(0, Operation("cmp_imm", (), (body.constant(0), 0), "loops"))
    run_nest(LoopNest(body, {}), target, memory)


def test_constants_are_those_of_fips_202():
    assert RHO[:10] == (0, 1, 62, 28, 27, 36, 44, 6, 55, 20)
    assert ROUND_CONSTANTS[:3] == (1, 0x8082, 0x800000000000808A)
    assert ROUND_CONSTANTS[23] == 0x8000000080008008


@pytest.mark.parametrize(
    ("lane", "words"), [(1, [1, 0]), (2, [0, 1]), (0b1100, [2, 2]), (1 << 63, [0, 1 << 31])]
)
def test_even_bits_go_to_the_low_word(lane, words):
    assert split(lane, 2) == words


@QUICK
@given(TARGETS, st.data())
def test_keccak_in_any_order_shape_and_limits(target, data):
    isa = CORES[target].isa
    size, parts = isa.bits // 8, 64 // isa.bits
    ahead = st.frozensets(st.integers(0, 4), max_size=2)
    order = data.draw(st.permutations(Schedule.plain(parts).rows))
    rows = tuple(
        Row(
            row.plane,
            row.part,
            *data.draw(st.tuples(st.integers(0, 4), st.integers(0, 2), st.booleans(), ahead)),
        )
        for row in order
    )
    schedule = Schedule(rows, data.draw(st.integers(0, 9)), data.draw(st.integers(0, 5)))
    shapes = [
        Shape(1),
        Shape(2),
        Shape(3, in_place=True),
    ]
    shapes += [Shape(2, peeled=True), Shape(2, peeled=True, bursts=True)] * (parts - 1)
    shape = data.draw(st.sampled_from(shapes))
    shape = shape._replace(fused=parts == 2 and (shape.peeled or data.draw(st.booleans())))

    def held(data):
        lanes = (int.from_bytes(data[i : i + 8], "little") for i in range(0, len(data), 8))
        return b"".join(w.to_bytes(size, "little") for lane in lanes for w in split(lane, parts))

    message = Random(1).randbytes(167)
    state = bytearray(held(message + b"\x9f" + bytes(32)))
    program = Permutation(target_for(Platform(target)).logic, isa.bits, schedule, shape).build()
    run_placed(program, data.draw(limits(size)), target, state)
    assert state[:168] == held(hashlib.shake_128(message).digest(168))


@QUICK
@given(TARGETS, st.sampled_from([(1, False), (5, False), (3, True), (9, True)]), st.data())
def test_chacha20_gives_the_block_of_rfc_8439(target, shape, data):
    start = b"".join(word.to_bytes(4, "little") for word in CONSTANTS) + bytes(range(32))
    state = bytearray(start + bytes.fromhex("01000000000000090000004a00000000"))
    out, isa = bytearray(64), CORES[target].isa
    run_placed(
        block(target_for(Platform(target)).logic, *shape),
        data.draw(limits(isa.bits // 8)),
        target,
        out,
        state,
    )
    assert out.hex() == (
        "10f1e7e4d13b5915500fdd1fa32071c4c7d1f4c733c068030422aa9ac3d46c4e"
        "d2826446079faa0914c2d705d98b02a2b5129cd1de164eb9cbd083e8a2503c4e"
    )
