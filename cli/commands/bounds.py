"""`nttgen bounds`."""

from __future__ import annotations

import click

from nttgen.arguments import options_command
from nttgen.driver.bounds import Bounds, find_bounds
from nttgen.driver.options.commands import BoundsOptions
from nttgen.driver.options.groups import JsonGroup
from nttgen.terminal import print_json, print_table, styled
from nttgen.verify.lemmas.solver import UndecidedError


@options_command(BoundsOptions, JsonGroup)
def command(options: BoundsOptions, shown: JsonGroup) -> int:
    """Prove the widest safe input range of one reduction, and its output range.

    \b
        nttgen bounds --q 12289 --reduction montgomery --montgomery-bits 18

    An input is safe when machine words give what the formula gives on unbounded integers.
    The status is 1 if an input of --input-range is not safe.
    """
    try:
        found = find_bounds(options)
    except UndecidedError as error:
        if shown.json:
            print_json({"passed": False, "error": f"not proved: {error}"})
        else:
            click.echo(f"{styled('not proved', 'red')}: {error}")
        return 1
    if shown.json:
        print_json(found.as_json())
    else:
        _print(found)
    return 0 if found.passed else 1


def _print(found: Bounds) -> None:
    reduction, q = found.reduction, found.reduction.q
    factor = reduction.multiplier % q
    click.echo(styled(f"{found.name} modulo {q}, in {reduction.word}"))
    click.echo(f"result: {reduction.formula}")
    click.echo(f"congruent to: {'a' if factor == 1 else f'{factor} * a'}")
    click.echo(f"safe inputs: {found.safe.inputs or 'none'}")
    for example in found.safe.counterexamples:
        click.echo(f"counterexample: {example.describe(q)}")
    if not found.safe.counterexamples:
        click.echo("counterexample: none; every word is safe")
    if found.outputs:
        click.echo()
        print_table(
            ("inputs", "outputs", "width", "proved by z3"),
            [
                (x.inputs, x.range, f"{x.bits} bits", "both ends reached" if x.tight else "a bound")
                for x in found.outputs
            ],
        )
    if found.failure:
        click.echo(f"\n{styled('unsafe', 'red')}: {found.failure.describe(q)}")
