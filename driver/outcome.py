"""What a command found."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from nttgen.generator.manifest import Manifest
from nttgen.verify.report import Report
from nttgen.verify.toolchain import HOST

_COSTS = ("cycles", "code_bytes", "table_bytes", "stack_bytes")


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
        """The costs of each kernel or operation: as emulated, and for new files as generated."""
        figures: dict[str, dict[str, int]] = {}
        if self.manifest and self.written is not None:
            for name, kernel in self.manifest.kernels.items():
                if self.manifest.target == HOST:  # it has no cycle model
                    figures[name] = {"operations": kernel.cycles}
                else:
                    figures[name] = {key: getattr(kernel, key) for key in _COSTS}
            for name, module in (
                self.manifest.hardware.modules.items() if self.manifest.hardware else ()
            ):
                figures[name] = {"interval": module.interval, "latency": module.latency}
            if flash := self.manifest.extra.get("flash"):
                sizes = {f"{name} alone": size for name, size in flash.get("alone", {}).items()}
                for name, size in ({"total": flash["bytes"]} | sizes).items():
                    figures[name] = {"flash_bytes": size}
        for name, measured in self.reports.get("verification", Report()).figures.items():
            figures[name] = figures.get(name, {}) | measured
        return figures
