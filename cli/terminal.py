"""Tables, colour and progress. Off a terminal there is only plain text."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

import click

from nttgen.verify.report import Progress, silent


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


@contextmanager
def progress() -> Iterator[Progress]:
    """A function that shows the current step and the time taken, on standard error."""
    if not is_terminal(sys.stderr):
        yield silent
        return
    from rich.console import Console
    from rich.progress import Progress as Display
    from rich.progress import SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Display(*columns, console=Console(stderr=True), transient=True) as display:
        task = display.add_task("starting", total=None)
        yield lambda step: display.update(task, description=step)


def styled(text: str, colour: str | None = None) -> str:
    """Bold, coloured text. `click.echo` strips that off a terminal."""
    return text if os.environ.get("NO_COLOR") else click.style(text, fg=colour, bold=True)


def print_json(report: object) -> None:
    click.echo(json.dumps(report, indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Numbers stand to the right. A row is never wrapped or cut, so it can be copied or grepped."""
    table = list(rows)
    numeric = [any(isinstance(row[i], int) for row in table) for i in range(len(headings))]
    lines = [list(headings)]
    lines += [[f"{x:,}" if isinstance(x, int) else str(x) for x in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = zip(line, widths, numeric, strict=True)
        text = "  ".join(x.rjust(w) if right else x.ljust(w) for x, w, right in cells).rstrip()
        click.echo(styled(text) if line is lines[0] else text)
