"""Compiles a scheme's C for the interpreter, whatever its own target is."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path, PurePath

from nttgen.generator.manifest import Manifest
from nttgen.isa_models.riscv.cores import RV32
from nttgen.verify.calls.platform import DECLASSIFY
from nttgen.verify.checks.sources import refuse_huge, wipe_header
from nttgen.verify.image import Image
from nttgen.verify.toolchain import find_toolchain

BASE = 0x1000
# Each call in the source stays one call, and no two arrays of a frame share their memory.
_FLAGS = (
    "-w",
    "-fno-inline",
    "-fno-optimize-sibling-calls",
    "-Xclang",
    "-disable-lifetime-markers",
)
# In place of the header whose inline assembly wipes the stack.
_NO_WIPING = """\
#pragma once
#include <stddef.h>
#include <stdint.h>
typedef uintptr_t {prefix}_gauge;
#define {upper}_INLINE inline
#define {upper}_FRAMED
#define {upper}_SCRUBBED(call) do {{ {prefix}_gauge depth[1]; call; }} while (0)
#define {prefix}_mark(depth)
void {declassify}(const void *, size_t);
#define {upper}_DECLASSIFY {declassify}
"""


def build_c(folder: Path, manifest: Manifest, externals: Iterable[str], scratch: Path) -> Image:
    """Each of the `externals` is an empty function. Raises `BuildError`."""
    prefix, copies = PurePath(manifest.header).stem, scratch / "c"
    sources = [folder / name for name in manifest.sources if name.endswith(".c")]
    copies.mkdir()
    for path in (*sources, *filter(Path.is_file, folder.glob("*.h"))):
        refuse_huge(path)
        # The guards against a build for another core.
        (copies / path.name).write_bytes(re.sub(rb"(?m)^#error.*", b"", path.read_bytes()))
    wiping = _NO_WIPING.format(prefix=prefix, upper=prefix.upper(), declassify=DECLASSIFY)
    (copies / wipe_header(manifest)).write_text(wiping)
    (stubs := scratch / "externals.c").write_text("".join(f"void {s}() {{}}\n" for s in externals))
    tools, elf = find_toolchain("zig", RV32.name), scratch / "calls.elf"
    files = [*(copies / path.name for path in sources), stubs]
    objects = tools.objects(files, elf, [copies, folder], "-O1", _FLAGS, with_runtime=False)
    return Image(tools.link(objects, elf, base=BASE))
