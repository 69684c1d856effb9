"""What `nttgen prove` does: a generated folder, or other people's code with a stated contract."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import astuple, replace
from pathlib import Path

from nttgen.driver.options.commands import ForeignGroup, ProveOptions
from nttgen.driver.options.requests import build_ring, residue_of
from nttgen.driver.outcome import Outcome
from nttgen.driver.output.report_file import SMTLIB
from nttgen.generator.contract import Contract, Range
from nttgen.generator.errors import RequestError
from nttgen.generator.manifest import read_manifest
from nttgen.generator.platform import register_numbers
from nttgen.generator.ring import Ring
from nttgen.isa_models.cores import CORES
from nttgen.templates.environment import MARK
from nttgen.verify.folder import prove_folder
from nttgen.verify.lemmas.sequences import LemmaReport
from nttgen.verify.prover import foreign
from nttgen.verify.prover.call import SECONDS
from nttgen.verify.prover.convention import Convention, read_arguments, require_symbol
from nttgen.verify.prover.kernel import Proof, Subject, spelled
from nttgen.verify.prover.memory import Rules
from nttgen.verify.prover.search import usual_input, widest_input, with_inputs
from nttgen.verify.prover.verdict import record_proof
from nttgen.verify.report import Progress, Report, silent
from nttgen.verify.toolchain import BuildError, find_toolchain


def prove(paths: Sequence[Path], options: ProveOptions, progress: Progress = silent) -> Outcome:
    queries: list[str] = []
    if options.smtlib:
        SMTLIB.check(options.smtlib)
    described = [options.table[key].name for key in options.changed(ForeignGroup)]
    if paths[0].is_dir() or not (described or paths[0].exists()):
        if len(paths) > 2 and paths[0].is_dir():
            raise RequestError("name a folder alone, or with one linked ELF file after it")
        if described:
            raise RequestError(
                f"--{described[0]} describes a file's function, but a folder's manifest states its "
                "contracts; drop it, or name the assembly file in place of the folder"
            )
        manifest = read_manifest(paths[0])
        report = prove_folder(
            paths[0],
            options.toolchain,
            progress,
            queries,
            second_core=True,
            linked=paths[1] if paths[1:] else None,
            seconds=options.time_limit,
        )
    elif folders := [path for path in paths if path.is_dir()]:
        raise RequestError(f"name the folder {folders[0]} first, and one linked ELF file after it")
    else:
        manifest, report = None, _prove_function(paths, options, progress, queries)
    if (path := options.smtlib) and report.passed:
        SMTLIB.write(path, f"; {MARK}.\n{LemmaReport(queries=queries).smtlib}")
    return Outcome(paths[0], manifest, {"proof": report})


def _prove_function(
    files: Sequence[Path], options: ProveOptions, progress: Progress, queries: list[str]
) -> Report:
    if options.symbol is None or options.target is None or options.target not in CORES:
        raise RequestError(
            f"to prove {files[0]}, name its function with --symbol, its core with --target "
            f"({', '.join(CORES)}) and its ring with --preset, or --n and --q"
        )
    core, ring, report = CORES[options.target], _ring(options), Report()
    contract = _contract(options, options.symbol, ring)
    tools = find_toolchain(options.toolchain, core.name)
    progress("building")
    try:
        image = foreign.load_image(files, tools, core, _flags(options))
    except BuildError as error:
        report.record("build", "assembles", str(error))
        if tools.name != "gnu":
            report.notes.append("assembly written for the GNU assembler may need --toolchain gnu")
        return report
    require_symbol(image, contract.symbol)
    arguments, convention = read_arguments(image, contract, options.arguments, options.prepare)
    convention.accumulator_range = options.accumulator_range
    subject = Subject(
        image,
        core,
        ring,
        _with_output_range(contract, options, ring, convention),
        arguments,
        borrowed=register_numbers(core, options.borrow),
        aliasing=options.may_alias,
        rules=Rules(trusts_data=True),
        convention=convention,
        any_factor=options.factor is None,
        seconds=options.time_limit or SECONDS,
    )
    report = _prove_subject(subject, options, progress, queries)
    report.digest = image.digest
    if any(section.writable for section in image.sections):
        report.notes.append("assumed: the image's writable data holds its initial values")
    return report


def _prove_subject(
    subject: Subject, options: ProveOptions, progress: Progress, queries: list[str]
) -> Report:
    """Finds what the options leave open: the input range and the factor."""
    name, q, is_open = subject.contract.symbol, subject.ring.q, options.input_range is None

    def attempt(inputs: Range) -> tuple[Subject, Report, Proof]:
        progress(f"proving {name}")
        queries.clear()
        tried, report = with_inputs(subject, inputs), Report()
        return tried, report, record_proof(name, tried, report, queries)

    subject, report, proof = attempt(subject.contract.input_range)
    overflows = proof.failure and proof.failure.check in ("result", "range", "instructions")
    if is_open and overflows and (usual := usual_input(subject, progress)):
        subject, report, proof = attempt(usual)
    if options.widest_input or (is_open and report.passed):
        widest, complete = widest_input(subject, report.passed, options.widest_input, progress)
        if widest and is_open and options.widest_input:
            subject, report, proof = attempt(widest)
        if widest and options.widest_input and complete:
            report.notes.append(f"the widest input range that is proved is {widest}")
        elif widest and widest != subject.contract.input_range:
            further = "; --widest-input looks further" * (not complete)
            report.notes.append(f"inputs in {widest} are proved too{further}")
    if report.passed:
        given, factor = subject.contract.input_range, proof.factor or 1
        figures = {"least_input": given.lo, "greatest_input": given.hi, "factor": factor}
        report.figures[name] |= figures
        note = f"inputs in {given} give outputs in {proof.output_range}"
        report.notes.append(f"{note}, with the factor {spelled(factor, q)}")
    return report


def _flags(options: ProveOptions) -> list[str]:
    for macro in options.define:
        if not re.fullmatch(r"[A-Za-z_]\w*(=.*)?", macro):
            raise RequestError(f"--define: {macro!r} is neither NAME nor NAME=VALUE")
    folders = [f"-I{options.include.absolute()}"] if options.include else []
    return [*folders, *(f"-D{macro}" for macro in options.define)]


def _ring(options: ProveOptions) -> Ring:
    ring, size = build_ring(options), int(options.coefficient_bytes or 0)
    if size and size < ring.coefficient_bytes:
        raise RequestError(f"q = {ring.q} needs --coefficient-bytes {ring.coefficient_bytes}")
    return foreign.WordRing(*astuple(ring)) if size == 4 else ring


def _contract(options: ProveOptions, symbol: str, ring: Ring) -> Contract:
    """Its output range is not yet settled."""
    operation, given = options.kernel, options.input_range or Range.within(ring.q - 1)
    if operation == "basemul_acc" and not (options.output_range or options.accumulator_range):
        raise RequestError(
            "basemul_acc needs --output-range, in which r comes and goes, or --accumulator-range"
        )
    if options.accumulator_range and operation != "basemul_acc":
        raise RequestError("--accumulator-range is for --kernel basemul_acc")
    if operation == "dot":
        raise RequestError("dot is proved only from a manifest, which gives its number of terms")
    orders = options.order, options.coefficient_order
    reverses = operation == "bitrev" or orders[0] == "natural" or orders[1] == "bitreversed"
    if reverses and not ring.has_bit_reversal:
        raise RequestError(f"{ring.blocks} blocks have no bit reversal; use the default orders")
    factor = 1 if options.factor is None else residue_of("--factor", options.factor, ring.q)
    return Contract(operation, symbol, given, given, factor, *orders)


def _with_output_range(
    contract: Contract, options: ProveOptions, ring: Ring, convention: Convention
) -> Contract:
    def word_for(size: int, *ranges: Range) -> Range:
        words = Range.signed(8 * size), Range.unsigned(8 * size)
        for word in words:
            if all(map(word.holds, ranges)):
                return word
        spans = " and ".join(map(str, ranges))
        subject = f"the ranges {spans} must both" if ranges[1:] else f"the range {spans} must"
        raise RequestError(f"{subject} fit {words[0]} or {words[1]}")

    given, stated = contract.input_range, [*filter(None, [options.output_range])]
    if size := convention.sizes.get("r"):
        word_for(ring.coefficient_bytes, given)
        word = word_for(size, *stated)
    else:
        word = word_for(ring.coefficient_bytes, given, *stated)
    made = options.output_range or word
    size = convention.sizes.get(convention.accumulator, ring.coefficient_bytes)
    if contract.operation == "basemul_acc":
        word_for(size, convention.accumulator_range or made)
    return replace(contract, output_range=made)
