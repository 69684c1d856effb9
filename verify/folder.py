"""Builds the files of a folder, as they stand, and tests or proves them."""

from __future__ import annotations

from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from nttgen.generator.composition import CLOSED
from nttgen.generator.errors import RequestError
from nttgen.generator.manifest import Manifest, read_manifest
from nttgen.generator.ring import Ring
from nttgen.isa_models.cores import CORES
from nttgen.verify.bits.verdict import mislabellings
from nttgen.verify.calls.follow import follow_calls
from nttgen.verify.checks.bounds import check_bounds
from nttgen.verify.checks.chaining import record_chain
from nttgen.verify.checks.claims import claim_findings, support_check
from nttgen.verify.checks.expressions import wrong_expression
from nttgen.verify.checks.kernels import check_kernel, wrong_product, wrong_support
from nttgen.verify.checks.primitives.checks import verify_primitive
from nttgen.verify.checks.runners import EmulatedRunner, HostRunner, Runner
from nttgen.verify.checks.schemes.callers import check_callers
from nttgen.verify.checks.schemes.checks import verify_scheme
from nttgen.verify.checks.schemes.harness import SPONGE, needs_sponge
from nttgen.verify.checks.sources import (
    build_apart,
    build_findings,
    kernel_sources,
    sources_of,
    without_c,
)
from nttgen.verify.emulator import Machine
from nttgen.verify.emulator.machine import require_engine
from nttgen.verify.functions import Job, jobs_of, proving, unproved_in
from nttgen.verify.hardware.checks import verify_hardware
from nttgen.verify.hardware.proof import prove_hardware
from nttgen.verify.image import Image
from nttgen.verify.prover.features import support_fault
from nttgen.verify.prover.foreign import load_linked
from nttgen.verify.report import Progress, Report, silent
from nttgen.verify.toolchain import HOST, TRAP_UNDEFINED, BuildError, Toolchain, find_toolchain


def verify_folder(folder: Path, toolchain: str = "zig", progress: Progress = silent) -> Report:
    """Raises `RequestError` for a bad manifest or a missing tool; all else is in the report."""
    manifest = read_manifest(folder)
    if manifest.hardware:
        return verify_hardware(folder, manifest, progress)
    tools = find_toolchain(toolchain, manifest.target)
    require_engine(manifest.target)
    report = Report()
    try:
        sources_of(folder, manifest)
        if manifest.ring and manifest.kernels:
            progress("building")
            with TemporaryDirectory(prefix="nttgen-") as scratch:
                built = _build(folder, manifest, tools, Path(scratch), report)
                image = built if isinstance(built, Image) else None
                for check, failure in claim_findings(folder, manifest, tools, image):
                    report.record("build", check, failure)
                _check_kernels(manifest, manifest.ring, built, report, progress)
        elif manifest.whole:
            report.record("build", "manifest", "it lists none of the scheme's kernels")
        if manifest.whole:
            report.extend(verify_scheme(folder, manifest, tools, progress))
        elif not manifest.kernels:
            report.extend(verify_primitive(folder, manifest, tools, progress))
        if manifest.bounds and manifest.target in CORES:
            report.extend(check_bounds(folder, manifest, tools, progress))
    except BuildError as error:
        report.record("build", "assembles", str(error))
    return report


def _build(
    folder: Path, manifest: Manifest, tools: Toolchain, scratch: Path, report: Report
) -> Image | Path:
    """An image for the emulator, or the path of a library for the host."""
    if manifest.target == HOST:
        sources = sources_of(folder, manifest)
        if manifest.whole:  # the library would not load without the platform's randombytes
            sources.append(scratch / "no_randomness.c")
            sources[-1].write_text("int randombytes(void) { return 1; }\n")
        sources += [SPONGE] * needs_sponge(manifest)
        library = tools.build(sources, scratch / "kernels.so", [folder], flags=TRAP_UNDEFINED)
        report.record("build", "compiles", None)
        report.notes.append("C is tested on this host, not proved; its timing is not checked")
        return library

    sources = kernel_sources(folder, manifest)
    image, report.digest = build_apart(sources, folder, tools, scratch / "kernels.elf")
    report.record("build", "assembles", None)
    for check, failure in build_findings(image, folder, manifest, tools):
        report.record("build", check, failure)
    return image


