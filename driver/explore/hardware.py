"""`explore --target verilog`: each core's cycles against its area under Yosys."""

from __future__ import annotations

import shlex
from dataclasses import asdict
from html import escape
from typing import Any

from nttgen.driver.explore.page import COLOURS, labelled_front, new_figure, plot_html, render_page
from nttgen.driver.explore.results import Core, Exploration
from nttgen.driver.explore.steps import Steps, failures_of
from nttgen.driver.hardware import make_cores, plan_cores
from nttgen.driver.options.commands import AxesGroup, RequestOptions
from nttgen.driver.options.groups import RingGroup
from nttgen.generator.errors import RequestError
from nttgen.generator.hardware.ring_cores import lane_choices
from nttgen.generator.hardware_entry import VERILOG
from nttgen.verify.hardware.area import SYNTHESIS, measure_area
from nttgen.verify.hardware.checks import verify_hardware
from nttgen.verify.hardware.proof import prove_hardware
from nttgen.verify.hardware.tools import yosys
from nttgen.verify.worker import Call

_MODULES = {"ntt": "ntt", "invntt": "invntt", "product": "multiply"}
_MOST_LANES = 8  # unless --lanes asks: wider cores take minutes to synthesise


def explore_hardware(steps: Steps) -> Exploration[Core]:
    options = steps.options
    if len(options.target) > 1:
        raise RequestError(f"{VERILOG}'s area does not compare with bytes; explore it by itself")
    if options.kernel not in _MODULES:
        raise RequestError(f"Verilog has no {options.kernel}; --kernel takes {', '.join(_MODULES)}")
    given = options.changed(RingGroup) | options.changed(AxesGroup) | {"target": VERILOG}
    hardware = plan_cores(RequestOptions(given))
    folder = steps.folder(hardware.library.prefix, VERILOG, "plans")
    yosys()

    pins: list[dict[str, Any]] = [{}]
    if not given.keys() & {"lanes", "optimize"}:
        widths = [lanes for lanes in lane_choices(hardware.ring) if lanes <= _MOST_LANES]
        pins = [*({"lanes": lanes} for lanes in reversed(widths)), {"optimize": "size"}]
    calls = [Call(_measured, (given | pin, _MODULES[options.kernel])) for pin in pins]
    cores = list(steps.run(calls, "synthesising").values())
    found = Exploration[Core](
        folder,
        options.command("explore"),
        options.target,
        hardware.ring,
        options.kernel,
        plans=cores,
        method={"synthesis": SYNTHESIS},
        interrupted=len(cores) < len(calls),
    )
    return steps.finish(found, lambda core: Call(_failures, (core,)), _page)


def _measured(given: dict[str, Any], module: str) -> Core:
    options = RequestOptions(given)
    output = make_cores(options)
    assert output.manifest.hardware
    entry = output.manifest.hardware.modules[module]
    with output.staged() as folder:
        area = measure_area(folder, output.manifest.sources, entry.name)
    own, ring = tuple(options.words(AxesGroup)), tuple(options.words(RingGroup))
    return Core(VERILOG, own, entry.interval, entry.latency, **asdict(area), ring_options=ring)


def _failures(core: Core) -> list[str]:
    output = make_cores(RequestOptions.from_words(core.words))
    with output.staged() as folder:
        return failures_of(
            run(folder, output.manifest) for run in (verify_hardware, prove_hardware)
        )


def _page(found: Exploration[Core]) -> str:
    figure = new_figure("LUTs (Yosys, Xilinx 7-series)", "cycles for each polynomial")
    for pareto, name in ((True, "Pareto front"), (False, "other cores")):
        cores = [core for core in found.plans if core.pareto == pareto]
        figure.add_scatter(
            x=[core.luts for core in cores],
            y=[core.cycles for core in cores],
            mode="markers+text",
            marker={"color": COLOURS[0], "size": 9, "opacity": pareto * 0.7 + 0.3},
            name=name,
            text=[escape(shlex.join(core.options)) for core in cores],
            textposition="top center",
            hovertext=[f"{x.dsps} DSPs, {x.brams} block RAMs, {x.ffs:,} flip-flops" for x in cores],
        )
    figure.update_xaxes(type="log")
    figure.update_yaxes(type="log")
    front = labelled_front(found, VERILOG)
    return render_page("hardware", found, overview=plot_html(figure, "trade-off"), front=front)
