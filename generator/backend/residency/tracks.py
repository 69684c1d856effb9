"""Registers for straight-line code whose values are known to fit.

Each register is a track of intervals. Two tracks can be exchanged between any two moments that no
interval of either spans, which keeps the allocation valid. Such exchanges bring the values that
gain from a short encoding into the registers that have one, and close the loop without moves.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from random import Random

from nttgen.generator.errors import InfeasibleError

EXCHANGES = 1200  # pairs of tracks tried, unless the loop is still open then
MOST_EXCHANGES = 6000
CLOSED = 1000  # what it is worth that a value and its successor share a register


@dataclass(eq=False, slots=True)
class Interval:
    start: int
    end: int  # inclusive
    weight: int = 0  # what it gains in a short register
    partner: Interval | None = None  # must have the same register
    track: int = -1


def assign_tracks(intervals: Sequence[Interval], short: Sequence[bool]) -> None:
    """Give each interval one of the tracks, of which `short` says whether it is such a register."""
    tracks: list[list[Interval]] = [[] for _ in short]
    for each in sorted(intervals, key=attrgetter("start")):
        free = [n for n, track in enumerate(tracks) if not track or track[-1].end < each.start]
        if not free:
            raise InfeasibleError("more values are live than there are registers")
        each.track = min(free, key=lambda n: short[n] != bool(each.weight))
        tracks[each.track].append(each)
    paired = [(each, each.partner) for each in intervals if each.partner]
    random = Random(0)
    for tried in range(MOST_EXCHANGES):
        if (tried >= EXCHANGES or all(short)) and all(a.track == b.track for a, b in paired):
            return
        a, b = random.sample(range(len(tracks)), 2)
        both = sorted(tracks[a] + tracks[b], key=attrgetter("start"))
        sign = short[b] - short[a]
        for group in _groups(both):
            gain = 0
            for each in group:
                other = a + b - each.track
                gain += sign * each.weight if other == b else -sign * each.weight
                if each.partner and each.partner not in group:
                    theirs = each.partner.track
                    gain += CLOSED * ((theirs == other) - (theirs == each.track))
            if gain > 0 or (not gain and random.getrandbits(1)):
                for each in group:
                    each.track = a + b - each.track
        tracks[a], tracks[b] = ([each for each in both if each.track == n] for n in (a, b))
    raise InfeasibleError("the loop does not close without moves")


def _groups(intervals: Sequence[Interval]) -> Iterator[list[Interval]]:
    """The runs of overlapping intervals."""
    group: list[Interval] = []
    end = -1
    for each in intervals:
        if group and each.start > end:
            yield group
            group = []
        group.append(each)
        if each.end > end:
            end = each.end
    yield group
