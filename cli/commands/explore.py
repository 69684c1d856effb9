"""`nttgen explore`."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

import click

from nttgen.arguments import options_command
from nttgen.driver.options.commands import ExploreOptions
from nttgen.driver.options.groups import JsonGroup
from nttgen.main import INTERRUPTED
from nttgen.terminal import print_json, print_table, progress, styled

if TYPE_CHECKING:
    from nttgen.driver.explore.hardware import HardwareExploration
    from nttgen.driver.explore.results import Exploration

_MOST_REASONS = 8  # for each target; the files have them all


@options_command(ExploreOptions, JsonGroup)
def command(options: ExploreOptions, shown: JsonGroup) -> int:
    """Weigh cycles against bytes, stack and registers, over many plans.

    \b
        nttgen explore --preset mlkem --target cortex-m0 -o out/mlkem-plans
        nttgen explore --preset newhope1024 --target cortex-m4,rv32im --max-bytes 2K

    An option of `generate` pins or bounds its axis. Ctrl-C keeps what was found.
    """
    from nttgen.driver.explore.exploration import explore
    from nttgen.driver.explore.hardware import HardwareExploration

    with progress() as step:
        found = explore(options, step)
    if shown.json:
        print_json(found.as_json())
    elif isinstance(found, HardwareExploration):
        headings = ("cycles", "latency", "LUTs (Yosys)", "flip-flops", "DSPs", "block RAMs")
        rows = [(*core.figures, shlex.join(core.options)) for core in found.plans]
        print_table((*headings, "options for generate"), rows)
        click.echo()
        _print_summary(found)
    else:
        for target in found.targets:
            _print_target(found, target)
        _print_summary(found)
    return INTERRUPTED if found.interrupted else 0 if found.passed else 1


def _print_target(found: Exploration, target: str) -> None:
    front = [plan for plan in found.front if plan.target == target]
    count = sum(plan.target == target for plan in found.plans)
    click.echo(f"{found.kernel} on {target}: {len(front)} of {count} plans are on the Pareto front")
    if front:
        print_table(
            ("cycles (modelled)", "bytes", "stack", "registers", "options for generate"),
            [(*plan.figures, shlex.join(plan.options)) for plan in front],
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


def _print_summary(found: Exploration | HardwareExploration) -> None:
    for plan in found.plans:
        for failure in plan.failures:
            click.echo(f"{styled('FAILED', 'red')}: {plan.command}\n  {failure}")
    if found.interrupted:
        click.echo("Interrupted: this is what had been found.")
    if proved := found.proved:
        click.echo(f"{styled('Tested and proved', 'green')}: {proved} of {len(found.front)} plans.")
    elif found.passed:
        click.echo("The plans are neither tested nor proved; `nttgen generate` does that.")
    click.echo(f"Wrote {found.folder}: explore.html, explore.json and explore.csv.")
