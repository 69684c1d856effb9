"""`nttgen verify`."""

from __future__ import annotations

from pathlib import Path

import click

from nttgen.arguments import options_command
from nttgen.driver.options.commands import VerifyOptions
from nttgen.driver.options.groups import ReportGroup
from nttgen.terminal import progress


@options_command(
    VerifyOptions,
    ReportGroup,
    arguments=[click.Argument(["folder"], type=click.Path(path_type=Path))],
)
def command(options: VerifyOptions, shown: ReportGroup, folder: Path) -> int:
    """Test the files in FOLDER, as they now stand, in an emulator.

    Results are compared with a plain reference. Ranges, saved registers, stack, memory accesses
    and the equality of traces are checked too. An edit that keeps the contract passes.
    """
    from nttgen.driver.verify import verify
    from nttgen.reporting import report

    with progress() as step:
        outcome = verify(folder, options, step)
    return report(outcome, shown)
