"""`nttgen build`."""

from __future__ import annotations

from pathlib import Path

import click

from nttgen.arguments import options_command
from nttgen.driver.options.commands import BuildOptions
from nttgen.driver.options.groups import ReportGroup
from nttgen.terminal import progress

_PROJECT = click.Argument(["project"], type=click.Path(path_type=Path), default=".")


@options_command(BuildOptions, ReportGroup, arguments=[_PROJECT])
def command(options: BuildOptions, shown: ReportGroup, project: Path) -> int:
    """Make every output that nttgen.toml lists.

    PROJECT is that file or its folder; by default the current folder. Each [[generate]] or
    [[scheme]] table takes the options of that command as keys, and [defaults] applies to all.

    \b
        [[generate]]
        preset = "mlkem"
        target = "cortex-m4"
        output = "generated/mlkem"
    """
    from nttgen.driver.build import build
    from nttgen.reporting import report_several

    with progress() as step:
        outcomes = build(project, options, step, shown.junit)
    return report_several(outcomes, shown)
