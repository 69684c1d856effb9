"""`nttgen explore NAME`."""

import csv
import json
from dataclasses import replace

import pytest
from support.commands import invoke

from nttgen import api
from nttgen.driver.explore.results import PROVED, Exploration, SchemePlan
from nttgen.driver.explore.schemes import render_report


def test_a_primitives_rows_are_written_and_rebuild_themselves(tmp_path):
    found = api.explore(
        "ChaCha", target="m0", max_flash="2K", no_check=True, jobs=1, output=tmp_path / "plans"
    )
    written = json.loads((tmp_path / "plans/explore.json").read_text())
    assert (
        written["command"] == "nttgen explore --scheme chacha20 --max-flash 2048 --target cortex-m0"
    )
    rows = list(csv.DictReader((tmp_path / "plans/explore.csv").read_text().splitlines()))
    for plan, entry, row in zip(found.plans, written["plans"], rows, strict=True):
        assert plan.bytes == entry["bytes"] == int(row["bytes"]) <= int(entry["options"][1]) <= 2048
        assert row["command"].startswith("nttgen scheme chacha20 --target cortex-m0 --max-flash ")
    made = api.scheme(found.front[0], no_check=True, output=tmp_path / "fastest")
    assert made.figures["total"]["flash_bytes"] == found.front[0].bytes


@pytest.mark.sweep(sliced=False)
def test_a_schemes_front_is_checked_and_its_rows_give_their_figures(tmp_path):
    request = ("--target", "cortex-m4f", "--unroll", 1, "--max-flash", "12K")
    invoke("explore", "--scheme", "mlkem512", *request, "-o", tmp_path)
    plans = json.loads((tmp_path / "explore.json").read_text())["plans"]
    assert len(plans) > 3 and all((x["status"] == PROVED) == x["pareto"] for x in plans)
    plan = plans[len(plans) // 2]
    words = ("scheme", "mlkem512", *request[:2], *plan["options"], "-o", tmp_path / "made")
    figures = json.loads(invoke(*words, "--json").stdout)["figures"]
    operations = [figures[name] for name in ("keypair", "encaps", "decaps")]
    assert sum(each["cycles"] for each in operations) == plan["cycles"]
    assert max(each["stack_bytes"] for each in operations) == plan["stack_bytes"]
    assert figures["total"]["flash_bytes"] == plan["bytes"]


def test_the_page_credits_peers_and_says_that_their_cycles_are_from_boards(tmp_path):
    plan = SchemePlan("cortex-m4f", (), 1_500_000, 18_000, 3_000, "mlkem768", pareto=True)
    method = {"workload": "keypair", "compiler": "clang"}
    found = Exploration(tmp_path, "nttgen", (plan.target,), scheme=plan.scheme, method=method)
    page = render_report(replace(found, plans=[plan]), with_peers=True)
    assert "measured on boards, and ours are modelled" in page
    assert all(text in page for text in ("pqm4, m4fspeed", "2,008,677", "22,258", "2,860"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("mlkem --target m4", "--preset mlkem"),
        ("mlkem768 --scheme mlkem512 --target m4", "named twice"),
        ("mlkem768 --preset mlkem --target m4", "--preset is for a ring"),
        ("mlkem768 --target m4,avx2", "no modelled cycles"),
        ("newhope512cpa --target verilog", "only the two forms"),
        ("--preset mlkem --target m4 --max-flash 9K", "--max-flash is for a whole scheme"),
        ("--preset mlkem --target m4 --optimize stack", "choose from speed, size"),
    ],
)
def test_a_wrong_request_exits_2_and_writes_nothing(tmp_path, words, message):
    result = invoke("explore", *words.split(), "-o", tmp_path / "new", status=2)
    assert message in result.stderr and not (tmp_path / "new").exists()
