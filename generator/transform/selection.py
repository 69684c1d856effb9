"""Chooses among the searches for one transform: the fastest in so many bytes, the knee, a front."""

from __future__ import annotations

from collections.abc import Callable
from math import inf

from nttgen.generator.ir.tradeoff import BYTE_MUST_GAIN, KNEE, knee, pareto
from nttgen.generator.transform.paths import Bound, Path
from nttgen.generator.transform.plan import Plan
from nttgen.generator.transform.search import Search

# The cycles that one byte is worth, as a share of the whole transform's. The last asks for size.
WEIGHTS = (BYTE_MUST_GAIN, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 1.0)
# The work allowed at each weight, once some plan is known to be possible: statements compiled,
# with so many counted for each round of estimates.
_EFFORT, _ROUND = 5000, 150
_IDLE = 1000  # a search that has done so little goes on to passes that promise less
_HOPES = (1.0, 0.97, 0.85)  # see `Bound.hope`; the last is for such a search
_LINKING = 1.02  # what `link` may gain on one plan and not on another
_SLACK = 0.01  # of the whole transform's cycles: passes so near to the best are lowered


class Selection:
    def __init__(self, searches: list[Search]) -> None:
        self.searches = searches
        self._cycles = min(search.least(0) for search in searches)
        self._refined = 0.0  # the latest share

    def fastest(self, limit: float, exact: bool) -> Path | None:
        """The fastest path whose passes fit in so many bytes; if not `exact`, about."""
        for share in WEIGHTS:
            last = share == WEIGHTS[-1]
            found = self._shortest(share)
            if found and (last or found[1].bytes <= 1.1 * limit):
                found = self._refine(share, _EFFORT if share == WEIGHTS[0] else _EFFORT * 2 // 3)
            fits = found and (last or found[1].bytes <= limit)
            if fits and (path := self.within(limit)):
                settled = self._effort() > _IDLE and (share == WEIGHTS[0] or not exact)
                return path if settled else self._improved(path, limit, share)
        return None

    def within(self, limit: float) -> Path | None:
        """The same, among the passes that are compiled already."""
        return self._settled(limit, lambda front: front[0])

    def rivals(self, path: Path, limit: float) -> list[Path]:
        """The best of each other search, if linking might yet put it ahead."""
        others = (search for search in self.searches if not search.found(path))
        found = (Selection([search]).within(limit) for search in others)
        return [rival for rival in found if rival and rival.cycles < _LINKING * path.cycles]

    def _improved(self, path: Path, limit: float, share: float) -> Path:
        """No weight finds a path that lies between two others, and such a one may just fit."""
        most = self._effort() + _EFFORT
        for hope in _HOPES:
            for weight in (share * self._cycles, share * self._cycles / 2):
                for search in self.searches:
                    if search.least(weight) < path.cycles + weight * limit:
                        search.shortest(weight, (1 + _SLACK - hope) * self._cycles)
            while self._effort() < most:
                known = [each for each in self._front(guess=False) if each.bytes <= limit]
                bound = Bound(known[0].cycles, limit, weight, hope)
                hoped = pareto(p for each in self.searches for p in each.front(True, bound))
                if not hoped or not self._search_of(hoped[0]).settle(hoped[0]):
                    break
                most -= _ROUND
            if self._effort() > (most if hope == _HOPES[0] else _IDLE):
                break
        return self.within(limit) or path

    def knee(self, fastest: Path) -> Path:
        """The smallest path that is nearly as fast as that one."""
        for share in WEIGHTS[1:-1]:
            found = self._shortest(share)
            if not found or found[1].cycles > KNEE**2 * fastest.cycles:
                break
            if found[1].bytes < fastest.bytes and share > self._refined:
                self._refine(share, _EFFORT // 3)
        return self._settled(fastest.bytes, lambda front: knee(front, fastest.cycles)) or fastest

    def smallest(self) -> Path | None:
        self._refine(WEIGHTS[-1])
        return next(reversed(self._front()), None)

    def front(self, limit: float, spacing: float) -> list[Path]:
        """From the smallest up, each path faster than the one before by the spacing, or last."""
        for share in WEIGHTS:
            self._refine(share)
        front = [path for path in self._front() if path.bytes <= limit]
        kept = front[-1:]
        for path in reversed(front[:-1]):
            if path.cycles < kept[-1].cycles * (1 - spacing) or path is front[0]:
                kept.append(path)
        return kept

    def plan(self, path: Path) -> Plan:
        return self._search_of(path).plan(path)

    def _shortest(self, share: float) -> tuple[Search, Path] | None:
        weight = share * self._cycles
        best: tuple[Search, Path] | None = None
        for search in sorted(self.searches, key=lambda search: search.least(weight)):
            if search.least(weight) < (best[1].score(weight) if best else inf):
                path = search.shortest(weight)
                if path and (not best or path.score(weight) < best[1].score(weight)):
                    best = search, path
        return best

    def _refine(self, share: float, effort: int = _EFFORT) -> tuple[Search, Path] | None:
        most, self._refined = self._effort() + effort, share
        while (found := self._shortest(share)) and found[0].settle(found[1]):
            most -= _ROUND
            if self._effort() > most and self._front(guess=False):
                break
        return found

    def _effort(self) -> int:
        return sum(search.pricer.effort for search in self.searches)

    def _settled(self, limit: float, choose: Callable[[list[Path]], Path]) -> Path | None:
        """The choice within the limit, after trying the unrollings that promise most."""
        for guess in (True, True, True, False):
            if fitting := [path for path in self._front(guess) if path.bytes <= limit]:
                path = choose(fitting)
                if not self._search_of(path).settle(path):
                    return path
        return None

    def _front(self, guess: bool = True) -> list[Path]:
        return pareto([path for search in self.searches for path in search.front(guess)])

    def _search_of(self, path: Path) -> Search:
        return next(search for search in self.searches if search.found(path))
