"""The commands, end to end."""

import json
import os
import re
import shlex
import sys
from xml.etree import ElementTree

import pytest
from click.shell_completion import ShellComplete
from support.commands import TINY, invoke, run
from support.tools import program

from nttgen import api
from nttgen.generator.contract import DEFAULT_KERNELS
from nttgen.main import nttgen

M4 = (*TINY, "--target", "cortex-m4")


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_help_imports_nothing_heavy():
    imports = run(sys.executable, "-X", "importtime", "-m", "nttgen", "--help")
    assert "generate" in imports
    for library in ("numpy", "sympy", "z3", "plotly", "unicorn", "capstone", "jinja2", "rich"):
        assert f" {library}\n" not in imports


def test_version_and_list():
    assert invoke("--version").stdout.startswith("nttgen 0.")
    listing = json.loads(invoke("list", "--json").stdout)
    assert {"name": "k-red"} in listing["reductions"]
    assert "8380417" in invoke("list", "preset").stdout


def test_generate_checks_proves_and_can_be_reproduced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = invoke("generate", *M4, "--input-range", "-2:2").output
    folder = tmp_path / "out/tiny-cortex-m4"
    manifest = json.loads((folder / "manifest.json").read_text())
    assert list(manifest["kernels"]) == list(DEFAULT_KERNELS)
    row = next(line for line in text.splitlines() if line.startswith("ntt "))
    costs = ("cycles", "code_bytes", "table_bytes", "stack_bytes")
    assert row.split()[1:5] == [f"{manifest['kernels']['ntt'][key]:,}" for key in costs]
    assert "[-2, 2]" in row
    assert "modelled" in text
    assert "\x1b" not in text

    proof = json.loads(invoke("prove", folder, "--json").stdout)["reports"]["proof"]
    assert manifest["proof"] == {"status": "proved", "sha256": proof["digest"]}
    assert manifest["command"] in (folder / "tiny.S").read_text()
    again = [*shlex.split(manifest["command"])[1:], "-o", "another place"]
    run(sys.executable, "-m", "nttgen", *again, env=os.environ | {"PYTHONHASHSEED": "1"})
    assert files(tmp_path / "another place") == files(folder)


def test_portable_c_says_that_it_is_only_tested(tmp_path):
    made = api.generate(n=16, q=7681, target="c", kernels=["ntt"], output=tmp_path)
    assert made.manifest.proof == {"status": "tested, not proved"}
    invoke("prove", tmp_path, status=2)


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["generat"], "did you mean generate"),
        (["generate", "--preset", "mlkem"], "--target"),
        (["generate", *M4, "--regsters", "9"], "--registers"),
        (["generate", *M4, "--merge"], "requires an argument"),
        (["generate", *M4, "--merge", "3+3"], "4"),
        (["generate", *M4, "--registers", "2"], "registers"),
        (["generate", *M4, "--reserve", "x31"], "x31"),
        (["generate", *M4, "--extras", "pqm4"], "whole scheme"),
        (["generate", *M4, "--no-check", "--max-cycles", "nt=5"], "did you mean ntt"),
        (["generate", *M4, "--junit", "."], "it is a folder"),
        (["verify", "nowhere"], "has no manifest.json"),
        (["build"], "no such file"),
    ],
)
def test_a_refusal_is_one_message_and_writes_nothing(tmp_path, monkeypatch, words, advice):
    monkeypatch.chdir(tmp_path)
    result = invoke(*words, status=2)
    assert result.stderr.startswith("nttgen: error: ")
    assert result.stderr.count("\n") == 1
    assert advice in result.stderr
    assert not result.stdout
    assert not list(tmp_path.iterdir())


def test_too_few_registers_are_met_with_the_least_that_work(tmp_path):
    request = ("generate", *M4, "--kernels", "ntt", "--merge", "2+2", "-o", tmp_path, "--registers")
    advice = re.search(r"--registers (\d+) would work", invoke(*request, 3, status=2).stderr)
    invoke(*request, int(advice[1]) - 1, status=2)
    invoke(*request, advice[1])


def test_fpu_registers_can_be_reserved(tmp_path):
    ring = ("--n", 32, "--q", 8380417, "--target", "cortex-m4f", "--kernels", "ntt", "--merge", 5)
    invoke("generate", *ring, "--reserve", "s0-s3", "-o", tmp_path)
    source = next(tmp_path.glob("*.S"))
    assert re.search(r"vmov +s4, ", source.read_text())

    source.write_text(re.sub(r"(vmov +)s4, ([lr]\w+)", r"\g<0>\n\1s3, \2", source.read_text()))
    for check in ("verify", "prove"):
        assert "writes s3" in invoke(check, tmp_path, status=1).stdout


def test_a_refusal_is_json_too():
    report = json.loads(invoke("generate", "--json", "--n", "x", status=2).stdout)
    assert report["passed"] is False
    assert "not a whole number" in report["error"]


def test_the_cycle_budget(generated, tmp_path):
    folder, junit = generated("cortex-m4"), tmp_path / "reports/a & b.xml"
    cycles = json.loads((folder / "manifest.json").read_text())["kernels"]["ntt"]["cycles"]
    assert api.verify(folder, max_cycles={"ntt": cycles}).passed
    invoke("verify", folder, "--max-cycles", f"ntt={cycles - 1}", "--junit", junit, status=1)
    (failure,) = ElementTree.parse(junit).findall("testsuite/testcase/failure")
    assert "exceed the budget" in failure.get("message")

    with pytest.raises(api.CheckError, match="exceed the budget"):
        api.generate(n=16, q=97, target="m4", no_check=True, max_cycles=1, output=tmp_path / "x")
    assert not (tmp_path / "x").exists()


def test_files_that_no_longer_assemble_fail(generated):
    folder = generated("cortex-m4")
    with (folder / "tiny.S").open("a") as source:
        source.write("nonsense\n")
    assert "nonsense" in invoke("verify", folder, status=1).stdout
    assert not api.prove(folder).passed


ASK_FOR_COMPLETIONS = {
    "bash": "COMP_WORDS=({0}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); "
    '_nttgen_completion nttgen; echo "${{COMPREPLY[@]}}"',
    "fish": "complete -C '{0}'",
}


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        ("explore mlkem7", ["mlkem768"]),
        ("explore --scheme mldsa4", ["mldsa44"]),
        ("scheme mlkem768 --max-f", ["--max-flash"]),
    ],
)
def test_schemes_and_their_bounds_are_completed(typed, wanted):
    *words, incomplete = typed.split()
    found = ShellComplete(nttgen, {}, "nttgen", "").get_completions(words, incomplete)
    assert [item.value for item in found] == wanted


@pytest.mark.parametrize("shell", ASK_FOR_COMPLETIONS)
@pytest.mark.parametrize(
    ("typed", "name"), [("generate --preset newhope1", "newhope1024"), ("scheme kec", "keccak")]
)
def test_shells_complete_names(shell, typed, name, tmp_path):
    script = invoke("completion", shell).stdout
    ask = ASK_FOR_COMPLETIONS[shell].format(f"nttgen {typed}")
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "HOME": str(tmp_path)}
    assert run(program(shell), "-c", f"{script}\n{ask}", env=environment).split() == [name]
