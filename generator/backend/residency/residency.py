"""Which values wait in registers, and when the others are loaded.

A gap is the time between two uses of a value. Keeping a gap in a register saves a load, and a
store too if the value then never leaves. Gaps are kept in order of saving per instruction for as
long as they fit, and then one is traded for others where that saves more. The gap of a carried
value runs round the loop's end, and through the code before and after the loop, so the loop's
steady state needs no separate treatment.

Time counts two moments for each statement: its sources are in registers at the first, its results
at the second. Sets of moments are integers with one byte a moment, so that a sum of them is the
register pressure and one `&` tells whether a gap fits.
"""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.code import Body, Constant, Operation, Reg, Statement
from nttgen.generator.ir.program import Limits, Origin

OPENING, LOOP, CLOSING = range(3)
SHORTEST_TRADED = 16  # moments


@dataclass(eq=False)
class Life:
    """A value within one section, and the moments at which it must be in a register."""

    register: Reg
    section: int
    moments: list[int] = field(default_factory=list)
    origin: Origin | None = None
    gaps: list[Gap] = field(default_factory=list)  # in order of time


@dataclass(eq=False)
class Gap:
    """The moments strictly between `start` and `end`."""

    life: Life
    start: int
    end: int
    kept: bool = False
    entering: bool = False  # runs from the start of its section
    leaving: bool = False  # runs to the end of its section
    loaded_at: int = 0  # if not kept: the statement before which the load stands

    @property
    def needs_load(self) -> bool:
        return not (self.kept or self.leaving)


def moments(start: int, end: int) -> int:
    """The set of moments from `start` up to but excluding `end`."""
    return ((1 << 8 * max(0, end - start)) - 1) // 255 << 8 * start


def lingers(crossing: Sequence[Gap]) -> bool:
    """Whether a carried value is still read once its successor is made."""
    looped = _looped(crossing)
    return len(looped) == 2 and looped[0].moments[0] < looped[1].moments[-1]


def _looped(gaps: Sequence[Gap]) -> list[Life]:
    return [gap.life for gap in gaps if gap.life.section == LOOP]


def _set(gaps: Sequence[Gap], kept: bool) -> None:
    for gap in gaps:
        gap.kept = kept


