"""How often each long-lived value of a nest is needed, and how many registers the rest leaves."""

from __future__ import annotations

from collections import defaultdict

from nttgen.generator.backend.blocks import Block, Lowered
from nttgen.generator.backend.instruction import ASSIGN, Known, Register, Value
from nttgen.isa_models.model import Form


def flags_read(form: Form) -> tuple[str, ...]:
    """The flags and other unnamed registers on which a result depends."""
    if "C" in form.implicit_writes and "V" not in form.implicit_writes:
        return ()  # a shift, which at most hands the carry on
    return form.implicit_reads


class Usage:
    def __init__(self, lowered: Lowered, registers: int = 0) -> None:
        # Instructions between two uses, from which the second surely needs a fetch of its own.
        self.apart = max(4, registers - 4)
        self.lowered = lowered
        # Values that outlive a block, other than constants.
        self.variables: dict[Value, None] = {
            instruction.writes[0]: None
            for code in (lowered.entry, *(block.code for block in lowered.blocks))
            for instruction in code
            if instruction.form is ASSIGN
        }
        self.constants: dict[Known, None] = {}  # in the order of first use, the body's first
        self.fetches: defaultdict[Value, float] = defaultdict(
            float
        )  # over the whole nest, were it never kept
        self.reads: dict[int, set[Value]] = {}  # of long-lived values, by the block's id
        self.writes: dict[int, set[Value]] = {}
        self.reads_flags = False
        for block in sorted(lowered.blocks, key=lambda block: -block.depth):
            self._count(block)
        self.deepest = max((known.level for known in self.constants), default=0)
        self._profile(lowered.body)

    def _count(self, block: Block) -> None:
        latest: dict[Value, int] = {}
        writes = self.writes[id(block)] = set()
        variables, fetches, runs, apart = self.variables, self.fetches, block.runs, self.apart
        for place, instruction in enumerate(block.code):
            for value in instruction.reads:
                if type(value) is Known:
                    self.constants[value] = None
                elif value not in variables:
                    continue
                fetches[value] += runs * min(1, (place - latest.get(value, -apart)) / apart)
                latest[value] = place
            if instruction.writes and instruction.writes[0] in variables:
                fetches[instruction.writes[0]] += runs
                writes.add(instruction.writes[0])
            if instruction.form.implicit_reads and flags_read(instruction.form):
                self.reads_flags = True
        for tested in block.test or ():
            if isinstance(tested, Known):
                self.constants[tested] = None
            if tested is not None and (tested in variables or isinstance(tested, Known)):
                # Half, since some cores test a parked value and others can overlap its load.
                fetches[tested] += runs / 2
                latest[tested] = 0
        self.reads[id(block)] = set(latest)

    def _profile(self, body: Block) -> None:
        """Note the data that is live at each instruction, and the other values that it reads."""
        live: set[Value] = set()
        demands: list[tuple[int, list[Value]]] = []
        for instruction in reversed(body.code):
            after = len(live)
            live.difference_update(instruction.writes)
            fetched = []
            for value in instruction.reads:
                if type(value) is Known or value in self.variables:
                    fetched.append(value)
                elif type(value) is not Register:
                    live.add(value)
            demands += [(len(live), fetched), (after, [])]
        self.data_peak = max((count for count, _ in demands), default=0)
        near = (demand for demand in demands if demand[0] + 3 >= self.data_peak)
        self.demands = list(dict.fromkeys((count, frozenset(read)) for count, read in near))

    def peak(self, resident: set[Value]) -> int:
        """The fewest places that the body needs beside the resident values' registers."""
        return max((count + len(read - resident) for count, read in self.demands), default=0)
