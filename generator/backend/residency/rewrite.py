"""Rewrites a body with the loads and stores that let it fit in the registers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from math import inf

from nttgen.generator.backend.residency.residency import (
    CLOSING,
    LOOP,
    OPENING,
    Gap,
    Life,
    Residency,
    moments,
)
from nttgen.generator.backend.residency.slots import (
    Stay,
    by_life,
    lodge,
    park,
    park_runs,
    slide,
    stays,
)
from nttgen.generator.ir.code import Body, Carried, Load, Operation, Reg, Statement, Store
from nttgen.generator.ir.program import BURST, Limits, Program, Slot

DENSE_RUN = 5  # loads; more would need the registers that have no short encodings
_HANDOVER = "handover"  # no instruction: its result is its source, with a life of its own


def placed(program: Program, limits: Limits) -> Body:
    """A body that does the same within the limits."""
    _hand_over(program)
    return StateLayout(program, limits).rewritten()


class StateLayout:
    def __init__(self, program: Program, limits: Limits) -> None:
        self.program, self.limits = program, limits
        self.residency = Residency(program.body, program.origins, limits)
        self.waiting = stays(self.residency)
        residency, parks, size = self.residency, limits.parks, limits.word
        # An address is best loaded with others, and one park cannot hold two values at once.
        addresses = set(residency.table_reads.values())
        parkable = [
            stay
            for stay in self.waiting
            if not stay.lingers and addresses.isdisjoint(life.register for life in stay.lives)
        ]
        if limits.pairs_loads:
            parkable = [stay for stay in parkable if stay.accesses > 2]
        self.parked = park(parkable, parks, size)
        longest = DENSE_RUN if program.dense else inf
        residency.place_loads({life for stay in self.parked for life in stay.lives}, longest)
        if limits.pairs_loads and parks:
            self.parked = park_runs(self.waiting, self.parked, residency.table_reads, parks, size)

    def loop_cycles(self) -> int:
        cycles = len(self.program.body.statements)
        remade = (life for life in self.residency.lives.values() if life.origin)
        cycles += sum(
            gap.needs_load for life in remade if life.section == LOOP for gap in life.gaps
        )
        runs = set(self.residency.table_reads)
        for stay in self.waiting:
            loads = [gap for life in stay.looped for gap in life.gaps if gap.needs_load]
            accesses = len(loads) + bool(stay.looped)
            cycles += accesses * (1 if stay in self.parked else self.limits.access_cycles)
            if self.limits.pairs_loads and stay not in self.parked:
                runs.update(gap.loaded_at for gap in loads)
        return cycles + len(runs)

    def rewritten(self) -> Body:
        bounds = self.residency.bounds
        outside = sum(moments(bounds[s][0], bounds[s][1] + 1) for s in (OPENING, CLOSING))
        in_memory = [stay for stay in self.waiting if stay not in self.parked]
        bursts = self._bursts(in_memory)
        homes, size = self.program.homes, self.limits.word
        if self.program.slides:
            slots = slide(in_memory, size)
        else:
            slots = by_life(lodge(in_memory, list(bursts.values()), homes, outside, size))
        return _Writer(self, by_life(self.parked) | slots, bursts).run()

    def _bursts(self, in_memory: list[Stay]) -> dict[int, list[Stay]]:
        """For each burst in the loop, by its place: the stays whose values last until then."""
        stay_of = {life: stay for stay in in_memory for life in stay.lives}
        start, end = self.residency.bounds[LOOP]
        found = {}
        for place in range(start // 2, end // 2):
            statement = self.residency.timeline[place]
            if isinstance(statement, Operation) and statement.form == BURST:
                lives = [
                    self.residency.lives[LOOP, x] for x in statement.sources if isinstance(x, Reg)
                ]
                found[place] = [
                    stay_of[life]
                    for life in lives
                    if life in stay_of
                    and all(gap.kept for gap in life.gaps if gap.end <= 2 * place)
                ]
        return found


def _hand_over(program: Program) -> None:
    """Split the lives that cannot simply run into a carried value's."""
    body = program.body
    touched = {source for statement in body.opening for source in statement.reads}
    with body.before():
        for value in body.carried:
            if value.initial in program.origins and value.initial not in touched:
                value.initial = body.op(_HANDOVER, value.initial)
    # A successor that is made while the value is still read must wait elsewhere until the end.
    made, read = {}, {}
    for place, statement in enumerate(body.statements):
        read.update(dict.fromkeys(statement.reads, place))
        made.update(dict.fromkeys(statement.results, place))
    for value in body.carried if not program.slides else ():
        if value.following is not None and made[value.following] < read[value]:
            value.following = body.op(_HANDOVER, value.following)


