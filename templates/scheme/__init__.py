"""The C of a scheme: its public header, and one source file around the kernels and hashes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from nttgen.generator.schemes.build import CompiledScheme
from nttgen.isa_models.cores import CORES
from nttgen.targets.c.backend import CFunction
from nttgen.targets.c.routine import RoutineListing
from nttgen.templates.assembly import render_priced
from nttgen.templates.environment import render
from nttgen.templates.guard import core_guard
from nttgen.templates.header import is_x86
from nttgen.templates.symmetric import render_primitive
from nttgen.templates.wipe import render_wipe, wipe_header


def render_scheme(
    built: CompiledScheme, arithmetic: Mapping[str, str], banner: Sequence[str]
) -> dict[str, str]:
    """All its files by name, with those of the kernels, which are given."""
    family, prefix, platform = built.family, built.prefix, built.library.request.platform
    target, samplers = platform.target, built.support.samplers
    routines = built.support.routines
    listings = {
        name: RoutineListing(each.anywhere.nests[0], each.routine)
        for name, each in routines.items()
        if isinstance(each.anywhere, CFunction)
    }
    values = {
        "config": family.config,
        "scheme": family.scheme,
        "ring": family.scheme.ring,
        "p": prefix,
        "w": prefix,
        "P": prefix.upper(),
        "target": target,
        "little_endian": target in CORES and not CORES[target].big_endian,
        "guard": core_guard(target, header=True),
        "x86": is_x86(target),
        "four_way": family.four_way,
        "banner": banner,
        "headers": [
            *(f"{found.stem}.h" for found in built.hashes),
            f"{built.library.request.prefix}.h",
            wipe_header(prefix),
        ],
        "kernels": {key: each.contract.symbol for key, each in built.library.kernels.items()},
        "samplers": {key: function.symbol for key, function in samplers.items()},
        "routines": routines,
        "listings": listings,
        "forms": {form for listing in listings.values() for form in listing.forms},
        "numbers": built.support.numbers,
        "stack": built.stack,
        "entry": built.entry,
        "prototypes": family.prototypes(prefix),
    }
    files = {
        f"{prefix}.h": render(f"scheme/{family.folder}/api.h.j2", **values),
        f"{prefix}.c": render(f"scheme/{family.folder}/scheme.c.j2", **values),
        **render_wipe(prefix, built.wiping, banner),
        **arithmetic,
    }
    for found in built.hashes:
        caller, at_once = files[f"{prefix}.c"], family.hashes_at_once
        files |= render_primitive(found, platform, banner, caller=caller, at_once=at_once)
    if target in CORES and built.support.functions:
        files[f"{prefix}_sample.S"] = render_priced(built.support.functions, platform, banner)
    return files
