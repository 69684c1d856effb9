"""A scheme's flash, `--max-flash` and `--max-stack`. ChaCha20 alone is the cheapest to build."""

import json
import re
from dataclasses import replace
from functools import cache
from importlib.metadata import requires, version
from itertools import pairwise

import pytest
from support.commands import invoke
from support.outputs import write_output
from support.schemes import scheme_product
from support.tools import referee, toolchain

from nttgen import api
from nttgen.driver.budget.ladder import Ladder
from nttgen.driver.budget.workload import run_workload
from nttgen.driver.options.commands import SchemeOptions
from nttgen.driver.options.schemes import build_scheme_request
from nttgen.driver.output.flash import COMPILER, with_flash
from nttgen.generator.errors import RequestError
from nttgen.generator.manifest import read_manifest
from nttgen.verify.checks.bounds import check_bounds
from nttgen.verify.folder import prove_folder, verify_folder
from nttgen.verify.image import Image
from nttgen.verify.report import silent

QUICK = "chacha20 --target cortex-m0"
SLOW = [
    "keccak --target rv32im",
    "mlkem768 --target cortex-m4f",
    "mlkem512 --target cortex-m0 --execute-only",
    "newhope2016 --target cortex-m3 --pic --unroll 2",
    "newhope512cca --target rv32imc --keccak external --max-bytes 3K",
    "compact512 --target mips64 --optimize stack",
    "mldsa44 --target cortex-m4",
    "mldsa44 --target rv64imc --calls verify",
]
REQUESTS = [QUICK, *(pytest.param(each, marks=pytest.mark.sweep(sliced=False)) for each in SLOW)]


@cache
def climbed(words):
    name, *rest = words.split()
    options = SchemeOptions.from_words(rest)
    return Ladder(build_scheme_request(name, options), silent), options


def made(words, **bounds):
    ladder, options = climbed(words)
    return ladder.output(options.replace(**bounds))


def advice(words, **bounds):
    with pytest.raises(RequestError, match="does not fit in") as refusal:
        made(words, **bounds)
    ways = str(refusal.value).partition("; ")[2].split(" or ")
    found = (re.findall(r"--max-(\w+) (\d+)", way) for way in ways)
    return [{f"max_{key}": int(size) for key, size in way} for way in found]


@pytest.mark.parametrize("words", REQUESTS)
def test_advice_names_the_least_bounds_and_they_hold(words, tmp_path):
    [flash], [stack] = advice(words, max_flash=100), advice(words, max_stack=10)
    [both] = advice(words, max_flash=100, max_stack=10)
    assert both["max_stack"] == stack["max_stack"] and both["max_flash"] >= flash["max_flash"]
    for bounds in (flash, stack, both):
        for key, least in bounds.items():
            for remedy in advice(words, **bounds | {key: least - 1}):
                assert made(words, **bounds | {key: least - 1} | remedy)
    output = made(words, **both)
    write_output(tmp_path, output)
    toolchain("gnu", output.manifest.target)
    report = verify_folder(tmp_path)
    assert not report.failures
    assert sum(check.subject == "bounds" for check in report.checks) == 12
    assert words == QUICK or not prove_folder(tmp_path).failures


