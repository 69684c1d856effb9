"""The forms of a scheme, each built and measured once, and the ways to write their functions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import product
from typing import TypeVar

from nttgen.driver.advice import advised
from nttgen.driver.budget.workload import run_workload
from nttgen.driver.options.schemes import SchemeRequest
from nttgen.driver.output.flash import measured
from nttgen.driver.output.outputs import Output, primitive_output, scheme_output
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.backend import Function
from nttgen.generator.ir.library import Kernel
from nttgen.generator.request import Request
from nttgen.generator.schemes.build import compile_scheme, wiping_for
from nttgen.generator.schemes.catalogue import family_for
from nttgen.generator.schemes.config import SCHEME_OBJECTIVES
from nttgen.generator.schemes.division import Way, combined
from nttgen.generator.schemes.family import Family
from nttgen.generator.schemes.kernels import SchemeKernels
from nttgen.generator.schemes.plans import (
    TRANSFORMS,
    PricedPlan,
    common_request,
    priced_plans,
    widened,
)
from nttgen.generator.schemes.primitives import Primitive, compile_primitive
from nttgen.generator.schemes.variants import Built, Catalogue, Variant, function_of, parts_of
from nttgen.generator.schemes.wiping import Wiping, plan_wiping
from nttgen.targets.registry import target_for
from nttgen.verify.footprint import Footprint
from nttgen.verify.report import Progress
from nttgen.verify.worker import started

T = TypeVar("T")
U = TypeVar("U")
Plans = Mapping[str, Sequence[PricedPlan]]

# What is left for other compilers: a share of the C with some bytes more, and bytes of stack.
# docs/budgets.md says how far they were seen to differ.
_C_SHARE, _C_BYTES, STACK_MARGIN = 1 / 12, 64, 128
# The C's objective, and whether it streams its operands.
_SHAPES = (("speed", False), ("stack", True), ("size", False), ("size", True))
_GAIN = 1e-4  # the share of cycles below which the knapsack tells no ways apart


@dataclass(frozen=True, eq=False)
class Form:
    """One text of the C. Flash and stack include the margins."""

    objective: str
    built: Built
    own: Way[Variant]  # as built
    ways: list[Way[Variant]]


def output_of(built: Built, request: SchemeRequest, command: str) -> Output:
    if isinstance(built, Primitive):
        return primitive_output(built, request.platform, command, small=True)
    return scheme_output(built, command)


def wiping_of(request: SchemeRequest, assembly: Sequence[Function]) -> Wiping:
    if request.kernels:
        return wiping_for(request.config, request.platform, assembly)
    return plan_wiping(request.platform, assembly)


def flash_with_margin(footprint: Footprint, roots: Sequence[str]) -> int:
    return footprint.flash(roots) + int(_C_SHARE * footprint.compiled_bytes(roots)) + _C_BYTES


def build_forms(request: SchemeRequest, progress: Progress) -> list[Form]:
    """They depend on no bound, so that a larger bound chooses from a larger set."""
    target, common = target_for(request.platform), None
    built: list[tuple[str, Built]]
    with ExitStack() as stack:
        searches = {}
        if request.kernels:
            progress("searching for plans")
            families = _families(request, request.kernels)
            common = common_request(request.kernels, [kernels for _, kernels in families])
            searches = {t: stack.enter_context(started(_plans, common, t)) for t in TRANSFORMS}
            progress("generating the hashes")
            families = [(family, widened(kernels, common)) for family, kernels in families]
            built = _feasible(lambda each: _scheme(*each, request), families)
        else:
            built = _feasible(lambda each: _primitive(each, request), SCHEME_OBJECTIVES)
        progress("writing other ways of each function")
        catalogue = Catalogue((each for _, each in built), target, common)
        progress("measuring each form")
        measures = [_Measure(each, request) for _, each in built]
        progress("searching for more plans")
        plans = {name: search() for name, search in searches.items()}
    pairs = zip(built, measures, strict=True)
    return [Form(*each, *measure.ways(catalogue, plans)) for each, measure in pairs]


def _families(request: SchemeRequest, limits: Request) -> list[tuple[Family, SchemeKernels]]:
    shapes = [
        (o, streams) for o, streams in _SHAPES if streams or request.config.optimize != "stack"
    ]
    configs = (replace(request.config, optimize=o, streams=s, bounded=True) for o, s in shapes)
    families = list(map(family_for, configs))

    def build(limits: Request) -> list[tuple[Family, SchemeKernels]]:
        target = target_for(limits.platform)
        return _feasible(lambda family: (family, family.kernels(limits, target)), families)

    return advised(build, limits)


def _scheme(family: Family, kernels: SchemeKernels, request: SchemeRequest) -> tuple[str, Built]:
    target = target_for(request.platform)
    return family.config.optimize, compile_scheme(family, request.prefix, kernels, target)


def _primitive(objective: str, request: SchemeRequest) -> tuple[str, Built]:
    name, target = request.config.name, target_for(request.platform)
    return objective, compile_primitive(name, target, request.prefix, objective)


def _feasible(build: Callable[[T], U], forms: Sequence[T]) -> list[U]:
    """The user's limits may rule some out. If all, the last is the leanest, and says why."""
    found = []
    for form in forms:
        try:
            found.append(build(form))
        except InfeasibleError:
            if form is forms[-1] and not found:
                raise
    return found


