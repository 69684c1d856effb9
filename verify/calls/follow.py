"""Runs each operation of a scheme with every proved function replaced by what is proved of it.

That shows, for all secrets, that each call gets what its function takes, that no secret steers
the C, and that the C only copies secret coefficients. Public data does steer it, along one path.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from nttgen.generator.manifest import Manifest, SchemeEntry, SignatureEntry
from nttgen.verify.bits.specifications import KINDS
from nttgen.verify.calls.build import build_c
from nttgen.verify.calls.interpreter import External, Interpreter
from nttgen.verify.calls.kernels import call_kernel
from nttgen.verify.calls.operands import Caller
from nttgen.verify.calls.platform import platform_functions
from nttgen.verify.calls.routines import HASHES, Specified
from nttgen.verify.calls.shadow import Fact, NotFollowedError, Shadow
from nttgen.verify.checks.claims import support_check
from nttgen.verify.checks.schemes.harness import needs_sponge
from nttgen.verify.checks.schemes.party import refuse_huge_sizes
from nttgen.verify.prover.call import SECONDS
from nttgen.verify.prover.failure import Deadline
from nttgen.verify.reference.signatures import signature_reference
from nttgen.verify.report import Report
from nttgen.verify.toolchain import BuildError

CHECK = "its calls"
OTHER_PATHS = "the ranges on the paths that other public data would take through the C"
_TWINS = {"bytes": "aligned", "aligned": "bytes"}
_MEMORY = 1 << 20
_SEED, _MESSAGE = 32, 59  # bytes


class _Part(NamedTuple):
    """Of a buffer that the user passes."""

    samples: bytes
    secret: bool = False


_Argument = int | Sequence[_Part]


def follow_calls(folder: Path, manifest: Manifest, seconds: int | None = None) -> Report:
    """Of a scheme all of whose functions are proved. `seconds` bounds each operation."""
    report = Report()
    routines = {s: Specified(s, e) for s, e in manifest.routines.items() if e.kind in KINDS}
    if not routines:  # release 0.1.0 named none
        report.unproved = ["the ranges that the manifest says that the C gives"]
        return report

    def externals(caller: Caller) -> dict[str, External]:
        assert manifest.ring
        functions = platform_functions(caller, not needs_sponge(manifest))
        for entry in manifest.kernels.values():
            contract = entry.contract
            functions[contract.symbol] = partial(call_kernel, caller, manifest.ring, contract)
        return functions | {s: partial(each.call, caller) for s, each in routines.items()}

    try:
        with TemporaryDirectory(prefix="nttgen-") as scratch:
            names = [*externals(Caller(Shadow(0))), *filter(None, [support_check(manifest)])]
            interpreter = Interpreter(build_c(folder, manifest, names, Path(scratch)))
    except BuildError as error:
        report.record("build", CHECK, f"not proved: the C cannot be followed: {error}")
        return report
    for operation, symbol, arguments in _operations(manifest):
        shadow = Shadow(_MEMORY)
        try:
            if symbol not in interpreter.image.symbols:
                raise NotFollowedError(f"the C defines no {symbol}")
            words = _load(interpreter, shadow, arguments)
            deadline = Deadline(seconds or SECONDS)
            status = interpreter.run(symbol, words, shadow, externals(Caller(shadow)), deadline)
            if status and operation != "verify":  # whose signature is made up
                raise NotFollowedError(f"{symbol} returns {status}, where it should succeed")
        except NotFollowedError as error:
            report.record(operation, CHECK, f"not proved: {error}")
            return report
        report.record(operation, CHECK, None)
    report.unproved = [*_unreached(interpreter, manifest), OTHER_PATHS]
    return report


def _load(interpreter: Interpreter, shadow: Shadow, arguments: Sequence[_Argument]) -> list[int]:
    """Lays out the image and the buffers, each at an odd address. Gives the arguments' values."""
    free, words = 0, []
    for segment in interpreter.image.segments:
        shadow.write(segment.address, segment.data, None)
        free = max(free, segment.end)
    for argument in arguments:
        free = free + 16 | 1
        words.append(argument if isinstance(argument, int) else free)
        for part in () if isinstance(argument, int) else argument:
            shadow.write(free, part.samples, Fact("the caller", part.secret))
            free += len(part.samples)
    return words


def _operations(manifest: Manifest) -> Iterator[tuple[str, str, Sequence[_Argument]]]:
    whole = manifest.whole
    assert whole
    refuse_huge_sizes(manifest)
    pk, sk = _public(whole.pk_bytes), _secret(whole.sk_bytes)
    yield "keypair", whole.keypair, (pk, sk)
    yield from _kem(whole) if isinstance(whole, SchemeEntry) else _signatures(whole)


def _kem(entry: SchemeEntry) -> Iterator[tuple[str, str, Sequence[_Argument]]]:
    ct, ss, sk = _public(entry.ct_bytes), _secret(_SEED), _secret(entry.sk_bytes)
    yield "encaps", entry.encaps, (ct, ss, _public(entry.pk_bytes))
    if (first := entry.sk_bytes - entry.pk_bytes - 2 * _SEED) > 0:  # it holds pk and its hash
        sk = _secret(first) + _public(entry.pk_bytes + _SEED) + _secret(_SEED)
    # No made-up key passes the check of that hash.
    yield "decaps", str(entry.extra.get("decaps_trusted", entry.decaps)), (ss, ct, sk)


def _signatures(entry: SignatureEntry) -> Iterator[tuple[str, str, Sequence[_Argument]]]:
    size, rest = entry.signature_bytes, (_public(_MESSAGE), _MESSAGE, 0, 0)
    sk = _public(_SEED) + _secret(entry.sk_bytes - _SEED) if entry.sk_bytes > _SEED else None
    yield "sign", entry.sign, (_public(size), 0, *rest, sk or _secret(_SEED))
    reference = signature_reference(entry)
    rows, each = reference.rows, reference.omega // reference.rows
    hints = bytes(range(rows * each)).ljust(reference.omega, b"\0")
    hints += bytes(each * (row + 1) for row in range(rows))
    signature = [_Part(hints.rjust(size, b"\0"))]
    yield "verify", entry.verify, (signature, size, *rest, _public(entry.pk_bytes))


def _public(size: int) -> list[_Part]:
    return [_Part(bytes(size))]


def _secret(size: int) -> list[_Part]:
    return [_Part(bytes(size), True)]


def _unreached(interpreter: Interpreter, manifest: Manifest) -> list[str]:
    """The calls on coefficients that no run made. An address picks one of a routine's two forms."""
    image, kernels = interpreter.image, {k.contract.symbol for k in manifest.kernels.values()}
    routines = {s for s, entry in manifest.routines.items() if not entry.kind.startswith(HASHES)}
    calls = [(at, name) for at, name in interpreter.calls() if name in kernels | routines]
    made = {(image.function_at(at), name) for at, name in calls if at in interpreter.reached}
    return [
        f"the ranges at the call of {name} in {image.locate(at)}"
        for at, name in calls
        if at not in interpreter.reached and (image.function_at(at), _twin(name)) not in made
    ]


def _twin(symbol: str) -> str:
    stem, _, form = symbol.rpartition("_")
    return f"{stem}_{_TWINS.get(form, '')}"
