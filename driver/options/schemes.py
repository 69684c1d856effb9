"""From a scheme's name and checked options to what the generator takes."""

from __future__ import annotations

from dataclasses import dataclass, replace

from nttgen.driver.options.commands import (
    BoundGroup,
    KernelLimitGroup,
    ProtocolGroup,
    SchemeOptions,
)
from nttgen.driver.options.names import resolve
from nttgen.driver.options.requests import build_platform, resolve_scheme, scheme_prefix
from nttgen.generator.errors import RequestError
from nttgen.generator.platform import Platform
from nttgen.generator.request import Request
from nttgen.generator.schemes.catalogue import family_for
from nttgen.generator.schemes.config import SchemeConfig
from nttgen.generator.schemes.primitives import PRIMITIVES
from nttgen.isa_models.cores import CORES
from nttgen.templates.integration.flags import require_free_of_calls

_NOT_FOR_PRIMITIVES = ("short_key", "direct_noise", "keccak", "calls", *KernelLimitGroup.table)


@dataclass(frozen=True)
class SchemeRequest:
    config: SchemeConfig
    platform: Platform
    prefix: str
    kernels: Request | None = None  # the user's limits on them; a primitive has none
    calls: tuple[str, ...] = ()  # the functions that bounds count, by the manifest's keys
    roots: tuple[str, ...] = ()  # their symbols. Without any, everything counts
    operations: tuple[str, ...] = ()  # whose cycles count


def build_scheme_request(name: str, options: SchemeOptions) -> SchemeRequest:
    """Refuses all that needs no search."""
    name, platform = resolve_scheme(name), build_platform(options)
    config = SchemeConfig(name, **options.changed(ProtocolGroup))
    prefix = scheme_prefix(name, options)
    if platform.target in CORES:
        require_free_of_calls(CORES[platform.target], platform.reserve)
    for key in options.changed(BoundGroup):
        require_priced_core(platform.target, f"--{options.table[key].name}")
    if name in PRIMITIVES:
        for key in options.changed():
            if key in _NOT_FOR_PRIMITIVES and key != "max_bytes":
                option = options.table[key].name
                raise RequestError(f"--{option} is for whole schemes; drop it for {name}")
        if options.max_bytes and options.changed(BoundGroup):
            raise RequestError(
                f"--max-bytes picks the rounds of {name}, as a bound on the whole does; drop it"
            )
        return SchemeRequest(config, platform, prefix)

    platform = replace(platform, wipes=False)  # the C wipes once, for all that it calls
    family, limits = family_for(config), options.changed(KernelLimitGroup)
    kernels = Request(family.scheme.ring, platform, f"{prefix}_poly", **limits)
    symbols = family.symbols(prefix)
    spellings = {symbol: key for key, symbol in symbols.items()}
    spellings |= {s.partition("_crypto_")[2].partition("_")[2]: k for s, k in spellings.items()}
    named = {resolve("function in --calls", each, symbols, spellings) for each in options.calls}
    calls = tuple(key for key in symbols if key in named)
    timed = [key if key == "decaps_trusted" else family.operation_of(key) for key in calls]
    operations = tuple(dict.fromkeys(timed or family.buffer_bytes()))
    roots = tuple(symbols[key] for key in calls)
    return SchemeRequest(config, platform, prefix, kernels, calls, roots, operations)


def require_priced_core(target: str, what: str) -> None:
    """Flash is weighed against cycles only where a whole run has a modelled price."""
    if target not in CORES:
        cause = "portable C takes what your compiler makes of it"
    elif CORES[target].ports:
        cause = f"a whole scheme on {target} has no modelled cycles"
    else:
        return
    raise RequestError(
        f"{what} needs a core with a cycle model, and {cause}; "
        "a core such as cortex-m4 or rv32imc would work, or `scheme` with --optimize alone"
    )
