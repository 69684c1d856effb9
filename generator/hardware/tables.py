"""Constants that change from beat to beat, in the smallest tables that hold them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from nttgen.generator.hardware.circuit import Circuit, Library, bits, joined, log2, part
from nttgen.generator.ir.code import Values

_BLOCK_RAM_BITS = 4096  # above which a table should not take logic


def table(library: Library, name: str, summary: str, rows: Values, word: int) -> str:
    """A module that gives a row of words, the first lowest. Their number is a power of two."""
    rows = rows.reshape(len(rows), -1)
    return library.block(
        "streams/table",
        name,
        summary=summary,
        entries=list(enumerate(rows.tolist())),
        address_bits=log2(len(rows)),
        word=word,
        width=word * rows.shape[1],
        large=rows.size * word > _BLOCK_RAM_BITS,
    )


def by_beat(
    circuit: Circuit,
    name: str,
    summary: str,
    values: Values,
    word: int,
    step: str,
    choice: Sequence[str] = (),
) -> list[str]:
    """A signal for each lane: values[choice, beat, lane], a cycle after `step` says that beat.

    Address bits that change nothing are left out, and so are lanes that repeat another.
    """
    lanes = values.shape[-1]
    columns, column_of = np.unique(values.reshape(-1, lanes), axis=1, return_inverse=True)
    address_bits = log2(len(columns))
    addresses = np.arange(len(columns))
    used = [bit for bit in range(address_bits) if (columns != columns[addresses ^ 1 << bit]).any()]
    if not used:
        return [f"{word}'d{value}" for value in values.reshape(-1, lanes)[0]]
    beat_bits = address_bits - len(choice)
    address = [choice[bit - beat_bits] for bit in used if bit >= beat_bits]
    if counted := [bit for bit in used if bit < beat_bits]:
        low, width = counted[0], counted[-1] + 1
        beat = circuit.counter(f"{name}_beat", width, step)
        address.insert(0, bits(beat, low, width - low) if low else beat)
        if low:
            circuit.wire(f"unused_{beat}", low, bits(beat, 0, low))
        used = sorted({*used, *range(low, width)})
    rows = columns[addresses & ~sum(1 << bit for bit in used) == 0]
    module = table(circuit.library, f"{circuit.name}_{name}", summary, rows, word)
    count = rows.shape[1]
    value = circuit.wire(name, word * count)
    circuit.place(module, name, clk="clk", address=joined(address), value=value)
    return [part(value, word, column, count) for column in column_of.ravel().tolist()]


def looked_up(
    circuit: Circuit,
    name: str,
    summary: str,
    values: Values,
    word: int,
    address: str,
    copy: str = "",
) -> str:
    """An entry of a small table, within the cycle. `copy` tells several uses of it apart."""
    shape = {"address_bits": log2(len(values)), "width": word}
    module = circuit.library.block(
        "streams/lookup", name, summary=summary, entries=values.tolist(), **shape
    )
    circuit.place(module, name + copy, address=address, value=circuit.wire(name + copy, word))
    return name + copy
