"""The 24 rounds as a loop, in one of several shapes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from nttgen.generator.ir.code import Body, Carried, Pointer
from nttgen.generator.ir.logic import Logic, Word
from nttgen.generator.ir.program import STAGE, Program, Slot, Staging
from nttgen.generator.symmetric.keccak.constants import Constants, ListedConstants, PackedConstants
from nttgen.generator.symmetric.keccak.definition import ROUNDS
from nttgen.generator.symmetric.keccak.round import Place, Round, Words
from nttgen.generator.symmetric.keccak.schedule import Schedule

STATE = Pointer(0)


class Shape(NamedTuple):
    rounds: int  # in one iteration
    # The first round reads the caller's state and the last writes it, outside the loop.
    peeled: bool = False
    # Between rounds the words wait in the caller's state, which takes a register.
    in_place: bool = False
    # Each row is stored with one instruction, which takes a slot for each word of each round.
    bursts: bool = False
    direct: bool = False  # as a direct `Program`
    packed: bool = False  # its constants take a word a round; a loop of one round then slides
    staged: bool = False  # small loops copy the state in and out
    # Each round sums the next one's parities while it has the words at hand.
    fused: bool = True

    @property
    def slides(self) -> bool:
        return self.packed and self.rounds == 1


class Cut(NamedTuple):
    """What passes from round to round."""

    state: Words
    parities: Words  # empty unless the shape is fused


class Permutation:
    """Builds the program of `void permute(uint64_t lanes[25])`."""

    def __init__(self, logic: type[Logic], bits: int, schedule: Schedule, shape: Shape) -> None:
        self.shape = shape
        self.first = int(shape.peeled)  # the loop's first round
        self.iterations = (ROUNDS - 2 * self.first) // shape.rounds
        self.program = Program(Body((self.iterations,)), bursts=shape.bursts, slides=shape.slides)
        self.program.dense = shape.slides and not shape.peeled
        self.body = self.program.body
        self.logic = logic(self.program, bits)
        self.round = Round(self.logic, schedule)
        self.constants = (
            PackedConstants if shape.packed else ListedConstants if shape.direct else Constants
        )(self.logic)
        self.size = bits // 8
        self.places = [(lane, part) for lane in range(25) for part in range(self.round.parts)]

    def build(self) -> Program:
        shape, steady = self.shape, self.steady_cut()
        with self.body.before():
            cut = self._stage(steady) if shape.staged else self._enter(steady)
        cut = self.loop(cut)
        if shape.in_place:
            self.program.homes = {cut.state[p].register: self._slot(p) for p in self.places}
        with self.body.after():
            if shape.peeled:
                iota = self.constants.iota([ROUNDS - 1])
                self.round.rows(cut.state, self.round.effects(*cut), iota, deliver=self._deliver)
            elif shape.staged:
                for number, (is_parity, place) in enumerate(self._staged_order()):
                    if not is_parity:
                        self.body.store(STAGE, 4 * number, 4, cut.state[place].register)
            else:
                for place in self.places:
                    self._deliver(place, cut.state[place])
        return self.program

    def steady_cut(self) -> Cut:
        """A cut whose words are held as a round leaves them when it finds them so."""
        shape = Shape(1, direct=self.shape.packed, packed=self.shape.packed, fused=self.shape.fused)
        return _steady_cut(type(self.logic), self.logic.bits, shape)

    def loop_alone(self) -> Program:
        """The program without what comes before and after the loop, for an estimate."""
        self.loop(self.steady_cut())
        self.body.opening.clear()
        for value in self.body.carried:
            value.initial = None
        return self.program

    def loop(self, entry: Cut) -> Cut:
        """Append the loop, and give what it leaves."""
        carried = Cut(*({p: self._carry(w) for p, w in words.items()} for words in entry))
        cut = carried
        rounds = range(self.first, self.first + self.shape.rounds)
        with self.constants.carried(rounds):
            for number in rounds:
                cut = self.step(cut, range(number, ROUNDS - self.first, self.shape.rounds))
        for before, after in zip(carried, self._held(cut, carried), strict=True):
            for place, word in before.items():
                assert isinstance(word.register, Carried)
                word.register.following = after[place].register
        return carried

    def step(self, cut: Cut, numbers: Sequence[int]) -> Cut:
        """Append one round: that with the number `numbers[i]` in iteration i."""
        iota = self.constants.iota(numbers)
        if self.round.parts == 1:
            return Cut(self.round.rows(self.round.theta(cut.state), None, iota), {})
        parities: Words = {}
        effects = self.round.effects(*cut)
        state = self.round.rows(cut.state, effects, iota, parities if self.shape.fused else None)
        return Cut(state, parities)

    def begin(self, like: Words) -> Cut:
        """Read the caller's state, holding its words as in `like` or else unrotated."""
        state: Words = {}
        parities: Words = {}
        for place in sorted(self.places, key=lambda place: (place[0] % 5, place[1])):
            word = Word(self.program.fetch(self._slot(place), self.size))
            word = self.logic.held(word, 0, place[0] in self.round.complemented)
            if self.shape.fused:
                self.round.add_parity(parities, place, word)
            state[place] = self.logic.held(word, like.get(place, word).turn, word.inverted)
        return Cut(state, parities)

    def _enter(self, steady: Cut) -> Cut:
        if not self.shape.peeled:
            return self._held(self.begin(steady.state), steady)
        # Turns follow from those of the parities alone, so one round makes them steady.
        cut = self.begin({})
        cut = self._held(cut, Cut(cut.state, steady.parities))
        # These words all come from memory, where a late one would start a run of loads.
        looped, schedule = self.round, self.round.schedule
        rows = tuple(row._replace(late=0) for row in schedule.rows)
        self.round = Round(self.logic, schedule._replace(rows=rows))
        cut, self.round = self.step(cut, [0]), looped
        return self._held(cut, steady)

    def _staged_order(self) -> list[tuple[bool, Place]]:
        """The staged words, each with whether it is a parity: by columns if there are any."""
        if not self.shape.fused:
            return [(False, place) for place in self.places]
        return [(y == 5, (x + 5 * (y % 5), part)) for x, part in self.places[:10] for y in range(6)]

    def _stage(self, steady: Cut) -> Cut:
        cut, turns = Cut({}, {}), []
        for number, (is_parity, place) in enumerate(self._staged_order()):
            turns.append(steady[is_parity][place].turn)
            cut[is_parity][place] = Word(self.program.fetch(Slot(STAGE, 4 * number), 4), turns[-1])
        step, offsets = (4, range(0, 200, 40)) if self.shape.fused else (8, (0, 4))
        self.program.staging = Staging(step, tuple(offsets), self.shape.fused, tuple(turns))
        return cut

    def _held(self, cut: Cut, like: Cut) -> Cut:
        def held(words: Words, models: Words) -> Words:
            return {
                place: self.logic.held(word, models[place].turn, models[place].inverted)
                for place, word in words.items()
            }

        return Cut(*map(held, cut, like))

    def _carry(self, word: Word) -> Word:
        return word._replace(register=self.body.carry(word.register))

    def _slot(self, place: Place) -> Slot:
        return Slot(STATE, 8 * place[0] + 4 * place[1])

    def _deliver(self, place: Place, word: Word) -> None:
        self.body.store(*self._slot(place), self.size, self.logic.held(word).register)


@cache
def _steady_cut(logic: type[Logic], bits: int, shape: Shape) -> Cut:
    def holdings(cut: Cut) -> list[dict[Place, tuple[int, bool]]]:
        return [{p: (w.turn, w.inverted) for p, w in words.items()} for words in cut]

    trial = Permutation(logic, bits, Schedule.plain(64 // bits), shape)
    cut = trial.begin({})
    while holdings(following := trial.step(cut, [0])) != holdings(cut):
        cut = following
    return cut
