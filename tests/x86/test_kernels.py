"""AVX2 kernels of every shape: `generate` exits 0 only if they are tested and proved."""

import json
import re
import shutil

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from support.commands import invoke
from support.outputs import output
from support.pointwise import DEGREES, QUIET, rings
from support.tools import program

from nttgen.generator.contract import tile_of
from nttgen.generator.manifest import ManifestError, read_manifest
from nttgen.main import nttgen
from nttgen.verify.folder import prove_folder, verify_folder

SMALL = ("generate", "--target", "avx2", "--n", 64, "--q", 3329, "--layers", 5, "--prefix", "p")
LAZY = (*SMALL, "--contract", "lazy", "--kernels", "ntt,basemul", "--unroll", 1, "--merge", "1+4")


@pytest.mark.parametrize(
    "words",
    [
        "--n 96 --q 3457 --ring trinomial --layers 5 --contract lazy",  # riffles of six registers
        "--n 32 --q 16381 --layers 1 --kernels basemul",  # operands wait on the stack
        "--n 18 --q 109",  # radix 3, one lane at a time
        "--n 16 --q 32749 --ring cyclic --layers 2 --output-range=-32748:0",  # no room to spare
        "--n 16 --q 8380417 --contract lazy --dot 2 --kernels ntt,invntt,dot",
        "--n 64 --q 12289 --order natural --tables computed --kernels ntt",
    ],
)
def test_a_ring_of_each_kind(words, tmp_path):
    program("qemu-x86_64")
    kernels = ("--kernels", "ntt,invntt,basemul") * ("--kernels" not in words)
    invoke("generate", "--target", "avx2", *words.split(), *kernels, "--unroll", 1, "-o", tmp_path)
    assert read_manifest(tmp_path).proof["status"] == "proved"


@st.composite
def requests(draw):
    ring = draw(rings(256, DEGREES))
    choices = {
        "contract": st.just("lazy"),
        "order": st.sampled_from(["rows", "natural"][: 1 + ring.has_bit_reversal]),
        "reduction": st.sampled_from(["montgomery", "barrett"]),
        "butterfly": st.sampled_from(["cooley-tukey", "gentleman-sande"]),
        "optimize": st.just("size"),
        "input-range": st.sampled_from(["-2:2", "-32768:32767"]),
        "output-range": st.sampled_from([f"0:{ring.q - 1}", f"{-(ring.q // 2)}:{ring.q // 2}"]),
        "factor": st.just(5),
    }
    named = {"n": ring.n, "q": ring.q, "ring": ring.kind, "layers": ring.layers}
    keys = draw(st.lists(st.sampled_from(list(choices)), max_size=3, unique=True))
    options = named | {key: draw(choices[key]) for key in keys}
    return [f"--{key}={value}" for key, value in options.items()]


@pytest.mark.sweep(sliced=False)
@settings(max_examples=100, **QUIET)
@given(requests())
def test_random_requests(tmp_path_factory, words):
    folder = tmp_path_factory.mktemp("avx2") / "out"
    result = CliRunner().invoke(nttgen, ["generate", "--target=avx2", *words, "-o", str(folder)])
    # Barrett's product in 16 bits has no room for a q near 2^15.
    refusable = "--reduction=barrett" in words
    assert result.exit_code in (0, 2 * refusable), f"{' '.join(words)}\n{result.output}"


def test_only_a_lazy_contract_takes_an_order_of_its_own():
    tile = tile_of(read_manifest(output(*LAZY)).order)
    assert sorted(tile) == list(range(32)) != tile
    assert ", ".join(map(str, tile)) in (output(*LAZY) / "p.h").read_text()
    for words in ((), ("--contract", "lazy", "--order", "bitreversed")):
        assert read_manifest(output(*SMALL, "--kernels", "add", *words)).order == "bitreversed"


def test_a_lazy_product_leaves_its_reduction_to_invntt():
    words = (*SMALL, "--contract", "lazy", "--kernels", "ntt,basemul,invntt", "--unroll", 1)
    lazy, reduced = (
        read_manifest(output(*words, *more)).kernels
        for more in ((), ("--inverse-input-range=-3328:3328",))
    )
    products = lazy["basemul"].contract.output_range
    assert products.size > 3329 and lazy["invntt"].contract.input_range.holds(products)
    assert lazy["basemul"].cycles < reduced["basemul"].cycles


