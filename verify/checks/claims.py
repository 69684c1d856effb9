"""Whether the manifest, which is checked, says all that the headers promise to callers."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path, PurePath

from nttgen.generator.composition import CLOSED
from nttgen.generator.contract import PARAMETERS
from nttgen.generator.manifest import Manifest
from nttgen.isa_models.cores import CORES
from nttgen.isa_models.x86.forms import X86
from nttgen.verify.checks.headers.probe import compiled_fault
from nttgen.verify.checks.headers.promises import kernel_header, scheme_header
from nttgen.verify.checks.headers.text import prose_faults, unsteady_lines
from nttgen.verify.checks.preprocessor import Reader, names_in
from nttgen.verify.image import Image
from nttgen.verify.report import Finding
from nttgen.verify.toolchain import Toolchain


def claim_findings(
    folder: Path, manifest: Manifest, tools: Toolchain, image: Image | None
) -> Iterator[Finding]:
    """For a folder with kernels. `image` holds them, unless they are portable C."""
    prefix = PurePath(manifest.header).stem + "_poly" * bool(manifest.whole)
    headers = [kernel_header(manifest, prefix), *scheme_header(manifest)]
    if absent := [header.name for header in headers if not (folder / header.name).is_file()]:
        yield "header", f"{absent[0]} is missing"
        return
    readers = [Reader(folder, assembly=False) for _ in headers]
    texts = [list(r.lines(folder / h.name)) for r, h in zip(readers, headers, strict=True)]
    names = {name for line in texts[0] for name in names_in(line.text)}
    exported = {s.name for s in image.symbols.values() if s.is_global} if image else set()
    yield "manifest", next(_manifest_faults(folder, manifest, prefix, names, exported), None)
    if f"{prefix}_poly" not in names:
        del headers[0].types[f"{prefix}_poly"]
    if manifest.contract or f"{prefix.upper()}_CLOSED" in names:
        headers[0].macros[f"{prefix.upper()}_CLOSED"] = int(manifest.contract == CLOSED)
    faults = (
        *prose_faults(folder / headers[0].name, manifest),
        *(
            fault
            for each in zip(headers, readers, texts, strict=True)
            for fault in unsteady_lines(*each)
        ),
    )
    yield "header", next(iter(faults), None) or compiled_fault(folder, headers, tools)


def _manifest_faults(
    folder: Path, manifest: Manifest, prefix: str, declared: set[str], exported: set[str]
) -> Iterator[str]:
    assert manifest.ring
    owners: dict[str, str] = {}
    for name, entry in manifest.kernels.items():
        symbol, operation = entry.contract.symbol, entry.contract.operation
        if owners.setdefault(symbol, name) != name:
            yield f"{owners[symbol]} and {name} are both given {symbol}"
        for word in (name, symbol):
            if (meant := _operation_in(word)) not in (None, operation):
                yield f"{name} ({symbol}) is given the operation {operation}, not {meant}"
        if entry.contract.factor % manifest.ring.q == 0:
            yield f"{symbol} has the factor 0, which says nothing of its result"
    for symbol in sorted((declared | exported) - owners.keys()):
        named = symbol.startswith(f"{prefix}_") and _operation_in(symbol)
        if named or (
            symbol in declared and symbol in exported and symbol != support_check(manifest)
        ):
            yield f"it has no contract for {symbol}"
    stem = PurePath(manifest.header).stem
    for path in filter(Path.is_file, (folder / f"{stem}.mk", folder / f"{stem}.cmake")):
        with path.open(errors="replace") as file:
            text = re.sub("#.*", "", file.read(1 << 20))
        built = {name for name in re.findall(r"[\w.-]+\.[Ss]\b", text) if (folder / name).is_file()}
        for name in sorted(built - set(manifest.sources)):
            yield f"{path.name} builds {name}, which is not among its sources"


def support_check(manifest: Manifest) -> str | None:
    """The function that tells whether a processor can run the kernels, where there is one."""
    stem, core = PurePath(manifest.header).stem, CORES.get(manifest.target)
    return f"{stem}{'_poly' * bool(manifest.whole)}_supported" if core and core.isa is X86 else None


def _operation_in(name: str) -> str | None:
    return next((each for each in PARAMETERS if f"_{name}".endswith(f"_{each}")), None)
