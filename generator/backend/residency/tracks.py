"""Registers for straight-line code whose values are known to fit.

Each register is a track of intervals. Two tracks can be exchanged between any two moments that no
interval of either spans, which keeps the allocation valid. Such exchanges bring the values that
gain from a short encoding into the registers that have one, and close the loop without moves.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from random import Random

from nttgen.generator.errors import InfeasibleError

EXCHANGES = 1200  # pairs of tracks tried once the loop is closed
MOST_EXCHANGES = 20_000
LOSS = 16  # that an exchange may make while the loop is open
CLOSED = 1000  # what it is worth that a value and its successor share a register


@dataclass(eq=False, slots=True)
class Interval:
    start: int
    end: int  # inclusive
    weight: int = 0  # what it gains in a short register
    # Those with which it would share a register, and what each gains.
    links: list[tuple[Interval, int]] = field(default_factory=list)
    track: int = -1

    def link(self, other: Interval, gain: int) -> None:
        if other is not self:
            self.links.append((other, gain))
            other.links.append((self, gain))


def assign_tracks(intervals: Sequence[Interval], count: int, short_ones: int) -> None:
    """Give each interval one of `count` tracks, of which the first have the short encodings."""
    short = [number < short_ones for number in range(count)]
    tracks: list[list[Interval]] = [[] for _ in short]
    for each in sorted(intervals, key=attrgetter("start")):
        free = [n for n, track in enumerate(tracks) if not track or track[-1].end < each.start]
        if not free:
            raise InfeasibleError("more values are live than there are registers")
        liked = [other.track for other, _ in each.links]
        each.track = min(free, key=lambda n: (n not in liked, short[n] != bool(each.weight)))
        tracks[each.track].append(each)
    paired = [(each, other) for each in intervals for other, gain in each.links if gain == CLOSED]
    random, left = Random(0), EXCHANGES
    for tried in range(MOST_EXCHANGES):
        apart = [(one.track, other.track) for one, other in paired if one.track != other.track]
        left -= not apart
        if not left or (all(short) and not apart):
            return
        a, b = random.sample(range(count), 2)
        if apart and tried % 2:
            a, b = random.choice(apart)
        both = sorted(tracks[a] + tracks[b], key=attrgetter("start"))
        sign = short[b] - short[a]
        for group in _groups(both):
            gain = 0
            for each in group:
                other = a + b - each.track
                gain += sign * each.weight if other == b else -sign * each.weight
                for linked, worth in each.links:
                    if linked.track in (a, b) and linked not in group:
                        gain += worth if linked.track == other else -worth
            if gain > 0 or (gain >= -LOSS * bool(apart) and random.getrandbits(1)):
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
