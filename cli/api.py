"""nttgen from Python. Keywords are the commands' options, with underscores for dashes.

    from nttgen import api

    made = api.generate(preset="mlkem", target="cortex-m4", merge=(4, 3), output="out/mlkem")
    print(made.figures["ntt"]["cycles"])

A wrong or impossible request raises `RequestError`, and nothing is written.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from nttgen.driver import build as building
from nttgen.driver import generate as generation
from nttgen.driver import prove as proving
from nttgen.driver import scheme as schemes
from nttgen.driver import verify as checking
from nttgen.driver.explore import exploration
from nttgen.driver.explore.results import Core, Exploration, Plan, Row, SchemePlan
from nttgen.driver.options import commands
from nttgen.driver.options.base import Options
from nttgen.driver.options.names import resolve
from nttgen.driver.outcome import Outcome
from nttgen.generator.errors import RequestError
from nttgen.generator.manifest import Manifest
from nttgen.verify.report import Check, Progress, Report, silent

__all__ = [
    "Check",
    "CheckError",
    "Core",
    "Exploration",
    "Manifest",
    "Outcome",
    "Plan",
    "Report",
    "RequestError",
    "SchemePlan",
    "build",
    "explore",
    "generate",
    "prove",
    "scheme",
    "verify",
]

# Each takes the command line's text too. None stands for the default.
StrPath = str | os.PathLike[str]
Name = str | None
Names = str | Sequence[str] | None
Flag = bool | None
Number = int | str | None
Span = Sequence[int] | str | None
Merge = Sequence[int] | int | str | None
Factor = int | Fraction | str | None
Budget = int | str | Mapping[str, int] | None

_P = ParamSpec("_P")
_R = TypeVar("_R")
_O = TypeVar("_O", bound=Options)


class CheckError(Exception):
    """What was generated failed a check, and was not written. `outcome` has the reports."""

    def __init__(self, outcome: Outcome) -> None:
        failures = (check for report in outcome.reports.values() for check in report.failures)
        super().__init__("\n".join(f"{c.subject}: {c.name}: {c.detail}" for c in failures))
        self.outcome = outcome


def _refusing_unknown(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """A wrong keyword is a wrong request, and gets the command line's advice."""
    known = [
        name for name, p in signature(function).parameters.items() if p.kind != p.VAR_POSITIONAL
    ]

    @wraps(function)
    def call(*arguments: _P.args, **keywords: _P.kwargs) -> _R:
        for name in list(keywords):
            if (key := resolve("option", name, known)) != name:
                if key in keywords:
                    raise RequestError(f"{key} is given twice; keep one")
                keywords[key] = keywords.pop(name)
        return function(*arguments, **keywords)

    return call


def _from_row(record: type[Options], row: Row, keywords: Mapping[str, Any]) -> dict[str, Any]:
    explored = record.from_words(row.words).changed()
    return {**keywords, **{key: value for key, value in explored.items() if keywords[key] is None}}


def _read(record: type[_O], parameters: Mapping[str, Any]) -> _O:
    return record({key: parameters[key] for key in record.table}, lead="")


@_refusing_unknown
def generate(
    plan: Plan | Core | str | None = None,
    *,
    preset: Name = None,
    n: Number = None,
    q: Number = None,
    ring: Name = None,
    root: Number = None,
    layers: Number = None,
    target: Name = None,
    registers: Number = None,
    reserve: Names = None,
    execute_only: Flag = None,
    pic: Flag = None,
    tune: Name = None,
    slow_multiplier: Flag = None,
    multiplier_latency: Number = None,
    wait_states: Number = None,
    contract: Name = None,
    convention: Name = None,
    input_range: Span = None,
    transformed_range: Span = None,
    inverse_input_range: Span = None,
    output_range: Span = None,
    order: Name = None,
    input_order: Name = None,
    output_order: Name = None,
    product_factor: Factor = None,
    factor: Factor = None,
    reduction: Name = None,
    montgomery_bits: Number = None,
    barrett_shift: Number = None,
    barrett_multiplier: Number = None,
    optimize: Name = None,
    max_bytes: Number = None,
    merge: Merge = None,
    inverse_merge: Merge = None,
    butterfly: Name = None,
    packing: Name = None,
    unroll: Number = None,
    twiddles: Name = None,
    tables: Name = None,
    inverse_plan: Name = None,
    lanes: Number = None,
    prefix: Name = None,
    kernels: Names = None,
    dot: Number = None,
    scale: Factor = None,
    backend: Name = None,
    extras: Names = None,
    output: StrPath | None = None,
    force: Flag = None,
    toolchain: Name = None,
    no_check: Flag = None,
    max_cycles: Budget = None,
    progress: Progress = silent,
) -> Outcome:
    """Write, test and prove the kernels of one ring, or raise `CheckError`.

    A `Plan` from `explore` brings its ring, target and options; keywords override them.
    """
    given = dict(locals())
    if isinstance(plan, Row):
        given = _from_row(commands.GenerateOptions, plan, given | {"plan": None})
    return _passed(generation.generate(_read(commands.GenerateOptions, given), progress))


