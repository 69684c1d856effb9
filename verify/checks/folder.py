"""Builds the files of a folder, as they stand, and runs every check on them."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory

from nttgen.generator.manifest import Manifest, read_manifest
from nttgen.generator.ring import Ring
from nttgen.isa_models.timing import TIMINGS
from nttgen.verify.chaining import chain_failures
from nttgen.verify.checks.kernels import check_kernel, wrong_product
from nttgen.verify.checks.runners import EmulatedRunner, HostRunner, Runner
from nttgen.verify.emulator import Machine
from nttgen.verify.image import Image
from nttgen.verify.report import Progress, Report, silent
from nttgen.verify.toolchain import (
    BASE,
    HOST,
    TRAP_UNDEFINED,
    BuildError,
    Toolchain,
    find_toolchain,
)

_OTHER_BASE = BASE + 0x0123_4000


def verify_folder(folder: Path, toolchain: str = "zig", progress: Progress = silent) -> Report:
    """Raises `RequestError` for a bad manifest or a missing tool; all else is in the report."""
    manifest = read_manifest(folder)
    tools = find_toolchain(toolchain, manifest.target)
    report = Report()
    try:
        for name in manifest.sources:
            if not (folder / name).is_file():
                raise BuildError(f"{folder / name} is missing")
        if manifest.ring and manifest.kernels:
            progress("building")
            with TemporaryDirectory(prefix="nttgen-") as scratch:
                built = _build(folder, manifest, tools, Path(scratch), report)
                _check_kernels(manifest, manifest.ring, built, report, progress)
        if manifest.scheme:
            from nttgen.verify.schemes.checks import verify_scheme

            report.extend(verify_scheme(folder, manifest, tools, progress))
        elif not manifest.kernels:
            from nttgen.verify.primitives import verify_primitive

            report.extend(verify_primitive(folder, manifest, tools, progress))
    except BuildError as error:
        report.record("build", "assembles", str(error))
    return report


def _build(
    folder: Path, manifest: Manifest, tools: Toolchain, scratch: Path, report: Report
) -> Image | Path:
    """An image for the emulator, or the path of a library for the host."""
    sources = [folder / name for name in manifest.sources]
    if manifest.target == HOST:
        if manifest.scheme:  # the library would not load without the platform's randombytes
            sources.append(scratch / "no_randomness.c")
            sources[-1].write_text("int randombytes(void) { return 1; }\n")
        library = tools.build(sources, scratch / "kernels.so", [folder], flags=TRAP_UNDEFINED)
        report.record("build", "compiles", None)
        report.notes.append("C is tested on this host, not proved; its timing is not checked")
        return library

    if manifest.scheme:  # its C needs the platform's randombytes, and is checked as a whole
        sources = [source for source in sources if source.suffix != ".c"]
    image = Image(tools.build(sources, scratch / "kernels.elf", [folder]))
    report.digest = image.digest
    report.record("build", "assembles", None)
    writable = sum(len(segment.data) for segment in image.segments if segment.writable)
    report.record("build", "no writable data", f"holds {writable} bytes" if writable else None)
    if manifest.platform.pic:
        moved = Image(tools.build(sources, scratch / "moved.elf", [folder], base=_OTHER_BASE))
        fixed = moved.digest != image.digest
        failure = "the bytes depend on the address at which they are linked" if fixed else None
        report.record("build", "position independence", failure)
    return image


def _check_kernels(
    manifest: Manifest, ring: Ring, built: Image | Path, report: Report, progress: Progress
) -> None:
    platform = manifest.platform
    runner: Runner
    if isinstance(built, Image):
        timing = TIMINGS[manifest.target].with_options(
            platform.slow_multiplier, platform.multiplier_latency, platform.wait_states
        )
        runner = EmulatedRunner(Machine(built, manifest.target, timing), ring)
    else:
        runner = HostRunner(built, ring)

    contracts = {}
    for name, entry in manifest.kernels.items():
        progress(name)
        symbol = entry.contract.symbol
        if isinstance(built, Image) and not any(
            found.name == symbol and found.is_global for found in built.symbols.values()
        ):
            report.record(name, "symbol", f"the sources define no global {symbol}")
            continue
        report.extend(check_kernel(name, entry, ring, platform, runner))
        contracts[name] = entry.contract

    # A scheme's kernels are cut to their callers' ranges, and need not chain by themselves.
    if not manifest.scheme and len(contracts) > 1:
        report.record("chain", "contracts", next(chain_failures(contracts), None))
        if contracts.keys() >= {"ntt", "basemul", "invntt"}:
            progress("chain")
            report.record("chain", "product", wrong_product(ring, contracts, runner))
