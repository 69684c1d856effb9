"""What a routine's claim implies for its caller: which entries it uses, and which it sets."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, groupby

from nttgen.generator.contract import Range
from nttgen.isa_models.algebra import Value
from nttgen.verify.bits.claim import Accepted, Claim, Congruent
from nttgen.verify.bits.cone import inputs_under
from nttgen.verify.bits.domain import BitDomain

Stretches = list[range]  # of entries


@dataclass(frozen=True)
class Effects:
    used: dict[str, Stretches]  # by the name of an argument
    steering: set[str]  # the arguments on which its addresses depend
    changed: dict[str, Stretches]  # by the name of a result
    selects: bool  # whether it keeps only some candidates, and returns their end


def effects_of(claim: Claim) -> Effects:
    domain = BitDomain()
    inputs = claim.inputs(domain.input)
    values, conditions, changed = list[Value](), list[Value](), {}
    for name, results in claim.results(**inputs).items():
        entries = _entries(results, inputs.get(name, ()))
        changed[name] = _stretches(entries)
        values += (x.value if isinstance(x, Congruent) else x for x in entries.values())
        if isinstance(results, Accepted):
            conditions += (condition for condition, _ in results.candidates)

    def under(roots: Iterable[Value]) -> list[tuple[str, int]]:
        sums = [x for x in map(domain.exact, roots) if not isinstance(x, int)]
        return inputs_under(domain.atoms.table, {atom for x in sums for atom in x.terms})

    sources = under([*values, *conditions])
    used = {name: _stretches(i for each, i in sources if each == name) for name in inputs}
    return Effects(used, {name for name, _ in under(conditions)}, changed, bool(conditions))


def result_ranges(claim: Claim, effects: Effects, given: Mapping[str, Range]) -> dict[str, Range]:
    """Of the entries that it sets, where its inputs keep to narrower ranges than it takes."""
    domain = BitDomain()

    def span(value: Value) -> Range:
        if isinstance(value, Congruent):
            return value.within
        value = domain.exact(value)
        return Range(value, value) if isinstance(value, int) else Range(value.lo, value.hi)

    used = {name: set(chain(*parts)) for name, parts in effects.used.items()}
    inputs = claim.inputs(
        lambda name, i, lo, _: domain.input(name, i, *given[name]) if i in used[name] else lo
    )
    ranges = {}
    for name, results in claim.results(**inputs).items():
        if not effects.changed[name]:
            continue
        entries = _entries(results, ())
        ranges[name] = Range.spanning(span(entries[i]) for i in chain(*effects.changed[name]))
        if isinstance(results, Accepted) and results.within:
            ranges[name] = ranges[name].overlap(results.within)
    return ranges


def _entries(results: Sequence[Value] | Accepted, before: Sequence[Value]) -> dict[int, Value]:
    if isinstance(results, Accepted):
        return dict(enumerate(value for _, value in results.candidates))
    return {i: x for i, x in enumerate(results) if i >= len(before) or x is not before[i]}


def _stretches(indices: Iterable[int]) -> Stretches:
    groups = groupby(enumerate(sorted(indices)), lambda pair: pair[1] - pair[0])
    return [range(run[0][1], run[-1][1] + 1) for run in (list(group) for _, group in groups)]
