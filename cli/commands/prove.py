"""`nttgen prove`."""

from __future__ import annotations

from pathlib import Path

import click

from nttgen.arguments import options_command
from nttgen.driver.options.commands import ProveOptions
from nttgen.driver.options.groups import ReportGroup
from nttgen.terminal import progress

_PATHS = click.Argument(
    ["paths"],
    nargs=-1,
    required=True,
    metavar="FOLDER [ELF] | FILE...",
    type=click.Path(path_type=Path),
)


@options_command(ProveOptions, ReportGroup, arguments=[_PATHS])
def command(options: ProveOptions, shown: ReportGroup, paths: tuple[Path, ...]) -> int:
    """Prove the assembly in FOLDER, as it now stands, or a function in other people's FILEs.

    For every input in the contract, the assembled bytes return the right result within
    the stated range, touch only their buffers, keep the calling convention and run in constant
    time. With ELF, the folder's contracts are proved on your linked firmware. A FILE is a linked
    ELF file, an object, assembly, or C such as a table of twiddles.
    """
    from nttgen.driver.prove import prove
    from nttgen.reporting import report

    with progress() as step:
        outcome = prove(paths, options, step)
    return report(outcome, shown)
