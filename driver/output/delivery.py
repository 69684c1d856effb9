"""The last steps of every output: complete its files, check them, and put them in place."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from nttgen.driver.options.groups import DeliveryGroup
from nttgen.driver.outcome import Outcome
from nttgen.driver.output.extras import extra_files
from nttgen.driver.output.flash import with_flash
from nttgen.driver.output.folder import at_rest, check_destination, real
from nttgen.driver.output.outputs import Output
from nttgen.driver.output.record import content_of, digest
from nttgen.driver.output.update import Update, apply, is_marked
from nttgen.driver.verify import emulate_and_prove, proof_record, with_budget
from nttgen.generator.errors import RequestError
from nttgen.generator.hardware_entry import VERILOG
from nttgen.generator.manifest import MANIFEST
from nttgen.templates.integration import CMAKE_LISTS, build_files
from nttgen.verify.hardware.tools import require_tools
from nttgen.verify.report import Progress, silent
from nttgen.verify.toolchain import find_toolchain


@dataclass(frozen=True)
class Delivery:
    """A complete output on its way into a folder."""

    output: Output
    options: DeliveryGroup
    outcome: Outcome

    @property
    def update(self) -> Update:
        files, header = self.output.with_manifest, self.output.manifest.header
        return Update(self.outcome.folder, MANIFEST, files, header, self.options.force)


def default_folder(prefix: str, target: str) -> Path:
    return Path("out", f"{prefix}-{target}")


def destination(options: DeliveryGroup, prefix: str, target: str) -> Path:
    """The output folder, if it can be written and the checks' tools are there. Call this early."""
    folder = options.output or default_folder(prefix, target)
    check_destination(folder)
    if not options.no_check:
        require_checks(options.toolchain, target)
    return folder


def require_checks(toolchain: str, target: str) -> None:
    from nttgen.verify.emulator.machine import require_engine

    require_tools() if target == VERILOG else find_toolchain(toolchain, target)
    require_engine(target)


def complete(output: Output, options: DeliveryGroup, folder: Path) -> tuple[Output, list[str]]:
    """The output with its build files and their digests, as it would stand in the folder."""
    manifest, prefix = with_flash(output).manifest, output.prefix
    files = {**output.files, **({} if manifest.hardware else build_files(manifest, prefix))}
    files |= extra_files(options.extras, manifest, prefix, output.files)
    notes = (
        [warning] if (warning := manifest.scheme and manifest.scheme.extra.get("warning")) else []
    )
    lists = folder / CMAKE_LISTS
    with at_rest(folder):
        own_lists = lists.is_file() and not is_marked(content_of(lists))
    if CMAKE_LISTS in files and own_lists:
        del files[CMAKE_LISTS]
        notes.append(f"kept your {CMAKE_LISTS}; include {prefix}.cmake from it")
    digests = {name: digest(text.encode()) for name, text in sorted(files.items())}
    return Output(prefix, replace(manifest, files=digests), files), notes


def prepare(
    output: Output, options: DeliveryGroup, folder: Path, junit: Path | None = None
) -> Delivery:
    """Refuses a folder that holds something in the way."""
    output, notes = complete(output, options, folder)
    outcome = Outcome(folder, output.manifest, written=False, notes=tuple(notes))
    delivery = Delivery(output, options, outcome)
    delivery.update.check()
    if junit and real(junit) in {real(folder / name) for name in ("", *delivery.update.files)}:
        raise RequestError(f"--junit {junit} is a part of the output; name another file")
    return delivery


def check(delivery: Delivery, progress: Progress = silent) -> Delivery:
    """Test and prove the files in a scratch folder."""
    output, options, reports = delivery.output, delivery.options, {}
    if not options.no_check:
        with output.staged() as staging:
            reports = emulate_and_prove(staging, options.toolchain, progress)
    outcome = with_budget(replace(delivery.outcome, reports=reports), options)
    if outcome.passed:
        output = replace(output, manifest=replace(output.manifest, proof=proof_record(reports)))
    return Delivery(output, options, replace(outcome, manifest=output.manifest))


def publish(deliveries: Sequence[Delivery]) -> list[Outcome]:
    """Write all of them if all have passed, and otherwise none."""
    outcomes = [delivery.outcome for delivery in deliveries]
    if not all(outcome.passed for outcome in outcomes):
        return outcomes
    notes = apply([delivery.update for delivery in deliveries])
    return [
        replace(outcome, written=True, notes=(*outcome.notes, *more))
        for outcome, more in zip(outcomes, notes, strict=True)
    ]
