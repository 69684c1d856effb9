"""Range analysis: the fewest reductions that keep every value of a pass within its word."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from nttgen.generator.contract import Range
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.reductions.arithmetic import Arithmetic
from nttgen.generator.transform.flow import FlowOp, outlooks

Sizes = tuple[int, ...]  # a value's largest size, in each lane


class Analysis:
    """The sizes of all values when those in `reduced` are reduced as soon as they are made."""

    def __init__(self, problem: Placement, reduced: frozenset[int]) -> None:
        self.reduced = reduced
        self.sizes: dict[int, Sizes] = {}
        self.excess = 0  # by how much limits are passed, in all
        self.culprits: tuple[int, ...] = ()  # the inputs of the first step that passes one
        sizes, capacity = self.sizes, problem.arithmetic.capacity
        for index, step in enumerate(problem.steps):
            action, inputs = step.action, step.inputs
            over = 0
            if action == "load":
                made = problem.entry
            elif action == "store":
                made = sizes[inputs[0]]
                over = max(made) - problem.limit
            elif action == "product":
                made, over = problem.product(index, tuple(sizes[value] for value in inputs))
            elif action == "shuffle":
                made = max(sizes[value] for value in inputs)
            else:
                if len(inputs) == 2:
                    made = tuple(map(int.__add__, sizes[inputs[0]], sizes[inputs[1]]))
                else:
                    made = (sum(sizes[inputs[0]]),) * 2
                over = max(made) - capacity
            if over > 0:
                self.excess += over
                self.culprits = self.culprits or inputs
            for value in step.outputs:
                sizes[value] = problem.reduced(made) if value in reduced else made


class Placement:
    def __init__(
        self, steps: Sequence[FlowOp], arithmetic: Arithmetic[Any], entry: int, limit: int
    ) -> None:
        self.steps, self.arithmetic, self.limit = steps, arithmetic, limit
        self.entry = (entry,) * arithmetic.lanes
        self._makers = {value: step for step in steps for value in step.outputs}
        self._products: dict[tuple[int, tuple[Sizes, ...]], tuple[Sizes, int]] = {}
        self._reduced: dict[Sizes, Sizes] = {}

    def solve(self) -> Analysis:
        """Mend the first overflow where that helps most, repeat, then drop what became needless."""
        best = Analysis(self, frozenset())
        chosen = []
        while best.excess:
            candidates = self._reducible(best, self._largest_sources(best))
            candidates = candidates or self._reducible(best, self._sources(best.culprits))
            if not candidates:
                raise InfeasibleError(
                    f"{self.arithmetic.reduction} reduction cannot keep values modulo "
                    f"{self.arithmetic.q} within their word and below {self.limit + 1}"
                )
            trials = {value: Analysis(self, best.reduced | {value}) for value in candidates}
            chosen.append(min(trials, key=lambda value: (trials[value].excess, -value)))
            best = trials[chosen[-1]]
        for value in chosen[:-1]:
            without = Analysis(self, best.reduced - {value})
            best = best if without.excess else without
        return best

    def product(self, index: int, operands: tuple[Sizes, ...]) -> tuple[Sizes, int]:
        """A product's sizes, and if its operands are too large a measure of them."""
        if (index, operands) not in self._products:
            arithmetic, twiddles = self.arithmetic, self.steps[index].twiddles
            bound = arithmetic.product_bound([max(sizes) for sizes in operands], twiddles)
            over = 0
            if bound > arithmetic.capacity:
                bound, over = arithmetic.q, sum(map(max, operands))
            kept = twiddles[0].ones if len(twiddles) == 1 else (False,) * arithmetic.lanes
            made = tuple(s if keep else bound for s, keep in zip(operands[0], kept, strict=True))
            self._products[index, operands] = made, over
        return self._products[index, operands]

    def reduced(self, sizes: Sizes) -> Sizes:
        if sizes not in self._reduced:
            bound = self.arithmetic.reduced_bound(min(max(sizes), self.arithmetic.capacity))
            self._reduced[sizes] = tuple(min(size, bound) for size in sizes)
        return self._reduced[sizes]

    def _reducible(self, analysis: Analysis, values: Iterable[int]) -> list[int]:
        sizes = analysis.sizes
        return [
            v for v in values if v not in analysis.reduced and self.reduced(sizes[v]) != sizes[v]
        ]

    def _summands(self, value: int) -> tuple[int, ...]:
        maker = self._makers[value]
        return maker.inputs if maker.action != "product" or any(maker.twiddles[0].ones) else ()

    def _largest_sources(self, analysis: Analysis) -> Iterator[int]:
        """The largest culprit, the largest of the values that were added to make it, and so on."""
        values = analysis.culprits
        while values := tuple(value for value in values if value not in analysis.reduced):
            yield (largest := max(values, key=lambda value: sum(analysis.sizes[value])))
            values = self._summands(largest)

    def _sources(self, values: Iterable[int]) -> set[int]:
        """These values, and all that were added up to make them."""
        return {found for v in values for found in (v, *self._sources(self._summands(v)))}


