"""`scheme`: from a name and options to the files of a whole scheme."""

from __future__ import annotations

from pathlib import Path

from nttgen.driver.advice import advised
from nttgen.driver.hardware import make_newhope
from nttgen.driver.options.commands import SchemeOptions
from nttgen.driver.options.requests import resolve_scheme, scheme_prefix, target_of
from nttgen.driver.options.schemes import build_scheme_request
from nttgen.driver.outcome import Outcome
from nttgen.driver.output.delivery import check, destination, prepare, publish
from nttgen.driver.output.outputs import Output, primitive_output, scheme_output
from nttgen.generator.errors import RequestError
from nttgen.generator.hardware_entry import VERILOG
from nttgen.generator.schemes.build import compile_scheme
from nttgen.generator.schemes.catalogue import family_for
from nttgen.generator.schemes.primitives import compile_primitive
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
    if options.target == VERILOG:
        return make_newhope(resolve_scheme(name), options)
    request = build_scheme_request(name, options)
    if options.max_flash or options.max_stack:
        from nttgen.driver.budget.ladder import Ladder

        ladder = Ladder(request, progress)
        progress("dividing the budget")
        return ladder.output(options)
    if request.calls:
        raise RequestError(
            "--calls says what --max-flash and --max-stack count; give one of them, or drop it"
        )
    config, platform, prefix = request.config, request.platform, request.prefix
    command, target = options.command("scheme", config.name), target_for(platform)
    if not request.kernels:
        primitive = compile_primitive(
            config.name, target, prefix, config.optimize, max_bytes=options.max_bytes
        )
        return primitive_output(primitive, platform, command)
    family = family_for(config, target)
    progress("searching for plans")
    kernels = advised(lambda each: family.kernels(each, target_for(each.platform)), request.kernels)
    progress("generating the hashes")
    return scheme_output(compile_scheme(family, prefix, kernels, target), command)
