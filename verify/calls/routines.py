"""A call of a routine, by its specification."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from nttgen.generator.contract import Range
from nttgen.generator.manifest import RoutineEntry
from nttgen.verify.bits.claim import RETURNED, Buffer, Claim, Number
from nttgen.verify.bits.domain import BitDomain
from nttgen.verify.bits.verdict import claims_of
from nttgen.verify.calls.effects import Effects, effects_of, result_ranges
from nttgen.verify.calls.interpreter import Word
from nttgen.verify.calls.operands import Area, Caller, check_areas
from nttgen.verify.calls.operations import MASK
from nttgen.verify.calls.shadow import Cell, Fact, NotFollowedError, Shadow, word_range

HASHES = ("keccak", "chacha20")  # the starts of their kinds
_MIXERS = ("keccak_permute", "chacha20_block")


class _Marks(NamedTuple):
    """A bit for each of these fields, which is set if it lies below the limit."""

    cells: list[Cell]
    samples: bytearray
    bits: int
    limit: int


class _Form:
    """One way of calling a routine."""

    def __init__(self, claim: Claim) -> None:
        self.claim, self.buffers = claim, claim.buffers
        self._ranges: dict[object, dict[str, Range]] = {}

    @cached_property
    def effects(self) -> Effects:
        return effects_of(self.claim)

    @cached_property
    def samples(self) -> dict[str, bytes]:
        """Its results for the inputs nearest zero, on which every check of a scheme passes."""
        inputs = self.claim.inputs(lambda name, index, lo, hi: min(max(lo, 0), hi))
        samples = {}
        for name, values in self.claim.results(**inputs).items():
            assert isinstance(values, list | tuple)
            buffer = self.buffers.get(name, Buffer(name, 1, 32))
            size, words = buffer.word_bytes, buffer.words(BitDomain(), values)
            samples[name] = b"".join((x % 256**size).to_bytes(size, "little") for x in words)
        return samples

    def ranges(self, given: dict[str, Range]) -> dict[str, Range]:
        if (key := tuple(given.items())) not in self._ranges:
            self._ranges[key] = result_ranges(self.claim, self.effects, given)
        return self._ranges[key]


class Specified:
    def __init__(self, symbol: str, entry: RoutineEntry) -> None:
        self._symbol, self._entry, self._calls = symbol, entry, 0
        self._forms = [_Form(claim) for claim in claims_of(symbol, entry)]
        self._hashes = entry.kind.startswith(HASHES)

    def call(self, caller: Caller, arguments: list[Word]) -> Word | None:
        form, symbol = self._form(caller, arguments), self._symbol
        pairs = zip(form.claim.arguments, arguments, strict=False)
        words = {each.name: word for each, word in pairs if not isinstance(each, int)}
        at = {name: caller.public(words[name]) for name in form.buffers}
        mixes = self._entry.kind in _MIXERS
        written = [*at][:1] if mixes else form.effects.changed
        areas = [
            Area(name, at[name], b.size, max(b.word_bytes, b.alignment), name in written, b.may_be)
            for name, b in form.buffers.items()
        ]
        check_areas(symbol, areas)
        if mixes:
            self._mix(caller, areas[0], areas[-1])
            return None
        given, secrets = {}, set()
        for each in form.claim.arguments:
            if not isinstance(each, int) and each.given:
                given[each.name], secret = self._operand(caller, form, each, words[each.name])
                secrets |= {each.name} if secret else set()
        for name in sorted(secrets & form.effects.steering):
            raise NotFollowedError(f"{name} steers the stores of {symbol}, and may be secret")
        return self._leave(caller, form, at, given, Fact(symbol, bool(secrets)))

    def _form(self, caller: Caller, arguments: list[Word]) -> _Form:
        for form in self._forms:
            pairs = zip(form.claim.arguments, arguments, strict=False)
            if all(n == caller.public(word) for n, word in pairs if isinstance(n, int)):
                return form
        raise NotFollowedError(f"{self._symbol} is called with a count for which it is not proved")

    def _mix(self, caller: Caller, out: Area, source: Area) -> None:
        """Each result depends on all of its own state. The lanes of several states take turns."""
        shadow, ways = caller.shadow, self._entry.parameters.get("ways", 1)
        cells, turn = shadow.read(source.address, source.size), 8 * ways
        states = ([c for at in range(8) for c in cells[8 * k + at :: turn]] for k in range(ways))
        facts = [Fact(self._symbol, shadow.is_secret(state)) for state in states]
        step = 8 if ways > 1 else out.size
        for lane, at in enumerate(range(0, out.size, step)):
            shadow.write(out.address + at, caller.random.randbytes(step), facts[lane % ways])

    def _holds_coefficients(self, buffer: Buffer) -> bool:
        """Not fields, random bits or a hash's words."""
        return buffer.bits == 8 * buffer.word_bytes in (16, 32) and not self._hashes

    def _operand(
        self, caller: Caller, form: _Form, argument: Buffer | Number, word: Word
    ) -> tuple[Range, bool]:
        """The range of the entries that the results rest on, and whether any may be secret."""
        shadow, name, takes, address = caller.shadow, argument.name, argument.given, word.sample
        assert takes
        if isinstance(argument, Number):
            span = shadow.span(word.cells, word.sample, takes.lo < 0)
            if not takes.holds(span):
                raise NotFollowedError(
                    f"{name} may be anywhere in {span}, but {self._symbol} takes only {takes}"
                )
            return span, shadow.is_secret(word.cells)
        used, size = form.effects.used[name], argument.word_bytes
        if self._holds_coefficients(argument):
            groups = caller.coefficients(self._symbol, name, address, size, argument.count, takes)
            if used and used != [range(argument.count)]:
                parts = ((address + size * part.start, size, len(part)) for part in used)
                groups = [group for part in parts for group in shadow.groups(*part, takes.lo < 0)]
            return Range.spanning(each.span for each in groups), any(each.secret for each in groups)
        if takes.hi - takes.lo + 1 < 2**argument.bits:
            raise NotFollowedError(f"{self._symbol} takes only {takes} in the fields of {name}")
        places = (_bytes(argument, part) for part in used)
        cells = [cell for at in places for cell in shadow.read(address + at.start, len(at))]
        return takes, shadow.is_secret(cells)

    def _leave(
        self, caller: Caller, form: _Form, at: dict[str, int], given: dict[str, Range], fact: Fact
    ) -> Word | None:
        shadow, returned = caller.shadow, None
        if self._entry.kind == "mark_below":
            limit = self._entry.parameters["limit"]
            fact = fact._replace(
                meaning=_marks(shadow, form.buffers["fields"], at["fields"], limit)
            )
        elif self._entry.kind == "keep_marked":
            marks = shadow.meaning(at["marks"], form.buffers["marks"].size)
            limit = marks.limit if isinstance(marks, _Marks) else 0
            if marks == _marks(shadow, form.buffers["fields"], at["fields"], limit):
                given["fields"] = given["fields"].overlap(Range(0, limit - 1))
        for name, parts in form.effects.changed.items():
            if name == RETURNED:
                cells = shadow.new(fact._replace(span=word_range(4, True), size=4), 4)
                returned = Word(int.from_bytes(form.samples[name], "little"), cells)
                continue
            buffer, address = form.buffers[name], at[name]
            size = buffer.word_bytes
            if form.effects.selects:
                shadow.forget(address, buffer.size)
                parts = [range(self._accepted(caller, buffer.count))]
                returned = Word(address + size * len(parts[0]) & MASK)
            for part in parts:
                place = _bytes(buffer, part)
                if self._holds_coefficients(buffer):
                    made = fact._replace(span=form.ranges(given)[name], size=size)
                    caller.leave(address + place.start, len(part), made)
                elif self._hashes:
                    shadow.write(address + place.start, caller.random.randbytes(len(place)), fact)
                else:
                    samples = form.samples[name][place.start : place.stop]
                    shadow.write(address + place.start, samples, fact)
        return returned

    def _accepted(self, caller: Caller, count: int) -> int:
        """Most, but at times so few that the C must take its path for a stream that falls short."""
        self._calls += 1
        return (
            count // 4 + 1
            if self._calls % 16 == 1
            else count - caller.random.randint(0, count // 16)
        )


def _marks(shadow: Shadow, fields: Buffer, address: int, limit: int) -> _Marks:
    place = shadow.place(address, fields.size)
    return _Marks(shadow.cells[place], shadow.samples[place], fields.bits, limit)


def _bytes(buffer: Buffer, entries: range) -> range:
    """The offsets of the whole words that hold these entries."""
    unit = 8 if buffer.interleaved else buffer.word_bytes
    first, end = entries.start * buffer.bits // 8, -(-entries.stop * buffer.bits // 8)
    return range(first - first % unit, end + -end % unit)
