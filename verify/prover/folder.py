"""Builds the files of a folder, as they stand, and proves each of its kernels."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory

from nttgen.generator.errors import RequestError
from nttgen.generator.manifest import Manifest, read_manifest
from nttgen.generator.platform import register_numbers
from nttgen.generator.ring import Ring
from nttgen.isa_models.cores import CORES
from nttgen.verify.chaining import chain_failures
from nttgen.verify.image import Image
from nttgen.verify.prover.kernel import Subject
from nttgen.verify.prover.verdict import record_proof
from nttgen.verify.report import Progress, Report, silent
from nttgen.verify.sources import kernel_sources
from nttgen.verify.toolchain import HOST, BuildError, find_toolchain


def prove_folder(
    folder: Path,
    toolchain: str = "zig",
    progress: Progress = silent,
    queries: list[str] | None = None,
) -> Report:
    """Raises `RequestError` where there is nothing to prove; all else is in the report.

    `queries` gains z3's lemmas, in SMT-LIB.
    """
    manifest = read_manifest(folder)
    if manifest.target == HOST:
        raise RequestError(
            "portable C is tested, not proved: a proof is about assembled bytes; use "
            "`nttgen verify`, or generate for a core"
        )
    if not (manifest.ring and manifest.kernels):
        raise RequestError(f"{folder} has no arithmetic kernel to prove; use `nttgen verify`")
    tools, report = find_toolchain(toolchain, manifest.target), Report()
    core = CORES[manifest.target]
    reserved = register_numbers(core, manifest.platform.reserve)
    progress("building")
    try:
        with TemporaryDirectory(prefix="nttgen-") as scratch:
            sources = kernel_sources(folder, manifest)
            image = Image(tools.build(sources, Path(scratch, "kernels.elf"), [folder]))
    except BuildError as error:
        report.record("build", "assembles", str(error))
        return report
    report.digest = image.digest
    for name, entry in manifest.kernels.items():
        progress(f"proving {name}")
        if failure := image.missing(entry.contract.symbol):
            report.record(name, "symbol", failure)
        else:
            subject = Subject(image, core, manifest.ring, entry.contract, reserved=reserved)
            record_proof(name, subject, report, [] if queries is None else queries)
    _record_chain(manifest, manifest.ring, report)
    return report


def _record_chain(manifest: Manifest, ring: Ring, report: Report) -> None:
    contracts = {name: entry.contract for name, entry in manifest.kernels.items()}
    if manifest.scheme:
        from nttgen.verify.schemes.callers import check_callers

        report.extend(check_callers(manifest))
    elif len(contracts) > 1:
        report.record("chain", "contracts", next(chain_failures(contracts), None))
        if contracts.keys() >= {"ntt", "basemul", "invntt"}:
            ntt, basemul, invntt = (contracts[name] for name in ("ntt", "basemul", "invntt"))
            if (factor := ntt.factor**2 * basemul.factor * invntt.factor % ring.q) != 1:
                report.notes.append(f"invntt(basemul(ntt(a), ntt(b))) is {factor} * a * b")
