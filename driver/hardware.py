"""`generate` and `scheme` for the target verilog: from options to files and their manifest."""

from __future__ import annotations

from nttgen.driver.options.base import Options
from nttgen.driver.options.commands import RequestOptions, SchemeOptions
from nttgen.driver.options.groups import RingGroup
from nttgen.driver.options.requests import build_ring, prefix_of, scheme_prefix
from nttgen.driver.output.outputs import Output
from nttgen.generator.errors import RequestError
from nttgen.generator.hardware.multiplier import REDUCTIONS
from nttgen.generator.hardware.newhope import newhope
from nttgen.generator.hardware.ring_cores import DEFAULT_LANES, ring_cores
from nttgen.generator.hardware.top import Hardware
from nttgen.generator.hardware_entry import VERILOG
from nttgen.generator.manifest import Manifest, SchemeEntry
from nttgen.generator.schemes.kem.parameters import KEMS
from nttgen.templates.hardware import companion_files, module_files
from nttgen.verify.hardware.packets import exchanges

_RING_OPTIONS = (*RingGroup.table, "lanes", "reduction")
_SCHEME_OPTIONS = ("prng",)


def plan_cores(options: RequestOptions) -> Hardware:
    _refuse_others(options, _RING_OPTIONS)
    if options.reduction not in REDUCTIONS:
        raise RequestError(
            f"--reduction {options.reduction} is for processors; in Verilog choose from "
            f"{', '.join(REDUCTIONS)}"
        )
    in_place = options.optimize == "size"
    if in_place and options.lanes not in (None, 1):
        raise RequestError(
            "--optimize size gives in-place cores, which take one coefficient a beat; drop it, "
            "or drop --lanes"
        )
    lanes = None if in_place else options.lanes or DEFAULT_LANES
    return ring_cores(build_ring(options), prefix_of(options), lanes, options.reduction)


def make_cores(options: RequestOptions) -> Output:
    return _output(plan_cores(options), options.command("generate"), None)


def make_newhope(name: str, options: SchemeOptions) -> Output:
    _refuse_others(options, _SCHEME_OPTIONS)
    if options.optimize == "stack":
        raise RequestError("Verilog has no stack; --optimize size gives the compact modules")
    trivium, prefix = options.prng == "trivium", scheme_prefix(name, options)
    hardware = newhope(name, prefix, options.optimize == "size", trivium)
    keypair, encaps, decaps = (hardware.tops[k].entry.name for k in ("keypair", "encaps", "decaps"))
    sizes = KEMS[name].pk_bytes, KEMS[name].sk_bytes, KEMS[name].ct_bytes
    extra = {"prng": options.prng} | ({"warning": hardware.warning} if hardware.warning else {})
    entry = SchemeEntry(name, keypair, encaps, decaps, *sizes, extra)
    return _output(hardware, options.command("scheme", name), entry)


def _refuse_others(options: Options, own: tuple[str, ...]) -> None:
    for key in options.changed():
        option = options.table[key]
        if option.shapes_output and key not in ("target", "optimize", "prefix", *own):
            raise RequestError(f"--{option.name} is for software; drop it for {VERILOG}")


def _output(hardware: Hardware, command: str, scheme: SchemeEntry | None) -> Output:
    prefix = hardware.library.prefix
    sources = module_files(hardware, command)
    manifest = Manifest(
        target=VERILOG,
        command=command,
        sources=tuple(sources),
        header=f"{prefix}.f",
        ring=hardware.ring,
        scheme=scheme,
        hardware=hardware.entry,
        extra={"reduction": hardware.reduction},
    )
    samples = {operation: exchanges(manifest, operation, 2) for operation in hardware.tops}
    return Output(prefix, manifest, sources | companion_files(hardware, manifest, samples))
