"""Chooses among the searches for one transform: the fastest plan in so many bytes, or a front."""

from __future__ import annotations

from math import inf

from nttgen.generator.transform.paths import Path, pareto
from nttgen.generator.transform.plan import Plan
from nttgen.generator.transform.search import Search

# The cycles that one byte is worth, as a share of the whole transform's. The last asks for size.
WEIGHTS = (2e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 1.0)
# The work allowed at each weight, once some plan is known to be possible: statements compiled,
# with so many counted for each round of estimates.
_EFFORT, _ROUND = 5000, 150


class Selection:
    def __init__(self, searches: list[Search]) -> None:
        self.searches = searches
        self._cycles = min(search.least(0) for search in searches)

    def fastest(self, limit: float) -> tuple[Plan, float] | None:
        """The fastest plan whose passes fit in so many bytes, and the bytes that they take."""
        for share in WEIGHTS:
            last = share == WEIGHTS[-1]
            found = self._shortest(share)
            if found and (last or found[1].bytes <= 1.1 * limit):
                found = self._refine(share)
            if found and (last or found[1].bytes <= limit) and (plan := self._settled(limit)):
                return plan
        return None

    def smallest(self) -> Plan | None:
        self._refine(WEIGHTS[-1])
        front = self._front()
        return self._plan(front[-1]) if front else None

    def front(self, limit: float, spacing: float) -> list[Plan]:
        """From the smallest up, each plan faster than the one before by the spacing, or last."""
        for share in WEIGHTS:
            self._refine(share)
        front = [path for path in self._front() if path.bytes <= limit]
        kept = front[-1:]
        for path in reversed(front[:-1]):
            if path.cycles < kept[-1].cycles * (1 - spacing) or path is front[0]:
                kept.append(path)
        return [self._plan(path) for path in kept]

    def _shortest(self, share: float) -> tuple[Search, Path] | None:
        weight = share * self._cycles
        best: tuple[Search, Path] | None = None
        for search in sorted(self.searches, key=lambda search: search.least(weight)):
            if search.least(weight) < (best[1].score(weight) if best else inf):
                path = search.shortest(weight)
                if path and (not best or path.score(weight) < best[1].score(weight)):
                    best = search, path
        return best

    def _refine(self, share: float) -> tuple[Search, Path] | None:
        most = self._effort() + _EFFORT
        while (found := self._shortest(share)) and found[0].settle(found[1]):
            most -= _ROUND
            if self._effort() > most and self._front(guess=False):
                break
        return found

    def _effort(self) -> int:
        return sum(search.pricer.effort for search in self.searches)

    def _settled(self, limit: float) -> tuple[Plan, float] | None:
        """The fastest within the limit, after trying the unrollings that promise most."""
        for guess in (True, True, True, False):
            fitting = [path for path in self._front(guess) if path.bytes <= limit]
            if fitting and not self._search_of(fitting[0]).settle(fitting[0]):
                return self._plan(fitting[0]), fitting[0].bytes
        return None

    def _front(self, guess: bool = True) -> list[Path]:
        return pareto([path for search in self.searches for path in search.front(guess)])

    def _search_of(self, path: Path) -> Search:
        return next(search for search in self.searches if search.found(path))

    def _plan(self, path: Path) -> Plan:
        return self._search_of(path).plan(path)
