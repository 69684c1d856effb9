"""`scheme`: from a name and options to the files of a whole scheme."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from nttgen.driver.advice import advised
from nttgen.driver.hardware import make_newhope
from nttgen.driver.options.commands import KernelLimitGroup, ProtocolGroup, SchemeOptions
from nttgen.driver.options.requests import build_platform, resolve_scheme, scheme_prefix, target_of
from nttgen.driver.outcome import Outcome
from nttgen.driver.output.delivery import check, destination, prepare, publish
from nttgen.driver.output.outputs import Output, primitive_output, scheme_output
from nttgen.generator.errors import RequestError
from nttgen.generator.hardware_entry import VERILOG
from nttgen.generator.request import Request
from nttgen.generator.schemes.build import compile_scheme
from nttgen.generator.schemes.catalogue import family_for
from nttgen.generator.schemes.config import SchemeConfig
from nttgen.generator.schemes.primitives import PRIMITIVES, compile_primitive
from nttgen.targets.registry import target_for
from nttgen.verify.report import Progress, silent


def scheme(
    name: str, options: SchemeOptions, progress: Progress = silent, junit: Path | None = None
) -> Outcome:
    folder = destination(options, scheme_prefix(name, options), target_of(options))
    delivery = prepare(make_scheme(name, options, progress), options, folder, junit)
    return publish([check(delivery, progress)])[0]


def make_scheme(name: str, options: SchemeOptions, progress: Progress = silent) -> Output:
    """A scheme, or a primitive alone. Nothing is written."""
    name = resolve_scheme(name)
    if options.target == VERILOG:
        return make_newhope(name, options)
    platform, prefix = build_platform(options), scheme_prefix(name, options)
    command, optimize = options.command("scheme", name), options.optimize
    if name in PRIMITIVES:
        for key in ("short_key", "direct_noise", "keccak", *KernelLimitGroup.table):
            if key in options.changed() and key != "max_bytes":
                option = options.table[key].name
                raise RequestError(f"--{option} is for whole schemes; drop it for {name}")
        primitive = compile_primitive(
            name, target_for(platform), prefix, optimize, max_bytes=options.max_bytes
        )
        return primitive_output(primitive, platform, command)

    platform = replace(platform, wipes=False)  # the C wipes once, for all that it calls
    family = family_for(SchemeConfig(name, **options.changed(ProtocolGroup)), target_for(platform))
    progress("searching for plans")
    limits = options.changed(KernelLimitGroup)
    request = Request(family.scheme.ring, platform, f"{prefix}_poly", **limits)
    kernels = advised(lambda each: family.kernels(each, target_for(each.platform)), request)
    progress("generating the hashes")
    return scheme_output(compile_scheme(family, prefix, kernels, target_for(platform)), command)
