"""`generate`: from options to a checked folder of kernels."""

from __future__ import annotations

from nttgen.delivery import Product, deliver, destination
from nttgen.generator.library import Kernel, Library
from nttgen.generator.manifest import Json, KernelEntry, Manifest, PlatformEntry
from nttgen.generator.request import Request
from nttgen.native_backends import backend_files, backend_requests
from nttgen.outcome import Outcome
from nttgen.requests import build_request
from nttgen.settings import Settings
from nttgen.templates.environment import banner
from nttgen.templates.header import describe, describe_costs, prototype, render_header
from nttgen.verify.report import Progress, silent
from nttgen.verify.toolchain import HOST
from nttgen.verify.worker import started


def generate(settings: Settings, progress: Progress = silent) -> Outcome:
    destination(settings, build_request(settings).prefix)
    return deliver(make_kernels(settings, progress), settings, progress)


def make_kernels(settings: Settings, progress: Progress = silent) -> Product:
    request = build_request(settings)
    progress("searching for plans")
    if settings.get("backend"):
        return _backend_product(settings["backend"], request, settings.command("generate"))
    return library_product(compile_request(request), settings.command("generate"))


def _backend_product(name: str, request: Request, command: str) -> Product:
    parts = map(compile_request, backend_requests(name, request))
    kernels = {operation: kernel for part in parts for operation, kernel in part.kernels.items()}
    product = library_product(Library(request, kernels), command)
    glue = backend_files(name, product.manifest, product.prefix)
    return Product(product.prefix, product.manifest, {**product.files, **glue})


def compile_request(request: Request) -> Library:
    from nttgen.generator.pipeline import compile_library, inverse_is_worth_a_core
    from nttgen.reduction_bounds import check_constants
    from nttgen.targets.registry import target_for

    request = check_constants(request)
    target = target_for(request.platform)
    if not inverse_is_worth_a_core(request):
        return compile_library(request, target)
    with started(_inverse_plan, request) as inverse_plan:
        return compile_library(request, target, inverse_plan)


def _inverse_plan(request: Request) -> str:
    from nttgen.generator.pipeline import plan_transform
    from nttgen.targets.registry import target_for

    return plan_transform(request, target_for(request.platform), "invntt")


def library_product(library: Library, command: str) -> Product:
    """The source, header and manifest of compiled kernels."""
    request = library.request
    prefix, target = request.prefix, request.platform.target
    source, header = f"{prefix}.{'c' if target == HOST else 'S'}", f"{prefix}.h"
    manifest = Manifest(
        target=target,
        command=command,
        sources=(source,),
        header=header,
        ring=request.ring,
        kernels={name: kernel_entry(kernel) for name, kernel in library.kernels.items()},
        platform=PlatformEntry.of(request.platform),
    )
    files = {source: _render_source(library, manifest), header: render_header(manifest, prefix)}
    return Product(prefix, manifest, files)


def kernel_entry(kernel: Kernel) -> KernelEntry:
    cost = kernel.function.cost
    extra: Json = {"registers": cost.registers}
    if kernel.plan:
        extra |= {"plan": kernel.plan, "merge": list(kernel.merge)}
    return KernelEntry(
        kernel.contract, cost.cycles, cost.code_bytes, cost.table_bytes, cost.stack_bytes, extra
    )


def _render_source(library: Library, manifest: Manifest) -> str:
    ring, platform = library.request.ring, library.request.platform
    functions = [kernel.function for kernel in library.kernels.values()]
    comments = {
        entry.contract.symbol: [prototype(ring, entry.contract), *describe(ring, entry.contract)]
        + [describe_costs(entry)] * (platform.target != HOST)
        for entry in manifest.kernels.values()
    }
    if platform.target == HOST:
        from nttgen.templates.c import render_c

        return render_c(functions, manifest, banner=banner(manifest.command), comments=comments)
    from nttgen.templates.assembly import render_assembly

    return render_assembly(functions, platform, banner=banner(manifest.command), comments=comments)
