"""Builds a primitive's folder as it stands, and runs its cases with several secrets each."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

from nttgen.generator.manifest import MANIFEST, Manifest, ManifestError
from nttgen.isa_models.cores import CORES
from nttgen.verify.checks.abi import abi_findings, wiped
from nttgen.verify.checks.claims import support_check
from nttgen.verify.checks.hosting import Trial, run_on_host
from nttgen.verify.checks.kernels import wrong_support
from nttgen.verify.checks.primitives.cases import CASES, ByteOrder, Case, Secrets, four_way_cases
from nttgen.verify.checks.primitives.misuse import MISUSES
from nttgen.verify.checks.sources import build_apart, build_findings, sources_of
from nttgen.verify.emulator import Fault, Machine, Run
from nttgen.verify.image import Image
from nttgen.verify.report import Finding, Progress, Report
from nttgen.verify.toolchain import HOST, TRAP_UNDEFINED, Toolchain

_INSTRUCTIONS = 5_000_000  # for one call; the longest takes a twentieth of that
# What the compiler makes of the C is the user's affair: it keeps to no register budget of ours.
_ASKED_OF_C = ("saved registers", "constant time")


class _Entry(NamedTuple):
    """The manifest's "primitive"."""

    name: str
    prefix: str
    stem: str  # stands for the prefix and the name together
    stack_bytes: dict[str, int]  # of each function in assembly, by symbol
    hardened: bool  # whether its C wipes, and takes calls in any order; that of 0.1.0 did not

    def symbol(self, function: str) -> str:
        family, _, rest = function.partition("_")
        return f"{self.stem}_{rest}" if family == self.name else f"{self.prefix}_{function}"


def verify_primitive(
    folder: Path, manifest: Manifest, tools: Toolchain, progress: Progress
) -> Report:
    entry, report = _read_entry(folder, manifest), Report()
    progress("building")
    sources = sources_of(folder, manifest)
    with TemporaryDirectory(prefix="nttgen-") as scratch:
        built = Path(scratch, "primitive")
        findings: list[tuple[str, Finding]] = [("build", ("compiles", None))]
        if manifest.target == HOST:
            findings += _on_host(tools.build(sources, built, [folder], flags=TRAP_UNDEFINED), entry)
        else:
            image, report.digest = build_apart(sources, folder, tools, built)
            progress(entry.name)
            findings += (("build", each) for each in build_findings(image, folder, manifest, tools))
            findings += (("build", ("symbol", image.missing(name))) for name in entry.stack_bytes)
            findings += _emulated(image, manifest, entry, report)
    report.record_each(findings)
    if manifest.target == HOST:
        report.notes.append(f"{entry.name} is tested, not proved")
    return report


def _read_entry(folder: Path, manifest: Manifest) -> _Entry:
    try:
        found = manifest.extra["primitive"]
        stacks = {symbol: int(costs["stack_bytes"]) for symbol, costs in found["functions"].items()}
        if found["name"] in CASES:
            names = found["name"], str(found["prefix"]), str(found["stem"])
            return _Entry(*names, stacks, "wipes" in found)
    except (AttributeError, KeyError, TypeError, ValueError):
        pass
    raise ManifestError(
        f"{folder / MANIFEST} describes no kernels, no scheme and no primitive; generate it again"
    )


def _variants(entry: _Entry, order: ByteOrder) -> Iterator[tuple[Case, ...]]:
    """Each case with random secrets, with all bits clear and with all set."""
    secrets: list[Secrets] = [Random(0).randbytes, bytes, lambda size: b"\xff" * size]
    kinds = [CASES[entry.name], *[MISUSES[entry.name]] * entry.hardened]
    kinds += [four_way_cases] * (entry.symbol("keccak_permute4") in entry.stack_bytes)
    for cases in kinds:
        yield from zip(*(cases(source, order) for source in secrets), strict=True)


def _wrong(case: Case, found: dict[str, bytes]) -> Finding:
    for name, expected in case.expected.items():
        for place, (a, b) in enumerate(zip(found[name], expected, strict=False)):
            if a != b:
                return "result", f"{case.title}: byte {place} of {name} is {a:#04x}, not {b:#04x}"
    return "result", None


def _on_host(library: Path, entry: _Entry) -> Iterator[tuple[str, Finding]]:
    cases = [case for variants in _variants(entry, sys.byteorder) for case in variants]
    trials = (
        Trial(case.buffers, [(entry.symbol(symbol), arguments) for symbol, arguments in case.calls])
        for case in cases
    )
    try:
        results = run_on_host(library, trials)
    except Fault as fault:
        yield entry.name, (fault.check, str(fault))
        return
    for case, result in zip(cases, results, strict=True):
        yield case.subject, _wrong(case, result.buffers)


def _emulated(
    image: Image, manifest: Manifest, entry: _Entry, report: Report
) -> Iterator[tuple[str, Finding]]:
    platform = manifest.platform
    machine = Machine(image, manifest.target, platform.timing_of(manifest.target))
    if check := support_check(manifest):
        yield "supported", ("result", wrong_support(machine, check))
    for variants in _variants(entry, machine.byteorder):
        case = variants[0]
        try:
            outcomes = [_run(machine, entry, variant, platform.reserve) for variant in variants]
        except Fault as fault:
            yield case.subject, (fault.check, f"{case.title}: {fault}")
            continue
        for variant, (found, _, _) in zip(variants, outcomes, strict=True):
            yield case.subject, _wrong(variant, found)
        for place, (symbol, _) in enumerate(case.calls):
            runs = [each[place] for _, each, _ in outcomes]
            stack_bytes = entry.stack_bytes.get(entry.symbol(symbol))
            for check, failure in abi_findings(runs, platform, stack_bytes or 0):
                if stack_bytes is not None or check in _ASKED_OF_C:
                    yield case.subject, (check, failure and f"{symbol}: {failure}")
            if entry.hardened if stack_bytes is None else platform.wipes:
                check, failure = wiped([each[place] for _, _, each in outcomes])
                yield case.subject, (check, failure and f"{symbol}: {failure}")
            if case.subject in ("lanes", "block"):
                report.figures.setdefault(symbol.partition("_")[2], _figures(runs[0]))


def _run(
    machine: Machine, entry: _Entry, case: Case, reserve: Sequence[str]
) -> tuple[dict[str, bytes], Sequence[Run], list[dict[str, int | bytes]]]:
    machine.release()
    at = {n: machine.place(b.data, b.writable, b.misalignment) for n, b in case.buffers.items()}
    runs, leftovers = [], []
    for name, arguments in case.calls:
        symbol = entry.symbol(name)
        if symbol not in machine.image.symbols:
            raise Fault("symbol", f"the sources define no {symbol}")
        words = (x if isinstance(x, int) else at[x[0]] + x[1] for x in arguments)
        runs.append(machine.call(symbol, *words, limit=_INSTRUCTIONS, junk=0))
        leftovers.append(machine.leftovers(runs[-1], reserve))
    return {n: machine.read(at[n], len(b.data)) for n, b in case.buffers.items()}, runs, leftovers


def _figures(run: Run) -> dict[str, int]:
    priced = {} if CORES[run.program.target].ports else {"cycles": run.cycles}
    return priced | {"instructions": run.instructions, "stack_bytes": run.stack_bytes}
