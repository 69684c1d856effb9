"""From checked options to the generator's `Ring`, `Platform` and `Request`."""

from __future__ import annotations

from dataclasses import fields
from fractions import Fraction
from typing import Any

from nttgen.driver.options.base import Options
from nttgen.driver.options.commands import RequestOptions, SchemeOptions
from nttgen.driver.options.groups import ContractGroup, PlatformGroup, RingGroup
from nttgen.driver.options.names import TARGETS, resolve
from nttgen.generator.composition import LAZY
from nttgen.generator.contract import DEFAULT_KERNELS, ON_REQUEST
from nttgen.generator.errors import RequestError
from nttgen.generator.hardware_entry import VERILOG
from nttgen.generator.platform import GENERIC, Platform
from nttgen.generator.presets import PRESETS
from nttgen.generator.request import Request, check_request
from nttgen.generator.ring import Ring, make_ring
from nttgen.generator.schemes.adapters import ADAPTED_PRODUCTS, LIBRARIES
from nttgen.generator.schemes.catalogue import SCHEMES
from nttgen.generator.schemes.primitives import PRIMITIVES
from nttgen.isa_models.cores import CORES

SCHEME_NAMES = (*SCHEMES, *PRIMITIVES)
_SPELLINGS = {
    **{scheme.title: name for name, scheme in SCHEMES.items()},
    "newhope-usenix": "newhope2016",
    "chacha": "chacha20",
    **dict.fromkeys(("keccak-f1600", "sha3", "shake", "fips202"), "keccak"),
}


def build_ring(options: RingGroup) -> Ring:
    n, q, kind, root, layers = options.n, options.q, options.ring, options.root, options.layers
    if options.preset is None:
        if n is None or q is None:
            raise RequestError(
                "name a ring: --preset NAME (`nttgen list` shows them), or both --n and --q, "
                "such as --n 256 --q 3329"
            )
        return make_ring(n, q, kind or "negacyclic", root, layers)

    preset = PRESETS[options.preset]
    for name, given, value in (("n", n, preset.n), ("q", q, preset.q), ("ring", kind, preset.kind)):
        if given not in (None, value):
            raise RequestError(
                f"the preset {options.preset} has {name} = {value}, not {given}; "
                f"drop --{name}, or give --n and --q in place of --preset"
            )
    if root is None and layers is None:
        return preset.ring()
    if root is None:
        # A power of the preset's root gives the preset's own transform, stopped early.
        order = make_ring(preset.n, preset.q, preset.kind, None, layers).root_order
        power, rest = divmod(preset.ring().root_order, order)
        root = None if rest else pow(preset.root, power, preset.q)
    return make_ring(preset.n, preset.q, preset.kind, root, layers)


def target_of(options: PlatformGroup) -> str:
    if options.target is None:
        raise RequestError(f"name a core with --target; choose from {', '.join(TARGETS)}")
    return options.target


def prefix_of(options: RequestOptions) -> str:
    options = _with_adapter_contract(options)
    ring = build_ring(options)
    return options.prefix or options.preset or f"ntt_{ring.n}_{ring.q}"


def build_platform(options: PlatformGroup) -> Platform:
    if target_of(options) == VERILOG:
        raise RequestError(f"this is for software, not {VERILOG}; choose a core")
    for key in sorted(options.changed().keys() & {"lanes", "prng"}):
        raise RequestError(f"--{key} is for {VERILOG}; drop it for {options.target}")
    for key in options.changed():
        targets = [name for name, core in CORES.items() if key in core.timing_options]
        if targets and options.target not in targets:
            raise RequestError(
                f"--{options.table[key].name} is for {', '.join(targets)}; "
                f"drop it for {options.target}"
            )
    if options.tune != GENERIC:
        targets = [name for name, core in CORES.items() if options.tune in core.tunings]
        if options.target not in targets:
            raise RequestError(
                f"--tune {options.tune} is for {', '.join(targets)}; drop it for {options.target}"
            )
        if "multiplier_latency" in options.changed():
            raise RequestError(
                f"--tune {options.tune} has its own multiplier; drop --multiplier-latency"
            )
    if options.wait_states and options.target in CORES and CORES[options.target].ports:
        raise RequestError(
            f"--wait-states is for cores that run from flash; drop it for {options.target}"
        )
    for key in ("registers", "reserve", "execute_only", "wait_states"):
        if key in options.changed() and options.target == "c":
            raise RequestError(
                f"--{options.table[key].name} is for assembly, and in C your compiler decides; "
                "drop it, or choose a core"
            )
    return Platform(**_values_for(Platform, options))


