"""What an exploration found, of kernels, of a whole scheme or of Verilog; and its JSON and CSV."""

from __future__ import annotations

import csv
import io
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import ClassVar, Generic, Self, TypeVar

from nttgen.generator.ir.code import CATEGORIES
from nttgen.generator.json_object import Json
from nttgen.generator.ring import Ring

PROVED, UNCHECKED, FAILED = "tested and proved", "not checked", "failed"


@dataclass(frozen=True)
class Row:
    """One thing that nttgen can make, with its figures."""

    VERB: ClassVar[str] = "generate"  # the command that makes it
    HEADINGS: ClassVar[Mapping[str, str]]  # of its figures, by their fields
    UNRANKED: ClassVar[tuple[str, ...]] = ()  # figures that the front leaves out

    target: str
    options: tuple[str, ...]  # for that command, beside the subject and the target
    cycles: int
    ring_options: tuple[str, ...] = field(default=(), kw_only=True)
    pareto: bool = field(default=False, kw_only=True)  # no row for this target beats it
    status: str = field(default=UNCHECKED, kw_only=True)
    failures: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def figures(self) -> tuple[float, ...]:
        return tuple(getattr(self, name) for name in self.HEADINGS)

    @property
    def words(self) -> tuple[str, ...]:
        """All the options that give this row."""
        return (*self.ring_options, "--target", self.target, *self.options)

    @property
    def command(self) -> str:
        return shlex.join(["nttgen", self.VERB, *self.words])

    def beats(self, other: Self) -> bool:
        """Whether it is as good in every figure, and better in one."""
        names = [name for name in self.HEADINGS if name not in self.UNRANKED]
        pairs = [(getattr(self, name), getattr(other, name)) for name in names]
        no_worse = self.target == other.target and all(x <= y for x, y in pairs)
        return no_worse and any(x < y for x, y in pairs)

    def as_cells(self) -> Json:
        """For the CSV."""
        names = ("target", *self.HEADINGS, "pareto", "status", "command")
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True)
class Plan(Row):
    """Of a kernel."""

    HEADINGS: ClassVar = {
        "cycles": "cycles (modelled)",
        "bytes": "bytes",
        "stack_bytes": "stack",
        "registers": "registers",
    }

    bytes: int  # of code and tables
    stack_bytes: int
    registers: int  # general registers written
    merge: str  # empty for basemul
    categories: Mapping[str, int]  # where the cycles go
    bounds: tuple[int, ...]  # the largest size of a value, on entry and after each layer

    def as_cells(self) -> Json:
        names = ("target", *self.HEADINGS, "merge", "pareto", "status")
        shares = {f"{name}_cycles": self.categories.get(name, 0) for name in CATEGORIES}
        return {name: getattr(self, name) for name in names} | shares | {"command": self.command}


@dataclass(frozen=True)
class SchemePlan(Row):
    """Of a whole scheme. Its cycles are those of each operation once."""

    VERB: ClassVar = "scheme"
    HEADINGS: ClassVar = {"cycles": "cycles (modelled)", "bytes": "flash", "stack_bytes": "stack"}

    bytes: int  # of assembly, tables and compiled C
    stack_bytes: int
    scheme: str

    @property
    def command(self) -> str:
        return shlex.join(["nttgen", self.VERB, self.scheme, *self.words])


@dataclass(frozen=True)
class Core(Row):
    """In Verilog. Its cycles run from one result to the next."""

    HEADINGS: ClassVar = {
        "cycles": "cycles",
        "latency": "latency",
        "luts": "LUTs (Yosys)",
        "ffs": "flip-flops",
        "dsps": "DSPs",
        "brams": "block RAMs",
    }
    UNRANKED: ClassVar = ("latency", "ffs")

    latency: int
    luts: int
    ffs: int
    dsps: int
    brams: float


@dataclass(frozen=True)
class Impossible:
    target: str
    options: tuple[str, ...]
    reason: str


@dataclass(frozen=True)
class Cell:
    """The fastest plan with one merge and one register budget, or why there is none."""

    target: str
    merge: str
    budget: int
    cycles: int | None
    reason: str = ""


R = TypeVar("R", bound=Row)


@dataclass(frozen=True)
class Exploration(Generic[R]):
    """Of one `kernel` of a `ring`, or of a `scheme`."""

    folder: Path
    command: str
    targets: tuple[str, ...]
    ring: Ring | None = None
    kernel: str | None = None
    scheme: str | None = None
    plans: Sequence[R] = ()  # by target, fastest first
    impossible: Sequence[Impossible] = ()
    cells: Sequence[Cell] = field(default=(), repr=False)
    method: Json = field(default_factory=dict)  # what the figures rest on
    ideal_timing: bool = True  # so the peers' cycles are comparable
    interrupted: bool = False

    @property
    def front(self) -> list[R]:
        return [plan for plan in self.plans if plan.pareto]

    @property
    def proved(self) -> int:
        return sum(plan.status == PROVED for plan in self.plans)

    @property
    def passed(self) -> bool:
        return all(plan.status != FAILED for plan in self.plans)

    def as_json(self) -> Json:
        subject: Json = {"scheme": self.scheme}
        if ring := self.ring:
            subject = {"ring": asdict(ring) | {"layers": ring.layers}, "kernel": self.kernel}
        return {
            "format": 1,
            "command": self.command,
            **subject,
            "targets": self.targets,
            **self.method,
            "passed": self.passed,
            "interrupted": self.interrupted,
            "plans": [asdict(plan) for plan in self.plans],
            "impossible": [asdict(each) for each in self.impossible],
        }

    def as_csv(self) -> str:
        text, rows = io.StringIO(), [plan.as_cells() for plan in self.plans]
        writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue()
