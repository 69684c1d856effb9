"""Runs a loop nest on numbers, by the meanings in the ISA model, without any back end."""

from itertools import product

from nttgen.generator.backend.code import Constant, Load, Operation
from nttgen.isa_models.algebra import INTEGERS
from nttgen.isa_models.cores import CORES


def run_nest(nest, target, buffers):
    """`buffers` has a little-endian bytearray for each pointer argument."""
    core, implicit = CORES[target], {}
    for counters in product(*map(range, nest.body.counts)):
        values = {}

        def read(source, counters=counters, values=values):
            if isinstance(source, Constant):
                shape = source.values.shape
                return int(
                    source.values[tuple(i % n for i, n in zip(counters, shape, strict=True))]
                )
            return source if isinstance(source, int) else values[source]

        for statement in nest.body.statements:
            if isinstance(statement, Operation):
                results = _execute(core, statement, list(map(read, statement.sources)), implicit)
                values.update(zip(statement.results, results, strict=True))
                continue
            steps = zip(counters, nest.steps[statement.pointer], strict=True)
            start = statement.offset + sum(i * step for i, step in steps)
            buffer, span = buffers[statement.pointer.argument], slice(start, start + statement.size)
            assert start % statement.size == 0 and span.stop <= len(buffer)
            if isinstance(statement, Load):
                signed = statement.signed is not False
                values[statement.result] = int.from_bytes(buffer[span], "little", signed=signed)
            else:
                stored = read(statement.value) % (1 << 8 * statement.size)
                buffer[span] = stored.to_bytes(statement.size, "little")


def _execute(core, operation, sources, implicit):
    form = core.forms[operation.form]
    assert core.is_constant_time(form)
    arguments = (INTEGERS, *sources, *(implicit[name] for name in form.implicit_reads))
    results = form.meaning(*arguments) if form.meaning else ()
    effects = form.effects(*arguments) if form.effects else (None,) * len(form.implicit_writes)
    implicit.update(zip(form.implicit_writes, effects, strict=True))
    results = results if isinstance(results, tuple) else (results,)
    return [INTEGERS.signed(result, core.isa.bits) for result in results]
