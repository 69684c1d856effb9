"""`nttgen explore` on small rings: the front, its options, its files, and Ctrl-C."""

import csv
import json
import os
import signal
import sys
from operator import le

import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait
from support.commands import invoke
from support.tools import program

from nttgen.driver.explore.exploration import explore
from nttgen.driver.explore.pricing import failures
from nttgen.driver.explore.results import PROVED, Plan
from nttgen.driver.explore.space import trials
from nttgen.driver.options.commands import ExploreOptions, RequestOptions
from nttgen.driver.options.requests import build_request

FIGURES = ("cycles", "bytes", "stack_bytes", "registers")
RING = ["--n", "16", "--q", "3329"]
LIMITS = ["--registers", 10, "--reduction", "plantard", "--twiddles", "table", "--unroll", 2]
SEVERAL = ["--target", "m3,m4", *LIMITS]


def explored(folder, *options):
    result = invoke("explore", *RING, *options, "-o", folder)
    return json.loads((folder / "explore.json").read_text()), result.stdout


def generated(folder, plan, kernels="ntt"):
    options = ["--target", plan["target"], *plan["options"], "--kernels", kernels, "--no-check"]
    invoke("generate", *RING, *options, "-o", folder)
    return json.loads((folder / "manifest.json").read_text())["kernels"]


def figures(*kernels):
    distinct = {kernel["symbol"]: kernel for kernel in kernels}.values()
    return [
        sum(kernel["cycles"] for kernel in kernels),
        sum(kernel["code_bytes"] + kernel["table_bytes"] for kernel in distinct),
        max(kernel["stack_bytes"] for kernel in kernels),
        max(kernel["registers"] for kernel in kernels),
    ]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explore")
    return folder, *explored(folder, *SEVERAL, "--no-check", "--jobs", 1)


def test_the_front_is_exactly_the_plans_that_nothing_beats(whole):
    plans = whole[1]["plans"]
    for plan in plans:
        own = [plan[name] for name in FIGURES]
        rivals = ([x[name] for name in FIGURES] for x in plans if x["target"] == plan["target"])
        assert plan["pareto"] == (not any(x != own and all(map(le, x, own)) for x in rivals))
    assert {plan["target"] for plan in plans if plan["pareto"]} == {"cortex-m3", "cortex-m4"}
    assert not all(plan["pareto"] for plan in plans)