def build_request(options: RequestOptions) -> Request:
    prefix, options = prefix_of(options), _with_adapter_contract(options)
    ring = build_ring(options)
    values = _convention(options) | _values_for(Request, options)
    values |= {"ring": ring, "platform": build_platform(options), "prefix": prefix}
    values["any_order"] = options.contract == LAZY and not ("order" in values or options.backend)
    if values.get("order") == "rows":  # the one layout that transforms do not change
        values = {"input_order": "rows", "output_order": "rows"} | values
    if values.get("kernels") == ("bitrev",) and not ring.has_bit_reversal:
        raise RequestError(
            f"this ring has no bitrev, as its {ring.blocks} blocks are no power of two; "
            "ask for other --kernels"
        )
    kernels = values.get("kernels", DEFAULT_KERNELS)
    for name, example in zip(ON_REQUEST, ("3", "2^16"), strict=True):
        if name in kernels and name not in values:
            raise RequestError(f"the kernel {name} needs a number; --{name} {example} would work")
    values["kernels"] = tuple(dict.fromkeys((*kernels, *(k for k in ON_REQUEST if k in values))))
    for key, value in values.items():
        name = "--" + key.replace("_", "-")
        if isinstance(value, Fraction):
            values[key] = residue_of(name, value, ring.q)
    request = Request(**values)
    check_request(request)
    return request


def _values_for(record: type[Platform | Request], options: Options) -> dict[str, Any]:
    names = {field.name for field in fields(record)}
    return {key: value for key, value in options.changed().items() if key in names}


def _convention(options: RequestOptions) -> dict[str, Any]:
    if options.convention != "reference":
        return {}
    if options.preset is None:
        raise RequestError(
            "--convention reference needs a --preset; for your own ring, give --order, "
            "--input-order, --output-order and --product-factor"
        )
    reference = PRESETS[options.preset].reference
    return {
        "order": reference.order,
        "input_order": reference.input_order,
        "output_order": reference.output_order,
        "product_factor": Fraction(1, 1 << reference.product_factor_bits),
    }


def residue_of(name: str, factor: Fraction, q: int) -> int:
    if factor.numerator % q == 0 or factor.denominator % q == 0:
        raise RequestError(
            f"{name}: {factor} has no inverse modulo {q}; any number from 1 to {q - 1} would work"
        )
    return factor.numerator * pow(factor.denominator, -1, q) % q


def _with_adapter_contract(options: RequestOptions) -> RequestOptions:
    """The options with the ring and the contract that `--backend` stands for, if it is given."""
    if (name := options.backend) is None:
        return options
    library, changed = LIBRARIES[name], options.changed()
    for key, value in (options.changed(RingGroup) | options.changed(ContractGroup)).items():
        if value not in (library.preset, LAZY):
            option = options.table[key].name
            raise RequestError(f"--backend {name} fixes the ring and the contract; drop --{option}")
    kernels = changed.get("kernels", library.kernels)
    asked = {*kernels, *changed.keys() & ON_REQUEST}
    if not asked <= set(library.kernels) or len(set(kernels) & set(ADAPTED_PRODUCTS)) == 1:
        raise RequestError(
            f"--backend {name} takes some of the kernels {', '.join(library.kernels)}, with "
            "basemul and basemul_acc together or not at all"
        )
    return options.replace(
        preset=library.preset,
        prefix=options.prefix or f"nttgen_{library.preset}",  # the libraries use the bare name
        kernels=kernels,
        contract=LAZY,
        transformed_range=library.transformed,
        inverse_input_range=library.inverse_input,
        output_range=library.inverse_output,
        product_factor=Fraction(1, 1 << PRESETS[library.preset].reference.product_factor_bits),
    )


def resolve_scheme(name: str) -> str:
    for draft, standard in (("Kyber", "mlkem"), ("Dilithium", "mldsa")):
        if draft.lower() in name.lower():
            *first, last = (each for each in SCHEMES if each.startswith(standard))
            raise RequestError(
                f"{name} is not offered: {draft}'s bytes differ from those of its standard form; "
                f"{', '.join(first)} or {last} would work"
            )
    return resolve("scheme", name, SCHEME_NAMES, _SPELLINGS)


def scheme_prefix(name: str, options: SchemeOptions) -> str:
    return options.prefix or resolve_scheme(name) + "_trivium" * (options.prng == "trivium")