class _Writer:
    def __init__(
        self, placement: StateLayout, slots: Mapping[Life, Slot], bursts: Mapping[int, list[Stay]]
    ) -> None:
        self.source, self.residency = placement.program.body, placement.residency
        self.size = placement.limits.word
        self.slots = slots
        # Of the two lives that a carried value has in the loop, the one that the loop makes.
        self.bursts = {
            place: [max(stay.looped, key=lambda life: life.gaps[-1].leaving) for stay in members]
            for place, members in bursts.items()
        }
        self.delayed = {life for lives in self.bursts.values() for life in lives}
        parked = {life for stay in placement.parked for life in stay.lives}
        # By statement; moves from parks go last, so that they split no run of loads.
        self.loads: defaultdict[int, list[Gap]] = defaultdict(list)
        for gap in sorted(self.residency.gaps, key=lambda gap: (gap.life in parked, gap.end)):
            if gap.needs_load:
                self.loads[gap.loaded_at].append(gap)
        self.body = Body(self.source.counts)
        self.names: dict[Reg, Reg] = {}  # the register that now holds each value

    def run(self) -> Body:
        body = self.body
        kept = [value for value in self.source.carried if self.residency.crossings[value][0].kept]
        with body.before():
            self._section(OPENING)
        carried: dict[Reg, Carried] = {
            value: body.carry(self._name(value.initial), value.name) for value in kept
        }
        self.names.update(carried)
        self._section(LOOP)
        for value in kept:
            carried[value].following = self._name(value.following)
        self.names.update(carried)
        with body.after():
            self._section(CLOSING)
        return body

    def _name(self, register: Reg | None) -> Reg:
        assert register is not None
        return self.names.get(register, register)

    def _section(self, section: int) -> None:
        start, end = self.residency.bounds[section]
        lives = self.residency.lives
        for value in self.source.carried:
            life = lives.get((section, value))
            if life and life.gaps[0].kept:
                self._store(life)
        for place in range(start // 2, end // 2 + 1):
            for gap in self.loads[place]:
                self._load(gap.life)
            for gap in self.loads[place]:
                if gap.life.origin and gap.entering:
                    self._store(gap.life)
            if statement := self.residency.timeline[place]:
                self._statement(statement)
                for result in statement.results:
                    if lives[section, result] not in self.delayed:
                        self._store(lives[section, result])
            for life in self.bursts.get(place, ()):
                self._store(life)

    def _load(self, life: Life) -> None:
        origin = life.origin
        if isinstance(origin, Operation):
            register = self.body.op(origin.form, *origin.sources)
        elif origin:
            register = self.body.load(origin.pointer, origin.offset, origin.size, origin.signed)
        else:
            register = self.body.load(*self.slots[life], self.size, None)
        self.names[life.register] = register

    def _store(self, life: Life) -> None:
        slot, origin = self.slots.get(life), life.origin
        if slot and not (isinstance(origin, Load) and slot == (origin.pointer, origin.offset)):
            self.body.store(*slot, self.size, self._name(life.register))

    def _statement(self, statement: Statement) -> None:
        if isinstance(statement, Operation):
            sources = tuple(x if isinstance(x, int) else self._name(x) for x in statement.sources)
            if statement.form == BURST:
                return
            if statement.form == _HANDOVER:
                assert isinstance(sources[0], Reg)
                self.names[statement.results[0]] = sources[0]
                return
            statement = replace(statement, sources=sources)
        elif isinstance(statement, Store):
            statement = replace(statement, value=self._name(statement.value))
        self.body.statements.append(statement)
