"""Turns records of options into a click command."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import click
from click.shell_completion import CompletionItem

from nttgen.driver.options.base import Option, Options
from nttgen.driver.options.groups import ReportGroup
from nttgen.driver.options.values import FILE, FOLDER


class _TextOption(click.Option):
    """Passes its text on unread: `Options` reads values, wherever they come from."""

    def __init__(self, option: Option[Any]) -> None:
        kind = option.kind
        shown = isinstance(option.default, str | int) and kind.metavar
        super().__init__(
            [*filter(None, [option.short]), f"--{option.name}", option.key],
            is_flag=None if kind.metavar else True,  # False would take -2:2 for an option
            multiple=kind.repeats,
            metavar=kind.metavar or None,
            help=option.help + (f" Default: {option.default}." if shown else ""),
        )
        self.option = option

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        kind = self.option.kind
        if self.option.key == "scheme":
            return list(map(CompletionItem, _scheme_names(ctx, self, incomplete)))
        if kind in (FILE, FOLDER):
            return [CompletionItem(incomplete, type=kind.metavar.lower())]
        return [CompletionItem(name) for name in kind.choices if name.startswith(incomplete)]


class _SectionedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                title = parameter.option.section if isinstance(parameter, _TextOption) else ""
                sections.setdefault(title or "Options", []).append(row)
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows, col_max=28)


def scheme_argument(required: bool = True) -> click.Argument:
    return click.Argument(["name"], required=required, shell_complete=_scheme_names)


def _scheme_names(_context: click.Context, _parameter: object, incomplete: str) -> list[str]:
    from nttgen.driver.options.requests import SCHEME_NAMES

    return [name for name in SCHEME_NAMES if name.startswith(incomplete)]


def options_command(
    *records: type[Options], arguments: Sequence[click.Argument] = ()
) -> Callable[[Callable[..., int]], click.Command]:
    """Make a command of `function(*records, **arguments)`, which returns the exit status."""
    options = [option for record in records for option in record.table.values()]

    def decorate(function: Callable[..., int]) -> click.Command:
        def run(**values: Any) -> None:
            # click's words for an option that is absent.
            given = {k: v for k, v in values.items() if v not in (None, False, ())}
            read = [record({key: given.get(key) for key in record.table}) for record in records]
            named = {a.name: values[a.name] for a in arguments if a.name}
            for shown in read:
                if isinstance(shown, ReportGroup) and shown.junit:  # written last, so refused first
                    from nttgen.driver.output.report_file import JUNIT

                    JUNIT.check(shown.junit)
            click.get_current_context().exit(function(*read, **named))

        return _SectionedCommand(
            function.__module__.rpartition(".")[2],
            callback=run,
            params=[*arguments, *map(_TextOption, options)],
            help=function.__doc__,
        )

    return decorate
