"""z3's part in the proof of a kernel: confirming each reduction, and deciding the harder steps."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from random import Random

from nttgen.generator.contract import Range
from nttgen.isa_models.algebra import INTEGERS
from nttgen.verify.lemmas.encoding import UnsupportedError
from nttgen.verify.lemmas.family import Replay, families, parts
from nttgen.verify.lemmas.script import number
from nttgen.verify.lemmas.solver import UndecidedError, find_model
from nttgen.verify.prover.sequence import Claim, Lemma, Polynomial, Sequence, evaluate

# A family that needs more work than this is split. Only a sequence's last try gets the full limit.
_FAMILY_WORK = 150_000


@dataclass
class LemmaReport:
    proved: int = 0  # sequences
    failures: list[tuple[Lemma, str]] = field(default_factory=list)  # it stops at the first
    queries: list[str] = field(default_factory=list)  # those that z3 found unsatisfiable

    @property
    def smtlib(self) -> str:
        """A script for any solver, to which every answer must be `unsat`."""
        return "(set-logic QF_LIA)\n" + "".join(self.queries)


def prove_lemmas(lemmas: Iterable[Lemma], q: int) -> LemmaReport:
    report = LemmaReport()
    waiting = families(lemmas)[::-1]
    while waiting and not report.failures:
        family = waiting.pop()
        failure = _attempt(family, q, report, related=False)
        if failure:
            failure = _attempt(family, q, report, related=True)
        if failure is None:
            report.proved += len(family)
        elif len(family) > 1:
            waiting += parts(family)[::-1]
        else:
            report.failures.append((family[0], failure))
    return report


def _attempt(family: list[Lemma], q: int, report: LemmaReport, related: bool) -> str | None:
    """Why one query does not prove the whole family, if it does not."""
    try:
        replay = Replay([lemma.sequence for lemma in family], q, related)
        replay.require_congruence([lemma.claim.residue for lemma in family])
        replay.require_range([lemma.claim.bounds for lemma in family])
        text = replay.script.text()
        last_try = related and len(family) == 1
        model = find_model(text) if last_try else find_model(text, work_limit=_FAMILY_WORK)
    except (UnsupportedError, UndecidedError) as error:
        return f"not proved: {error}"
    if model is not None:
        values = {str(name): model[name] for name in model.decls()}
        inputs = [values.get(f"x{i}") for i in range(len(family[0].sequence.inputs))]
        return _refutation(family[0], [0 if x is None else x.as_long() for x in inputs], q)
    bounds = Range(*(f(x for lemma in family for x in lemma.claim.bounds) for f in (min, max)))
    report.queries.append(
        f"\n; {len(family)} sequences of one shape; the first ends at {family[0].address:#x}.\n"
        f"; Each result is congruent to its residue modulo {q} and in its range, within {bounds}.\n"
        f"(push 1)\n{text}(check-sat)\n(pop 1)\n"
    )
    return None


def _refutation(lemma: Lemma, inputs: list[int], q: int) -> str:
    result = lemma.sequence.replay(INTEGERS, inputs)[-1]
    bounds, residue = lemma.claim.bounds, evaluate(lemma.claim.residue, inputs) % q
    if bounds.lo <= result <= bounds.hi and result % q == residue:
        return f"not proved: z3 could not confirm the congruence and the range {bounds}"
    return (
        f"not proved: on the values {', '.join(map(str, inputs))} the sequence gives {result}, "
        f"not a number in {bounds} that is {residue} modulo {q}"
    )


@lru_cache(maxsize=4096)
def decide(sequence: Sequence, q: int, within: Range | None = None) -> Claim | None:
    """A residue that z3 proves for a sequence, with the given range or else the tightest."""
    try:
        for residue in _residue_guesses(sequence, q):
            replay = Replay([sequence], q, related=True)
            replay.require_congruence([residue])
            if within:
                replay.require_range([within])
            if find_model(replay.script.text()) is None:
                return Claim(within or _tightest(replay), residue)
    except (UnsupportedError, UndecidedError):
        pass
    return None


def _residue_guesses(sequence: Sequence, q: int) -> list[Polynomial]:
    """The result's terms in the inputs alone, then a linear fit to a few runs."""
    count = len(sequence.inputs)
    replay = Replay([sequence], q, related=True)
    terms = replay.over_inputs(replay.result.polynomial).terms.items()
    visible = tuple((m, c % q) for m, c in terms if c % q and max(m, default=-1) < count)

    def run(inputs: list[int]) -> int:
        return int(sequence.replay(INTEGERS, inputs)[-1])

    random = Random(0)
    point = [random.randint(lo, max(lo, hi - 1)) for lo, hi in sequence.inputs]
    moved = ([x + (i == j) for j, x in enumerate(point)] for i in range(count))
    slopes = tuple(((i,), (run(inputs) - run(point)) % q) for i, inputs in enumerate(moved))
    fit = (*slopes, ((), (run(point) - evaluate(slopes, point)) % q))
    guesses = dict.fromkeys([visible, tuple(term for term in fit if term[1])])
    return sorted(guesses, key=lambda guess: (evaluate(guess, point) - run(point)) % q != 0)


def _tightest(replay: Replay) -> Range:
    """Bisect for each end, once z3 has proved the script's steps."""
    script, result = replay.script, replay.result
    script.state_limits(result.polynomial)
    text = result.text
    lo, hi = script.limits(result.polynomial)

    def greatest_value(term: str, floor: int, ceiling: int) -> int:
        while floor < ceiling:
            middle = (floor + ceiling + 1) // 2
            if find_model(script.question(f"(>= {term} {number(middle)})")) is None:
                ceiling = middle - 1
            else:
                floor = middle
        return ceiling

    return Range(-greatest_value(f"(- {text})", -hi, -lo), greatest_value(text, lo, hi))
