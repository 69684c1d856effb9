"""`nttgen kat`."""

from __future__ import annotations

from pathlib import Path

import click

from nttgen.arguments import options_command
from nttgen.driver.options.commands import KatOptions
from nttgen.terminal import progress


@options_command(
    KatOptions, arguments=[click.Argument(["folder"], type=click.Path(path_type=Path))]
)
def command(options: KatOptions, folder: Path) -> int:
    """Write NIST's known-answer response file, by running the scheme in FOLDER.

    \b
        nttgen kat out/newhope1024cca-cortex-m0 -o PQCkemKAT_3680.rsp

    The files run as they now stand, in an emulator. Nothing is written if a case fails or differs
    from the reference.
    """
    from nttgen.driver.kat import kat
    from nttgen.verify.checks.schemes.kat import KatError

    try:
        with progress() as step:
            text = kat(folder, options, step)
    except KatError as error:
        click.echo(f"FAILED: {error}", err=True)
        return 1
    if not options.output:
        click.echo(text.encode(), nl=False)
    return 0
