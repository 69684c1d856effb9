"""`nttgen explore`."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING, Any

import click

from nttgen.arguments import options_command, scheme_argument
from nttgen.driver.options.commands import ExploreOptions
from nttgen.driver.options.groups import JsonGroup
from nttgen.generator.errors import RequestError
from nttgen.main import INTERRUPTED
from nttgen.terminal import print_json, print_table, progress, styled

if TYPE_CHECKING:
    from nttgen.driver.explore.results import Exploration

_MOST_REASONS = 8  # for each target; the files have them all


@options_command(ExploreOptions, JsonGroup, arguments=[scheme_argument(required=False)])
def command(options: ExploreOptions, shown: JsonGroup, name: str | None) -> int:
    """Weigh cycles against bytes and stack, over many plans of a kernel or a whole scheme.

    \b
        nttgen explore --preset mlkem --target cortex-m0 -o out/mlkem-plans
        nttgen explore --preset newhope1024 --target cortex-m4,rv32im --max-bytes 2K
        nttgen explore mlkem768 --target cortex-m4f

    An option of `generate` or `scheme` pins or bounds its axis. Ctrl-C keeps what was found.
    """
    from nttgen.driver.explore.exploration import explore

    if name is not None and options.scheme is not None:
        raise RequestError("the scheme is named twice; keep NAME or --scheme")
    with progress() as step:
        found = explore(options if name is None else options.replace(scheme=name), step)
    if shown.json:
        print_json(found.as_json())
    else:
        for target in found.targets:
            _print_target(found, target)
        _print_summary(found)
    return INTERRUPTED if found.interrupted else 0 if found.passed else 1


def _print_target(found: Exploration[Any], target: str) -> None:
    front = [plan for plan in found.front if plan.target == target]
    count = sum(plan.target == target for plan in found.plans)
    subject = found.scheme or found.kernel
    click.echo(f"{subject} on {target}: {len(front)} of {count} plans are on the Pareto front")
    if front:
        print_table(
            (*front[0].HEADINGS.values(), f"options for {front[0].VERB}"),
            [(*plan.figures, shlex.join(plan.options) or "(none)") for plan in front],
        )
    impossible = [each for each in found.impossible if each.target == target]
    if impossible:
        click.echo(f"\nImpossible ({len(impossible)}):")
    # Those with the fewest options say the most, since the rest only pin more.
    for each in sorted(impossible, key=lambda each: len(each.options))[:_MOST_REASONS]:
        click.echo(f"  {shlex.join(each.options) or 'as asked'}: {each.reason}")
    if len(impossible) > _MOST_REASONS:
        click.echo(f"  and {len(impossible) - _MOST_REASONS} more, in the report")
    click.echo()


def _print_summary(found: Exploration[Any]) -> None:
    if found.scheme:
        workload, compiler = found.method["workload"], found.method["compiler"]
        click.echo(f"Cycles are for {workload}. Flash is with C compiled by {compiler}.")
    for plan in found.plans:
        for failure in plan.failures:
            click.echo(f"{styled('FAILED', 'red')}: {plan.command}\n  {failure}")
    if found.interrupted:
        click.echo("Interrupted: this is what had been found.")
    if proved := found.proved:
        click.echo(f"{styled('Tested and proved', 'green')}: {proved} of {len(found.front)} plans.")
    elif found.passed:
        verb = found.plans[0].VERB
        click.echo(f"The plans are neither tested nor proved; `nttgen {verb}` does that.")
    click.echo(f"Wrote {found.folder}: explore.html, explore.json and explore.csv.")
