"""A worker's two jobs: price one trial without emulating it, and check one plan of the front."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from nttgen.driver.advice import advised
from nttgen.driver.explore.peers import PRODUCT
from nttgen.driver.explore.results import Impossible, Plan
from nttgen.driver.explore.space import Trial
from nttgen.driver.explore.steps import failures_of
from nttgen.driver.options.commands import AxesGroup, RequestOptions
from nttgen.driver.options.groups import RingGroup
from nttgen.driver.options.requests import build_request
from nttgen.driver.options.values import MERGE
from nttgen.driver.output.outputs import library_output
from nttgen.generator.composition import CLOSED
from nttgen.generator.contract import Range
from nttgen.generator.errors import InfeasibleError, RequestError
from nttgen.generator.ir.library import Kernel, Library
from nttgen.generator.pipeline import compile_library, transform_front
from nttgen.generator.request import Request
from nttgen.generator.transform.plan import parse_plan
from nttgen.isa_models.cores import CORES
from nttgen.targets.registry import target_for

Given = Mapping[str, Any]  # options of `generate`, by key

_TOLERANCE = 0.02  # between priced and emulated cycles
_PLAN_KEYS = {"ntt": ("merge", "plan"), "invntt": ("inverse_merge", "inverse_plan")}


def price(given: Given, kernel: str, trial: Trial) -> list[Plan] | Impossible:
    pinned = {**given, **trial.pins}
    try:
        if kernel == "invntt":
            pinned |= _left_to_inverse(_request(given))
        if trial.whole_front:
            return [_plan(pinned, [each]) for each in _front(_request(pinned), kernel)]
        calls = _calls(_compile(pinned, kernel), kernel)
        plans = [_plan(pinned, calls)]
        if trial.cell and kernel != "product":
            with suppress(InfeasibleError):
                pinned |= {_PLAN_KEYS[kernel][1]: _rolled(calls[0].plan)}
                plans.append(_plan(pinned, _calls(_compile(pinned, kernel), kernel)))
        return plans
    except RequestError as error:
        if not trial.pins and not isinstance(error, InfeasibleError):
            raise
        return Impossible(given["target"], _words({**given, **trial.pins}), str(error))


def refuse(given: Given, kernel: str) -> None:
    """Where no plan was found: raise the refusal of the plain request, with its advice."""
    advised(lambda request: _library(request, kernel), _request(given))


def failures(plan: Plan, kernel: str, toolchain: str) -> list[str]:
    """Build a plan again from its printed options alone, then emulate and prove it."""
    from nttgen.verify.folder import prove_folder, verify_folder

    library = _compile(RequestOptions.from_words(plan.words).changed(), kernel)
    calls = _calls(library, kernel)
    explored = replace(library, kernels={each.contract.operation: each for each in calls})
    with library_output(explored, "nttgen explore").staged() as folder:
        reports = [run(folder, toolchain) for run in (verify_folder, prove_folder)]
    found = failures_of(reports)
    if not found and not CORES[plan.target].ports:  # whose prices only rank plans
        emulated = sum(reports[0].figures[each.contract.operation]["cycles"] for each in calls)
        if abs(emulated - plan.cycles) > _TOLERANCE * emulated:
            found.append(f"it was priced at {plan.cycles} cycles, but takes {emulated}")
    if (rebuilt := _figures(calls)) != plan.figures:
        found.append(f"its options give the figures {rebuilt}, not {plan.figures}")
    return found


def _request(given: Given) -> Request:
    return build_request(RequestOptions(given))


def _front(request: Request, kernel: str) -> list[Kernel]:
    """Within the bytes that `generate` allows: the default limit, where any plan meets it."""
    target = target_for(request.platform)
    with suppress(InfeasibleError):
        limit = request.byte_limit
        return transform_front(replace(request, max_bytes=limit), target, kernel)
    return transform_front(request, target, kernel)


def _rolled(text: str) -> str:
    """The same plan with no loop unrolled. Its passes are compiled already, so it comes cheap."""
    plan = parse_plan(text)
    return str(replace(plan, passes=tuple(replace(each, unroll=1) for each in plan.passes)))


def _compile(given: Given, kernel: str) -> Library:
    """The explored kernels, and those that their contracts depend on."""
    return _library(_request(given), kernel)


def _library(request: Request, kernel: str) -> Library:
    needed = {"basemul": ("ntt", "basemul"), "product": PRODUCT[1:]}.get(kernel, (kernel,))
    return compile_library(replace(request, kernels=needed), target_for(request.platform))


@lru_cache
def _left_to_inverse(request: Request) -> Given:
    """The range, or the factor, that `generate` would leave to invntt. Rows pin it."""
    closed = request.contract == CLOSED
    if request.transformed_range if closed else request.product_factor:
        return {}
    forward = replace(request, kernels=("ntt",) if closed else ("ntt", "basemul"), max_bytes=None)
    kernels = compile_library(forward, target_for(request.platform)).kernels
    if closed:
        reduced = Range.within(request.ring.q - 1)
        return {"transformed_range": kernels["ntt"].contract.output_range.hull(reduced)}
    return {"product_factor": kernels["basemul"].contract.factor}


def _calls(library: Library, kernel: str) -> list[Kernel]:
    return [library.kernels[name] for name in (PRODUCT if kernel == "product" else [kernel])]


def _figures(calls: Sequence[Kernel]) -> tuple[int, int, int, int]:
    costs = {each.contract.operation: each.function.cost for each in calls}.values()
    return (
        sum(each.function.cost.cycles for each in calls),
        sum(cost.bytes for cost in costs),
        max(cost.stack_bytes for cost in costs),
        max(cost.registers for cost in costs),
    )


def _plan(given: Given, calls: Sequence[Kernel]) -> Plan:
    pinned, categories = dict(given), Counter[str]()
    for each in calls:
        categories.update(each.function.cost.categories)
        if keys := _PLAN_KEYS.get(each.contract.operation):
            pinned |= zip(keys, (each.merge, each.plan), strict=True)
    if all(each.plan for each in calls):
        # The plan says it all, and a limit might stop `generate` at one of the other kernels.
        pinned |= {"optimize": None, "max_bytes": None}
    first = calls[0]
    return Plan(
        given["target"],
        _words(pinned),
        *_figures(calls),
        MERGE.spell(first.merge),
        dict(categories),
        first.bounds,
        ring_options=tuple(RequestOptions(given).words(RingGroup)),
    )


def _words(given: Given) -> tuple[str, ...]:
    return tuple(RequestOptions(given).words(AxesGroup))
