"""What every report is made of: plotly's figures, in one page that needs no network."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from html import escape
from textwrap import wrap
from typing import Any

from plotly import graph_objects as go
from plotly.offline import get_plotlyjs

from nttgen.driver.explore.results import Exploration, R, Row
from nttgen.templates.environment import MARK, render

# Okabe and Ito's palette, which the colour-blind can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")


def render_page(template: str, found: Exploration[Any], **values: object) -> str:
    shared = {"found": found, "mark": MARK, "plotly": get_plotlyjs(), "join": shlex.join}
    return render(f"report/{template}.html.j2", **shared, **values)


def labelled_front(found: Exploration[R], target: str) -> dict[str, R]:
    """Plans are numbered in the page as they stand in the front."""
    return {f"#{i}": plan for i, plan in enumerate(found.front, 1) if plan.target == target}


def new_figure(x_title: str, y_title: str, height: int = 520) -> Any:
    figure = go.Figure()
    figure.update_layout(
        template="plotly_white",
        height=height,
        margin={"l": 70, "r": 20, "t": 30, "b": 50},
        xaxis={"title": {"text": x_title}, "tickformat": ",~r"},
        yaxis={"title": {"text": y_title}, "tickformat": ",~r"},
    )
    return figure


def add_plans(figure: Any, found: Exploration[Any], target: str, colour: str, key: str) -> None:
    """One target's cycles against the figure `key`, with the line of the fastest for each value."""
    plans = [plan for plan in found.plans if plan.target == target]
    labels = {id(plan): f"{label} " for label, plan in labelled_front(found, target).items()}

    def add(shown: Sequence[Row], name: str, **style: object) -> None:
        x, y = [getattr(plan, key) for plan in shown], [plan.cycles for plan in shown]
        figure.add_scatter(x=x, y=y, name=f"{target}: {name}", **style)

    steps: list[Row] = []
    for plan in sorted(plans, key=lambda plan: (getattr(plan, key), plan.cycles)):
        if not steps or plan.cycles < steps[-1].cycles:
            steps.append(plan)
    line = {"color": colour, "shape": "hv", "width": 1.5}
    add(steps, "fastest for its size", mode="lines", line=line, hoverinfo="skip")
    for pareto, name in ((False, "other plans"), (True, "Pareto front")):
        shown = [plan for plan in plans if plan.pareto == pareto]
        marker = {"color": colour, "size": 9 if pareto else 6, "opacity": pareto * 0.7 + 0.3}
        text = [labels.get(id(plan), "") + _describe(plan) for plan in shown]
        add(shown, name, mode="markers", marker=marker, hovertext=text, hoverinfo="text")
    figure.update_xaxes(rangemode="tozero")
    figure.update_yaxes(rangemode="tozero")


def add_peer(
    figure: Any, colour: str, label: str, size: int | None, cycles: int | None, credit: str
) -> None:
    """A star; or a line, where only one of its two figures is known."""
    line = {"color": colour, "dash": "dot"}
    if size and cycles:
        figure.add_scatter(
            x=[size],
            y=[cycles],
            mode="markers+text",
            marker={"color": colour, "size": 15, "symbol": "star"},
            text=[label],
            textposition="top left",
            cliponaxis=False,
            showlegend=False,
            hovertext=[f"{cycles:,} cycles, {size:,} bytes<br>{hover_lines(credit)}"],
            hoverinfo="text",
        )
    elif cycles:
        figure.add_hline(cycles, line=line, annotation_text=f"{label} (size unknown)")
    elif size:
        figure.add_vline(size, line=line, annotation_text=label, annotation_position="bottom left")


def hover_lines(text: str) -> str:
    return "<br>".join(escape(line, quote=False) for line in wrap(text, 70, break_on_hyphens=False))


def plot_html(figure: Any, name: str) -> str:
    config = {
        "displaylogo": False,
        "modeBarButtons": [["toImage", "zoom2d", "pan2d", "resetScale2d"]],  # none that uploads
        "toImageButtonOptions": {"filename": name, "scale": 2},
    }
    return str(figure.to_html(full_html=False, include_plotlyjs=False, div_id=name, config=config))


def _describe(plan: Row) -> str:
    figures = zip(plan.HEADINGS.values(), plan.figures, strict=True)
    text = ", ".join(f"{heading} {value:,}" for heading, value in figures)
    return f"{text}<br>{hover_lines(shlex.join(plan.options) or 'no options')}"
