"""The `nttgen` command: finds the subcommands and turns errors into exit statuses."""

from __future__ import annotations

import io
import json
import pkgutil
import re
import signal
import sys
from importlib import import_module
from typing import IO, Any

import click

from nttgen import commands
from nttgen.generator.errors import RequestError, unknown_name
from nttgen.verify.worker import collect_rarely

_SHOWN_FIRST = ("generate", "scheme", "build", "verify", "prove", "explore")
INTERRUPTED = 130


class Refusal(click.ClickException):
    """A wrong or impossible request: one message, and exit status 2."""

    exit_code = 2

    def __init__(self, message: str, as_json: bool = False) -> None:
        super().__init__(message)
        self.as_json = as_json

    def show(self, file: IO[Any] | None = None) -> None:
        click.echo(f"nttgen: error: {self.message}", err=True)
        if self.as_json:
            click.echo(json.dumps({"passed": False, "error": self.message}))


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        found = sorted(module.name for module in pkgutil.iter_modules(commands.__path__))
        return [name for name in dict.fromkeys((*_SHOWN_FIRST, *found)) if name in found]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        known = self.list_commands(ctx)
        if cmd_name in known:
            command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
            return command
        if ctx.resilient_parsing:  # the shell is completing a name
            return None
        if cmd_name in ("help", "version"):
            raise RequestError(f"{cmd_name} is an option: `nttgen --{cmd_name}`")
        raise unknown_name("command", cmd_name, known)

    def invoke(self, ctx: click.Context) -> Any:
        as_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except RequestError as error:
            raise Refusal(str(error), as_json) from error
        except click.UsageError as error:
            see = f" See `{(error.ctx or ctx).command_path} --help`."
            raise Refusal(
                re.sub(r"(?<![.?])(?<!\?\))$", ".", error.format_message()) + see, as_json
            ) from error
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise Refusal(f"{where}{error.strerror or error}", as_json) from error
        except KeyboardInterrupt:
            click.echo("nttgen: interrupted", err=True)
            ctx.exit(INTERRUPTED)


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="nttgen", message="nttgen %(version)s")
def nttgen() -> None:
    """Write fast, proved assembly for number-theoretic transforms and lattice schemes.

    \b
        nttgen generate --preset mlkem --target cortex-m4 -o out/mlkem

    Exit status 0: done. 1: a check or proof failed. 2: the request is wrong or impossible, and
    nothing was written.
    """


def main() -> None:
    # A cancelled build cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a path may hold what the locale cannot print
        sys.stdout.reconfigure(errors="backslashreplace")
    collect_rarely()
    nttgen(prog_name="nttgen")
