"""One round of Keccak-f[1600], on lanes of one 64-bit word or of two interleaved 32-bit words.

With two words a lane, part 0 holds the even bits and part 1 the odd ones, so a rotation of the
lane is a rotation of each word.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

from nttgen.generator.ir.logic import Logic, Word
from nttgen.generator.symmetric.keccak.chi import chi
from nttgen.generator.symmetric.keccak.definition import RHO, source_lane
from nttgen.generator.symmetric.keccak.schedule import Row, Schedule

Place = tuple[int, int]  # a lane or a column, and a part
Words = dict[Place, Word]
# Asked for a part as its row of plane 0 begins, it gives what adds the round constant.
Iota = Callable[[int], Callable[[Word], Word]]

# Where there is no and-not, these lanes are held complemented, by the number of forms that serve
# instead. The idea is that of Keccak's designers; `benchmarks/keccak.py` finds the sets.
COMPLEMENTED_LANES = {
    1: (),
    2: (0, 1, 5, 9, 14, 16, 20, 21),
    3: (3, 6, 7, 11, 13, 14, 18, 21, 22),
}


def split(lane: int, parts: int) -> list[int]:
    """The words of a 64-bit number."""
    return [
        sum((lane >> bit & 1) << i for i, bit in enumerate(range(part, 64, parts)))
        for part in range(parts)
    ]


class Round:
    """The steps of a round, appended to the body of `logic`."""

    def __init__(self, logic: Logic, schedule: Schedule) -> None:
        self.logic = logic
        self.schedule = schedule
        self.parts = 64 // logic.bits
        self.complemented = COMPLEMENTED_LANES[len(logic.and_not_forms)]

    def rotation(self, distance: int, part: int) -> tuple[int, int]:
        """The part that becomes `part` when a lane is rotated, and how far that word turns."""
        source = (part - distance) % self.parts
        return source, (distance + source - part) // self.parts

    def sources(self, row: Row) -> list[tuple[Place, int]]:
        """The words that rho and pi bring to a row, each with its rotation."""
        lanes = [source_lane(x, row.plane) for x in range(5)]
        moves = [self.rotation(RHO[lane], row.part) for lane in lanes]
        return [((lane, part), turn) for lane, (part, turn) in zip(lanes, moves, strict=True)]

    def add_parity(self, parities: Words, place: Place, word: Word) -> None:
        lane, part = place
        total = parities.get((lane % 5, part))
        if total is not None:
            # A sum is held like its word in plane 0, which keeps turns the same in every round.
            word = self.logic.xor(word, total) if lane < 5 else self.logic.xor(total, word)
        parities[lane % 5, part] = word

    def effect(self, parities: Words, x: int, part: int) -> Word:
        """What theta adds to each word of a column."""
        source, turn = self.rotation(1, part)
        turned = self.logic.rotate(parities[(x + 1) % 5, source], turn)
        return self.logic.xor(parities[(x - 1) % 5, part], turned)

    def effect_order(self) -> list[Place]:
        """Columns in an order in which neighbours share a parity, so that parities die early.

        In this direction a parity is read as it is before it is rotated, which needs no copy.
        """
        first = self.schedule.first_effect
        return [(2 * i % 5, i % self.parts) for i in range(first, first - 5 * self.parts, -1)]

    def effects(self, state: Words, known: Words) -> Words:
        """Parities that are not `known` are summed when they are first needed."""
        parities, effects = dict(known), {}
        for x, part in self.effect_order():
            for column, half in (((x + 1) % 5, self.rotation(1, part)[0]), ((x - 1) % 5, part)):
                for lane in range(column, 25, 5) if (column, half) not in parities else ():
                    self.add_parity(parities, (lane, half), state[lane, half])
            effects[x, part] = self.effect(parities, x, part)
        return effects

    def mix(self, place: Place, word: Word, effect: Word) -> Word:
        """Theta on one word. All but lane 0, which rho leaves alone, take their effect's turn."""
        return self.logic.xor(effect, word) if place[0] else self.logic.xor(word, effect)

    def theta(self, state: Words) -> Words:
        """All of theta at once, for a state that stays in registers.

        Each parity is summed when it is first needed, and each effect is added as soon as its
        column's parity is known. That takes four registers beside the lanes, or five where a
        rotation needs one.
        """
        parities: Words = {}
        waiting: Words = {}
        mixed: Words = {}

        def settle(x: int) -> None:
            column = [(lane, 0) for lane in range(x % 5, 25, 5)]
            for place in column if column[0] not in parities else ():
                self.add_parity(parities, place, state[place])
            if effect := waiting.pop(column[0], None):
                mixed.update({place: self.mix(place, state[place], effect) for place in column})

        for x, _ in self.effect_order():
            settle(x + 1)
            turned = self.logic.rotate(parities[(x + 1) % 5, 0], 1)
            settle(x - 1)
            waiting[x, 0] = self.logic.xor(parities[(x - 1) % 5, 0], turned)
            if not mixed or (x, 0) in parities:
                settle(x)
        return mixed

    def mixing_order(self, index: int) -> list[int]:
        """The words of a row that get theta before chi begins, in their order.

        Effects that only the row before shares come first, and those that only the next does last.
        """
        rows = self.schedule.rows
        before, own, after = (
            self.effects_of(rows[i]) if 0 <= i < len(rows) else []
            for i in range(index - 1, index + 2)
        )
        early = [(rows[index].start + step) % 5 for step in range(5 - rows[index].late)]
        return sorted(early, key=lambda x: (own[x] in after) - (own[x] in before))

    def effects_of(self, row: Row) -> list[Place]:
        return [(lane % 5, part) for (lane, part), _ in self.sources(row)]

    def rows(
        self,
        state: Words,
        effects: Words | None,
        iota: Iota,
        parities: Words | None = None,
        deliver: Callable[[Place, Word], None] | None = None,
    ) -> Words:
        """The round, row by row: theta if `effects` are given, then rho, pi, chi and iota.

        `parities`, if given, gains those of the new state; `deliver` gets each word once made.
        """
        order, running = self.schedule.rows, self.schedule.running_columns
        mixed = dict(state) if effects is None else {}
        result: Words = {}

        def after_theta(place: Place) -> Word:
            if effects is not None and place not in mixed:
                mixed[place] = self.mix(place, state[place], effects[place[0] % 5, place[1]])
            return mixed[place]

        def after_rho(sources: list[tuple[Place, int]], x: int) -> Word:
            return self.logic.rotate(after_theta(sources[x][0]), sources[x][1])

        def is_inverted(place: Place) -> bool:
            flipped = effects is not None and effects[place[0] % 5, place[1]].inverted
            return state[place].inverted != flipped

        for index, row in enumerate(order):
            sources = self.sources(row)
            constant = None if row.plane else iota(row.part)
            for x in self.mixing_order(index):
                after_theta(sources[x][0])
            for place, _ in self.sources(order[(index + 1) % len(order)]) if row.ahead else ():
                if place[0] % 5 in row.ahead:
                    after_theta(place)

            given = tuple(is_inverted(place) for place, _ in sources)
            wanted = tuple(x + 5 * row.plane in self.complemented for x in range(5))
            upright = deliver is not None and self.logic.defers_rotations
            words = cache(partial(after_rho, sources))
            for x, new in chi(self.logic, row, words, given, wanted, upright):
                place = x + 5 * row.plane, row.part
                result[place] = word = constant(new) if constant and not x else new
                if deliver:
                    deliver(place, word)
                if parities is not None and x < running:
                    self.add_parity(parities, place, word)
            if not deliver:
                made = (result[x + 5 * row.plane, row.part] for x in range(5))
                self.logic.program.together(word.register for word in made)
            if parities is not None:
                self._finish_parities(parities, result, row.part)
        return result

    def _finish_parities(self, parities: Words, state: Words, part: int) -> None:
        """Once a part is whole, sum the columns that had no running sum.

        The newest words go first: they are still in registers.
        """
        made = [place for place in reversed(state) if place[1] == part]
        for place in sorted(made, key=lambda place: place[0] % 5) if len(made) == 25 else ():
            if place[0] % 5 >= self.schedule.running_columns:
                self.add_parity(parities, place, state[place])