def offset_windows(
    steps: Sequence[FlowOp],
    analysis: Analysis,
    arithmetic: Arithmetic[Any],
    centre: int,
    stored: Range,
) -> dict[int, Range]:
    """Where to hold each value that starts a chain of butterflies, so that all of the chain is
    positive where it is multiplied and in range where it is stored. Loads lie about `centre`.

    Both results of a butterfly inherit the offset of its first input. The second's offset counts
    too, and may come from a chain of its own, so windows are worked out until they stand still.
    """
    products = {step.outputs[0] for step in steps if step.action == "product"}
    # Offsets that are added to each other grow fast, which only a whole word has room for.
    links = [
        step
        for step, outlook in zip(steps, outlooks(steps, analysis.reduced), strict=True)
        if step.action == "butterfly"
        and (
            step.inputs[1] in products
            or arithmetic.lanes == 1
            or (arithmetic.spread > 1 and outlook.only_added)
        )
    ]
    windows: dict[int, Range] = {}
    for _ in range(steps[-1].layer + 1):
        ranges = _ranges(steps, analysis, arithmetic, centre, windows)
        before, windows = (
            windows,
            _windows(steps, links, analysis.reduced, ranges, (arithmetic.operands, stored)),
        )
        if windows == before or all(step.inputs[1] in products for step in links):
            break
    return windows


def _ranges(
    steps: Sequence[FlowOp],
    analysis: Analysis,
    arithmetic: Arithmetic[Any],
    centre: int,
    windows: dict[int, Range],
) -> dict[int, Range]:
    """Of each value, once those with a window are lifted into it."""
    ranges: dict[int, Range] = {}
    for step in steps:
        centres = [centre if step.action == "load" else 0]
        if step.action in ("butterfly", "add", "sub"):
            a, b = ((ranges[value].lo + ranges[value].hi) // 2 for value in step.inputs)
            centres = [a - b] if step.action == "sub" else [a + b, a - b]
        for value, middle in zip(step.outputs, centres, strict=False):
            known = Range.within(max(analysis.sizes[value]))
            known = known if value in analysis.reduced else known.shifted(middle)
            if value in windows:
                known = known.shifted(arithmetic.offset_into(windows[value], known))
            ranges[value] = known
    return ranges


def _windows(
    steps: Sequence[FlowOp],
    links: Sequence[FlowOp],
    reduced: frozenset[int],
    ranges: dict[int, Range],
    wanted: tuple[Range, Range],
) -> dict[int, Range]:
    multiplied, stored = wanted
    windows: dict[int, Range] = {}
    chained, inherited, linked = set(), set(), set(map(id, links))

    def require(value: int, window: Range) -> None:
        windows[value] = windows.get(value, window).overlap(window)

    for step in reversed(steps):
        if step.action == "store":
            require(step.inputs[0], stored)
        elif step.action == "product":
            for value in step.inputs:
                require(value, multiplied)
        elif id(step) in linked:
            first, second = step.inputs[0], ranges[step.inputs[1]]
            # What to add to each end of the sum's window, and of the difference's.
            backs = Range(-second.lo, -second.hi), Range(second.hi, second.lo)
            for value, back in zip(step.outputs, backs, strict=True):
                if value in windows and value not in reduced:
                    require(first, windows[value].plus(back))
                    chained.add(first)
                    inherited.add(value)
    return {value: windows[value] for value in chained - inherited}
