"""`nttgen scheme`."""

from __future__ import annotations

import click

from nttgen.arguments import options_command
from nttgen.driver.options.commands import SchemeOptions
from nttgen.driver.options.groups import ReportGroup
from nttgen.terminal import progress


def _names(_context: click.Context, _parameter: click.Parameter, incomplete: str) -> list[str]:
    from nttgen.driver.options.requests import SCHEME_NAMES

    return [name for name in SCHEME_NAMES if name.startswith(incomplete)]


@options_command(
    SchemeOptions, ReportGroup, arguments=[click.Argument(["name"], shell_complete=_names)]
)
def command(options: SchemeOptions, shown: ReportGroup, name: str) -> int:
    """Write, test and prove a whole scheme for one core.

    \b
        nttgen scheme mlkem768 --target cortex-m4f -o out/mlkem768
        nttgen scheme newhope2016 --target cortex-m0 --optimize stack

    `nttgen list schemes` shows the names; only ML-KEM and ML-DSA are standards. NAME may also be
    keccak or chacha20, for that primitive alone.
    """
    from nttgen.driver.scheme import scheme
    from nttgen.reporting import report

    with progress() as step:
        outcome = scheme(name, options, step, shown.junit)
    return report(outcome, shown)
