"""Random functions of loop nests, and a comparison of their compiled code with their meaning."""

from dataclasses import dataclass, replace
from random import Random

import numpy as np

from nttgen.generator.ir.backend import Layout, copies_by_loop
from nttgen.generator.ir.code import STACK, Body, LoopNest, Pointer
from nttgen.generator.platform import Platform
from nttgen.generator.request import TWIDDLE_HOMES
from nttgen.isa_models.cores import CORES
from nttgen.targets.registry import target_for
from nttgen.templates.assembly import render_assembly
from nttgen.verify.checks.abi import abi_findings, general_registers_written, wiped
from nttgen.verify.emulator import Machine
from nttgen.verify.emulator.architectures import PROCESSORS
from nttgen.verify.image import Image
from support.nests import run_nest

BUFFER_BYTES = 1 << 16
CENTRE = BUFFER_BYTES // 2  # offsets start here when steps are negative
SCRATCH_WORDS = 40
REPEATS = 3  # the value of argument 3, which follows three pointers


@dataclass
class Case:
    platform: Platform
    nests: list
    layouts: list

    def link(self, symbol="kernel"):
        backend = target_for(self.platform).backend
        pairs = zip(self.nests, self.layouts, strict=True)
        return backend.link(symbol, [backend.compile(nest, layout) for nest, layout in pairs])


def random_platform(random, target):
    isa = CORES[target].isa
    names = [isa.registers[number] for number in (*isa.abi.scratch, *isa.abi.saved)]
    plain = random.random() < 0.6
    latency = random.choice((1, 1, 3, 5)) if isa.name == "riscv" else 1
    tunings = CORES[target].tunings if isa.alignment == 2 else ()
    return Platform(
        target,
        registers=None if plain else random.choice((None, 7, 9, 12)),
        reserve=() if plain else tuple(random.sample(names, random.randrange(3))),
        pic=random.random() < 0.15,
        slow_multiplier=isa.name == "thumb1" and random.random() < 0.1,
        multiplier_latency=latency,
        tune=random.choice(("generic", *tunings)) if tunings and latency == 1 else "generic",
        # The emulator adds a table's wait states afterwards, where they hide no multiplier stall.
        wait_states=random.choice((0, 0, 0, 2)) * (latency == 1),
    )


def random_case(seed, target):
    random = Random(f"{target} {seed}")
    platform = random_platform(random, target)
    count = random.choice((1, 1, 2, 3))
    scratch = random.random() < 0.3
    nests = [_clear_scratch()] * scratch
    nests += [_Author(random, platform, scratch).nest(n == count - 1) for n in range(count)]
    layouts = []
    for nest in nests:
        fixed = nest.repeat and len(nest.body.counts) == 1
        body = nest.body
        plain = not (nest.repeat or body.opening or body.closing or body.carried)
        loops = body.counts if plain else body.counts[-1:]
        copies = [n for n in (1, 1, 2, 3, 4, 6, 8) if copies_by_loop(loops, n)]
        layouts.append(
            Layout(
                unroll=1 if fixed else random.choice(copies),
                twiddles=random.choice(("auto",) * 12 + TWIDDLE_HOMES),
                shared_table=random.random() < 0.2,
                spill=random.random() < 0.5,
            )
        )
    return Case(platform, nests, layouts)


def _clear_scratch():
    body = Body((SCRATCH_WORDS,))
    body.store(STACK, 0, 4, body.constant(np.arange(SCRATCH_WORDS) * 77777))
    return LoopNest(body, {STACK: (4,)})


