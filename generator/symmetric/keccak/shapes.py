"""The shapes of the permutation that are worth compiling for a core, and their compilation."""

from __future__ import annotations

from functools import lru_cache

from nttgen.generator.ir.backend import Function
from nttgen.generator.ir.program import Limits, Program
from nttgen.generator.ir.target import Target
from nttgen.generator.symmetric.choice import best, front, knee
from nttgen.generator.symmetric.keccak.definition import ROUNDS
from nttgen.generator.symmetric.keccak.permutation import Permutation, Shape
from nttgen.generator.symmetric.keccak.recorded import recorded_schedules
from nttgen.generator.symmetric.keccak.schedule import Schedule


def permutations(target: Target, symbol: str) -> list[Function]:
    """Interchangeable permutations, fastest first. None is beaten in cycles, bytes and stack."""
    shapes = dict.fromkeys(shape for group in _shapes(target).values() for shape in group)
    found = [function for shape in shapes for function in _functions(target, symbol, shape)]
    plainest = Shape(1, fused=target.words.register_bytes == 4)  # fits in the fewest registers
    return front(found or _functions(target, symbol, plainest))


def chosen_permutation(
    target: Target, symbol: str, optimize: str, max_bytes: int | None
) -> Function:
    """The best within `max_bytes`. Without them, `speed` takes the knee."""
    groups = (_functions(target, symbol, shape) for shape in _shapes(target)[optimize])
    found = [best(group, optimize) for group in groups if group]
    if not found or (max_bytes is not None and best(found, optimize).cost.bytes > max_bytes):
        found = permutations(target, symbol)
    if max_bytes is None and optimize == "speed":
        return knee(found)
    return best(found, optimize, max_bytes)


def _shapes(target: Target) -> dict[str, list[Shape]]:
    """By the objective that they serve."""
    fitter, logic = target.backend.fitter(), target.logic
    assert logic is not None
    direct = fitter.has_direct
    if target.words.register_bytes == 8:
        two, four, most = (
            Shape(n, direct=direct, fused=False) for n in (2, 4, logic.rounds_a_loop)
        )
        fast = list(dict.fromkeys((most, four, two)))
        return {"speed": fast, "stack": [four], "size": [Shape(1, fused=False)]}
    if not fitter.slides:
        fast = [Shape(2, peeled, direct=direct) for peeled in (True, False)]
        return {"speed": fast, "stack": [Shape(2, in_place=True)], "size": [Shape(1)]}
    # With eight registers to compute in, open sums cost more moves than they save.
    sliding = Shape(1, direct=True, packed=True, fused=not logic.overwrites)
    smallest = [sliding._replace(staged=True), sliding]
    if logic.merges_stores:
        fast = [Shape(2, peeled=True, bursts=True, fused=False)]
        return {"speed": fast, "stack": [Shape(2, in_place=True)], "size": smallest}
    return {
        "speed": [Shape(rounds, peeled=True, direct=True, packed=True) for rounds in (2, 1)],
        "stack": [Shape(2, in_place=True, direct=True, packed=True)],
        "size": smallest,
    }


@lru_cache(maxsize=16)  # a bounded scheme asks for each shape several times
def _functions(target: Target, symbol: str, shape: Shape) -> list[Function]:
    fitter, logic, bits = target.backend.fitter(), target.logic, 8 * target.words.register_bytes
    assert logic is not None

    def build(limits: Limits) -> Program:
        def cycles(schedule: Schedule) -> int:
            trial = Permutation(logic, bits, schedule, shape._replace(rounds=min(shape.rounds, 2)))
            return fitter.loop_cycles(trial.loop_alone(), limits)

        schedule = min(recorded_schedules(64 // bits), key=cycles)
        return Permutation(logic, bits, schedule, shape).build()

    comment = f"{ROUNDS} rounds, {shape.rounds} an iteration"
    comment += ", with the first and the last outside the loop" * shape.peeled
    if shape.slides:
        comment += ". The state moves down the stack, a word a round"
    compile_ = fitter.direct if shape.direct else fitter.fitted
    found = compile_(symbol, comment, (1, shape.in_place, 1), build)
    return [function.stating("keccak_permute", interleaved=bits == 32) for function in found]
