"""`explore NAME`: a whole scheme's cycles against its flash and its stack."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Sequence
from itertools import cycle, pairwise
from math import inf
from typing import Any

from nttgen.driver.budget.ladder import Ladder, Needs, Rung
from nttgen.driver.budget.workload import PRIMITIVE_BYTES, run_workload
from nttgen.driver.explore import page
from nttgen.driver.explore.peers import scheme_peers
from nttgen.driver.explore.results import Exploration, SchemePlan
from nttgen.driver.explore.steps import Steps, failures_of
from nttgen.driver.options.commands import ExploredSchemeGroup, ExploreOptions, SchemeOptions
from nttgen.driver.options.groups import TimingGroup
from nttgen.driver.options.names import squeeze
from nttgen.driver.options.requests import SCHEME_NAMES, resolve_scheme
from nttgen.driver.options.schemes import build_scheme_request, require_priced_core
from nttgen.driver.output.flash import COMPILER, with_flash
from nttgen.driver.output.outputs import Output
from nttgen.driver.scheme import make_scheme
from nttgen.generator.errors import InfeasibleError, RequestError
from nttgen.generator.hardware_entry import VERILOG
from nttgen.generator.presets import PRESETS
from nttgen.generator.schemes.config import SCHEME_OBJECTIVES
from nttgen.generator.schemes.division import Way, front
from nttgen.verify.worker import Call

_MOST_ROWS = 11  # beside the extremes, for each target: each takes a scheme's whole checks
_STACK_LEAP = 1.2  # stack earns a row of its own only across a gap of this factor


def explore_scheme(name: str, steps: Steps) -> Exploration[SchemePlan]:
    if (preset := squeeze(name)) in PRESETS:
        schemes = [each for each in SCHEME_NAMES if each.startswith(preset)]
        if preset not in schemes:
            raise RequestError(
                f"{name} is a ring; {' or '.join([f'--preset {preset}', *schemes])} would work"
            )
    options, name = steps.options, resolve_scheme(name)
    given = [_scheme_options(options, target) for target in options.target]
    requests = [build_scheme_request(name, each) for each in given]
    given = [each.replace(calls=requests[0].calls) for each in given]
    options = options.replace(scheme=name, calls=requests[0].calls)
    folder = steps.folder(requests[0].prefix, *options.target, "plans")
    operations = requests[0].operations

    calls: list[Call] = []
    for each, request in zip(given, requests, strict=True):
        if not each.changed().keys() & {"max_flash", "max_stack", "calls"}:
            objectives = [each.optimize] if "optimize" in each.changed() else SCHEME_OBJECTIVES
            plain = (each.replace(optimize=objective) for objective in objectives)
            calls += (Call(_measured, (name, x, operations, None)) for x in plain)
        ladder = Ladder(request, steps.progress)
        steps.progress(f"linking the plans for {each.target}")
        for flash, stack in _samples(ladder, each):
            bounded = each.replace(max_flash=flash, max_stack=stack)
            calls.append(Call(_measured, (name, bounded, operations, ladder.output(bounded))))
    results = steps.run(calls, "measuring plans")
    measured: dict[object, tuple[SchemePlan, Output]] = {}
    for plan, output in filter(None, results.values()):
        measured.setdefault((plan.target, plan.figures), (plan, output))
    workload = " + ".join(operations) or f"{PRIMITIVE_BYTES:,} bytes"
    found = Exploration[SchemePlan](
        folder,
        options.command("explore"),
        options.target,
        scheme=name,
        plans=[plan for plan, _ in measured.values()],
        method={"workload": workload, "compiler": COMPILER},
        ideal_timing=not options.changed(TimingGroup),
        interrupted=len(results) < len(calls),
    )
    # Peers implement the whole of the standard protocol.
    plain_protocol = options.changed(ExploredSchemeGroup).keys() <= {
        "scheme",
        "max_flash",
        "max_stack",
    }
    return steps.finish(
        found,
        lambda x: Call(_failures, (measured[x.target, x.figures][1], options.toolchain)),
        lambda found: render_report(found, with_peers=found.ideal_timing and plain_protocol),
    )


def _scheme_options(options: ExploreOptions, target: str) -> SchemeOptions:
    if target == VERILOG:
        raise RequestError(
            f"a scheme in {VERILOG} has only the two forms of `nttgen scheme --optimize`; "
            "explore a ring's cores with --preset, or choose a processor"
        )
    require_priced_core(target, "exploring a scheme")
    given = {k: v for k, v in options.changed().items() if options.table[k].shapes_output}
    del given["scheme"]
    for key in sorted(given.keys() - SchemeOptions.table.keys()):
        raise RequestError(f"--{options.table[key].name} is for a ring; drop it for a scheme")
    return SchemeOptions(given | {"target": target})


def _samples(ladder: Ladder, options: SchemeOptions) -> list[tuple[int, int]]:
    """The bounds of rungs from all along the ladder, within the user's own."""
    fastest = ladder.choose(options.max_flash or ladder.rungs[-1].flash * 2, options.max_stack)
    most = Needs(options.max_flash or inf, options.max_stack or inf)
    rungs = [rung for rung in ladder.rungs if rung.flash <= most.flash and rung.stack <= most.stack]
    stacks = sorted({rung.stack for rung in rungs})
    leaps = [more for less, more in pairwise(stacks) if more > _STACK_LEAP * less]
    ways = [Way(rung.flash, bisect(leaps, rung.stack), rung.cycles, (rung,)) for rung in rungs]
    gain = 0.005
    while len(spread := front(ways, gain)) > _MOST_ROWS:
        gain *= 1.2
    shallowest = min(rungs, key=lambda rung: (rung.stack, rung.cycles))
    picked: Sequence[Rung] = [fastest, shallowest, *(way.picks[0] for way in spread)]
    needs = (ladder.needs(rung) for rung in picked if ladder.fits(rung, most))
    return list(dict.fromkeys((int(flash), int(stack)) for flash, stack in needs))


