"""The front of permutations: each is right, as priced, and ahead of the peers of its size."""

import hashlib
from itertools import combinations
from random import Random

import pytest
from elftools.dwarf.callframe import FDE
from elftools.dwarf.dwarf_expr import DWARFExprParser
from elftools.elf.elffile import ELFFile
from hypothesis import given, settings
from hypothesis import strategies as st
from support.commands import invoke
from support.tools import ASSEMBLY_TARGETS, swept, toolchain
from unicorn import UC_HOOK_CODE

from nttgen.generator.backend.residency.tracks import CLOSED, Interval, assign_tracks
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.tradeoff import KNEE
from nttgen.generator.platform import Platform
from nttgen.generator.symmetric.choice import best, knee
from nttgen.generator.symmetric.keccak.permutation import Permutation, Shape
from nttgen.generator.symmetric.keccak.recorded import recorded_schedules
from nttgen.generator.symmetric.keccak.round import split
from nttgen.generator.symmetric.keccak.schedule import Row, Schedule
from nttgen.generator.symmetric.keccak.shapes import chosen_permutation, permutations
from nttgen.targets.registry import target_for
from nttgen.templates.assembly import render_assembly
from nttgen.verify.emulator import Machine

# Bytes and modelled cycles of XKCP's armv6m u1 and u2, c-fn-dsa, newhopearm and pqm4.
PEERS = {
    "cortex-m0": ((1356, 17848), (2402, 17345)),
    "cortex-m4f": ((4014, 14355), (5200, 11273), (6242, 9772)),
}


def loaded(function, platform, folder, tools="zig"):
    source, image = folder / "k.S", folder / "k.elf"
    source.write_text(render_assembly([function], platform))
    return Machine(toolchain(tools, platform.target).build([source], image), platform.target), image


