"""`explore` for a ring: one kernel's cycles against its bytes, stack and registers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from nttgen.driver.bounds import check_constants
from nttgen.driver.explore.kernel_page import render_report
from nttgen.driver.explore.pricing import failures, price, refuse
from nttgen.driver.explore.results import Cell, Exploration, Impossible, Plan
from nttgen.driver.explore.space import trials
from nttgen.driver.explore.steps import Steps
from nttgen.driver.options.commands import AxesGroup, RequestOptions
from nttgen.driver.options.groups import RingGroup, TimingGroup
from nttgen.driver.options.requests import build_request
from nttgen.driver.options.values import MERGE
from nttgen.generator.errors import RequestError
from nttgen.isa_models.cores import CORES
from nttgen.verify.worker import Call


def explore_kernels(steps: Steps) -> Exploration[Plan]:
    options, kernel = steps.options, steps.options.kernel
    shared = options.changed(RingGroup) | options.changed(AxesGroup)
    given = [shared | {"target": target} for target in options.target]
    request, *_ = (build_request(RequestOptions(each)) for each in given)
    if shift := check_constants(request).barrett_shift:
        given = [each | {"barrett_shift": shift} for each in given]
    folder = steps.folder(request.prefix, *options.target)

    tried = [
        (each, trial)
        for each in given
        for trial in trials(build_request(RequestOptions(each)), kernel)
    ]
    calls = [
        Call(price, (each, kernel, trial), (each["target"], trial.pins.get("registers")))
        for each, trial in tried
    ]
    results = steps.run(calls, "pricing plans")
    if not options.max_bytes and kernel in ("ntt", "invntt"):
        results = _within_default_limit(results)
    distinct: dict[object, Plan] = {}  # each by the trial that first found it
    for plan in (plan for each in results.values() if isinstance(each, list) for plan in each):
        distinct.setdefault((plan.target, plan.figures, plan.merge), plan)
    found = Exploration[Plan](
        folder,
        options.command("explore"),
        options.target,
        request.ring,
        kernel,
        plans=list(distinct.values()),
        impossible=list(dict.fromkeys(x for x in results.values() if isinstance(x, Impossible))),
        cells=[
            _cell(tried[number][0]["target"], *cell, result)
            for number, result in results.items()
            if (cell := tried[number][1].cell)
        ],
        ideal_timing=not options.changed(TimingGroup),
        interrupted=len(results) < len(calls),
    )
    if not found.plans and not found.interrupted:
        refuse(given[0], kernel)
        raise RequestError(found.impossible[0].reason)
    return steps.finish(
        found, lambda plan: Call(failures, (plan, kernel, options.toolchain)), render_report
    )


def _within_default_limit(results: Mapping[int, Any]) -> Mapping[int, Any]:
    """As in `generate`, the default limit on bytes holds wherever some plan meets it."""

    def fitting(plans: list[Plan]) -> list[Plan]:
        return [plan for plan in plans if plan.bytes <= CORES[plan.target].kernel_bytes]

    priced = {number: each for number, each in results.items() if isinstance(each, list)}
    limited = {plan.target for each in priced.values() for plan in fitting(each)}
    kept = dict(results)
    for number, plans in priced.items():
        if (plan := plans[0]).target in limited:
            reason = f"it passes the default limit; --max-bytes {plan.bytes} would work"
            kept[number] = fitting(plans) or Impossible(plan.target, plan.options, reason)
    return kept


def _cell(
    target: str, merge: tuple[int, ...], budget: int, result: list[Plan] | Impossible
) -> Cell:
    if isinstance(result, Impossible):
        return Cell(target, MERGE.spell(merge), budget, None, result.reason)
    return Cell(target, MERGE.spell(merge), budget, result[0].cycles)
