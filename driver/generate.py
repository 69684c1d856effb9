"""`generate`: a request's whole path, from options to a checked folder of kernels."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from nttgen.driver.advice import advised
from nttgen.driver.hardware import make_cores
from nttgen.driver.options.commands import GenerateOptions, RequestOptions
from nttgen.driver.options.requests import build_request, prefix_of, target_of
from nttgen.driver.outcome import Outcome
from nttgen.driver.output.delivery import check, destination, prepare, publish
from nttgen.driver.output.outputs import Output, library_output
from nttgen.generator.hardware_entry import VERILOG
from nttgen.generator.ir.library import Library
from nttgen.generator.ir.target import Target
from nttgen.generator.request import Request
from nttgen.generator.schemes.adapters import build_adapter
from nttgen.templates.native import render_adapter
from nttgen.verify.report import Progress, silent
from nttgen.verify.worker import started


def generate(
    options: GenerateOptions, progress: Progress = silent, junit: Path | None = None
) -> Outcome:
    folder = destination(options, prefix_of(options), target_of(options))  # before any long work
    output = make_kernels(options, progress)  # search, compile and print
    delivery = prepare(output, options, folder, junit)  # add build files; is anything in the way?
    delivery = check(delivery, progress)  # assemble, emulate and prove, in a scratch folder
    return publish([delivery])[0]


def make_kernels(options: RequestOptions, progress: Progress = silent) -> Output:
    if options.target == VERILOG:
        return make_cores(options)
    request, command = build_request(options), options.command("generate")
    progress("searching for plans")
    if not options.backend:
        return library_output(compile_request(request), command)
    adapter = build_adapter(options.backend, request, _target(request), compile_request)
    output = library_output(adapter.library, command, adapter.functions)
    glue = render_adapter(adapter, output.manifest, output.prefix)
    return replace(output, files={**output.files, **glue})


def compile_request(request: Request) -> Library:
    from nttgen.driver.bounds import check_constants

    return advised(lambda each: _compile(check_constants(each)), request)


def _target(request: Request) -> Target:
    from nttgen.targets.registry import target_for

    return target_for(request.platform)


def _compile(request: Request) -> Library:
    from nttgen.generator.pipeline import compile_library, inverse_is_worth_a_core

    target = _target(request)
    if not inverse_is_worth_a_core(request):
        return compile_library(request, target)
    with started(_inverse_plan, request) as inverse_plan:
        return compile_library(request, target, inverse_plan)


def _inverse_plan(request: Request) -> str:
    from nttgen.generator.pipeline import plan_inverse

    return plan_inverse(request, _target(request))