class Residency:
    """The choice for one body."""

    def __init__(self, body: Body, origins: Mapping[Reg, Origin], limits: Limits) -> None:
        self.limits = limits
        # None marks the start and the end of each section.
        self.timeline: list[Statement | None] = []
        self.bounds: list[tuple[int, int]] = []
        self.lives: dict[tuple[int, Reg], Life] = {}
        self._pressure = 0
        for section, statements in enumerate((body.opening, body.statements, body.closing)):
            self._read(section, statements, origins)
        self._full = 128 * moments(0, 2 * len(self.timeline))
        # For each carried value: the end of the opening, both ends of the loop, the closing.
        self.crossings = {
            value: self._crossing(value, value.initial, value.following, origins)
            for value in body.carried
        }
        self._keep_gaps()
        # The address of each load from a direct program's table, by its place.
        self.table_reads = {
            place: statement.reads[0]
            for place, statement in enumerate(self.timeline)
            if isinstance(statement, Operation) and statement.category == "twiddles"
        }

    @property
    def gaps(self) -> list[Gap]:
        return [gap for life in self.lives.values() for gap in life.gaps]

    def _read(
        self, section: int, statements: Sequence[Statement], origins: Mapping[Reg, Origin]
    ) -> None:
        first = len(self.timeline)
        self.timeline += [None, *statements, None]
        self.bounds.append((2 * first, 2 * len(self.timeline) - 1))
        # Biased, so that one value too many sets a byte's top bit.
        needed = bytearray([127 - self.limits.registers[section]]) * (2 * len(statements) + 4)
        for index, statement in enumerate(statements, 1):
            for half, registers in enumerate((statement.reads, statement.results)):
                for register in dict.fromkeys(registers):
                    needed[2 * index + half] += 1
                    if not isinstance(register, Constant):
                        life = self._life(section, register, origins)
                        life.moments.append(2 * (first + index) + half)
        if max(needed) > 127:
            raise InfeasibleError("one instruction needs more registers than there are")
        self._pressure += int.from_bytes(needed, "little") << 16 * first

    def _life(self, section: int, register: Reg, origins: Mapping[Reg, Origin]) -> Life:
        life = self.lives.get((section, register))
        if life is None:
            life = Life(register, section, origin=origins.get(register))
            self.lives[section, register] = life
        return life

    def _crossing(
        self, value: Reg, initial: Reg | None, following: Reg | None, origins: Mapping[Reg, Origin]
    ) -> list[Gap]:
        gaps = []
        for section, register in ((OPENING, initial), (LOOP, following)):
            if register is not None:
                life = self._life(section, register, origins)
                end = self.bounds[section][1]
                gaps.append(Gap(life, life.moments[-1], end + 1, leaving=True))
        for section in (LOOP, CLOSING):
            if life_after := self.lives.get((section, value)):
                start = self.bounds[section][0] - 1
                gaps.append(Gap(life_after, start, life_after.moments[0], entering=True))
        return gaps

    def _keep_gaps(self) -> None:
        groups = list(self.crossings.values())
        lingering = {gaps[0] for gaps in groups if lingers(gaps)}
        for life in self.lives.values():
            groups += [[Gap(life, a, b)] for a, b in pairwise(life.moments) if b > a + 1]
            if life.origin:
                start = self.bounds[life.section][0] - 1
                life.gaps.append(Gap(life, start, life.moments[0], entering=True))
        for group in groups:
            for gap in group:
                gap.life.gaps.append(gap)
        lifetimes = {}
        for life in self.lives.values():
            life.gaps.sort(key=lambda gap: gap.start)
            lifetimes[life] = sum(gap.end - gap.start for gap in life.gaps)

        def rank(group: list[Gap]) -> tuple[bool, float]:
            looped = [gap for gap in group if gap.life.section == LOOP]
            length = sum(gap.end - gap.start for gap in looped or group)
            # The longer a gap is within its value's life, the likelier it is to save the store.
            share = length / sum(lifetimes[gap.life] for gap in looped or group)
            return not looped, length / (1 if group[0].life.origin else 1 + share)

        wanted = {
            tuple(group): sum(moments(gap.start + 1, gap.end) for gap in group)
            for group in sorted(groups, key=rank)
            if group[0] not in lingering
        }
        for gaps, span in wanted.items():
            _set(gaps, self._take(span))
        self._trade({gaps: span for gaps, span in wanted.items() if _looped(gaps)})

    def _trade(self, wanted: dict[tuple[Gap, ...], int]) -> None:
        """Give up a kept gap wherever others that then fit save more."""
        sharing = {gap.life: _looped(gaps) for gaps in self.crossings.values() for gap in gaps}

        def saving(gaps: Sequence[Gap]) -> int:
            life = _looped(gaps)[0]
            others = (gap for each in sharing.get(life, [life]) for gap in each.gaps)
            return 1 + (not life.origin and all(gap.kept or gap in gaps for gap in others))

        def blocked() -> dict[tuple[Gap, ...], int]:
            """For each gap that is not kept, the moments that lack a register."""
            return {
                gaps: (self._pressure + span & self._full) >> 7
                for gaps, span in wanted.items()
                if not gaps[0].kept
            }

        lacking = blocked()
        for given, room in reversed(wanted.items()):
            if not given[0].kept or given[0].end - given[0].start < SHORTEST_TRADED * (
                len(given) == 1
            ):
                continue
            if fitting := [gaps for gaps, lack in lacking.items() if lack & room == lack]:
                pressure, gain = self._pressure, -saving(given)
                self._pressure -= room
                _set(given, False)
                for gaps in fitting:
                    if self._take(wanted[gaps]):
                        gain += saving(gaps)
                        _set(gaps, True)
                if gain > 0:
                    lacking = blocked()
                    continue
                self._pressure = pressure
                for gaps in (given, *fitting):
                    _set(gaps, gaps is given)

    def _take(self, wanted: int) -> bool:
        """Claim one register at these moments, if there is one at each."""
        pressure = self._pressure + wanted
        if pressure & self._full:
            return False
        self._pressure = pressure
        return True

    def place_loads(self, parked: Container[Life], longest: float) -> None:
        """Load as late as possible, unless an earlier place is cheaper and has a register free.

        Outside the loop, no run of loads grows beyond the `longest`.
        """
        run, length = -1, 0
        for gap in sorted((gap for gap in self.gaps if gap.needs_load), key=lambda gap: gap.end):
            gap.loaded_at = due = gap.end // 2
            if isinstance(gap.life.origin, Operation) or (
                gap.life in parked and not gap.life.origin
            ):
                continue
            wish = run if self.limits.pairs_loads else due - self.limits.load_lead
            joins = due not in self.table_reads and 2 * wish > gap.start + 1
            joins &= length < longest or gap.life.section == LOOP
            if joins and self._take(moments(2 * wish, gap.end)):
                gap.loaded_at = wish
            run, length = gap.loaded_at, 1 + length * (run == gap.loaded_at)
