"""What every exploration does: calls that Ctrl-C may cut short, then the front and the files."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nttgen.driver.explore.results import FAILED, PROVED, Exploration, R
from nttgen.driver.options.commands import ExploreOptions
from nttgen.driver.options.names import TARGETS
from nttgen.driver.output.record import SEAL, digest, seal_of
from nttgen.driver.output.update import Update, apply
from nttgen.verify import worker
from nttgen.verify.report import Progress, Report

_TABLE, _PAGE, _RECORD = _FILES = "explore.csv", "explore.html", "explore.json"


@dataclass(frozen=True)
class Steps:
    options: ExploreOptions
    progress: Progress

    def folder(self, *default: str) -> Path:
        """Refuses, before any long work, a folder with something in the way and a missing tool."""
        from nttgen.driver.output.delivery import require_checks

        options = self.options
        folder = options.output or Path("out", "-".join(default))
        Update(folder, _RECORD, dict.fromkeys(_FILES, ""), force=options.force).check()
        for target in () if options.no_check else options.target:
            require_checks(options.toolchain, target)
        return folder

    def run(self, calls: Sequence[worker.Call], step: str) -> Mapping[int, Any]:
        """Results by the calls' numbers, in order. Some are missing after Ctrl-C."""
        results: dict[int, Any] = {}

        def done(number: int, result: Any) -> None:
            results[number] = result
            self.progress(f"{step}: {len(results)}/{len(calls)}")

        try:
            self.progress(step)
            worker.run_all(calls, self.options.jobs or worker.cores(), done)
        except KeyboardInterrupt:
            pass
        return dict(sorted(results.items()))

    def finish(
        self,
        found: Exploration[R],
        check: Callable[[R], worker.Call],
        render: Callable[[Exploration[R]], str],
    ) -> Exploration[R]:
        """Mark the front, check it and write the files. A check's call gives its failures."""
        if not found.plans:
            raise KeyboardInterrupt
        order = list(TARGETS)
        plans = sorted(found.plans, key=lambda plan: (order.index(plan.target), plan.figures))
        plans = [replace(x, pareto=not any(other.beats(x) for other in plans)) for x in plans]
        if not self.options.no_check and not found.interrupted:
            places = [place for place, plan in enumerate(plans) if plan.pareto]
            results = self.run([check(plans[place]) for place in places], "checking the front")
            for number, failures in results.items():
                verdict = {"status": FAILED if failures else PROVED, "failures": tuple(failures)}
                plans[places[number]] = replace(plans[places[number]], **verdict)  # type: ignore[arg-type]
            found = replace(found, interrupted=len(results) < len(places))
        found = replace(found, plans=plans)

        self.progress("writing the report")
        files = {_TABLE: found.as_csv(), _PAGE: render(found)}
        record = found.as_json() | {
            "files": {n: digest(text.encode()) for n, text in files.items()}
        }
        files[_RECORD] = json.dumps(record | {SEAL: seal_of(json.dumps(record))}, indent=2) + "\n"
        apply([Update(found.folder, _RECORD, files, force=self.options.force)])
        return found


def failures_of(reports: Iterable[Report]) -> list[str]:
    return [f"{x.subject}: {x.name}: {x.detail}" for each in reports for x in each.failures]
