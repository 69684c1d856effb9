"""z3, with a fixed amount of work for each question."""

from __future__ import annotations

from typing import Any

# In z3's own units of work rather than seconds, so that a busy machine gives the same answer.
WORK_LIMIT = 2_000_000
_CHEAPER_ON_BITS = 10  # a unit takes that much less time there


class UndecidedError(Exception):
    """z3 used up its work without an answer. Nothing is established."""


def find_model(*constraints: Any, work_limit: int = WORK_LIMIT) -> Any | None:
    """Values that meet the constraints (z3 terms or SMT-LIB text), or None if there are none."""
    import z3

    on_bits = any(isinstance(each, str) and "BitVec" in each for each in constraints)
    solver = z3.SolverFor("QF_BV") if on_bits else z3.SimpleSolver()
    work_limit *= _CHEAPER_ON_BITS if on_bits else 1
    solver.set(rlimit=work_limit)
    for constraint in constraints:
        if isinstance(constraint, str):
            solver.from_string(constraint)
        else:
            solver.add(constraint)
    answer = solver.check()
    if answer == z3.unknown:
        raise UndecidedError(f"z3 gave no answer within {work_limit} units of work")
    return solver.model() if answer == z3.sat else None