class _Author:
    def __init__(self, random, platform, scratch):
        self.random, self.scratch = random, scratch
        self.forms = CORES[platform.target].forms
        counts = tuple(random.choice((1, 2, 3, 4, 6)) for _ in range(random.choice((1, 2, 2, 3))))
        self.repeats = random.random() < 0.1
        self.body = Body((REPEATS, *counts[1:]) if self.repeats else counts)
        self.words = target_for(platform).words(self.body)
        self.steps = {
            Pointer(number): tuple(
                random.choice((0, 4, 4, 8, 16, 32, 256, 516, 1024, -4, -64)) for _ in counts
            )
            for number in random.sample(range(3), random.choice((1, 1, 2, 3)))
        }
        self.stride = random.choice((4, 4, 4, 16, 128, 512, 2048))
        self.origin = CENTRE if min(min(s) for s in self.steps.values()) < 0 else 0
        self.width = random.choice((3, 5, 8, 12, 20))
        self.constants = [self.constant() for _ in range(random.choice((1, 3, 8, 20)))]

    def constant(self):
        random = self.random
        varies = random.choice((0, 0, 0.5, 1))
        shape = [n if random.random() < varies else 1 for n in self.body.counts]
        shape[0] = 1 if self.repeats else shape[0]
        bits = random.choice((7, 15, 16, 32))
        values = np.random.default_rng(random.getrandbits(32)).integers(1 << bits, size=shape)
        return self.body.constant(values, size=2 if bits <= 16 and random.random() < 0.5 else 4)

    def place(self):
        random = self.random
        size = random.choice((1, 2, 2, 4, 4, 4))
        if self.scratch and random.random() < 0.2:
            return STACK, 4 * random.randrange(SCRATCH_WORDS), random.choice((4, 4, 4, size))
        offset = self.origin + self.stride * random.randrange(8) + random.randrange(0, 4, size)
        return random.choice(list(self.steps)), offset, size

    def load(self):
        pointer, offset, size = self.place()
        return self.body.load(pointer, offset, size, size == 4 or self.random.random() < 0.5)

    def statements(self, count, live, constants):
        random, words = self.random, self.words
        for _ in range(count):
            if len(live) < 2 or (len(live) < self.width and random.random() < 0.4):
                live += [self.load() for _ in range(random.choice((1, 1, 3)))]
                continue
            a, b = random.choice(live), random.choice(live)
            b = random.choice(constants) if constants and random.random() < 0.5 else b
            if random.random() < 0.7:
                live.remove(a)
            choice = random.randrange(9)
            if choice == 0 or len(live) > self.width:
                self.body.store(*self.place(), a)
            elif choice == 1:
                live.append(words.shift_right(a, random.randrange(1, 9)))
            elif choice == 2:
                live.append(words.multiply_add(a, b, random.choice([a, *live])))
            elif choice == 3 and words.has_high_product:
                live.append(words.high(a, b))
            else:
                operation = random.choice((words.add, words.add, words.sub, words.multiply))
                live.append(operation(*random.sample((a, b), 2)))
        return live

    def keep(self, values):
        for value in values:
            self.body.store(*self.place(), value)

    def nest(self, last):
        random, body, live = self.random, self.body, []
        outer = [c for c in self.constants if c.values.shape[-1] == 1]
        sections = random.random() < 0.3 and not (self.repeats and len(body.counts) == 1)
        if sections:
            with body.before():
                live = self.statements(random.randrange(1, 8), [], outer)
            live += [body.carry(random.choice(live + outer)) for _ in range(random.randrange(5))]
        invariant = [value for value in live if value not in body.carried]
        live = self.statements(random.choice((4, 15, 40, 120)), list(live), self.constants)
        for carried in body.carried:
            carried.following = random.choice(live + body.carried)
        self.keep(live)
        nest = LoopNest(body, self.steps, "a pass", ordered=random.random() < 0.2)
        if sections:
            with body.after():
                live = self.statements(random.randrange(6), invariant + body.carried, outer)
                self.keep(live)
            if last and len(body.counts) == 1 and live:
                nest = replace(nest, result=live[0])
        return replace(nest, repeat=body.argument(3)) if self.repeats else nest


def build(functions, platform, tools, folder, options=()):
    source = folder / "kernel.S"
    source.write_text(render_assembly(functions, platform))
    return tools.build([source], folder / f"{tools.name}.elf", options=options)


def check_case(case, function, elf):
    """Run the function, compare it with its nests and its cost, and return the run."""
    platform, cost = case.platform, function.cost
    timing = platform.timing_of(platform.target)
    machine = Machine(elf, platform.target, timing)
    buffers = {number: bytearray(Random(number).randbytes(BUFFER_BYTES)) for number in range(3)}
    addresses = [machine.place(bytes(buffers[number])) for number in range(3)]
    run = machine.call(function.symbol, *addresses, REPEATS, junk=0)
    left = machine.leftovers(run)
    buffers[STACK.argument] = bytearray(4096)
    for nest in case.nests:
        result = run_nest(nest, platform.target, buffers, {3: REPEATS}, machine.byteorder)
    for number, address in enumerate(addresses):
        same = machine.read(address, BUFFER_BYTES) == buffers[number]
        assert same, f"buffer {number} differs"
    assert result is None or (run.value - result) % (1 << 32) == 0
    if result is None:
        for address in addresses:
            machine.write(address, Random(address).randbytes(BUFFER_BYTES))
        again = machine.call(function.symbol, *addresses, REPEATS, junk=0)
        assert wiped([left, machine.leftovers(again)]) == ("wipe", None)
    findings = abi_findings([run], platform.options, cost.stack_bytes)
    assert not [failure for _, failure in findings if failure]
    assert len(general_registers_written([run])) == cost.registers
    assert (run.cycles, run.instructions) == (cost.cycles, cost.instructions), cost
    if PROCESSORS[platform.target].engine:  # QEMU hides sp, and so any slot that nothing touches
        assert run.stack_bytes == cost.stack_bytes
    symbol = Image(elf).symbols[function.symbol]
    assert symbol.size == cost.code_bytes, (symbol.size, cost)
    return run
