"""The flash that an output with C takes, under the compiler that pip installs with nttgen."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from nttgen.driver.output.outputs import Output
from nttgen.generator.errors import RequestError
from nttgen.generator.json_object import Json
from nttgen.isa_models.cores import CORES
from nttgen.verify.footprint import Footprint
from nttgen.verify.toolchain import BuildError, MissingToolError, find_toolchain

_LEVEL = "-Os"  # at which clang's C comes closest to GCC's at any level
COMPILER = f"the clang of ziglang 0.17.1 at {_LEVEL}"  # as pyproject.toml pins it


@contextmanager
def measured(output: Output) -> Iterator[Footprint]:
    """Whatever `--toolchain` says, so that the same request gives the same bytes everywhere."""
    try:
        tools = find_toolchain("zig", output.manifest.target)
    except MissingToolError:
        raise MissingToolError(
            "a scheme's flash is measured with the ziglang package, which was not found; "
            "installing nttgen again with pip would work"
        ) from None
    with output.staged() as folder:
        try:
            yield Footprint(folder, output.manifest, tools, _LEVEL, folder)
        except BuildError as error:
            raise RequestError(f"the sources do not build, so they have no size: {error}") from None


def with_flash(output: Output) -> Output:
    """With the manifest's `flash`, if it is a scheme or a primitive for a core."""
    manifest = output.manifest
    if manifest.target not in CORES or not (manifest.whole or "primitive" in manifest.extra):
        return output
    roots = manifest.bounds.calls if manifest.bounds else ()
    with measured(output) as footprint:
        flash: Json = {
            "bytes": footprint.flash(roots),
            "compiler": COMPILER,
        }
        if manifest.whole:
            operations = manifest.whole.extra["stack_bytes"]
            symbols = {name: getattr(manifest.whole, name) for name in operations}
            flash["alone"] = {name: footprint.flash([each]) for name, each in symbols.items()}
    return replace(output, manifest=replace(manifest, extra=manifest.extra | {"flash": flash}))