def _measured(
    name: str, options: SchemeOptions, operations: Sequence[str], output: Output | None
) -> tuple[SchemePlan, Output] | None:
    try:
        output = output or make_scheme(name, options)
    except InfeasibleError:  # the user's limits rule this objective out
        return None
    costs, flash = run_workload(output, operations), with_flash(output).manifest.extra["flash"]
    words = tuple(options.replace(target=None).words())
    figures = costs.cycles, flash["bytes"], costs.stack_bytes
    return SchemePlan(output.manifest.target, words, *figures, name), output


def _failures(output: Output, toolchain: str) -> list[str]:
    from nttgen.verify.folder import prove_folder, verify_folder

    with output.staged() as folder:
        return failures_of(run(folder, toolchain) for run in (verify_folder, prove_folder))


def render_report(found: Exploration[SchemePlan], with_peers: bool) -> str:
    assert found.scheme
    peers = {t: scheme_peers(t, found.scheme) if with_peers else [] for t in found.targets}
    plots: dict[str, Any] = {}
    for key, name in (("bytes", "flash"), ("stack_bytes", "stack")):
        figure = page.new_figure(f"{name} (bytes)", f"cycles: {found.method['workload']}", 460)
        for target, colour in zip(found.targets, cycle(page.COLOURS)):
            page.add_plans(figure, found, target, colour, key)
            for peer in peers[target]:
                size = peer.flash if key == "bytes" else max(peer.stack, default=None)
                credit = f"{peer.name}; measured on a board"
                label = f"{peer.source}<br>{peer.variant}"
                own = colour if len(found.targets) > 1 else page.COLOURS[1]
                page.add_peer(figure, own, label, size, sum(peer.cycles), credit)
        plots[name] = page.plot_html(figure, name)
    fronts = {target: page.labelled_front(found, target) for target in found.targets}
    return page.render_page("scheme", found, plots=plots, peers=peers, fronts=fronts)