def check_run(machine, function):
    word, order = machine.architecture.word, machine.byteorder

    def held(data):
        lanes = (int.from_bytes(data[i : i + 8], "little") for i in range(0, len(data), 8))
        return b"".join(w.to_bytes(word, order) for lane in lanes for w in split(lane, 8 // word))

    message = Random(0).randbytes(167)
    state = machine.place(held(message + b"\x9f" + bytes(32)))
    stream = hashlib.shake_128(message).digest(336)
    for block in (stream[:168], stream[168:]):  # the second shows the capacity too
        run = machine.call(function.symbol, state)
        assert machine.read(state, 168) == held(block)
    assert (run.cycles, run.stack_bytes) == (function.cost.cycles, function.cost.stack_bytes)


@pytest.mark.parametrize("target", swept(ASSEMBLY_TARGETS, but=PEERS))
def test_the_front(target, tmp_path):
    platform = Platform(target, wipes=False)
    front = permutations(target_for(platform), "permute")
    assert len(front) >= 3
    for function in front:
        check_run(loaded(function, platform, tmp_path)[0], function)
    for size, cycles in PEERS.get(target, ()):
        assert best(front, "speed", size).cost.cycles < cycles
    if target == "cortex-m4f":
        assert front[0].cost.cycles <= 8350 and front[0].cost.bytes <= 5600
        assert best(front, "speed", 1600).cost.cycles <= 9700
    close = [f.cost.bytes for f in front if f.cost.cycles <= KNEE * front[0].cost.cycles]
    assert knee(front).cost.bytes == min(close)


@pytest.mark.parametrize("seed", swept(range(24), but=range(2)))
def test_direct_programs_in_any_order_and_any_registers(seed, tmp_path):
    random = Random(seed)
    target = ("cortex-m4f", "cortex-m0", "cortex-m33", "rv32imc", "cortex-m3", "rv64imc")[seed % 6]
    is_arm = target.startswith("cortex")
    reserved = random.sample(("r4", "r9", "r10") if is_arm else ("s1", "s5", "t3"), seed % 3)
    platform = Platform(target, reserve=tuple(reserved), pic=random.random() < 0.5)
    core = target_for(platform)
    bits = 8 * core.words.register_bytes
    rows = random.sample(Schedule.plain(64 // bits).rows, 320 // bits)
    rows = [Row(*row[:2], random.randrange(5), random.randrange(3), seed % 5 < 2) for row in rows]
    schedule = Schedule(tuple(rows), random.randrange(10), random.randrange(6))
    if not is_arm:
        shapes = [Shape(4, fused=False)] if bits == 64 else [Shape(2), Shape(2, peeled=True)]
    elif core.logic.overwrites:
        shapes = [Shape(1, staged=True, fused=False), Shape(1), Shape(1, peeled=True)]
    else:
        shapes = [Shape(1, staged=True), Shape(1), Shape(2, peeled=True), Shape(2, in_place=True)]
    shape = shapes[seed // 6 % len(shapes)]._replace(direct=True, packed=is_arm)

    def build(_):
        return Permutation(core.logic, bits, schedule, shape).build()

    found = core.backend.fitter().direct("permute", "", (1, shape.in_place, 1), build)
    check_run(loaded(found[-1], platform, tmp_path)[0], found[-1])


@pytest.mark.parametrize(("target", "tools"), [("cortex-m0", "zig"), ("cortex-m3", "gnu")])
def test_a_debugger_finds_the_frame_while_it_slides(target, tools, tmp_path):
    platform = Platform(target)
    function = chosen_permutation(target_for(platform), "permute", "size", None)
    machine, image = loaded(function, platform, tmp_path, tools)
    with image.open("rb") as stream:
        dwarf = ELFFile(stream).get_dwarf_info()
        [entry] = [each for each in dwarf.CFI_entries() if isinstance(each, FDE)]
        rows, parser = entry.get_decoded().table, DWARFExprParser(entry.structs)
    sp, frames, depths = machine.architecture.sp, set(), set()
    rules = [(row["pc"] & ~1, row["cfa"], parser.parse_expr(row["cfa"].expr or ())) for row in rows]

    def unwind(engine, address, *_):
        depth = engine.reg_read(machine.architecture.engine_register(sp))
        _, rule, expression = [each for each in rules if each[0] <= address][-1]
        stack = [depth + (rule.offset or 0)]
        for step in expression:
            if step.op_name == "DW_OP_deref":
                stack.append(int.from_bytes(machine.read(stack.pop(), 4), "little"))
            elif step.op_name == "DW_OP_minus":
                stack.append(-stack.pop() + stack.pop())
            else:
                assert step.op_name == f"DW_OP_breg{sp}"
                stack.append(depth + step.args[0])
        frames.add(stack[-1])
        depths.add(depth)

    machine._engine._unicorn.hook_add(UC_HOOK_CODE, unwind)
    machine.call("permute", machine.place(bytes(200)))
    assert len(frames) == 1 and len(depths) > 24


def test_where_the_fastest_shape_does_not_fit_the_next_serves():
    core = target_for(Platform("cortex-m0", registers=6))
    fast, small = (chosen_permutation(core, "p", goal, None).cost for goal in ("speed", "size"))
    assert fast.cycles < small.cycles and fast.bytes > small.bytes


def test_too_few_bytes_are_refused_with_the_least_that_work(tmp_path):
    words = ("scheme", "chacha20", "--target", "rv32im", "--no-check", "-o", tmp_path / "out")
    least = invoke(*words, "--max-bytes", 100, status=2).output.split("--max-bytes")[1].split()[0]
    assert not (tmp_path / "out").exists()
    invoke(*words, "--max-bytes", least)


@pytest.mark.parametrize("parts", [1, 2])
def test_each_recorded_schedule_has_every_row_once(parts):
    for schedule in recorded_schedules(parts):
        assert sorted(row[:2] for row in schedule.rows) == sorted(
            row[:2] for row in Schedule.plain(parts).rows
        )
        assert Schedule.parse(str(schedule)) == schedule


@settings(max_examples=8, derandomize=True, deadline=None)
@given(st.lists(st.tuples(*[st.integers(0, 9)] * 3), min_size=1, max_size=40))
def test_tracks_never_overlap_and_close_the_loop(drawn):
    first, last = Interval(0, 1), Interval(60, 70)
    first.link(last, CLOSED)
    intervals = [first, last]
    intervals += [Interval(n + a, n + a + b, weight) for n, (a, b, weight) in enumerate(drawn)]
    needed = max(sum(i.start <= moment <= i.end for i in intervals) for moment in range(71))
    assign_tracks(intervals, needed, 2)
    assert first.track == last.track
    for a, b in combinations(intervals, 2):
        assert a.track != b.track or a.end < b.start or b.end < a.start
    with pytest.raises(InfeasibleError):
        assign_tracks(intervals, needed - 1, 2)
