"""Runs an output once, to learn where its cycles go."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from nttgen.driver.output.outputs import Output
from nttgen.verify.checks.schemes.costs import Costs, kem_costs
from nttgen.verify.checks.schemes.party import Builder
from nttgen.verify.checks.signatures.costs import signature_costs
from nttgen.verify.emulator import Machine
from nttgen.verify.reference.schemes import reference_of
from nttgen.verify.reference.signatures import signature_reference
from nttgen.verify.toolchain import find_toolchain

PRIMITIVE_BYTES = 1024  # that a primitive alone takes in, and gives out


def run_workload(output: Output, operations: Sequence[str], quick: bool = False) -> Costs:
    """Each operation once, as `verify` measures it. If `quick`, signing is rejected only once."""
    manifest, tools = output.manifest, find_toolchain("zig", output.manifest.target)
    with output.staged() as folder:
        if not manifest.whole:
            return _total(_run_primitive(output, folder))
        level = "-Os" if manifest.whole.extra["optimize"] == "size" else "-O2"
        party = Builder(folder, manifest, folder).build(tools, level)
        if manifest.scheme:
            runs = kem_costs(party, reference_of(manifest.scheme))
        else:
            assert manifest.signature
            fewer = {"rejected": 1} if quick else {}
            runs = signature_costs(party, signature_reference(manifest.signature), **fewer)
    return _total([runs[name] for name in operations])


def _run_primitive(output: Output, folder: Path) -> list[Costs]:
    manifest, entry = output.manifest, output.manifest.extra["primitive"]
    elf = find_toolchain("zig", manifest.target).build_folder(folder, manifest, folder / "run.elf")
    machine = Machine(elf, manifest.target, manifest.platform.timing_of(manifest.target))
    size, stem = PRIMITIVE_BYTES, entry["stem"]
    state, given, out = (machine.place(bytes(size)) for _ in range(3))
    if entry["name"] == "keccak":
        runs = [machine.call(f"{entry['prefix']}_shake256", out, size, given, size)]
    else:
        runs = [machine.call(f"{stem}_init", state, given, given, 0)]
        runs.append(machine.call(f"{stem}_stream", state, out, size))
    return [Costs(run.cycles, run.stack_bytes, run.profile) for run in runs]


def _total(runs: Sequence[Costs]) -> Costs:
    profile = sum((Counter(run.profile) for run in runs), Counter[str]())
    return Costs(sum(run.cycles for run in runs), max(run.stack_bytes for run in runs), profile)
