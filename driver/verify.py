"""Runs the checks of a folder: emulation, proof and the cycle budget."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from nttgen.driver.options.commands import VerifyOptions
from nttgen.driver.options.groups import BudgetGroup
from nttgen.driver.options.values import EVERY
from nttgen.driver.outcome import Outcome
from nttgen.generator.errors import RequestError, unknown_name
from nttgen.generator.json_object import Json
from nttgen.generator.manifest import read_manifest
from nttgen.verify import worker
from nttgen.verify.report import Progress, Report, silent
from nttgen.verify.toolchain import HOST


def _emulate(folder: Path, toolchain: str, progress: Progress = silent) -> Report:
    from nttgen.verify.folder import verify_folder

    return verify_folder(folder, toolchain, progress)


def _prove(folder: Path, toolchain: str, progress: Progress) -> Report:
    from nttgen.verify.folder import prove_folder

    return prove_folder(folder, toolchain, progress, second_core=True)


def verify(folder: Path, options: VerifyOptions, progress: Progress = silent) -> Outcome:
    if folder.is_file():
        raise RequestError(f"{folder} is a file; name its folder, {folder.parent}")
    manifest = read_manifest(folder)
    exchange = Report()
    if options.peer:  # first, as it may be refused
        from nttgen.verify.checks.schemes.interop import check_interop

        exchange = check_interop(folder, options.peer, options.toolchain)
    report = _emulate(folder, options.toolchain, progress)
    report.extend(exchange)
    return with_budget(Outcome(folder, manifest, {"verification": report}), options)


def emulate_and_prove(folder: Path, toolchain: str, progress: Progress) -> dict[str, Report]:
    """Both side by side. Portable C has nothing to prove."""
    manifest = read_manifest(folder)
    if manifest.target == HOST or not (manifest.kernels or manifest.routines or manifest.hardware):
        return {"verification": _emulate(folder, toolchain, progress)}
    with worker.started(_emulate, folder, toolchain) as emulation:
        proof = _prove(folder, toolchain, progress)
        progress("emulating")
        return {"verification": emulation(), "proof": proof}


def proof_record(reports: Mapping[str, Report]) -> Json:
    """What the manifest says of checks that passed, or were left out."""
    if proof := reports.get("proof"):
        unproved = {"unproved": proof.unproved} if proof.unproved else {}
        return {"status": "proved", "sha256": proof.digest, **unproved}
    return {"status": "tested, not proved" if reports else "not checked"}


def with_budget(outcome: Outcome, options: BudgetGroup) -> Outcome:
    limits = dict(options.max_cycles)
    if not limits or not outcome.passed:
        return outcome
    in_verilog = outcome.manifest and outcome.manifest.hardware
    key, how = ("interval", "simulated") if in_verilog else ("cycles", "modelled")
    cycles = {name: f[key] for name, f in outcome.figures.items() if f.get(key)}
    unmeasured = outcome.manifest and outcome.manifest.whole and not outcome.reports
    if unmeasured or not cycles:
        raise RequestError(
            "--max-cycles has no cycles to compare: portable C has no cycle model, an out-of-order "
            "core's cycles come from `generate` alone, and a scheme's from its checks; "
            "drop --max-cycles"
        )
    if unknown := sorted(limits.keys() - {EVERY, *cycles}):
        raise unknown_name("name in --max-cycles", unknown[0], cycles)
    report = Report()
    for name, taken in cycles.items():
        if (limit := limits.get(name, limits.get(EVERY))) is not None:
            excess = f"{taken:,} cycles ({how}) exceed the budget of {limit:,}"
            report.record(name, "cycles", excess if taken > limit else None)
    return replace(outcome, reports=outcome.reports | {"budget": report})
