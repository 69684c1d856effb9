"""From a request to the kernel `ntt` or `invntt`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial
from math import inf, isqrt

from nttgen.generator.contract import Contract, Range, coefficient_range
from nttgen.generator.errors import InfeasibleError, RequestError, TooLargeError, unknown_name
from nttgen.generator.ir.backend import CompiledNest
from nttgen.generator.ir.library import Kernel
from nttgen.generator.ir.target import Target
from nttgen.generator.ir.tradeoff import Offer
from nttgen.generator.pointwise.build import reducing_pass
from nttgen.generator.pointwise.permute import bit_reversal
from nttgen.generator.reductions.catalogue import arithmetics
from nttgen.generator.request import Request
from nttgen.generator.ring import Ring
from nttgen.generator.transform.lowering import Problem, lower
from nttgen.generator.transform.network import (
    COOLEY_TUKEY,
    GENTLEMAN_SANDE,
    forward_network,
    inverse_network,
)
from nttgen.generator.transform.paths import Path
from nttgen.generator.transform.plan import Plan, parse_plan
from nttgen.generator.transform.pricing import Pricer, layout_for
from nttgen.generator.transform.search import Search
from nttgen.generator.transform.selection import Selection
from nttgen.generator.transform.vector import VectorProblem
from nttgen.generator.transform.vector_pricing import VectorPricer

_FRAME_BYTES = Range(16, 320)  # what joins the passes, and saves and restores registers
_USUAL_FRAME = 24  # cycles, and bytes
_SPACING = 0.015  # plans of a front differ by this share of their cycles at least
# The coefficient order that a transformed order needs, if nothing is to be moved.
_IN_PLACE = {"bitreversed": "natural", "natural": "bitreversed", "rows": "rows"}

_forward_network = lru_cache(maxsize=8)(forward_network)
_inverse_network = lru_cache(maxsize=8)(inverse_network)


def lazy_range(ring: Ring) -> Range:
    """How far `ntt` may let its output grow: less where `basemul` sums many products in a word."""
    word = coefficient_range(ring)
    size = max(isqrt((1 << 31) // ring.degree), 6 * ring.q)
    return Range.within(size) if ring.coefficient_bytes == 2 and size < word.hi else word


class TransformCompiler:
    def __init__(
        self, request: Request, target: Target, operation: str, unreduced: Range | None = None
    ) -> None:
        """With `unreduced`, a first loop brings that range into the request's input range."""
        ring = request.ring
        self.request, self.target, self.forward = request, target, operation == "ntt"
        self.strategies = {kind.name: kind for kind in arithmetics(request, target)}
        reduced = Range.within(ring.q - 1)
        if self.forward:
            ranges = request.input_range or reduced, request.transformed_range or lazy_range(ring)
            factor, order, self.merge = 1, request.input_order, request.merge
        else:
            ranges = request.inverse_input_range or reduced, request.output_range or reduced
            factor = request.factor * pow(request.product_factor or 1, -1, ring.q) % ring.q
            order, self.merge = request.output_order, request.inverse_merge
        symbol = f"{request.prefix}_{operation}"
        self.contract = Contract(operation, symbol, *ranges, factor, request.order, order)
        self.build = cache(self._build)
        self.permuted = _IN_PLACE.get(request.order, "natural") != order
        self.permutation = bit_reversal(request, target) if self.permuted else []
        self.accepted = unreduced or ranges[0]
        self.reducing = [reducing_pass(request, target, unreduced, ranges[0])] if unreduced else []
        self.before = [nest for loop in self.reducing for nest in loop.compiled]

    def best(self) -> Kernel:
        """The kernel at the knee; the fastest if the request limits its bytes; or the smallest."""
        text = self.request.plan if self.forward else self.request.inverse_plan
        return self._within_limit(self._pinned(text) if text else self.build(self.best_plan()))

    def _pinned(self, text: str) -> Kernel:
        plan = parse_plan(text)
        try:
            if mismatch := self._mismatch(plan.merge):
                raise InfeasibleError(f"it {mismatch}")
            return self.build(plan)
        except RequestError as error:
            option = "--plan" if self.forward else "--inverse-plan"
            raise InfeasibleError(self._cannot(f" with this {option}", str(error))) from None

    def best_plan(self) -> Plan:
        request, selection = self.request, self._selection()
        path = None
        if request.optimize == "speed":
            path = self._fastest(selection, request.byte_limit)
            if not request.max_bytes:
                path = path or self._fastest(selection, inf)  # no plan is within the default
                path = path and selection.knee(path)
            elif path and (rivals := selection.rivals(path, request.max_bytes)):
                path = min(path, *rivals, key=lambda each: self._rank(selection.plan(each)))
        path = path or selection.smallest()
        if not path:
            raise InfeasibleError(self._why_not(selection.searches))
        return selection.plan(path)

    def _rank(self, plan: Plan) -> tuple[bool, int]:
        cost = self.build(plan).function.cost
        return cost.bytes > self.request.byte_limit, cost.cycles

    def offers(self, spacing: float) -> list[Offer]:
        """From the fastest to the smallest, within the request's bytes if it gives any."""
        selection, others = self._selection(), [*self.before, *self.permutation]
        cycles = _USUAL_FRAME + sum(nest.cost.cycles for nest in others)
        size = _USUAL_FRAME + sum(nest.cost.bytes for nest in others)
        return [
            Offer(
                round(path.cycles) + cycles,
                round(path.bytes) + size,
                partial(self.build, selection.plan(path)),
            )
            for path in reversed(selection.front(self.request.max_bytes or inf, spacing))
        ]

    def front(self) -> list[Kernel]:
        limit = self.request.max_bytes or inf
        kernels = [offer.build() for offer in self.offers(_SPACING)]
        return [each for each in kernels if each.function.cost.bytes <= limit] or [self.best()]

    def _build(self, plan: Plan) -> Kernel:
        problem = self._problem(plan.butterfly)
        backend = self.target.backend
        nests: list[CompiledNest] = []
        start, known = 0, self.contract.input_range
        bounds = [known.size]
        for step in plan.passes:
            if step.arithmetic not in self.strategies:
                raise unknown_name(
                    "arithmetic for these options:", step.arithmetic, self.strategies
                )
            lowered = lower(problem, start, step, known)
            nests.append(backend.compile(lowered.nest, layout_for(self.request, step.unroll)))
            start, known = start + step.layers, lowered.output
            bounds += lowered.bounds
        # The passes run in natural order, so the permutation goes on the side that lacks it.
        if self.forward == (self.contract.coefficient_order == "natural"):
            nests = [*nests, *self.permutation]
        else:
            nests = [*self.permutation, *nests]
        nests = [*self.before, *nests]
        function = backend.link(self.contract.symbol, nests)
        contract = replace(self.contract, input_range=self.accepted, output_range=known)
        used = {self.strategies[step.arithmetic].reduction for step in plan.passes}
        used.update(*(loop.candidate.reductions for loop in self.reducing))
        return Kernel(contract, function, str(plan), plan.merge, tuple(bounds), tuple(sorted(used)))

    def _problem(self, kind: str) -> Problem:
        ring, contract = self.request.ring, self.contract
        layout = "natural" if self.permuted else contract.coefficient_order
        if self.forward:
            network = _forward_network(ring, layout, kind)
        else:
            network = _inverse_network(ring, layout, kind, contract.factor)
        return (VectorProblem if self.target.vectors else Problem)(
            self.request,
            self.target,
            network,
            contract.input_range,
            contract.output_range,
            self.strategies,
            self.merge,
            mirrored=self.request.tables == "shared" and not self.forward,
            forward=self.forward,
        )

    def _kinds(self) -> Iterator[str]:
        if self.request.butterfly != "auto":
            yield self.request.butterfly
        elif self.forward:
            yield COOLEY_TUKEY  # the other kind would add a product for every coefficient
        else:
            yield GENTLEMAN_SANDE
            if self.request.tables != "shared":
                yield COOLEY_TUKEY

    def _selection(self) -> Selection:
        if self.merge and (mismatch := self._mismatch(self.merge)):
            raise InfeasibleError(f"{self._spelt(self.merge)} {mismatch}")
        problems = map(self._problem, self._kinds())
        pricers = [VectorPricer(p) if isinstance(p, VectorProblem) else Pricer(p) for p in problems]
        for pricer in pricers if not self.target.vectors else ():
            pricer.estimator = pricers[0].estimator  # what one search learns serves the other
        return Selection(list(map(Search, pricers)))

    def _fastest(self, selection: Selection, limit: float) -> Path | None:
        room = limit - sum(nest.cost.bytes for nest in (*self.before, *self.permutation))
        for_passes = room - _FRAME_BYTES.lo
        exact, path = bool(self.request.max_bytes), None
        while path := (path and selection.within(for_passes)) or selection.fastest(
            for_passes, exact
        ):
            if path.bytes + _FRAME_BYTES.hi <= room:
                return path
            excess = self.build(selection.plan(path)).function.cost.bytes - limit
            if excess <= 0:
                return path
            for_passes = min(for_passes - excess, path.bytes - 1)
        return None

    def _why_not(self, searches: list[Search]) -> str:
        failures = [failure for search in searches for failure in search.failures]
        # The last thing tried is the leanest, so its failure is the one that cannot be avoided.
        reason = failures[-1] if failures else "no pass fits"
        merge = f" with {self._spelt(self.merge)}" if self.merge else ""
        return self._cannot(merge, reason)

    def _cannot(self, given: str, reason: str) -> str:
        target = self.request.platform.target
        return f"{self.contract.operation} cannot be built on {target}{given}: {reason}"

    def _mismatch(self, merge: tuple[int, ...]) -> str | None:
        layers = self.request.ring.layers
        if sum(merge) == layers and min(merge) >= 1:
            return None
        return f"has {sum(merge)} layers, but this ring has {layers}, at least one in each pass"

    def _spelt(self, merge: tuple[int, ...]) -> str:
        option = "--merge" if self.contract.operation == "ntt" else "--inverse-merge"
        return f"{option} {'+'.join(map(str, merge))}"

    def _within_limit(self, kernel: Kernel) -> Kernel:
        size, limit = kernel.function.cost.bytes, self.request.max_bytes
        if limit and size > limit:
            raise TooLargeError(self.contract.operation, limit, size)
        return kernel