@pytest.mark.parametrize("words", REQUESTS)
def test_more_budget_never_gives_a_slower_scheme(words):
    ladder, _ = climbed(words)
    least, most = ladder.rungs[0].flash, ladder.rungs[-1].flash
    steps = 1 if words == QUICK else 6
    sizes = [least + 64 + (most - least) * step**2 // steps**2 for step in range(steps + 1)]
    runs = [run_workload(made(words, max_flash=size), ladder.request.operations) for size in sizes]
    assert all(a.cycles >= b.cycles for a, b in pairwise(runs))
    assert runs[0].cycles > 1.03 * runs[-1].cycles  # little, where Keccak is external
    # The order of the rungs rests on their prices.
    priced = ladder.choose(sizes[0], None).cycles
    real = run_workload(made(words, max_flash=sizes[0]), ladder.request.operations, quick=True)
    assert real.cycles == pytest.approx(priced, rel=0.002)


def test_verify_refuses_files_that_outgrow_their_bounds(tmp_path):
    [least] = advice(QUICK, max_flash=100, max_stack=10)
    output = made(QUICK, **least)
    growth = """const char ballast[300] = {1};
        char deeper(int i) { volatile char frame[500]; frame[i] = 1; return frame[0]; }\n"""
    files = {**output.files, "chacha20.c": output.files["chacha20.c"] + growth}
    write_output(tmp_path, replace(output, files=files))
    report = check_bounds(tmp_path, read_manifest(tmp_path), toolchain("zig", "cortex-m0"), silent)
    assert report.failures == report.checks
    assert {check.name.split()[0] for check in report.checks} == {"flash", "stack"}
    assert f"exceed the bound of {least['max_flash']:,}" in report.checks[0].detail


@pytest.mark.parametrize(
    "name", ["keccak", *(pytest.param(x, marks=pytest.mark.sweep) for x in ("mlkem768", "mldsa44"))]
)
def test_the_flash_in_the_manifest_is_what_the_referee_links(name, tmp_path):
    output = with_flash(scheme_product(name, "cortex-m4f", optimize="size"))
    write_output(tmp_path, output)
    toolchain("gnu", "cortex-m4f")
    sources = [tmp_path / source for source in output.manifest.sources]
    flags = ["-Wl,--defsym=randombytes=0x10000001"]
    referee().link(sources, "cortex-m4", tmp_path / "linked.elf", flags)
    sections = Image(tmp_path / "linked.elf").sections
    linked = sum(len(each.data) for each in sections if each.name in (".text", ".rodata"))
    flash = output.manifest.extra["flash"]
    assert flash["bytes"] == pytest.approx(linked, rel=0.06)
    assert all(size < flash["bytes"] for size in flash.get("alone", {}).values())


def test_the_named_compiler_is_the_pinned_one():
    assert f"ziglang=={version('ziglang')}" in requires("nttgen")
    assert f"ziglang {version('ziglang')} " in COMPILER


def test_flash_is_reported_without_checks(tmp_path):
    words = ["scheme", *QUICK.split(), "--optimize", "size", "--no-check", "-o", tmp_path]
    report = json.loads(invoke(*words, "--json").stdout)
    assert report["figures"]["total"]["flash_bytes"] == report["manifest"]["flash"]["bytes"] > 800


@pytest.mark.sweep
def test_a_project_file_takes_bounds(tmp_path):
    table = '[[scheme]]\nname = "chacha20"\ntarget = "m0"\nmax-flash = "2K"\nmax_stack = 400\n'
    (tmp_path / "nttgen.toml").write_text(table)
    [outcome] = api.build(tmp_path)
    assert outcome.passed and (outcome.manifest.bounds.flash, outcome.manifest.bounds.stack) == (
        2048,
        400,
    )
    assert api.build(tmp_path, check=True)[0].passed


@pytest.mark.sweep(sliced=False)
def test_each_objective_keeps_its_meaning_under_a_bound():
    words, roomy = "mlkem512 --target cortex-m3 --unroll 1", {"max_flash": 30_000}
    speed, stack, size = (
        climbed(f"{words} --optimize {each}")[0].choose(roomy["max_flash"], None)
        for each in ("speed", "stack", "size")
    )
    assert speed.cycles < stack.cycles < size.cycles
    assert stack.stack < speed.stack and size.flash < min(speed.flash, stack.flash)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("mlkem768 --target c --max-flash 20K", "what your compiler makes of it"),
        ("mlkem768 --target avx2 --max-stack 20K", "no modelled cycles"),
        ("newhope512cpa --target verilog --max-flash 20K", "--max-flash is for software"),
        ("mlkem768 --target m4 --max-flash 0", "must be 1 or more"),
        ("mldsa44 --target m4 --calls verify", "give one of them"),
        ("mldsa44 --target m4 --max-flash 9K --calls verfy", "did you mean verify"),
        ("mlkem768 --target m4 --max-flash 9K --calls */", "unknown function in --calls"),
        ("keccak --target m4 --max-flash 9K --calls verify", "--calls is for whole schemes"),
        ("keccak --target m4 --max-flash 9K --max-bytes 3K", "--max-bytes picks the rounds"),
    ],
)
def test_a_wrong_request_is_refused_at_once(words, message, tmp_path):
    result = invoke("scheme", *words.split(), "-o", tmp_path / "new", status=2)
    assert message in result.stderr and not (tmp_path / "new").exists()


def test_calls_take_the_manifests_keys_or_the_names_in_c():
    calls = "mldsa44_crypto_sign_verify_mu,signature_ctx,MU-START-PK"
    request = build_scheme_request("mldsa44", SchemeOptions({"target": "m4", "calls": calls}))
    assert request.calls == ("sign", "verify_mu", "mu_start_pk")
    assert request.operations == ("sign", "verify")
