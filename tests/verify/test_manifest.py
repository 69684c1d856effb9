import json

import pytest
from support.plain_kernels import RING, SMALL

from nttgen.generator.contract import Contract
from nttgen.generator.manifest import (
    KernelEntry,
    Manifest,
    ManifestError,
    SchemeEntry,
    manifest_text,
    read_manifest,
    write_manifest,
)
from nttgen.generator.platform import PlatformOptions

FULL = Manifest(
    "cortex-m4",
    "nttgen scheme [\n1]",
    ("k.S", "glue/k.c"),
    "k.h",
    RING,
    {
        "small": KernelEntry(
            Contract("ntt", "k", SMALL, SMALL, 5, "rows"), 1, 2, 3, 4, {"plan": "p"}
        )
    },
    SchemeEntry("kem", "k_pair", "k_enc", "k_dec", 1, 2, 3, {"ss_bytes": 32}),
    PlatformOptions(registers=9, reserve=("r9",), pic=True),
    files={"k.S": "00"},
    proof={"proved": True},
    extra={"later": [1, 2]},
)


def test_what_is_written_is_read_back(tmp_path):
    write_manifest(tmp_path, FULL)
    assert read_manifest(tmp_path) == FULL


def test_the_least_manifest_is_enough_even_with_a_byte_order_mark(tmp_path):
    costs = {"cycles": 1, "code_bytes": 2, "table_bytes": 3, "stack_bytes": 4}
    ntt = {"symbol": "k", "input_range": [-1, 1], "output_range": [-9, 9], **costs}
    ring = {"kind": "negacyclic", "n": 256, "q": 3329, "root": 17, "layers": 7}
    data = {"format": 1, "target": "c", "sources": ["k.c"], "header": "k.h", "ring": ring}
    (tmp_path / "manifest.json").write_text(
        json.dumps(data | {"kernels": {"ntt": ntt}}), "utf-8-sig"
    )
    manifest = read_manifest(tmp_path)
    assert (manifest.ring.degree, manifest.kernels["ntt"].contract.order) == (2, "bitreversed")


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        ("format", 2, "upgrade nttgen"),
        ("format", True, "format must be an integer"),
        ("target", None, "target must be a string"),
        ("ring", ..., "ring.n is missing"),
        ("ring.q", 99, "not prime"),
        ("ring.block_exponents", [1], "ring.block_exponents must be"),
        ("coefficient_bytes", 4, "must be 2"),
        ("sources", [], "at least one"),
        ("sources", [1], "a list of strings"),
        ("sources", ["../k.S"], "inside the folder"),
        ("sources", ["/k.S"], "inside the folder"),
        ("header", "C:k.h", "inside the folder"),
        ("files", {"a/../../b": ""}, "inside the folder"),
        ("kernels", [1], "kernels must be an object"),
        ("kernels.small.operation", "nt", "did you mean ntt"),
        ("kernels.small.symbol", "a b", "a C identifier"),
        ("kernels.small.input_range", [1, 0], "kernels.small.input_range must be [lo, hi]"),
        ("kernels.small.output_range", [0, 1 << 15], "within [-32768, 32767]"),
        ("kernels.small.stack_bytes", ..., "stack_bytes is missing"),
        ("scheme.pk_bytes", 0, "at least 1"),
        ("platform.wait_states", -1, "at least 0"),
    ],
)
def test_a_malformed_manifest_gets_one_line(tmp_path, path, value, words):
    data = inner = json.loads(manifest_text(FULL))
    *parents, key = path.split(".")
    for parent in parents:
        inner = inner[parent]
    inner[key] = value
    if value is ...:
        del inner[key]
    (tmp_path / "manifest.json").write_text(json.dumps(data))
    with pytest.raises(ManifestError) as error:
        read_manifest(tmp_path)
    assert words in str(error.value)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("content", [None, b"", b"[]", b"{", b"\xff\xfe\xfd"])
def test_a_file_that_is_no_manifest_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "manifest.json").write_bytes(content)
    with pytest.raises(ManifestError, match=r"manifest\.json"):
        read_manifest(tmp_path)
