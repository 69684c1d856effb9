"""What random nests do not reach: limits, refusals, long loops, tables and the quality of code."""

import re
from dataclasses import replace

import numpy as np
import pytest
from support.random_nests import Case, build, check_case
from support.tools import ONE_OF_EACH_SET, toolchain

from nttgen.generator.backend.listing import Loop
from nttgen.generator.errors import InfeasibleError, RequestError
from nttgen.generator.ir.backend import Layout
from nttgen.generator.ir.code import Body, LoopNest, Pointer
from nttgen.generator.platform import Platform
from nttgen.targets.registry import target_for
from nttgen.templates.assembly import render_assembly
from nttgen.verify.image import Image

A, B = Pointer(0), Pointer(1)


def butterflies(target, layers=2, counts=(4, 8), stride=32, comment="butterflies"):
    """Layers of a ± w * b on words, with twiddles that change with the outer loop."""
    body = Body(counts)
    words = target_for(Platform(target)).words(body)
    values = {}
    random = np.random.default_rng(layers)
    for layer in range(layers):
        half = 1 << layers - layer - 1
        for start in range(0, 1 << layers, 2 * half):
            twiddle = body.constant(random.integers(1 << 32, size=(counts[0], 1)))
            for low in range(start, start + half):
                pair = (low, low + half)
                a, b = (values[k] if layer else body.load(A, stride * k, 4) for k in pair)
                product = words.multiply(b, twiddle)
                values.update(
                    zip(pair, (words.add(a, product), words.sub(a, product)), strict=True)
                )
                for k in pair if half == 1 else ():
                    body.store(A, stride * k, 4, values[k])
    return LoopNest(body, {A: (stride << layers, 4)}, comment)


def checked(platform, nest, folder, layout=None):
    """The text of a nest that does what it means, at the cost that was stated."""
    case = Case(platform, [nest], [layout or Layout()])
    function = case.link()
    check_case(
        case, function, build([function], platform, toolchain("zig", platform.target), folder)
    )
    return render_assembly([function], platform)


@pytest.mark.parametrize(
    ("target", "unroll", "jump"),
    [
        ("cortex-m0", 8, "b       2b"),
        ("cortex-m0", 64, "bl      2b"),
        ("cortex-m3", 8, "bne.w   2b"),
        ("rv32im", 64, "j       2b"),
    ],
)
def test_long_loops_reach_their_heads(target, unroll, jump, tmp_path):
    nest = butterflies(target, counts=(2, 128), stride=512)
    assert jump in checked(Platform(target), nest, tmp_path, Layout(unroll))


@pytest.mark.parametrize("registers", range(6, 13))
def test_a_result_that_nothing_reads_keeps_its_register_as_loads_pass_it(registers, tmp_path):
    body = Body((16,))
    factor, total = body.constant(3329), None
    for offset in range(0, 48, 4):
        term = body.op("add", body.load(A, offset, 4), body.load(B, offset, 4))
        _, high = body.op_many("umull", 2, term, factor)
        total = body.op("eor", total, high) if total else high
    body.store(A, 0, 4, total)
    nest = LoopNest(body, {A: (48,), B: (48,)})
    checked(Platform("cortex-m4", registers=registers), nest, tmp_path, Layout(spill=True))


@pytest.mark.parametrize("target", ONE_OF_EACH_SET)
def test_a_loop_may_store_through_a_register(target, tmp_path):
    body = Body((5,))
    words = target_for(Platform(target)).words(body)
    address, left = body.carry(body.argument(1)), body.carry(body.constant(5))
    body.store(address, 260, 2, words.add(body.load(A, 0, 2), left))
    step = body.constant(6)
    wide = target == "mips64"
    address.following = body.op("daddu", address, step) if wide else words.add(address, step)
    left.following = words.add_number(left, -1)
    assert "5 times" in checked(Platform(target), LoopNest(body, {A: (2,)}, result=left), tmp_path)


@pytest.mark.parametrize("target", ["cortex-m0", "cortex-m3"])
def test_nothing_comes_between_a_carry_and_its_reader(target, tmp_path):
    body = Body((6,))
    low, high = body.load(A, 0, 4), body.load(A, 4096, 4)
    low = body.op("adds", low, body.constant(0x89ABCDEF))
    high = body.op("adcs", high, body.constant(0x01234567))
    body.store(A, 0, 4, low)
    body.store(A, 4096, 4, high)
    checked(Platform(target), LoopNest(body, {A: (4,)}), tmp_path, Layout(2))


