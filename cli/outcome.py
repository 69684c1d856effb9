"""What a command found, and the cycle budget that can fail it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from nttgen.generator.manifest import Manifest
from nttgen.verify.report import Report
from nttgen.verify.toolchain import HOST


@dataclass(frozen=True)
class Outcome:
    folder: Path
    manifest: Manifest | None
    reports: dict[str, Report] = field(default_factory=dict)  # "verification", "proof", "budget"
    written: bool | None = None  # None: the command only reads
    notes: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return all(report.passed for report in self.reports.values())

    @property
    def figures(self) -> Mapping[str, Mapping[str, int]]:
        """The costs of each kernel or operation: as emulated, or else as the manifest has them."""
        if "verification" in self.reports:
            return self.reports["verification"].figures
        costs = ("cycles", "code_bytes", "table_bytes", "stack_bytes")
        kernels = self.manifest.kernels if self.manifest and self.written is not None else {}
        if self.manifest and self.manifest.target == HOST:  # it has no cycle model
            return {name: {"operations": kernel.cycles} for name, kernel in kernels.items()}
        return {name: {key: getattr(k, key) for key in costs} for name, k in kernels.items()}
