"""Whether a folder keeps the bounds on flash and stack that it was generated for."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory

from nttgen.generator.manifest import Manifest
from nttgen.verify.footprint import Footprint
from nttgen.verify.report import Progress, Report
from nttgen.verify.toolchain import MissingToolError, Toolchain, find_toolchain

LEVELS = ("-Os", "-O2", "-O3")


def check_bounds(folder: Path, manifest: Manifest, tools: Toolchain, progress: Progress) -> Report:
    """Under one clang and one GCC, where they are installed. Raises `BuildError`."""
    assert manifest.bounds
    bounds, report = manifest.bounds, Report()
    for toolchain in (tools.name, "zig" if tools.name == "gnu" else "gnu"):
        compiler = "GCC" if toolchain == "gnu" else "clang"
        try:
            found = find_toolchain(toolchain, manifest.target)
        except MissingToolError:
            report.notes.append(f"the bounds were not checked under {compiler}: none is installed")
            continue
        for level in LEVELS:
            progress(f"measuring under {compiler} {level}")
            with TemporaryDirectory(prefix="nttgen-") as scratch:
                footprint = Footprint(folder, manifest, found, level, Path(scratch))
                flash = footprint.flash(bounds.calls)
            stack = footprint.frames(bounds.calls) + bounds.beneath_bytes
            report.figures[f"{compiler} {level}"] = {"flash_bytes": flash, "stack_bytes": stack}
            for name, taken, most in ("flash", flash, bounds.flash), ("stack", stack, bounds.stack):
                if most is not None:
                    excess = f"{taken:,} bytes exceed the bound of {most:,}"
                    check = f"{name} ({compiler} {level})"
                    report.record("bounds", check, excess if taken > most else None)
    return report
