"""Library adapters: headers that plug kernels into mlkem-native and mldsa-native."""

from __future__ import annotations

from nttgen.generator.manifest import Manifest
from nttgen.generator.schemes.adapters import LIBRARIES, Adapter
from nttgen.templates.environment import banner, render
from nttgen.templates.header import is_x86


def render_adapter(adapter: Adapter, manifest: Manifest, prefix: str) -> dict[str, str]:
    name, namespace = adapter.name, LIBRARIES[adapter.name].namespace
    contracts = [kernel.contract for kernel in manifest.kernels.values()]
    templates = {f"{prefix}_backend.h": name}
    templates |= {f"{prefix}_{each}.h": each for each in ("fips202", "permutation")}
    return {
        file: render(
            f"native/{template}.h.j2",
            banner=banner(manifest.command),
            library=name,
            manifest=manifest,
            x86=is_x86(manifest.target),
            routines=adapter.routines,
            lengths=LIBRARIES[name].lengths,
            dots={each.terms: each.symbol for each in contracts if each.operation == "dot"},
            larger=adapter.larger,
            four_way=adapter.four_way,
            file=file,
            guard=file.upper().replace(".", "_"),
            prefix=prefix,
            ns=namespace,
            NS=namespace.upper(),
        )
        for file, template in templates.items()
    }
