"""`explore`: price many plans, find the Pareto front, check it, and write the reports."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nttgen.driver.explore.files import check_folder, run_calls, write_reports
from nttgen.driver.explore.hardware import HardwareExploration, explore_hardware
from nttgen.driver.explore.results import Cell, Exploration, Impossible, Plan
from nttgen.driver.options.commands import AxesGroup, ExploreOptions, RequestOptions
from nttgen.driver.options.groups import RingGroup, TimingGroup
from nttgen.driver.options.names import TARGETS
from nttgen.driver.options.requests import build_request
from nttgen.driver.options.values import MERGE
from nttgen.generator.errors import RequestError
from nttgen.generator.hardware_entry import VERILOG
from nttgen.isa_models.cores import CORES
from nttgen.verify import worker
from nttgen.verify.report import Progress, silent


def explore(
    options: ExploreOptions, progress: Progress = silent
) -> Exploration | HardwareExploration:
    """After Ctrl-C the result holds what was found so far, and says `interrupted`."""
    from nttgen.driver.explore.pricing import check, price, refuse
    from nttgen.driver.explore.report import render_report
    from nttgen.driver.explore.space import trials

    if VERILOG in options.target:
        return explore_hardware(options, progress)
    found, given = _prepare(options)
    kernel, processes = found.kernel, options.jobs or worker.cores()
    tried = [
        (each, trial)
        for each in given
        for trial in trials(build_request(RequestOptions(each)), kernel)
    ]
    calls = [
        worker.Call(price, (each, kernel, trial), (each["target"], trial.pins.get("registers")))
        for each, trial in tried
    ]
    results = run_calls(calls, processes, progress, "pricing plans")
    if not options.max_bytes and kernel in ("ntt", "invntt"):
        results = _within_default_limit(results)
    cells = [
        _cell(tried[number][0]["target"], *cell, result)
        for number, result in results.items()
        if (cell := tried[number][1].cell)
    ]
    found = replace(
        found,
        plans=_ranked([x for each in results.values() if isinstance(each, list) for x in each]),
        impossible=list(dict.fromkeys(x for x in results.values() if isinstance(x, Impossible))),
        cells=cells,
        interrupted=len(results) < len(calls),
    )
    if not found.plans and found.interrupted:
        raise KeyboardInterrupt
    if not found.plans:
        refuse(given[0], kernel)
        raise RequestError(found.impossible[0].reason)

    if not options.no_check and not found.interrupted:
        front = found.front
        calls = [worker.Call(check, (plan, kernel, options.toolchain)) for plan in front]
        results = run_calls(calls, processes, progress, "checking the front")
        checked = {id(front[number]): plan for number, plan in results.items()}
        plans = [checked.get(id(plan), plan) for plan in found.plans]
        found = replace(found, plans=plans, interrupted=len(results) < len(calls))

    progress("writing the report")
    write_reports(
        found.folder, found.as_csv(), render_report(found), found.as_json(), options.force
    )
    return found


def _prepare(options: ExploreOptions) -> tuple[Exploration, list[dict[str, Any]]]:
    """Refuse what can be refused at once. Gives an empty result, and each target's options."""
    from nttgen.driver.bounds import check_constants
    from nttgen.verify.emulator.machine import require_engine
    from nttgen.verify.toolchain import HOST, find_toolchain

    targets = options.target
    if not targets or HOST in targets:
        cores = ", ".join(name for name in TARGETS if name != HOST)
        raise RequestError(f"explore needs a core with a cycle model; --target takes {cores}")
    shared = options.changed(RingGroup) | options.changed(AxesGroup)
    given = [shared | {"target": target} for target in targets]
    requests = [build_request(RequestOptions(each)) for each in given]
    request = requests[0]
    if shift := check_constants(request).barrett_shift:
        given = [each | {"barrett_shift": shift} for each in given]
    folder = options.output or Path("out", "-".join((request.prefix, *targets)))
    check_folder(folder, options.force)
    for target in () if options.no_check else targets:
        find_toolchain(options.toolchain, target)
        require_engine(target)
    empty = Exploration(
        folder,
        options.command("explore"),
        request.ring,
        options.kernel,
        targets,
        plans=(),
        impossible=(),
        cells=(),
        ideal_timing=not options.changed(TimingGroup),
    )
    return empty, given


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


def _ranked(plans: Sequence[Plan]) -> list[Plan]:
    """Each plan once, by the trial that first found it, with the front marked."""
    distinct: dict[object, Plan] = {}
    for plan in plans:
        distinct.setdefault((plan.target, plan.figures, plan.merge), plan)
    order = list(TARGETS)
    ranked = sorted(distinct.values(), key=lambda plan: (order.index(plan.target), plan.figures))
    return [replace(x, pareto=not any(other.beats(x) for other in ranked)) for x in ranked]
