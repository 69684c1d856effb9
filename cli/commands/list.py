"""`nttgen list`."""

from __future__ import annotations

from collections.abc import Callable

import click

from nttgen.arguments import options_command
from nttgen.driver.options.groups import JsonGroup
from nttgen.driver.options.names import TARGETS, resolve
from nttgen.generator.contract import PARAMETERS
from nttgen.generator.presets import PRESETS
from nttgen.generator.request import REDUCTIONS
from nttgen.terminal import print_json, print_table

Rows = list[dict[str, object]]


def _presets() -> Rows:
    return [
        {
            "name": name,
            "n": preset.n,
            "q": preset.q,
            "ring": preset.kind,
            "root": preset.root,
            "layers": preset.ring().layers,
            "description": preset.title,
        }
        for name, preset in PRESETS.items()
    ]


def _schemes() -> Rows:
    from nttgen.generator.schemes.catalogue import SCHEMES

    return [
        {"name": name, **scheme.sizes, "description": scheme.title}
        for name, scheme in SCHEMES.items()
    ]


_TOPICS: dict[str, Callable[[], Rows]] = {
    "presets": _presets,
    "targets": lambda: [{"name": name, "description": text} for name, text in TARGETS.items()],
    "reductions": lambda: [{"name": name} for name in REDUCTIONS],
    "kernels": lambda: [
        {"name": name, "parameters": ", ".join(names)} for name, names in PARAMETERS.items()
    ],
    "schemes": _schemes,
}


@options_command(JsonGroup, arguments=[click.Argument(["topic"], required=False)])
def command(options: JsonGroup, topic: str | None) -> int:
    """Show presets, targets, reductions, kernels and schemes.

    TOPIC names one of these.
    """
    singular = {name[:-1]: name for name in _TOPICS}
    wanted = [resolve("topic", topic, _TOPICS, singular)] if topic else list(_TOPICS)
    listing = {name: _TOPICS[name]() for name in wanted}
    if options.json:
        print_json(listing)
        return 0
    for name, rows in listing.items():
        if name != wanted[0]:
            click.echo()
        # As text, so that a modulus can be copied without its commas.
        keys = sorted(dict.fromkeys(key for row in rows for key in row), key="description".__eq__)
        print_table([name, *keys[1:]], [[str(row.get(key, "")) for key in keys] for row in rows])
    return 0
