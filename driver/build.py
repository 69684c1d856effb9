"""`build`: makes every output of a project file, or finds those that are out of date."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from nttgen.driver.generate import make_kernels
from nttgen.driver.options.commands import BuildOptions, GenerateOptions
from nttgen.driver.options.groups import DeliveryGroup
from nttgen.driver.options.project import PROJECT_FILE, Entry, located, read_project
from nttgen.driver.options.requests import build_request, prefix_of, scheme_prefix, target_of
from nttgen.driver.options.schemes import build_scheme_request
from nttgen.driver.outcome import Outcome
from nttgen.driver.output.delivery import (
    check,
    complete,
    default_folder,
    destination,
    prepare,
    publish,
)
from nttgen.driver.output.folder import real
from nttgen.driver.output.outputs import Output, sealed_text
from nttgen.driver.output.record import content_of, digest, read_record
from nttgen.driver.scheme import make_scheme
from nttgen.generator.errors import RequestError
from nttgen.generator.hardware_entry import VERILOG
from nttgen.generator.manifest import MANIFEST, ManifestError, read_manifest
from nttgen.verify.report import Progress, Report, silent


def build(
    path: Path, options: BuildOptions, progress: Progress = silent, junit: Path | None = None
) -> list[Outcome]:
    """Every output is generated and checked before the first is written."""
    path = path / PROJECT_FILE if path.is_dir() else path
    entries = read_project(path)
    # Whatever can be refused at once does not wait its turn.
    folders: list[Path] = []
    for entry in entries:
        with located(entry.place):
            folder = _destination(entry, path.parent, options)
            if real(folder) in map(real, folders):
                raise RequestError(f"{folder} is already another entry's output; give each its own")
            folders.append(folder)

    comparisons, deliveries = [], []
    for entry, folder in zip(entries, folders, strict=True):
        with located(entry.place):
            output, wanted = _make(entry, _labelled(entry, progress)), _options(entry, options)
            if options.check:
                comparisons.append(_compare(output, wanted, folder))
            else:
                deliveries.append(prepare(output, wanted, folder, junit))
    if options.check:
        return comparisons

    checked = []
    for entry, delivery in zip(entries, deliveries, strict=True):
        with located(entry.place):
            checked.append(check(delivery, _labelled(entry, progress)))
    return publish(checked)


def _options(entry: Entry, options: BuildOptions) -> DeliveryGroup:
    shared = ("force", "no_check", "toolchain")
    return entry.options.replace(**{k: v for k, v in options.changed().items() if k in shared})


def _destination(entry: Entry, root: Path, options: BuildOptions) -> Path:
    if isinstance(entry.options, GenerateOptions):
        prefix = prefix_of(entry.options)
        if entry.options.target != VERILOG:
            build_request(entry.options)
    else:
        prefix = scheme_prefix(entry.scheme, entry.options)
        if entry.options.target != VERILOG:
            build_scheme_request(entry.scheme, entry.options)
    target = target_of(entry.options)
    folder = entry.options.output or root / default_folder(prefix, target)
    if options.check:  # it writes nothing, and runs no tool
        return folder
    return destination(_options(entry, options).replace(output=folder), prefix, target)


def _labelled(entry: Entry, progress: Progress) -> Progress:
    return lambda step: progress(f"{entry.place}: {step}")


def _make(entry: Entry, progress: Progress) -> Output:
    if isinstance(entry.options, GenerateOptions):
        return make_kernels(entry.options, progress)
    return make_scheme(entry.scheme, entry.options, progress)


def _compare(output: Output, options: DeliveryGroup, folder: Path) -> Outcome:
    output, _ = complete(output, options, folder)
    recorded = read_record(folder / MANIFEST).digests
    report = Report()
    for name, wanted in output.manifest.files.items():
        report.record(name, "up to date", _difference(folder / name, wanted, recorded.get(name)))
    for name in sorted(recorded.keys() - output.files.keys()):
        if (folder / name).exists():
            report.record(name, "up to date", "no longer generated")
    try:
        # The record of the proof depends on the toolchain, and on whether checks were run.
        found = replace(read_manifest(folder), proof={})
        same = sealed_text(found) == sealed_text(output.manifest)
        report.record(MANIFEST, "up to date", None if same else "stale or edited")
    except ManifestError as error:
        report.record(
            MANIFEST, "up to date", str(error) if (folder / MANIFEST).exists() else "missing"
        )
    if not report.passed:
        report.notes.append("`nttgen build` writes these again; edited files need --force")
    return Outcome(folder, None, {"freshness": report})


def _difference(path: Path, wanted: str, recorded: str | None) -> str | None:
    if not path.is_file():
        return "missing"
    found = digest(content_of(path))
    if found == wanted:
        return None
    return "stale: the project file or nttgen has changed" if found == recorded else "edited"