def test_a_row_s_options_rebuild_it(whole, tmp_path):
    plans = whole[1]["plans"]
    for plan in (plans[0], plans[len(plans) // 2], plans[-1]):
        assert figures(generated(tmp_path, plan)["ntt"]) == [plan[name] for name in FIGURES]


@pytest.mark.parametrize("target", ["cortex-m3", "cortex-m4"])
def test_generate_is_close_to_the_best(whole, tmp_path, target):
    best = min(plan["cycles"] for plan in whole[1]["plans"] if plan["target"] == target)
    default = {"target": target, "options": [*LIMITS, "--max-bytes", 8192]}
    assert generated(tmp_path, default)["ntt"]["cycles"] <= 1.01 * best


def test_bounds_hold_and_impossible_plans_say_why(whole):
    _, found, text = whole
    assert max(plan["registers"] for plan in found["plans"]) <= 10
    deep = next(each for each in found["impossible"] if "--merge 4" in " ".join(each["options"]))
    assert "register" in deep["reason"]
    assert "Impossible" in text


def test_the_csv_has_the_same_plans(whole):
    rows = list(csv.DictReader((whole[0] / "explore.csv").read_text().splitlines()))
    assert [int(row["cycles"]) for row in rows] == [plan["cycles"] for plan in whole[1]["plans"]]
    assert rows[0]["command"].startswith("nttgen generate --n 16 --q 3329 --target cortex-m3 ")


NARROW = [
    "--target",
    "rv32im",
    "--registers",
    12,
    "--packing",
    "single",
    "--reduction",
    "montgomery",
    "--unroll",
    1,
]
NARROW += ["--merge", "2+2", "--inverse-merge", "2+2", "--twiddles", "table", "--tables", "full"]
NARROW += ["--butterfly", "cooley-tukey"]


@pytest.mark.parametrize(
    ("kernel", "calls"),
    [
        ("invntt", ["invntt"]),
        pytest.param("basemul", ["basemul"], marks=pytest.mark.sweep),
        ("product", ["ntt", "ntt", "basemul", "invntt"]),
    ],
)
def test_each_kernel_s_front_is_proved_and_can_be_rebuilt(tmp_path, kernel, calls):
    plans = explored(tmp_path, *NARROW, "--kernel", kernel, "--jobs", 1)[0]["plans"]
    kernels = generated(tmp_path, plans[0], "ntt,invntt,basemul")
    assert figures(*map(kernels.get, calls)) == [plans[0][name] for name in FIGURES]
    assert all((plan["status"] == PROVED) == plan["pareto"] for plan in plans)


@pytest.mark.sweep
def test_the_number_of_processes_changes_nothing(tmp_path):
    for jobs in (1, 2):
        explored(tmp_path / str(jobs), *NARROW, "--no-check", "--jobs", jobs)
    for name in ("explore.json", "explore.csv", "explore.html"):
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "2" / name).read_bytes()


def test_a_plan_with_a_wrong_price_fails_its_check(whole):
    row = whole[1]["plans"][0]
    assert "priced at 10 cycles" in failures(Plan(**row | {"cycles": 10}), "ntt", "zig")[0]


def test_ctrl_c_keeps_what_was_found(tmp_path):
    def interrupt(step):
        if ": 1/" in step:
            os.kill(os.getpid(), signal.SIGINT)

    settings = ExploreOptions({"n": 16, "q": 3329, "target": "m0", "output": tmp_path})
    found = explore(settings, interrupt)
    written = json.loads((tmp_path / "explore.json").read_text())
    assert found.interrupted and written["interrupted"]
    assert len(written["plans"]) == len(found.plans) > 0
    assert all(plan["status"] != PROVED for plan in written["plans"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--target takes cortex-m0"),
        (["--target", "c"], "a core with a cycle model"),
        (["--target", "m0", "--kernel", "add"], "unknown kernel"),
        (["--target", "m0", "--merge", "3+3"], "this ring has 4"),
        ([*NARROW, "--max-bytes", 20], "would work"),
    ],
)
def test_a_wrong_request_exits_2_and_writes_nothing(tmp_path, options, message):
    result = invoke("explore", *RING, *options, "-o", tmp_path / "new", status=2)
    assert message in result.stderr
    assert not (tmp_path / "new").exists()


def test_no_trial_overrides_what_the_user_pinned():
    pinned = {"reduction": "barrett", "merge": (4, 3), "tables": "full", "unroll": 2}
    given = {"preset": "mlkem", "target": "rv32im", "registers": 20, **pinned}
    for trial in trials(build_request(RequestOptions(given)), "ntt"):
        pins = {**given, **trial.pins}
        assert (pins["reduction"], pins["merge"], pins["tables"]) == ("barrett", (4, 3), "full")
        assert pins["registers"] <= 20 and pins["unroll"] <= 2


def test_the_report_draws_offline_in_a_real_browser(whole, tmp_path):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    quiet = ("gpu", "quic", "background-networking", "component-update", "sync")
    flags = ["--headless", "--no-first-run", *(f"--disable-{name}" for name in quiet)]
    flags += ["--window-size=1200,900", f"--user-data-dir={tmp_path}"]
    for flag in flags + ["--no-sandbox"] * (sys.platform == "linux" and os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as browser:
        browser.get((whole[0] / "explore.html").as_uri())

        def find(selector):
            return browser.find_elements("css selector", selector)

        WebDriverWait(browser, 60).until(lambda _: find("#bounds-cortex-m4 .point"))
        plans = whole[1]["plans"]
        assert len(find("#trade-off .scatterlayer .point")) == len(plans)
        assert len(find("table.front td code")) == sum(plan["pareto"] for plan in plans)
        assert find("#map-cortex-m3 .heatmaplayer image") and find("#shares-cortex-m4 .bars .point")
        assert "limit of int16" in find("#bounds-cortex-m3")[0].text
        webdriver.ActionChains(browser).move_to_element(find("#trade-off .point")[0]).perform()
        WebDriverWait(browser, 60).until(
            lambda _: "--merge" in "".join(x.text for x in find("#trade-off .hovertext"))
        )
        assert browser.execute_script("return performance.getEntriesByType('resource')") == []
        assert browser.get_log("browser") == []
