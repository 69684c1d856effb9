"""Generated files with their manifest, before they have a folder."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from nttgen.driver.output.folder import write_files
from nttgen.driver.output.record import SEAL, seal_of
from nttgen.generator.ir.backend import Function
from nttgen.generator.ir.library import Kernel, Library
from nttgen.generator.json_object import Json
from nttgen.generator.manifest import (
    MANIFEST,
    KernelEntry,
    Manifest,
    RoutineEntry,
    SchemeEntry,
    manifest_text,
)
from nttgen.generator.platform import Platform
from nttgen.generator.schemes.build import CompiledScheme
from nttgen.generator.schemes.primitives import Primitive
from nttgen.generator.schemes.wiping import plan_wiping
from nttgen.isa_models.cores import CORES
from nttgen.templates.assembly import render_assembly
from nttgen.templates.environment import banner
from nttgen.templates.header import describe, describe_costs, prototype, render_header
from nttgen.templates.scheme import render_scheme
from nttgen.templates.symmetric import render_primitive
from nttgen.verify.toolchain import HOST


@dataclass(frozen=True)
class Output:
    """Generated files by name, and their manifest, still without `files` and `proof`."""

    prefix: str
    manifest: Manifest
    files: Mapping[str, str]

    @property
    def with_manifest(self) -> dict[str, str]:
        return {**self.files, MANIFEST: sealed_text(self.manifest)}

    @contextmanager
    def staged(self) -> Iterator[Path]:
        """A temporary folder that holds it all."""
        with TemporaryDirectory(prefix="nttgen-") as folder:
            write_files(Path(folder), self.with_manifest)
            yield Path(folder)


def sealed_text(manifest: Manifest) -> str:
    seal = seal_of(manifest_text(manifest))
    return manifest_text(replace(manifest, extra=manifest.extra | {SEAL: seal}))


def library_output(library: Library, command: str, routines: Sequence[Function] = ()) -> Output:
    """The source, header and manifest of compiled kernels, and of any routines beside them."""
    request = library.request
    prefix, target = request.prefix, request.platform.target
    source, header = f"{prefix}.{'c' if target == HOST else 'S'}", f"{prefix}.h"
    manifest = Manifest(
        target=target,
        command=command,
        sources=(source,),
        header=header,
        ring=request.ring,
        kernels={name: _kernel_entry(kernel) for name, kernel in library.kernels.items()},
        platform=request.platform.options,
        contract=library.contract,
        routines=_routines(routines),
    )
    files = {
        source: _render_source(library, manifest, routines),
        header: render_header(manifest, prefix),
    }
    return Output(prefix, manifest, files)


def scheme_output(built: CompiledScheme, command: str) -> Output:
    arithmetic = library_output(built.library, command)
    files = render_scheme(built, arithmetic.files, banner(command))
    manifest = replace(arithmetic.manifest, sources=_sources(files), header=f"{built.prefix}.h")
    hashing = (function for found in built.hashes for function in found.functions)
    coding = built.support.functions if manifest.target in CORES else []
    manifest = replace(manifest, routines=_routines([*hashing, *coding]))
    if isinstance(built.entry, SchemeEntry):
        manifest = replace(manifest, scheme=built.entry)
    else:
        manifest = replace(manifest, signature=built.entry)
    return Output(built.prefix, manifest, files)


def primitive_output(
    primitive: Primitive, platform: Platform, command: str, small: bool = False
) -> Output:
    wiping = replace(plan_wiping(platform, primitive.functions), small=small)
    files = render_primitive(primitive, platform, banner(command), wiping)
    manifest = Manifest(
        target=platform.target,
        command=command,
        sources=_sources(files),
        header=f"{primitive.stem}.h",
        platform=platform.options,
        extra={"primitive": primitive.entry},
        routines=_routines(primitive.functions),
    )
    return Output(primitive.prefix, manifest, files)


def _sources(files: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(name for name in files if not name.endswith(".h"))


def _routines(functions: Sequence[Function]) -> dict[str, RoutineEntry]:
    return {function.symbol: function.routine for function in functions if function.routine}


def _kernel_entry(kernel: Kernel) -> KernelEntry:
    cost = kernel.function.cost
    extra: Json = {"registers": cost.registers, "reductions": list(kernel.reductions)}
    if kernel.plan:
        extra |= {"plan": kernel.plan, "merge": list(kernel.merge)}
    return KernelEntry(
        kernel.contract, cost.cycles, cost.code_bytes, cost.table_bytes, cost.stack_bytes, extra
    )


def _render_source(library: Library, manifest: Manifest, routines: Sequence[Function]) -> str:
    ring, platform = library.request.ring, library.request.platform
    functions = [*(kernel.function for kernel in library.kernels.values()), *routines]
    comments = {
        entry.contract.symbol: [prototype(ring, entry.contract), *describe(ring, entry.contract)]
        + [describe_costs(entry)] * (platform.target != HOST)
        for entry in manifest.kernels.values()
    }
    if platform.target == HOST:
        from nttgen.templates.c import render_c

        return render_c(functions, manifest, banner=banner(manifest.command), comments=comments)
    return render_assembly(
        functions, platform, banner(manifest.command), comments, library.request.prefix
    )
