"""Reading options, and what they make of a request."""

import shlex
from dataclasses import fields
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nttgen.driver.options.commands import GenerateOptions
from nttgen.driver.options.groups import ToolchainGroup
from nttgen.driver.options.names import TARGETS
from nttgen.driver.options.requests import build_request
from nttgen.generator.contract import Range
from nttgen.generator.errors import RequestError
from nttgen.generator.platform import Platform
from nttgen.generator.presets import PRESETS
from nttgen.generator.request import Request
from nttgen.isa_models.cores import CORES
from nttgen.verify.toolchain import TOOLCHAINS

MLKEM = {"preset": "mlkem", "target": "cortex-m4"}


def request(**options):
    return build_request(GenerateOptions(MLKEM | options))


def test_every_field_of_a_request_has_an_option_with_its_default():
    defaults = {key: option.default for key, option in GenerateOptions.table.items()}
    for field in (*fields(Request), *fields(Platform)):
        assert field.name in defaults or field.name in (
            "platform",
            "wipes",
            "any_order",
            "usual_bytes",
        )
    plain = request()
    assert plain == Request(PRESETS["mlkem"].ring(), Platform("cortex-m4"), "mlkem")
    for record in (plain, plain.platform):
        for field in fields(record):
            if defaults.get(field.name) is not None:
                assert defaults[field.name] == getattr(record, field.name)


def test_the_names_on_offer_are_those_that_exist():
    assert set(TARGETS) == {*CORES, "c", "verilog"}
    assert ToolchainGroup.toolchain.kind.choices == TOOLCHAINS


@pytest.mark.parametrize(
    ("option", "spelling", "value"),
    [
        ("preset", "ML-KEM", "mlkem"),
        ("preset", "Kyber768", "mlkem"),
        ("preset", "ML-DSA-65", "mldsa"),
        ("preset", "NewHope-1024", "newhope1024"),
        ("preset", "NTRU+768", "ntruplus768"),
        ("preset", "NewHope-Compact-768", "compact768"),
        ("target", "Cortex-M0+", "cortex-m0plus"),
        ("target", "m4", "cortex-m4"),
        ("target", "CM4F", "cortex-m4f"),
        ("target", "riscv32", "rv32im"),
        ("target", "rv32imac", "rv32imc"),
        ("reduction", "KRED", "k-red"),
        ("order", "Bit-Reversed", "bitreversed"),
        ("q", "0x3001", 12289),
        ("q", "2^23 - 2^13 + 1", 8380417),
        ("q", " 12_289 ", 12289),
        ("q", "3*2^12 + 1", 12289),
        ("factor", "-2^-32", Fraction(-1, 2**32)),
        ("factor", "2^-16+1", Fraction(2**16 + 1, 2**16)),
        ("factor", "2^32/128", 2**25),
        ("factor", "2**(-16)", Fraction(1, 2**16)),
        ("n", "0256", 256),
        ("n", 256.0, 256),
        ("max_bytes", "2KiB", 2048),
        ("max_bytes", "1 MB", 1 << 20),
        ("max_bytes", "8192 bytes", 8192),
        ("max_bytes", "0x80b", 0x80B),
        ("max_bytes", "0x1b", 27),
        ("input_range", "-2:2", Range(-2, 2)),
        ("input_range", "[-0x10, 2^4]", Range(-16, 16)),
        ("input_range", [-2, "2"], Range(-2, 2)),
        ("merge", "3, 3,4", (3, 3, 4)),
        ("merge", 7, (7,)),
        ("reserve", ["R10, r9", "r9-r11"], ("r9", "r10", "r11")),
        ("kernels", "INTT,ntt", ("ntt", "invntt")),
        ("pic", "Yes", True),
        ("max_cycles", ["ntt=30000,add=9", "5000"], (("ntt", 30000), ("add", 9), ("*", 5000))),
        ("max_cycles", {"NTT": "0x10"}, (("ntt", 16),)),
    ],
)
def test_common_spellings(option, spelling, value):
    assert getattr(GenerateOptions({option: spelling}), option) == value


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"preset": "newhop1024"}, "did you mean newhope1024"),
        ({"target": "z80"}, "choose from cortex-m0"),
        ({"target": "Cortex-M55"}, "instructions of cortex-m33"),
        ({"target": "rv64imc", "tune": "ibex"}, "is for rv32im, rv32imc, rv32imc_zbb"),
        ({"target": "rv32imc", "tune": "ibex", "multiplier_latency": 3}, "its own multiplier"),
        ({"target": "c", "reserve": "r9"}, "is for assembly"),
        ({"preset": "ntruplus768", "kernels": "bitrev"}, "no power of two"),
        ({"target": None}, "name a core with --target"),
        ({"preset": None, "n": 256}, "both --n and --q"),
        ({"preset": None, "n": 256, "q": 3328}, "not prime; --q 3329 would work"),
        ({"q": 7681}, "drop --q"),
        ({"root": 2}, "--root 17 would work"),
        ({"layers": 8}, "allow 4, 5, 6 or 7 layers"),
        ({"prefix": "my-ntt"}, "my_ntt would work"),
        ({"prefix": "9 */ x"}, "ntt_9_x would work"),
        ({"prefix": "stdint"}, "hide a standard header"),
        ({"plan": "a*/b"}, "not a plan"),
        ({"plan": "a\n.word 0"}, "not a plan"),
        ({"reserve": "r9;x"}, "not a register"),
        ({"merge": "3+0+4"}, "such as 3\\+3\\+4"),
        ({"input_range": "2:-2"}, "did you mean -2:2"),
        ({"input_range": "5"}, "write LO:HI"),
        ({"input_range": "0:65535"}, "does not fit a coefficient"),
        ({"factor": 3329}, "no inverse"),
        ({"factor": "1/0"}, "divides by zero"),
        ({"max_cycles": "ntt=30,500"}, "not a whole number"),
        ({"max_bytes": "9999^99"}, "too large"),
        ({"layers": "9^9^9"}, "too large"),
        ({"root": 1 << 20_000}, "too large"),
        ({"n": "2^-1"}, "not a whole number"),
        ({"registers": 0}, "1 or more"),
        ({"registers": True}, "not a whole number"),
        ({"registers": 1.5}, "whole number"),
        ({"slow_multiplier": True}, "is for cortex-m0"),
        ({"preset": None, "n": 256, "q": 3329, "convention": "reference"}, "needs a --preset"),
        ({"reducton": "barrett"}, "did you mean reduction"),
    ],
)
def test_a_wrong_request_says_what_would_work(options, advice):
    with pytest.raises(RequestError, match=advice):
        request(**options)


