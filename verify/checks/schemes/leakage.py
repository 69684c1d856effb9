"""Runs each operation on different secrets that reveal the same. Nothing else may differ."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Mapping, Sequence

from nttgen.verify.checks.abi import wiped
from nttgen.verify.checks.schemes.answers import difference
from nttgen.verify.checks.schemes.cases import flipped, make_case
from nttgen.verify.checks.schemes.harness import PUBLIC_SEED, SPONGE_STACK_BYTES, needs_sponge
from nttgen.verify.checks.schemes.party import Answer, CallError, Party
from nttgen.verify.reference.schemes import Reference
from nttgen.verify.report import Finding, Report
from nttgen.verify.toolchain import HOST

# A call, and what it should give, if that is known. An operation without secrets has only one.
Trial = tuple[Callable[[Party], Answer], dict[str, bytes] | None]


def kem_trials(reference: Reference) -> dict[str, list[Trial]]:
    """The public seed is held fixed, because rejection sampling branches on it."""
    cases = [make_case(reference, random.Random(n).randbytes, PUBLIC_SEED) for n in (11, 12)]
    one, other = cases
    altered = flipped(other.ct, 0)
    received = [
        (one.sk, one.ct, one.ss),
        (other.sk, altered, reference.decaps(other.sk, altered, PUBLIC_SEED)),
    ]

    def trial(operation: Callable[..., Answer], *arguments: bytes, **wanted: bytes) -> Trial:
        def call(party: Party) -> Answer:
            party.probe = PUBLIC_SEED
            return operation(party, *arguments)

        return call, wanted

    return {
        "keypair": [trial(Party.keypair, c.keypair_random, pk=c.pk, sk=c.sk) for c in cases],
        "encaps": [trial(Party.encaps, c.pk, c.encaps_random, ct=c.ct, ss=c.ss) for c in cases],
        "decaps": [trial(Party.decaps, sk, ct, ss=ss) for sk, ct, ss in received],
    }


def check_leakage(
    party: Party, operations: Mapping[str, Sequence[Trial]], build: str, optimized: bool = False
) -> Report:
    """`party` is a probed build in the emulator. If `optimized`, the stated stack binds it."""
    assert party.manifest.whole
    extra, report = party.manifest.whole.extra, Report()
    stated = extra.get("stack_bytes") if optimized else None
    bounds = stated if isinstance(stated, dict) else {}
    # Portable C cannot name the registers of the core that stands in for its own.
    clears = "wipes" in extra and party.manifest.target != HOST
    party.offset = 2
    for operation, trials in operations.items():
        try:
            findings = dict(_findings(party, trials, bounds.get(operation), clears))
        except CallError as error:
            findings = {"bytes": str(error)}
        for name, failure in findings.items():
            report.record(operation, f"{name} ({build})", failure)
    return report


def _findings(
    party: Party, trials: Sequence[Trial], stack_bytes: object, clears: bool
) -> Iterator[Finding]:
    first, *others = answers = [call(party) for call, _ in trials]
    assert first.run
    pairs = zip(answers, trials, strict=True)
    wrong = (difference(found, wanted) for found, (_, wanted) in pairs if wanted is not None)
    yield "bytes", next(filter(None, wrong), None)
    yield "no variable-time instruction", next(iter(first.run.variable_time), None)
    for second in others:
        assert second.run
        yield "equal traces", _parting(party, trials) if first.run.divergence(second.run) else None
        yield "wiped stack", _left_behind(first.residue, second.residue)
        if clears:
            yield "wiped registers", wiped([first.registers, second.registers])[1]
    if isinstance(stack_bytes, int):
        used = first.run.stack_bytes - SPONGE_STACK_BYTES * needs_sponge(party.manifest)
        deep = f"uses {used} bytes, but the manifest states {stack_bytes}"
        yield "stack", deep if used > stack_bytes else None


def _parting(party: Party, trials: Sequence[Trial]) -> str | None:
    """Whole traces take much memory, so they are kept only to name the place."""
    party.keep_trace = True
    try:
        first, second = (call(party).run for call, _ in trials)
    finally:
        party.keep_trace = False
    assert first and second
    return first.divergence(second)


def _left_behind(first: bytes, second: bytes) -> str | None:
    depths = [
        n for n, (x, y) in enumerate(zip(first[::-1], second[::-1], strict=False), 1) if x != y
    ]
    if not depths:
        return None
    return (
        f"{len(depths)} bytes that depend on the secrets stay in the stack, from {depths[0]} to "
        f"{depths[-1]} bytes deep"
    )
