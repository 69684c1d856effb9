"""Shows outcomes: as text, as JSON and as JUnit XML."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from xml.etree import ElementTree

import click

from nttgen.driver.options.groups import ReportGroup
from nttgen.driver.outcome import Outcome
from nttgen.driver.output.report_file import JUNIT
from nttgen.generator.json_object import Json
from nttgen.generator.manifest import KernelEntry, manifest_text
from nttgen.terminal import print_json, print_table, styled
from nttgen.verify.report import Report

_PASSED = {
    "verification": "Tested",
    "proof": "Proved",
    "budget": "Within budget",
    "freshness": "Up to date",
}
_HEADINGS = {
    "cycles": "cycles (modelled)",
    "cycles_latency_3": "at latency 3",
    "code_bytes": "code bytes",
    "table_bytes": "tables",
    "flash_bytes": "flash",
    "stack_bytes": "stack",
}
_MOST_FAILURES = 20  # in text; JSON and JUnit have them all


def report(outcome: Outcome, options: ReportGroup) -> int:
    """Show an outcome as the options ask, and return the exit status."""
    if options.json:
        print_json(as_json(outcome))
    else:
        print_outcome(outcome)
    write_junit([outcome], options)
    return 0 if outcome.passed else 1


def report_several(outcomes: Sequence[Outcome], options: ReportGroup) -> int:
    passed = all(outcome.passed for outcome in outcomes)
    if options.json:
        print_json({"passed": passed, "outputs": [as_json(outcome) for outcome in outcomes]})
    else:
        for outcome in outcomes:
            click.echo("\n" * (outcome is not outcomes[0]) + styled(f"{outcome.folder}:"))
            print_outcome(outcome)
    write_junit(outcomes, options)
    return 0 if passed else 1


def as_json(outcome: Outcome) -> Json:
    data: Json = {"passed": outcome.passed, "folder": str(outcome.folder)}
    if outcome.written is not None:
        data["written"] = outcome.written
    data |= {"figures": outcome.figures, "notes": outcome.notes}
    data["reports"] = {
        name: {"passed": found.passed} | asdict(found) for name, found in outcome.reports.items()
    }
    if outcome.manifest:
        data["manifest"] = json.loads(manifest_text(outcome.manifest))
    return data


def print_outcome(outcome: Outcome) -> None:
    _print_figures(outcome)
    for name, found in outcome.reports.items():
        _print_report(name, found)
    if outcome.written and outcome.manifest:
        if flash := outcome.manifest.extra.get("flash"):
            click.echo(f"Flash: {flash['bytes']:,} bytes, with C compiled by {flash['compiler']}.")
        if "verification" not in outcome.reports:
            click.echo("Neither tested nor proved; `nttgen verify` and `nttgen prove` do that.")
        sources, header = outcome.manifest.sources, outcome.manifest.header
        if outcome.manifest.hardware:
            what = f"{len(sources)} modules, {header}, a test bench, a page and manifest.json"
        else:
            what = f"{', '.join((*sources, header))}, manifest.json and build files"
        click.echo(f"Wrote {outcome.folder}: {what}.")
    elif outcome.written is False:
        click.echo(f"Nothing was written to {outcome.folder}.")
    for note in outcome.notes:
        click.echo(f"  {note}")


def _print_figures(outcome: Outcome) -> None:
    kernels = outcome.manifest.kernels if outcome.manifest else {}
    # Kernels, a scheme's operations and its profile have different figures: a table for each.
    tables: dict[tuple[tuple[str, ...], bool], list[list[object]]] = {}
    for name, figures in outcome.figures.items():
        keys = sorted(figures, key=lambda key: [*_HEADINGS, key].index(key))
        row: list[object] = [name, *(figures[key] for key in keys)]
        if name in kernels:
            row += [kernels[name].contract.input_range, kernels[name].contract.output_range]
            row.append(_reductions(kernels[name]))
        tables.setdefault((tuple(keys), name in kernels), []).append(row)
    for (columns, of_kernels), rows in tables.items():
        headings = [_HEADINGS.get(key, key.replace("_", " ")) for key in columns]
        contract = ["input", "output", "reduction"] * of_kernels
        print_table(["kernel" * of_kernels, *headings, *contract], rows)
        click.echo()


def _reductions(kernel: KernelEntry) -> str:
    names = kernel.extra.get("reductions")
    return (", ".join(map(str, names)) or "none") if isinstance(names, list) else ""


def _print_report(name: str, found: Report) -> None:
    if found.passed:
        subjects = ", ".join(dict.fromkeys(check.subject for check in found.checks))
        count = f"{len(found.checks)} check{'s' * (len(found.checks) != 1)}"
        click.echo(f"{styled(_PASSED.get(name, 'Passed'), 'green')}: {subjects} ({count}).")
    else:
        count = f"{len(found.failures)} of {len(found.checks)} checks"
        click.echo(f"{styled('FAILED', 'red')}: {name} ({count}).")
    for check in found.failures[:_MOST_FAILURES]:
        click.echo(f"  {check.subject}: {check.name}: {check.detail}".replace("\n", "\n    "))
    if len(found.failures) > _MOST_FAILURES:
        click.echo(f"  and {len(found.failures) - _MOST_FAILURES} more; --json shows all")
    for note in found.notes:
        click.echo(f"  {note}")


def write_junit(outcomes: Sequence[Outcome], options: ReportGroup) -> None:
    if not (path := options.junit):
        return
    root = ElementTree.Element("testsuites", name="nttgen")
    for outcome in outcomes:
        for name, found in outcome.reports.items():
            title = _xml_text(f"{outcome.folder}: {name}")
            counts = {"tests": str(len(found.checks)), "failures": str(len(found.failures))}
            suite = ElementTree.SubElement(root, "testsuite", {"name": title, **counts})
            for check in found.checks:
                names = {"classname": f"{title}: {check.subject}", "name": check.name}
                case = ElementTree.SubElement(suite, "testcase", names)
                if not check.passed:
                    detail = _xml_text(check.detail)
                    message = detail.partition("\n")[0]
                    ElementTree.SubElement(case, "failure", message=message).text = detail
    ElementTree.indent(root)
    text = ElementTree.tostring(root, "utf-8", xml_declaration=True).decode()
    JUNIT.write(path, text + "\n")


def _xml_text(text: str) -> str:
    """XML has no way to write control characters, which a tool's message may hold."""
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]", "?", text)
