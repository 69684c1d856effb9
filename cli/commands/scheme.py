"""`nttgen scheme`."""

from __future__ import annotations

from nttgen.arguments import options_command, scheme_argument
from nttgen.driver.options.commands import SchemeOptions
from nttgen.driver.options.groups import ReportGroup
from nttgen.terminal import progress


@options_command(SchemeOptions, ReportGroup, arguments=[scheme_argument()])
def command(options: SchemeOptions, shown: ReportGroup, name: str) -> int:
    """Write, test and prove a whole scheme for one core.

    \b
        nttgen scheme mlkem768 --target cortex-m4f -o out/mlkem768
        nttgen scheme newhope2016 --target cortex-m0 --optimize stack
        nttgen scheme mldsa44 --target rv32imc --max-flash 24K --max-stack 8K

    `nttgen list schemes` shows the names; only ML-KEM and ML-DSA are standards. NAME may also be
    keccak or chacha20, for that primitive alone.
    """
    from nttgen.driver.scheme import scheme
    from nttgen.reporting import report

    with progress() as step:
        outcome = scheme(name, options, step, shown.junit)
    return report(outcome, shown)
