"""One kernel's whole proof, by forms and by z3, as entries of a report."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from nttgen.verify.lemmas.sequences import decide, prove_lemmas
from nttgen.verify.prover.call import PROPERTIES
from nttgen.verify.prover.failure import Deadline, NotProvedError
from nttgen.verify.prover.kernel import Proof, Subject, prove_kernel
from nttgen.verify.prover.witness import find_witness
from nttgen.verify.report import Report


def record_proof(name: str, subject: Subject, report: Report, queries: list[str]) -> Proof:
    """Prove the subject into the report. `queries` gains z3's lemmas, in SMT-LIB."""
    deadline = Deadline(subject.seconds)
    with collector_paused():
        proof = prove_kernel(subject, decide, lemmas=True)
    if proof.failure:
        if proof.failure.check != "stack":  # a witness to that would say nothing of this failure
            subject = replace(subject, stack_bytes=None)
        if proof.factor is not None:  # so that no other fault is taken for a wrong factor
            contract = replace(subject.contract, factor=proof.factor)
            subject = replace(subject, contract=contract, any_factor=False)
        witness = find_witness(subject, proof.failure.suspect)
        verdict = f"wrong: {witness}\n" if witness else "not proved: "
        check = "result" if proof.failure.check == "factor" else proof.failure.check
        report.record(name, check, verdict + proof.explanation)
        return proof
    for check in (*PROPERTIES, "range", *["stack"] * (subject.stack_bytes is not None)):
        report.record(name, check, None)
    try:
        lemmas = prove_lemmas(proof.lemmas, subject.ring.q, deadline.check)
    except NotProvedError as error:
        report.record(name, error.check, f"not proved: z3's second opinion: {error}")
        return proof
    queries += lemmas.queries
    refused = (f"{subject.image.locate(lemma.address)}: {why}" for lemma, why in lemmas.failures)
    report.record(name, "reductions (z3)", next(refused, None))
    assert proof.output_range
    report.figures[name] = {
        "instructions": proof.instructions,
        "stack_bytes": proof.stack_bytes,
        "least_output": proof.output_range.lo,
        "greatest_output": proof.output_range.hi,
        "reduction_sequences": lemmas.proved,
        "decided_by_z3": proof.decided,
    }
    return proof


@contextmanager
def collector_paused() -> Iterator[None]:
    """A proof makes millions of small objects and next to no cycles, so scanning them is waste."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
            gc.collect(0)  # what the proof made; the generator's caches take far longer to scan