def test_the_stated_order_is_checked(tmp_path):
    folder = shutil.copytree(output(*LAZY), tmp_path / "out")
    text = (folder / "manifest.json").read_text()
    (folder / "manifest.json").write_text(text.replace("tiled:0,1,", "tiled:1,0,"))
    failed = {(check.subject, check.name) for check in prove_folder(folder).failures}
    assert failed >= {("ntt", "result"), ("build", "header")}
    (folder / "manifest.json").write_text(text.replace("tiled:0,1,", "tiled:0,0,"))
    with pytest.raises(ManifestError, match="each place of a tile once"):
        read_manifest(folder)


@pytest.mark.parametrize(
    ("pattern", "replacement", "proof", "test"),
    [
        (r"(\.short +)(-?\d+)(.*/\* twiddle \*/)", r"\g<1>77\3", "result", "result"),
        ("vpunpckldq", "vpunpckhdq", "result", "result"),
        ("vpmulhw", "vpmulhuw", "result", "result"),
        ("vmovdqu", "vmovdqa", "memory", "memory"),
        (r"\[rdi\]", "[rdi - 2]", "memory", "memory"),
        ("vzeroupper", "xor ebx, ebx; vzeroupper", "abi", "saved registers"),
        (
            " endbr64\n",
            "endbr64; cmp dword ptr [rdi], 0; js 1f; nop; 1:\n",
            "constant time",
            "constant time",
        ),
        (
            " endbr64\n",
            "endbr64; movzx eax, byte ptr [rdi]; and eax, 1; mov eax, [rdi + rax]\n",
            "constant time",
            "constant time",
        ),
        (" endbr64\n", "endbr64; mov eax, 39; syscall\n", "instructions", "instructions"),
        (" endbr64\n", "endbr64; 1: jmp 1b\n", "termination", "termination"),
        ("    vzeroupper\n", "", None, "vzeroupper"),
        (r"    vpxor +xmm1, .*\n", "", None, "wipe"),
        (
            "#define NTTGEN_END\\(name\\)\n",
            "#define NTTGEN_END(name) nop\n",
            "same in every build",
            "same in every build",
        ),
        ("sete ", "setne ", None, "result"),
    ],
)
def test_mutants_are_refused(pattern, replacement, proof, test, tmp_path):
    program("qemu-x86_64")
    folder = shutil.copytree(output(*LAZY, "--kernels", "ntt"), tmp_path / "out")
    text, count = re.subn(pattern, replacement, (folder / "p.S").read_text(), count=1)
    assert count
    (folder / "p.S").write_text(text)
    assert test in {check.name for check in verify_folder(folder).failures}
    assert not proof or proof in {check.name for check in prove_folder(folder).failures}


def test_a_missing_emulator_is_one_message(tmp_path, monkeypatch):
    folder = output(*LAZY)
    monkeypatch.setenv("PATH", str(tmp_path))
    for words in (("verify", folder), (*LAZY, "-o", tmp_path / "out")):
        assert "apt install qemu-user" in invoke(*words, status=2).output
    assert not (tmp_path / "out").exists()
    invoke("prove", folder)


@pytest.mark.parametrize(
    "option",
    ["--reduction=plantard", "--tables=shared", "--merge=5+4", "--registers=1", "--reserve=ymm3"],
)
def test_what_lanes_cannot_do_is_refused(option, tmp_path):
    ring = ("--n", 512, "--q", 12289, "--kernels", "ntt", "--unroll", 1)
    words = ("generate", "--target", "avx2", *ring, option, "-o", tmp_path)
    assert re.search(f"{option.partition('=')[0]}.* would work", invoke(*words, status=2).output)


def test_reserved_registers_are_left_alone(tmp_path):
    program("qemu-x86_64")
    invoke(*LAZY, "--reserve", "rax,rdi", "--registers", 5, "-o", tmp_path)


def test_explore_gives_plans_that_generate_rebuilds(tmp_path):
    ring = ("--n", 32, "--q", 3329, "--layers", 2, "--target", "avx2")
    invoke("explore", *ring, "--jobs", 1, "--no-check", "-o", tmp_path)
    plan = json.loads((tmp_path / "explore.json").read_text())["plans"][0]
    built = read_manifest(output("generate", *ring, "--kernels", "ntt", *plan["options"]))
    assert built.kernels["ntt"].cycles == plan["cycles"]
