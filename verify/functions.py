"""Proves each function that a manifest describes, on one image, and lists the others."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path, PurePath
from typing import NamedTuple

from nttgen.generator.manifest import Manifest
from nttgen.generator.platform import register_numbers
from nttgen.isa_models.cores import CORES
from nttgen.verify.bits.proof import Routine
from nttgen.verify.bits.specifications import KINDS
from nttgen.verify.bits.verdict import claims_of, record_routine
from nttgen.verify.checks.sources import wipe_header
from nttgen.verify.image import Image
from nttgen.verify.prover.call import SECONDS
from nttgen.verify.prover.kernel import Subject
from nttgen.verify.prover.memory import Rules
from nttgen.verify.prover.verdict import record_proof
from nttgen.verify.report import Progress, Report, silent
from nttgen.verify.worker import cores, started

# Work is counted in cycles of a kernel that takes as long to prove.
_WORTH_A_PROCESS = 25_000
_WORK_OF_A_ROUTINE, _WORK_OF_A_PERMUTATION = 2_000, 10_000
_CYCLES_A_SECOND = 1_000  # a tenth of what a slow machine proves

Proofs = dict[str, tuple[Report, list[str]]]  # by name: the report, and z3's lemmas


class Job(NamedTuple):
    name: str  # in the report
    symbol: str
    work: int
    seconds: float


def jobs_of(manifest: Manifest, seconds: int | None = None) -> list[Job]:
    """Raises `ManifestError` if a routine's parameters are wrong."""
    jobs = [
        Job(name, k.contract.symbol, k.cycles, seconds or SECONDS + k.cycles // _CYCLES_A_SECOND)
        for name, k in manifest.kernels.items()
    ]
    for symbol, entry in manifest.routines.items():
        if entry.kind in KINDS and claims_of(symbol, entry):
            name = symbol.removeprefix(f"{PurePath(manifest.header).stem}_")
            states = entry.parameters.get("ways", 1) if entry.kind == "keccak_permute" else 0
            work = states * _WORK_OF_A_PERMUTATION or _WORK_OF_A_ROUTINE
            taken = name in manifest.routines or name in manifest.kernels
            jobs.append(Job(symbol if taken else name, symbol, work, seconds or SECONDS))
    return jobs


def unproved_in(image: Image, folder: Path, manifest: Manifest, jobs: list[Job]) -> list[str]:
    """The image's other global functions, the files of C, and the header that wipes for them."""
    claimed = {job.symbol for job in jobs}
    others = sorted(name for name in image.entries if name not in claimed)
    wiping = [name for name in [wipe_header(manifest)] if (folder / name).is_file()]
    return others + [name for name in manifest.sources if name.endswith(".c")] + wiping


@contextmanager
def proving(
    image: Image, manifest: Manifest, jobs: list[Job], second_core: bool, progress: Progress
) -> Iterator[Callable[[], Proofs]]:
    """Starts another process on half of the work, if it may. The context's value does the rest."""
    own, others = halves(jobs) if second_core else (jobs, [])
    with started(_prove, image, manifest, others) if others else nullcontext(dict) as elsewhere:
        yield lambda: _prove(image, manifest, own, progress) | elsewhere()


def halves(jobs: list[Job]) -> tuple[list[Job], list[Job]]:
    """Two parts of about equal work; one if it is little."""
    if cores() == 1 or sum(job.work for job in jobs) < _WORTH_A_PROCESS:
        return jobs, []
    parts: tuple[list[Job], list[Job]] = [], []
    for job in sorted(jobs, key=lambda job: -job.work):
        min(parts, key=lambda part: sum(each.work for each in part)).append(job)
    return parts


def _prove(
    image: Image, manifest: Manifest, jobs: list[Job], progress: Progress = silent
) -> Proofs:
    core, platform, proofs = CORES[manifest.target], manifest.platform, {}
    rules = Rules(execute_only=platform.execute_only, shared=platform.pic, aligned_tables=True)
    reserved = register_numbers(core, platform.reserve)
    for name, symbol, _, seconds in jobs:
        progress(f"proving {name}")
        report, queries = proofs[name] = Report(), list[str]()
        if failure := None if image.is_linked else image.missing(symbol):
            report.record(name, "symbol", failure)
        elif manifest.ring and (kernel := manifest.kernels.get(name)):
            subject = Subject(
                image,
                core,
                manifest.ring.part(kernel.contract.length),
                kernel.contract,
                reserved=reserved,
                stack_bytes=kernel.stack_bytes,
                rules=rules,
                seconds=seconds,
            )
            record_proof(name, subject, report, queries)
        else:
            entry = manifest.routines[symbol]
            claims = claims_of(symbol, entry)
            routine = Routine(
                image, core, symbol, claims, reserved, entry.stack_bytes, rules, seconds
            )
            record_routine(name, routine, report)
    return proofs
