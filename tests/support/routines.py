"""Generated and hand-written routines, each alone in an image, for the bit-level prover."""

import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from nttgen.generator.coding.routine import compile_routines
from nttgen.generator.contract import Range
from nttgen.generator.manifest import read_manifest
from nttgen.generator.platform import Platform
from nttgen.generator.schemes.adapter_routines import mldsa_hooks
from nttgen.generator.schemes.kem.config import KemConfig
from nttgen.generator.schemes.kem.numbers import derive_numbers
from nttgen.generator.schemes.kem.routines import KemRoutines
from nttgen.generator.schemes.primitives import compile_primitive
from nttgen.generator.schemes.signature import numbers as signature_numbers
from nttgen.generator.schemes.signature.config import SignatureConfig
from nttgen.generator.schemes.signature.routines import signature_routines
from nttgen.isa_models.cores import CORES
from nttgen.targets.registry import target_for
from nttgen.templates.assembly import render_priced
from nttgen.verify.bits.proof import Routine
from nttgen.verify.bits.verdict import claims_of, record_routine
from nttgen.verify.objects import link_apart
from nttgen.verify.report import Report
from support.outputs import output, shared
from support.tools import toolchain


def scheme_routines(family, core, optimize):
    """For kernels that give anything below q. "NAME stack" has the streamed products too."""
    name, _, objective = family.partition(" ")
    if name == "mldsa-native":
        return {hook.name: hook.routine for hook in mldsa_hooks(core, 256, 8380417)}
    if name.startswith("mldsa"):
        config = SignatureConfig(name, optimize=objective or optimize)
        return signature_routines(config, signature_numbers.derive_numbers(config, core))
    config = KemConfig(name, optimize=objective or optimize)
    outputs = dict.fromkeys(
        ("ntt", "invntt", "basemul", "dot"), Range.within(config.scheme.ring.q - 1)
    )
    return KemRoutines(config, derive_numbers(config, core), outputs, 1234).all()


@shared
def generated(family, target, optimize="speed", only=""):
    """The source and the manifest's entry of each routine, by the end of its name.

    A scheme's handle at most 64 entries, and are left out unless `only` starts with their name.
    """
    core = target_for(platform := Platform(target))
    if family in ("keccak", "chacha20"):
        functions = compile_primitive(family, core, family, optimize).functions
    else:
        routines = {
            name: replace(each, count=64) if each.count == 256 and each.repeat is None else each
            for name, each in scheme_routines(family, core, optimize).items()
            if not only or only.startswith(name)
        }
        compiled = compile_routines(routines, core, "k", optimize).values()
        functions = [function for each in compiled for function in each.functions]
    return {
        each.symbol.partition("_")[2]: (
            each.symbol,
            render_priced([each], platform, ""),
            each.routine,
        )
        for each in functions
    }


@shared
def vector_routines(family):
    """As `generated`, cut out of a scheme's files for avx2."""
    folder, found = output("scheme", family, "--target", "avx2"), {}
    manifest = read_manifest(folder)
    for name in (name for name in manifest.sources if name.endswith(".S")):
        head, *functions = re.split(r"(?m)^(?=NTTGEN_FUNCTION\()", (folder / name).read_text())
        for text in functions:
            if entry := manifest.routines.get(symbol := re.match(r"\w+\((\w+)", text)[1]):
                found[symbol.partition("_")[2]] = symbol, head + text, entry
    return found


def generated_source(family, target, name, optimize="speed"):
    if target == "avx2":
        return vector_routines(family)[name]
    only = "" if family in ("keccak", "chacha20") else name
    return generated(family, target, optimize, only)[name]


def routine(target, source, claims, symbol="k"):
    tools = toolchain("zig", target)
    with TemporaryDirectory() as scratch:
        (path := Path(scratch, "k.S")).write_text(source)
        image = link_apart([tools.compile(path, path.with_suffix(".o"))], tools, Path(scratch, "k"))
    return Routine(image, CORES[target], symbol, claims)


def generated_routine(family, target, name, edit=str, optimize="speed"):
    symbol, source, entry = generated_source(family, target, name, optimize)
    made = routine(target, edit(source), claims_of(symbol, entry), symbol)
    return replace(made, stack_bytes=entry.stack_bytes)


def refusal(subject):
    """The failed check and what the report says of it; None if the routine is proved."""
    record_routine("k", subject, report := Report())
    return next((f"{check.name}: {check.detail}" for check in report.failures), None)