def _check_kernels(
    manifest: Manifest, ring: Ring, built: Image | Path, report: Report, progress: Progress
) -> None:
    platform = manifest.platform
    runner: Runner
    if isinstance(built, Image):
        timing = platform.timing_of(manifest.target)
        runner = EmulatedRunner(machine := Machine(built, manifest.target, timing), ring)
        if symbol := support_check(manifest):
            report.record("supported", "result", wrong_support(machine, symbol))
    else:
        runner = HostRunner(built, ring)

    contracts = {}
    for name, entry in manifest.kernels.items():
        progress(name)
        if isinstance(built, Image) and (failure := built.missing(entry.contract.symbol)):
            report.record(name, "symbol", failure)
            continue
        report.extend(check_kernel(name, entry, ring, platform, runner))
        contracts[name] = entry.contract

    # A scheme's kernels are cut to their callers' ranges, and need not chain by themselves.
    if not manifest.whole:
        record_chain(manifest, report)
        if contracts.keys() >= {"ntt", "basemul", "invntt"}:
            progress("chain")
            report.record("chain", "product", wrong_product(ring, contracts, runner))
        if manifest.contract == CLOSED:
            report.record("chain", "expressions", wrong_expression(ring, contracts, runner))


def prove_folder(
    folder: Path,
    toolchain: str = "zig",
    progress: Progress = silent,
    queries: list[str] | None = None,
    second_core: bool = False,
    linked: Path | None = None,
    seconds: int | None = None,
) -> Report:
    """Raises `RequestError` where there is nothing to prove; all else is in the report.

    `queries` gains z3's lemmas, in SMT-LIB. With `second_core`, another process may take half.
    With `linked`, the code is that ELF file's. `seconds` bounds the proof of each function.
    """
    manifest = read_manifest(folder)
    if manifest.hardware:
        if linked:
            raise RequestError(f"{folder} holds Verilog, which is not linked; name it alone")
        return prove_hardware(folder, manifest, progress, queries)
    if manifest.target == HOST:
        raise RequestError(
            "portable C is tested, not proved: a proof is about assembled bytes; use "
            "`nttgen verify`, or generate for a core"
        )
    if not (jobs := jobs_of(manifest, seconds)):
        raise RequestError(
            f"{folder} states no contract for any function; generate it again, or use "
            "`nttgen verify`"
        )
    tools, report = find_toolchain(toolchain, manifest.target), Report()
    progress("building")
    with TemporaryDirectory(prefix="nttgen-") as scratch:
        elf = Path(scratch, "kernels.elf")
        try:
            if linked:
                image, findings = load_linked(linked, CORES[manifest.target]), []
                jobs, report.digest = _present(jobs, image, report), image.digest
            else:
                # What a compiler makes of C is another matter in each build.
                assembly = without_c(sources_of(folder, manifest))
                image, report.digest = build_apart(assembly, folder, tools, elf)
                findings = list(build_findings(image, folder, manifest, tools))
        except BuildError as error:
            report.record("build", "assembles", str(error))
            return report
        with proving(image, manifest, jobs, second_core, progress) as finish:
            prefix = PurePath(manifest.header).stem
            findings += (("manifest", fault) for fault in mislabellings(manifest, prefix))
            if manifest.kernels:
                findings += claim_findings(folder, manifest, tools, None if linked else image)
            report.record_each(("build", finding) for finding in findings if finding[1])
            proofs = finish()
    for job in jobs:
        report.extend(proofs[job.name][0])
        if queries is not None:
            queries += proofs[job.name][1]
    report.unproved = unproved_in(image, folder, manifest, jobs)
    if (symbol := support_check(manifest)) in report.unproved:
        report.record("supported", "result", support_fault(image, CORES[manifest.target], symbol))
        report.unproved.remove(symbol)
    if manifest.ring and manifest.kernels:
        _record_chain(manifest, manifest.ring, report)
    listed = [f"all else in {linked.name}"] if linked else list(report.unproved)
    if manifest.whole and report.passed:
        progress("following the scheme's calls")
        report.extend(calls := follow_calls(folder, manifest, seconds))
        listed += calls.unproved
    if listed:
        report.notes.append(f"not proved: {', '.join(listed)}")
    return report


def _present(jobs: list[Job], image: Image, report: Report) -> list[Job]:
    """A linker drops the functions that nothing calls."""
    absent = [job.symbol for job in jobs if job.symbol not in image.symbols]
    if len(absent) == len(jobs):
        raise RequestError(
            f"{image.path} holds none of the folder's functions, such as {absent[0]}"
        )
    if absent:
        report.notes.append(f"not in {image.path.name}: {', '.join(absent)}")
    return [job for job in jobs if job.symbol in image.symbols]


def _record_chain(manifest: Manifest, ring: Ring, report: Report) -> None:
    contracts = {name: entry.contract for name, entry in manifest.kernels.items()}
    if manifest.whole:
        report.extend(check_callers(manifest))
    else:
        record_chain(manifest, report)
        if contracts.keys() >= {"ntt", "basemul", "invntt"}:
            ntt, basemul, invntt = (contracts[name] for name in ("ntt", "basemul", "invntt"))
            if (factor := ntt.factor**2 * basemul.factor * invntt.factor % ring.q) != 1:
                report.notes.append(f"invntt(basemul(ntt(a), ntt(b))) is {factor} * a * b")