@pytest.mark.parametrize("target", ONE_OF_EACH_SET)
def test_the_stated_bytes_are_what_the_linker_keeps(target, tmp_path):
    platform = Platform(target)
    functions = [
        Case(platform, [butterflies(target, layers)] * 2, [Layout(shared_table=shared)] * 2).link(
            name
        )
        for name, layers, shared in (("first", 2, True), ("second", 2, True), ("third", 1, False))
    ]
    assert len(re.findall(r"^\w+_table\d:", render_assembly(functions, platform), re.M)) == 3
    for function in functions:
        options = ("--gc-sections", "-u", function.symbol)
        image = Image(build(functions, platform, toolchain("zig", target), tmp_path, options))
        kept = {name: symbol.size for name, symbol in image.symbols.items() if symbol.size}
        assert sum(kept.values()) == function.cost.bytes, kept


def test_data_is_parked_but_reaches_the_stack_only_if_allowed(tmp_path):
    nest = butterflies("cortex-m4", layers=4)
    assert "sp," not in checked(Platform("cortex-m4f"), nest, tmp_path)
    with pytest.raises(InfeasibleError, match="needs more than the 14 registers"):
        target_for(Platform("cortex-m4")).backend.compile(nest, Layout())
    assert "[sp, " in checked(Platform("cortex-m4"), nest, tmp_path, Layout(spill=True))


@pytest.mark.parametrize(
    ("target", "reserve"),
    [
        ("cortex-m0", ("r0", "r7", "r9")),
        ("cortex-m4", ("r0", "r9", "lr")),
        ("rv32im", ("a0", "s1")),
    ],
)
def test_the_budget_and_reserved_registers_hold(target, reserve, tmp_path):
    platform = Platform(target, registers=7, reserve=reserve)
    checked(platform, butterflies(target), tmp_path)
    assert Case(Platform(target), [butterflies(target)], [Layout()]).link().cost.registers > 7


@pytest.mark.parametrize(
    ("platform", "layout", "message"),
    [
        (Platform("cortex-m4", reserve=("r99",)), Layout(), "unknown cortex-m4 register 'r99'"),
        (Platform("cortex-m4", reserve=("sp",)), Layout(), "sp cannot be reserved"),
        (Platform("cortex-m0", execute_only=True, pic=True), Layout(), "drop --execute-only or"),
        (Platform("mips64", reserve=("ra",), pic=True), Layout(), "writes ra"),
        (Platform("rv32im", registers=2), Layout(), "more than the 2 registers"),
        (Platform("cortex-m3"), Layout(twiddles="parked"), "no registers to park"),
        (Platform("cortex-m3", registers=7), Layout(twiddles="registers"), "do not all fit"),
        (Platform("cortex-m3"), Layout(unroll=3), "cannot be unrolled 3 times"),
    ],
)
def test_impossible_requests_say_why(platform, layout, message):
    with pytest.raises(RequestError, match=message):
        Case(platform, [butterflies(platform.target)], [layout]).link()


def test_comments_stay_comments(tmp_path):
    platform, hostile = Platform("rv32im"), "*/ .error\n#error /* \\\r*\\\n/ .error"
    function = Case(platform, [butterflies("rv32im", comment=hostile)], [Layout()]).link()
    source = tmp_path / "hostile.S"
    source.write_text(render_assembly([function], platform, [hostile], {"kernel": [hostile]}))
    elf = toolchain("zig", "rv32im").build([source], tmp_path / "hostile.elf")
    assert Image(elf).symbols["kernel"].size == function.cost.code_bytes


def test_thumb2_loop_heads_and_wide_instructions_start_on_a_word():
    def end(items, address):
        for item in items:
            if isinstance(item, Loop):
                assert address % 4 == 0
                address = end([*item.items, *item.tail], address)
            else:
                assert item.size() == 2 or address % 4 == 0
                address += item.size()
        return address

    nests = [butterflies("cortex-m4", layers) for layers in (1, 2, 3)]
    function = Case(Platform("cortex-m4"), nests, [Layout()] * 3).link()
    end([*function.prologue, *(item for part in function.passes for item in part.items)], 0)