def test_reference_conventions():
    mlkem = request(convention="reference")
    assert mlkem.product_factor * 2**16 % 3329 == 1
    assert mlkem == request(product_factor="2^-16")
    newhope = request(preset="newhope512", convention="reference")
    assert (newhope.input_order, newhope.order) == ("bitreversed", "natural")
    assert (newhope.output_order, newhope.product_factor) == ("natural", 1)
    overridden = request(preset="newhope512", convention="reference", order="bitreversed")
    assert overridden.order == "bitreversed"


def test_fewer_layers_stop_the_presets_own_transform_early():
    full, early = PRESETS["newhope512"].ring(), request(preset="newhope512", layers=7).ring
    assert [pow(early.root, e, early.q) for e in early.block_exponents] == [
        pow(full.root, e, full.q) for e in full.exponents(7)
    ]
    assert request(root=17**2).ring.layers == 6


def test_equal_requests_have_one_command_which_reads_back():
    tidy = GenerateOptions(MLKEM | {"input_range": "-2:2", "reserve": "r9,r10", "pic": True})
    untidy = {"PIC": "true", "reserve": ["R10", "r9"], "input-range": [-2, 2], "target": "M4"}
    untidy |= {"preset": "Kyber", "reduction": "auto", "output": "x", "no_check": True}
    assert GenerateOptions(untidy).command("generate") == tidy.command("generate")
    assert tidy.command("generate") == (
        "nttgen generate --preset mlkem --target cortex-m4 --reserve r9,r10 --pic "
        "--input-range -2:2"
    )
    awkward = GenerateOptions({"plan": "a b;'c'", "reserve": "$8"})
    assert shlex.split(awkward.command())[1:] == ["--reserve", "$8", "--plan", "a b;'c'"]


_LEAVES = st.text("0123456789+-^*/:,.=xrk _\n²") | st.text() | st.integers() | st.floats()


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(list(GenerateOptions.table.values())),
    _LEAVES | st.booleans() | st.lists(_LEAVES, max_size=3),
)
def test_any_value_is_refused_or_has_a_spelling_that_reads_back(option, given_value):
    try:
        value = option.kind.read(given_value)
    except RequestError:
        return
    if option.shapes_output and value != ():
        assert option.kind.read(option.kind.spell(value)) == value
