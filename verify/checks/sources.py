"""A folder's sources as they stand, and what every build of them must meet."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath

from nttgen.generator.errors import RequestError
from nttgen.generator.manifest import Manifest
from nttgen.verify.checks.preprocessor import hidden_lines
from nttgen.verify.image import Image
from nttgen.verify.objects import link_apart
from nttgen.verify.report import Finding
from nttgen.verify.toolchain import BASE, BuildError, Toolchain

_OTHER_BASE = BASE + 0x0123_4000
_MOST_BYTES = 1 << 25  # of a file


def refuse_huge(path: Path) -> None:
    if path.stat().st_size > _MOST_BYTES or not path.is_file():
        raise RequestError(f"{path} is no ordinary file of at most {_MOST_BYTES >> 20} MiB")


def sources_of(folder: Path, manifest: Manifest) -> list[Path]:
    """Raises `BuildError` if one is missing."""
    sources = [folder / name for name in manifest.sources]
    for source in sources:
        if not source.is_file():
            raise BuildError(f"{source} is missing")
    for path in (*sources, *filter(Path.is_file, folder.glob("*.h"))):
        refuse_huge(path)
    return sources


def without_c(sources: Sequence[Path]) -> list[Path]:
    return [source for source in sources if source.suffix != ".c"]


def wipe_header(manifest: Manifest) -> str:
    """The private header through whose inline assembly the C wipes the stack."""
    return f"{PurePath(manifest.header).stem}_wipe.h"


def kernel_sources(folder: Path, manifest: Manifest) -> list[Path]:
    """For a core. A scheme's C needs the platform's randombytes, and holds none of its kernels."""
    sources = sources_of(folder, manifest)
    return without_c(sources) if manifest.whole else sources


def build_apart(
    sources: Sequence[Path], folder: Path, tools: Toolchain, elf: Path
) -> tuple[Image, str]:
    """The image with its sections apart, and the digest of an ordinary link."""
    objects = tools.objects(sources, elf, [folder])
    for path in objects:
        refuse_huge(path)
    image = link_apart(objects, tools, elf)
    return image, Image(tools.link(objects, elf.with_name("packed.elf"))).digest


def build_findings(
    image: Image, folder: Path, manifest: Manifest, tools: Toolchain
) -> Iterator[Finding]:
    """Further builds are left beside the image's file."""
    writable = sum(len(segment.data) for segment in image.segments if segment.writable)
    yield "no writable data", f"holds {writable} bytes" if writable else None
    hidden = (hidden_lines(path, folder) for path in without_c(sources_of(folder, manifest)))
    yield "same in every build", next(filter(None, hidden), None)
    if manifest.whole:  # whose C calls every function of its assembly
        yield "symbol", next(filter(None, map(image.missing, image.entries)), None)
    if manifest.platform.pic:
        assembly, moved = without_c(sources_of(folder, manifest)), image.path.with_name("moved.elf")
        first, second = (
            Image(tools.build(assembly, moved, [folder], base=base)).digest
            for base in (BASE, _OTHER_BASE)
        )
        moves = "the assembly's bytes depend on the address at which they are linked"
        yield "position independence", None if first == second else moves