def _plans(common: Request, operation: str) -> list[PricedPlan]:
    return priced_plans(common, target_for(common.platform), operation)


class _Measure:
    """Of one form as it was built, under the pinned compiler."""

    def __init__(self, built: Built, request: SchemeRequest) -> None:
        output, roots = output_of(built, request, "nttgen"), request.roots
        self.parts = {function_of(part).symbol: part for part in parts_of(built)}
        self.costs = run_workload(output, request.operations, quick=True)
        self.least = wiping_of(request, [])
        self.transforms = [
            symbol
            for symbol, part in self.parts.items()
            if isinstance(part, Kernel) and part.contract.operation in TRANSFORMS
        ]
        with measured(output) as footprint:
            self.flash, self.kept = flash_with_margin(footprint, roots), footprint.reached(roots)
            self.frames = footprint.frames(roots) + STACK_MARGIN + self.least.step
            self.transform_bytes = footprint.flash(self.transforms) if self.transforms else 0

    def ways(self, catalogue: Catalogue, plans: Plans) -> tuple[Way[Variant], list[Way[Variant]]]:
        """The form's own way, and its front."""
        choices = {
            symbol: [self._way(symbol, each) for each in catalogue.variants(part, plans)]
            for symbol, part in self.parts.items()
        }
        if self.transforms:
            pairs = self._pairs(*(choices.pop(symbol) for symbol in self.transforms))
            choices["transforms"] = list(pairs)
        own = [ways[0] for ways in choices.values()]
        rest = Way[Variant](
            self.flash - sum(way.flash for way in own),
            self.frames + self.least.beneath,
            self.costs.cycles - sum(way.cycles for way in own),
            (),
        )
        [as_built] = combined(rest, ([way] for way in own), 0)
        return as_built, [as_built, *combined(rest, choices.values(), _GAIN)]

    def _way(self, symbol: str, variant: Variant) -> Way[Variant]:
        """A function takes the same time for any data, so its share of the run tells its calls."""
        cost = variant.cost
        calls = self.costs.profile.get(symbol, 0) / function_of(self.parts[symbol]).cost.cycles
        flash = cost.bytes * (symbol in self.kept)
        stack = self.frames + max(cost.stack_bytes, self.least.beneath)
        return Way(flash, stack, calls * cost.cycles, (variant,))

    def _pairs(
        self, forward: list[Way[Variant]], inverse: list[Way[Variant]]
    ) -> Iterator[Way[Variant]]:
        """The form's own two transforms may share their tables."""
        for a, b in product(forward, inverse):
            flash = a.flash + b.flash
            if a is forward[0] and b is inverse[0] and a.flash and b.flash:
                flash = self.transform_bytes
            yield Way(flash, max(a.stack, b.stack), a.cycles + b.cycles, a.picks + b.picks)
