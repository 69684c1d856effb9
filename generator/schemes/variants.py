"""Other ways to write each assembly function of a scheme, which its callers cannot tell apart."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

from nttgen.generator.coding.routine import CompiledRoutine, unrolled_to
from nttgen.generator.contract import Contract
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.backend import Cost, Function
from nttgen.generator.ir.library import Kernel
from nttgen.generator.ir.target import Target
from nttgen.generator.pointwise.build import pointwise_offers
from nttgen.generator.request import Request
from nttgen.generator.schemes.build import CompiledScheme, assemble_scheme
from nttgen.generator.schemes.plans import TRANSFORMS, PricedPlan, planned_kernel
from nttgen.generator.schemes.primitives import Primitive
from nttgen.generator.symmetric.keccak.shapes import permutations

Part = Kernel | Function
Built = CompiledScheme | Primitive

_ENTRIES = (1, 2, 4, 8, 16)  # in an iteration of a routine's loop


@dataclass(frozen=True)
class Variant:
    cost: Cost
    build: Callable[[], Part]


def function_of(part: Part) -> Function:
    return part.function if isinstance(part, Kernel) else part


def parts_of(built: Built) -> list[Part]:
    if isinstance(built, Primitive):
        return list(built.functions)
    hashing = (function for found in built.hashes for function in found.functions)
    return [*built.library.kernels.values(), *hashing, *built.support.functions]


def with_parts(built: Built, parts: Iterable[Part]) -> Built:
    """Each of them takes the place of its namesake."""
    new = {function_of(part).symbol: part for part in parts}

    def swapped(old: Function) -> Function:
        return function_of(new.get(old.symbol, old))

    def rehashed(old: Primitive) -> Primitive:
        return replace(old, functions=tuple(map(swapped, old.functions)))

    if isinstance(built, Primitive):
        return rehashed(built)
    kernels = {
        name: part if isinstance(part := new.get(old.contract.symbol), Kernel) else old
        for name, old in built.library.kernels.items()
    }
    routines = {
        name: CompiledRoutine(old.routine, *map(swapped, old.functions))
        for name, old in built.support.routines.items()
    }
    return assemble_scheme(
        built.family,
        built.prefix,
        replace(built.kernels, library=replace(built.library, kernels=kernels)),
        tuple(map(rehashed, built.hashes)),
        replace(built.support, routines=routines),
    )


class Catalogue:
    """The variants of the functions of every form of one scheme. Any may serve in another form."""

    def __init__(self, forms: Iterable[Built], target: Target, common: Request | None) -> None:
        """`common` is the request of `plans.common_request`, where there are kernels."""
        self._target, self._common = target, common
        self._parts: list[Part] = []
        self._planned = cache(partial(planned_kernel, target=target))
        searched: list[object] = []
        for built in forms:
            self._parts += parts_of(built)
            for subject, search in self._searches(built):
                if subject not in searched:
                    searched.append(subject)
                    with suppress(InfeasibleError):
                        self._parts += search()

    def variants(self, old: Part, plans: Mapping[str, Sequence[PricedPlan]]) -> list[Variant]:
        """It comes first itself. `plans` are the common request's, by transform."""
        parts = [old, *(new for new in self._parts if new is not old and _replaces(new, old))]
        found = [Variant(function_of(part).cost, partial(_same, part)) for part in parts]
        if isinstance(old, Kernel) and self._common:
            found += (
                Variant(cost, partial(self._planned, text, old.contract, self._common))
                for text, cost in plans.get(old.contract.operation, ())
            )
            most = self._common.max_bytes
            return [each for each in found if not most or each.cost.bytes <= most]
        return found

    def _searches(self, built: Built) -> Iterator[tuple[object, Callable[[], Iterable[Part]]]]:
        """Each with what it is a search for, since forms have much in common."""
        for part in parts_of(built):
            if isinstance(part, Kernel):
                if part.contract.operation not in TRANSFORMS:
                    yield part.contract, partial(self._pointwise, part.contract)
            elif part.routine and part.routine.kind == "keccak_permute":
                yield part.symbol, partial(permutations, self._target, part.symbol)
        for compiled in () if isinstance(built, Primitive) else built.support.routines.values():
            for entries in _ENTRIES:
                subject = entries, [_promise(function) for function in compiled.functions]
                yield subject, partial(unrolled_to, entries, compiled, self._target)

    def _pointwise(self, like: Contract) -> Iterator[Kernel]:
        assert self._common
        request = replace(
            self._common,
            ring=self._common.ring.part(like.length),
            prefix=like.symbol.removesuffix(f"_{like.operation}"),
            dot=like.terms,
        )
        wanted = like.operation, like.input_range, like.output_range, like.factor
        for offer in pointwise_offers(request, self._target, *wanted):
            kernel = offer.build()
            yield replace(kernel, contract=replace(kernel.contract, length=like.length))


def _same(part: Part) -> Part:
    return part


def _promise(function: Function) -> object:
    routine = function.routine
    return (function.symbol, routine.kind, routine.parameters) if routine else id(function)


def _replaces(new: Part, old: Part) -> bool:
    """Whether `new` keeps every promise of `old`."""
    if not (isinstance(new, Kernel) and isinstance(old, Kernel)):
        return _promise(function_of(new)) == _promise(function_of(old))
    ours, wanted = new.contract, old.contract
    takes = ours.input_range.holds(wanted.input_range)
    gives = wanted.output_range.holds(ours.output_range)
    if wanted.operation == "basemul_acc":  # which takes its own output too
        gives = ours.output_range == wanted.output_range
    rest = replace(ours, input_range=wanted.input_range, output_range=wanted.output_range)
    return takes and gives and rest == wanted
