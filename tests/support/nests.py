"""Runs a loop nest on numbers, by the meanings in the ISA model, without any back end."""

from itertools import product

from nttgen.generator.ir.code import Argument, Constant, Load, Operation, Pointer
from nttgen.isa_models.algebra import INTEGERS
from nttgen.isa_models.cores import CORES

ADDRESS_SPACE = 1 << 20  # buffer k is taken to start at (k + 1) times this


def run_nest(nest, target, buffers, numbers=None, byteorder="little"):
    """Return the nest's result, if it has one.

    `buffers` has a bytearray for each pointer argument, and `numbers` the other arguments.
    """
    return _Run(nest, CORES[target], buffers, numbers or {}, byteorder).run()


class _Run:
    def __init__(self, nest, core, buffers, numbers, byteorder):
        self.nest, self.core, self.buffers = nest, core, buffers
        self.numbers, self.byteorder = numbers, byteorder
        self.values, self.implicit, self.counters = {}, {}, ()

    def run(self):
        nest, body = self.nest, self.nest.body
        counts = list(body.counts)
        if nest.repeat:
            counts[0] = self.read(nest.repeat)
        for outer in product(*map(range, counts[:-1])):
            self.section(body.opening, (*outer, 0))
            self.values |= {carried: self.read(carried.initial) for carried in body.carried}
            for index in range(counts[-1] if counts else 1):
                self.section(body.statements, (*outer, index))
                self.values |= {carried: self.read(carried.following) for carried in body.carried}
            self.section(body.closing, (*outer, 0))
        return nest.result and self.read(nest.result)

    def read(self, source):
        if isinstance(source, Constant):
            places = zip(self.counters, source.values.shape, strict=False)
            return int(source.values[tuple(i % n for i, n in places)])
        if isinstance(source, Argument):
            return self.numbers.get(source.number, (source.number + 1) * ADDRESS_SPACE)
        return source if isinstance(source, int) else self.values[source]

    def section(self, statements, counters):
        self.counters = counters
        for statement in statements:
            if isinstance(statement, Operation):
                sources = list(map(self.read, statement.sources))
                results = _execute(self.core, statement, sources, self.implicit)
                self.values.update(zip(statement.results, results, strict=True))
                continue
            buffer, start = self.locate(statement.pointer, statement.offset)
            span = slice(start, start + statement.size)
            assert start >= 0 and start % statement.size == 0 and span.stop <= len(buffer)
            if isinstance(statement, Load):
                signed = statement.signed is not False
                loaded = int.from_bytes(buffer[span], self.byteorder, signed=signed)
                self.values[statement.result] = loaded
            else:
                stored = self.read(statement.value) % (1 << 8 * statement.size)
                buffer[span] = stored.to_bytes(statement.size, self.byteorder)

    def locate(self, pointer, offset):
        if isinstance(pointer, Pointer):
            steps = zip(self.counters, self.nest.steps.get(pointer, ()), strict=False)
            return self.buffers[pointer.argument], offset + sum(i * step for i, step in steps)
        argument, start = divmod(self.read(pointer) + offset, ADDRESS_SPACE)
        return self.buffers[argument - 1], start


def _execute(core, operation, sources, implicit):
    form = core.forms[operation.form]
    assert core.is_constant_time(form)
    arguments = (INTEGERS, *sources, *(implicit[name] for name in form.implicit_reads))
    results = form.meaning(*arguments) if form.meaning else ()
    effects = form.effects(*arguments) if form.effects else (None,) * len(form.implicit_writes)
    implicit.update(zip(form.implicit_writes, effects, strict=True))
    results = results if isinstance(results, tuple) else (results,)
    return [INTEGERS.signed(result, core.isa.bits) for result in results]
