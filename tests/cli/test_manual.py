"""Runs the commands and the Python that the manual shows."""

import re
import shlex

import pytest
from support.commands import invoke
from support.tools import ROOT

from nttgen.driver.options.commands import ExploreOptions, GenerateOptions, SchemeOptions
from nttgen.driver.options.groups import ReportGroup

WALKTHROUGH = "internals/walkthrough"


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


@pytest.mark.parametrize("page", ["integration", "cli", "python-api", "verification", WALKTHROUGH])
def test_the_pages_examples_work(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found, names = blocks(f"docs/{page}.md"), {}
    assert {"sh", "python"} & {language for language, _ in found}
    for language, text in found:
        if language == "toml":
            (tmp_path / "nttgen.toml").write_text(text)
        elif language == "python":
            exec(text, names)
        elif language == "sh":
            for line in text.splitlines():
                program, *words = shlex.split(line.partition(">")[0], comments=True)
                assert program == "nttgen"
                invoke(*words)


def test_the_walkthrough_shows_todays_code(tmp_path):
    found = blocks(f"docs/{WALKTHROUGH}.md")
    generate, ir = (shlex.split(text)[1:] for _, text in found if "--merge" in text)
    invoke(*generate[:-1], tmp_path, "--no-check")
    source, assembly = (text for _, text in found if "mulh" in text)
    assert source in invoke(*ir).stdout
    assert assembly in (tmp_path / "ntt_16_97.S").read_text()


@pytest.mark.parametrize(
    ("options", "pages"),
    [
        (GenerateOptions, ["cli"]),
        (SchemeOptions, ["cli", "schemes", "budgets", "verilog"]),
        (ExploreOptions, ["cli", "schemes", "explore"]),
    ],
)
def test_every_option_is_in_the_manual(options, pages):
    page = "".join((ROOT / f"docs/{name}.md").read_text() for name in pages)
    names = options.names() + ReportGroup.names()
    assert not [name for name in names if not re.search(rf"--{name}[ `]", page)]


def test_links_between_pages_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/**/*.md")):
        for link in re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