@pytest.mark.parametrize(
    ("target", "each"),
    # Six operations a layer, and then: the loads, the stores, and the loop.
    [("cortex-m4", 12 + 5 + 4 + 3), ("rv32im", 12 + 4 + 4 + 4), ("mips64", 12 + 4 + 4 + 2)],
)
def test_an_iteration_wastes_no_cycle(target, each):
    backend = target_for(Platform(target)).backend
    cycles = [
        backend.compile(butterflies(target, counts=(2, inner), stride=64), Layout()).cost.cycles
        for inner in (8, 9)
    ]
    assert cycles[1] - cycles[0] == 2 * each


def test_the_m0_moves_words_with_ldm_and_stm(tmp_path):
    body = Body((8,))
    for offset, value in [(k, body.load(B, k, 4)) for k in range(0, 16, 4)]:
        body.store(A, offset, 4, value)
    text = checked(Platform("cortex-m0"), LoopNest(body, {A: (16,), B: (16,)}), tmp_path)
    assert re.search(r"1:.*\n +ldm +r1!.*\n +stm +r0!.*\n +cmp.*\n +bne", text)


def test_rv32_hides_its_multiplier_where_that_is_free(tmp_path):
    nest = butterflies("rv32im", layers=3)
    ideal = Case(Platform("rv32im"), [nest], [Layout()]).link()
    platform = Platform("rv32im", multiplier_latency=3)
    slow = Case(platform, [nest], [Layout()])
    assert slow.link().cost.cycles <= ideal.cost.cycles * 1.02
    # The code for the ideal core does as well there.
    elf = build([ideal], platform, toolchain("zig", "rv32im"), tmp_path)
    check_case(slow, replace(ideal, cost=slow.link().cost), elf)


@pytest.mark.parametrize("target", ONE_OF_EACH_SET)
def test_short_entries_take_two_bytes_beside_whole_words(target, tmp_path):
    body = Body((4, 5))
    words = target_for(Platform(target)).words(body)
    outer = body.constant(0x12345678 + np.arange(4).reshape(4, 1))
    inner = body.constant(np.arange(20).reshape(4, 5) - 9, size=2)
    body.store(A, 0, 4, words.add(words.multiply(body.load(A, 0, 4), outer), inner))
    nest = LoopNest(body, {A: (20, 4)})
    checked(Platform(target), nest, tmp_path)
    assert target_for(Platform(target)).backend.compile(nest, Layout()).cost.table_bytes == 4 * (
        4 + 12
    )


def test_carried_values_are_data_too(tmp_path):
    body = Body((3,))
    with body.before():
        state = [body.carry(body.load(A, 4 * k, 4)) for k in range(16)]
    for carried, other in zip(state, state[::-1], strict=True):
        carried.following = body.op("add", carried, other) if carried is state[0] else carried
    with body.after():
        for k, carried in enumerate(state):
            body.store(A, 4 * k, 4, carried)
    nest = LoopNest(body, {})
    assert "[sp" not in checked(Platform("cortex-m4f"), nest, tmp_path)
    with pytest.raises(InfeasibleError, match="the 14 registers"):
        target_for(Platform("cortex-m4")).backend.compile(nest, Layout())
    checked(Platform("cortex-m4"), nest, tmp_path, Layout(spill=True))


def test_linking_improves_a_poor_order_without_growing(tmp_path):
    """These butterflies go layer by layer, which parks more than is needed."""
    platform = Platform("cortex-m4f")
    nest = butterflies("cortex-m4f", layers=4, counts=(8, 4), stride=16)
    backend = target_for(platform).backend
    quick = backend.compile(nest, Layout())
    linked = backend.link("kernel", [quick]).cost
    frame_bytes = 32
    assert linked.categories["memory"] < quick.cost.categories["memory"]
    assert linked.bytes <= quick.cost.bytes + frame_bytes
    checked(platform, nest, tmp_path)


@pytest.mark.parametrize("reserve", [(), ("r4", "r5", "r6", "r7")])
def test_one_saved_register_is_priced_as_it_is_assembled(reserve, tmp_path):
    platform = Platform("cortex-m3", registers=6, reserve=reserve)
    assert "[sp, #-4]!" in checked(platform, butterflies("cortex-m3", layers=1), tmp_path)
