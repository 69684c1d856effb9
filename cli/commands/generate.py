"""`nttgen generate`."""

from __future__ import annotations

from nttgen.arguments import options_command
from nttgen.driver.options.commands import GenerateOptions
from nttgen.driver.options.groups import ReportGroup
from nttgen.terminal import progress


@options_command(GenerateOptions, ReportGroup)
def command(options: GenerateOptions, shown: ReportGroup) -> int:
    """Write, test and prove the kernels of one ring for one core.

    \b
        nttgen generate --preset newhope1024 --target cortex-m4f -o out/newhope1024
        nttgen generate --n 512 --q 7681 --target rv32im --merge 3+3+2 --registers 20

    The folder changes only once the new files are complete and have passed their checks.
    """
    from nttgen.driver.generate import generate
    from nttgen.reporting import report

    with progress() as step:
        outcome = generate(options, step, shown.junit)
    return report(outcome, shown)
