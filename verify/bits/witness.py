"""Looks for an input on which a routine that was not proved goes wrong in the emulator."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from random import Random

from nttgen.generator.platform import PlatformOptions
from nttgen.isa_models.algebra import INTEGERS, Value
from nttgen.verify.bits.claim import RETURNED, Accepted, Buffer, Claim, Congruent
from nttgen.verify.bits.decide import Inputs
from nttgen.verify.bits.domain import BitDomain
from nttgen.verify.bits.proof import MOST_INSTRUCTIONS, Routine
from nttgen.verify.checks.abi import abi_findings
from nttgen.verify.emulator import Fault, Machine, Run
from nttgen.verify.prover.memory import STACK_BYTES


def find_witness(routine: Routine, claim: Claim, suspect: Inputs, tries: int = 2) -> str | None:
    """What the emulator shows on random inputs, of which the first keeps to `suspect`."""
    try:
        machine, runs = Machine(routine.image, routine.core.name), list[Run]()
    except ValueError:  # the emulator is missing, or has no room for the image
        return None
    for seed in range(tries):
        inputs = _drawn(claim, seed, {} if seed else suspect)
        results = claim.results(**inputs)
        try:
            run, faults = _trial(machine, routine.symbol, claim, inputs, results)
        except Fault as fault:
            return f"in the emulator, {fault}"
        if faults:
            which = "the prover's counterexample" if suspect and not seed else f"random {seed}"
            return f"on the input '{which}', {faults[0]}"
        if not (runs and any(isinstance(each, Accepted) for each in results.values())):
            runs.append(run)
    platform = PlatformOptions(reserve=tuple(map(routine.core.isa.register_name, routine.reserved)))
    stack_bytes = STACK_BYTES if routine.stack_bytes is None else routine.stack_bytes
    failures = (failure for _, failure in abi_findings(runs, platform, stack_bytes) if failure)
    return next((f"in the emulator, {failure}" for failure in failures), None)


def _drawn(claim: Claim, seed: int, fixed: Inputs) -> dict[str, Value]:
    """Later tries take turns at being mostly zeros, as a check fails on nearly all other inputs."""
    random, share = Random(seed), 1 / 64 if seed > 1 and seed % 2 else 1

    def choose(name: str, index: int, lo: int, hi: int) -> int:
        value = random.randint(lo, hi) if random.random() < share else min(max(lo, 0), hi)
        return fixed.get((name, index), value)

    return claim.inputs(choose)


def _trial(
    machine: Machine,
    symbol: str,
    claim: Claim,
    inputs: Mapping[str, Value],
    results: Mapping[str, Value],
) -> tuple[Run, list[str]]:
    domain, order, addresses = BitDomain(), machine.byteorder, {}
    machine.release()
    for name, buffer in claim.buffers.items():
        size = buffer.word_bytes
        words = buffer.words(domain, inputs.get(name, ()))
        data = b"".join((word % 256**size).to_bytes(size, order) for word in words)
        least_aligned = max(size, buffer.alignment) % 8
        addresses[name] = machine.place(
            data or Random(0).randbytes(buffer.size), name in results, least_aligned
        )
    values = {name: INTEGERS.signed(x, 32) for name, x in inputs.items() if name not in addresses}
    values |= addresses
    arguments = (x if isinstance(x, int) else values[x.name] for x in claim.arguments)
    run = machine.call(symbol, *arguments, limit=MOST_INSTRUCTIONS)

    def fields(buffer: Buffer) -> Sequence[int]:
        data, size = machine.read(addresses[buffer.name], buffer.size), buffer.word_bytes
        words = [int.from_bytes(data[at : at + size], order) for at in range(0, len(data), size)]
        return buffer.fields(domain, words)

    faults: list[str] = []
    for name, wanted in results.items():
        if name == RETURNED:
            faults += _faults("what it returns", [run.value], wanted, 32)
            continue
        buffer = claim.buffers[name]
        if isinstance(wanted, Accepted):
            wanted = [value for kept, value in wanted.candidates if kept]
            if run.value != addresses[name] + buffer.word_bytes * len(wanted):
                faults.append(f"it does not return the end of the {len(wanted)} that are accepted")
        faults += _faults(name + "[{}]", fields(buffer), wanted, buffer.bits)
    return run, faults


def _faults(what: str, found: Sequence[int], wanted: Sequence[Value], bits: int) -> Iterator[str]:
    for index, (word, right) in enumerate(zip(found, wanted, strict=False)):
        if isinstance(right, Congruent):
            value, modulus, within = right
            number = INTEGERS.signed(word, bits) if within.lo < 0 else word
            if (number - value) % modulus or not within.lo <= number <= within.hi:
                wish = f"{value % modulus} modulo {modulus} in {within}"
                yield f"{what.format(index)} is {number}, not {wish}"
        elif (word - right) % 2**bits:
            yield f"{what.format(index)} is {word % 2**bits:#x}, not {right % 2**bits:#x}"
