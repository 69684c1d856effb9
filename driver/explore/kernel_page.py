"""The report on a kernel's plans."""

from __future__ import annotations

from itertools import cycle
from typing import Any

from nttgen.driver.explore import page
from nttgen.driver.explore.page import COLOURS, new_figure
from nttgen.driver.explore.peers import PRODUCT, best_peer
from nttgen.driver.explore.results import Exploration, Plan
from nttgen.generator.ir.code import CATEGORIES

_MOST_BARS = 12
_MOST_LINES = 6


def render_report(found: Exploration[Plan]) -> str:
    sections = []
    for target in found.targets:
        front = page.labelled_front(found, target)
        figures = {
            "map": _merge_map(found, target),
            "shares": _shares(front),
            "bounds": _bounds(found, front),
        }
        sections.append(
            {
                "target": target,
                "front": front,
                "plots": {
                    k: page.plot_html(v, f"{k}-{target}") for k, v in figures.items() if v.data
                },
                "impossible": [each for each in found.impossible if each.target == target],
                "peer": _peer(found, target),
            }
        )
    overview = page.plot_html(_trade_off(found), "trade-off")
    return page.render_page("kernels", found, overview=overview, sections=sections)


def _trade_off(found: Exploration[Plan]) -> Any:
    figure = new_figure("code and tables (bytes)", "cycles (modelled)")
    for target, colour in zip(found.targets, cycle(COLOURS)):
        page.add_plans(figure, found, target, colour, "bytes")
        if peer := _peer(found, target):
            cycles, size, credit = peer
            page.add_peer(figure, colour, f"{target}: best published", size, cycles, credit)
    return figure


def _peer(found: Exploration[Plan], target: str) -> tuple[int, int | None, str] | None:
    """The cycles, bytes and credit of the best published code, if it can be compared."""
    names = PRODUCT if found.kernel == "product" else (str(found.kernel),)
    peers = [peer for name in names if (peer := best_peer(target, found.ring, name))]
    if len(peers) < len(names) or not found.ideal_timing:
        return None
    sizes = [peer.bytes for peer in dict.fromkeys(peers)]
    size = sum(filter(None, sizes)) if all(sizes) else None
    credit = ", ".join(dict.fromkeys(peer.source for peer in peers))
    return sum(peer.cycles for peer in peers), size, credit


def _merge_map(found: Exploration[Plan], target: str) -> Any:
    cells = {(x.merge, x.budget): x for x in found.cells if x.target == target}
    merges = list(dict.fromkeys(merge for merge, _ in cells))
    budgets = sorted({budget for _, budget in cells})
    figure = new_figure("register budget", "layers in each pass", 110 + 30 * len(merges))
    if not cells:
        return figure
    grid = [[cells.get((merge, budget)) for budget in budgets] for merge in merges]
    figure.add_heatmap(
        x=list(map(str, budgets)),
        y=merges,
        z=[[x and x.cycles for x in row] for row in grid],
        text=[[f"{x.cycles:,}" if x and x.cycles else "" for x in row] for row in grid],
        texttemplate="%{text}",
        hovertemplate="%{y} with %{x} registers: %{text} cycles<extra></extra>",
        hoverongaps=False,
        colorscale="Viridis",
        reversescale=True,
        colorbar={"title": {"text": "cycles"}},
        xgap=2,
        ygap=2,
    )
    impossible = [cell for cell in cells.values() if cell.cycles is None]
    figure.add_scatter(
        x=[str(cell.budget) for cell in impossible],
        y=[cell.merge for cell in impossible],
        mode="markers",
        marker={"symbol": "x", "color": "#999999", "size": 10},
        hovertext=[page.hover_lines(cell.reason) for cell in impossible],
        hoverinfo="text",
        showlegend=False,
    )
    figure.update_xaxes(type="category", showgrid=False)
    figure.update_yaxes(type="category", showgrid=False, autorange="reversed")
    return figure


def _shares(front: dict[str, Plan]) -> Any:
    shown = _spread(front, _MOST_BARS)
    figure = new_figure("cycles (modelled)", "", 130 + 30 * len(shown))
    for category, colour in zip(CATEGORIES if shown else (), COLOURS, strict=False):
        figure.add_bar(
            x=[plan.categories.get(category, 0) for plan in shown.values()],
            y=[f"{label} {plan.merge}, {plan.bytes:,} bytes" for label, plan in shown.items()],
            name=category,
            orientation="h",
            marker_color=colour,
        )
    figure.update_layout(barmode="stack", legend_traceorder="normal", yaxis_autorange="reversed")
    return figure


def _bounds(found: Exploration[Plan], front: dict[str, Plan]) -> Any:
    assert found.ring
    figure = new_figure("layers done", "largest size, in multiples of q", 400)
    q, distinct = found.ring.q, dict[tuple[int, ...], str]()
    for label, plan in front.items():
        distinct.setdefault(plan.bounds, label)
    shown = _spread({label: front[label] for key, label in distinct.items() if key}, _MOST_LINES)
    for (label, plan), colour in zip(shown.items(), COLOURS, strict=False):
        figure.add_scatter(
            y=[bound / q for bound in plan.bounds],
            customdata=plan.bounds,
            hovertemplate="after %{x} layers: %{customdata:,}",
            mode="lines+markers",
            line_color=colour,
            name=f"{label} {plan.merge}",
        )
    largest = max((max(plan.bounds) for plan in shown.values()), default=0)
    # The coefficient's limit, and the register's too where a value passes that.
    widths = {8 * found.ring.coefficient_bytes} | ({32} if largest >> 15 else set())
    for bits in sorted(widths) if shown else ():
        figure.add_scatter(
            x=[0, found.ring.layers],
            y=[(1 << bits - 1) / q] * 2,
            mode="lines",
            line={"color": "#444444", "dash": "dash" if bits == 16 else "dot"},
            name=f"limit of int{bits}",
        )
    figure.update_xaxes(dtick=1)
    linear = largest < 1 << 15 and found.ring.coefficient_bytes == 2
    figure.update_yaxes({"rangemode": "tozero"} if linear else {"type": "log", "dtick": 1})
    return figure


def _spread(plans: dict[str, Plan], most: int) -> dict[str, Plan]:
    """At most so many, evenly spaced from the first to the last."""
    labels, last = list(plans), len(plans) - 1
    places = range(len(labels)) if last < most else (last * i // (most - 1) for i in range(most))
    return {labels[place]: plans[labels[place]] for place in places}
