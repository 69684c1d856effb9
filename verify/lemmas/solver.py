"""z3, with a fixed amount of work for each question."""

from __future__ import annotations

from typing import Any

# In z3's own units of work rather than seconds, so that a busy machine gives the same answer.
WORK_LIMIT = 2_000_000


class UndecidedError(Exception):
    """z3 used up its work without an answer. Nothing is established."""


def find_model(*constraints: Any, work_limit: int = WORK_LIMIT) -> Any | None:
    """Values that meet the constraints (z3 terms or SMT-LIB text), or None if there are none."""
    import z3

    solver = z3.SimpleSolver()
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