@_refusing_unknown
def scheme(
    name: SchemePlan | str,
    *,
    target: Name = None,
    registers: Number = None,
    reserve: Names = None,
    execute_only: Flag = None,
    pic: Flag = None,
    tune: Name = None,
    slow_multiplier: Flag = None,
    multiplier_latency: Number = None,
    wait_states: Number = None,
    optimize: Name = None,
    short_key: Flag = None,
    direct_noise: Flag = None,
    keccak: Name = None,
    prng: Name = None,
    max_flash: Number = None,
    max_stack: Number = None,
    calls: Names = None,
    reduction: Name = None,
    max_bytes: Number = None,
    merge: Merge = None,
    inverse_merge: Merge = None,
    unroll: Number = None,
    prefix: Name = None,
    extras: Names = None,
    output: StrPath | None = None,
    force: Flag = None,
    toolchain: Name = None,
    no_check: Flag = None,
    max_cycles: Budget = None,
    progress: Progress = silent,
) -> Outcome:
    """Write, test and prove a whole scheme, or Keccak or ChaCha20, or raise `CheckError`.

    A `SchemePlan` from `explore` brings its scheme, target and options; keywords override them.
    """
    given = dict(locals())
    if isinstance(name, SchemePlan):
        given, name = _from_row(commands.SchemeOptions, name, given), name.scheme
    return _passed(schemes.scheme(name, _read(commands.SchemeOptions, given), progress))


@_refusing_unknown
def verify(
    folder: StrPath,
    *,
    toolchain: Name = None,
    max_cycles: Budget = None,
    peer: StrPath | None = None,
    progress: Progress = silent,
) -> Outcome:
    """Emulate a folder's files as they stand. The verdict is the result's `passed`."""
    return checking.verify(Path(folder), _read(commands.VerifyOptions, locals()), progress)


@_refusing_unknown
def prove(
    *paths: StrPath,
    toolchain: Name = None,
    symbol: Name = None,
    target: Name = None,
    arguments: str | Sequence[str | int] | None = None,
    prepare: str | Sequence[str | int] | None = None,
    include: StrPath | None = None,
    define: Names = None,
    preset: Name = None,
    n: Number = None,
    q: Number = None,
    ring: Name = None,
    root: Number = None,
    layers: Number = None,
    kernel: Name = None,
    input_range: Span = None,
    output_range: Span = None,
    accumulator_range: Span = None,
    factor: Factor = None,
    order: Name = None,
    coefficient_order: Name = None,
    coefficient_bytes: Number = None,
    may_alias: Flag = None,
    borrow: Names = None,
    widest_input: Flag = None,
    time_limit: Number = None,
    smtlib: StrPath | None = None,
    progress: Progress = silent,
) -> Outcome:
    """Prove a folder as it stands, or your own files. The verdict is the result's `passed`."""
    return proving.prove(list(map(Path, paths)), _read(commands.ProveOptions, locals()), progress)


@_refusing_unknown
def explore(
    scheme: Name = None,
    *,
    preset: Name = None,
    n: Number = None,
    q: Number = None,
    ring: Name = None,
    root: Number = None,
    layers: Number = None,
    short_key: Flag = None,
    direct_noise: Flag = None,
    keccak: Name = None,
    max_flash: Number = None,
    max_stack: Number = None,
    calls: Names = None,
    target: Names = None,
    kernel: Name = None,
    registers: Number = None,
    reserve: Names = None,
    execute_only: Flag = None,
    pic: Flag = None,
    tune: Name = None,
    slow_multiplier: Flag = None,
    multiplier_latency: Number = None,
    wait_states: Number = None,
    contract: Name = None,
    convention: Name = None,
    input_range: Span = None,
    transformed_range: Span = None,
    inverse_input_range: Span = None,
    output_range: Span = None,
    order: Name = None,
    input_order: Name = None,
    output_order: Name = None,
    product_factor: Factor = None,
    factor: Factor = None,
    reduction: Name = None,
    montgomery_bits: Number = None,
    barrett_shift: Number = None,
    barrett_multiplier: Number = None,
    optimize: Name = None,
    max_bytes: Number = None,
    merge: Merge = None,
    inverse_merge: Merge = None,
    butterfly: Name = None,
    packing: Name = None,
    unroll: Number = None,
    twiddles: Name = None,
    tables: Name = None,
    plan: Name = None,
    inverse_plan: Name = None,
    lanes: Number = None,
    prefix: Name = None,
    output: StrPath | None = None,
    force: Flag = None,
    toolchain: Name = None,
    no_check: Flag = None,
    jobs: Number = None,
    progress: Progress = silent,
) -> Exploration[Any]:
    """Price many plans, check those on the Pareto front, and write the reports.

    They are `Plan`s for a ring, `SchemePlan`s for a scheme, and `Core`s for Verilog.
    """
    return exploration.explore(_read(commands.ExploreOptions, locals()), progress)


@_refusing_unknown
def build(
    project: StrPath = ".",
    *,
    toolchain: Name = None,
    no_check: Flag = None,
    check: Flag = None,
    force: Flag = None,
    progress: Progress = silent,
) -> list[Outcome]:
    """Make the outputs of nttgen.toml, or with `check=True` compare them. Each has `passed`."""
    return building.build(Path(project), _read(commands.BuildOptions, locals()), progress)


def _passed(outcome: Outcome) -> Outcome:
    if not outcome.passed:
        raise CheckError(outcome)
    return outcome
