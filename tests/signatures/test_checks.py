"""Every option passes the checks, and the checks refuse broken code."""

import ctypes
from itertools import product

import numpy as np
import pytest
from support.commands import invoke
from support.signatures import NAMES, write_signature
from support.tools import STRICT, swept, toolchain

from nttgen.generator.schemes.config import KECCAKS, SCHEME_OBJECTIVES
from nttgen.verify.checks.schemes.interop import check_interop
from nttgen.verify.checks.schemes.leakage import check_leakage
from nttgen.verify.checks.signatures.answers import SignatureAnswers
from nttgen.verify.checks.signatures.leakage import signature_trials
from nttgen.verify.checks.signatures.signer import Signer, make_signed
from nttgen.verify.reference.signatures import SIGNATURES, Q, signature_reference

QUICK = {("mldsa87", "stack", True, "external")}
OPTIONS = swept(product(NAMES, SCHEME_OBJECTIVES, (False, True), KECCAKS), but=QUICK)


def failures(builder):
    party = builder.build(toolchain("zig", "c"), "-O0", watched=True)
    report = SignatureAnswers(party, signature_reference(builder.manifest.signature)).check()
    return [check.detail for check in report.failures]


@pytest.mark.parametrize(("name", "optimize", "short_key", "keccak"), OPTIONS)
def test_options_give_the_right_bytes_without_warnings(name, optimize, short_key, keccak, tmp_path):
    options = {"optimize": optimize, "short_key": short_key, "keccak": keccak}
    builder = write_signature(tmp_path, name, "c", **options)
    toolchain("zig", "c").compile(tmp_path / f"{name}.c", tmp_path / "strict.o", STRICT)
    assert not failures(builder)


LAX = {
    "a repeated hint": [
        ("hints[used] <= last", "hints[used] < last"),
        ("x = w + hints[i];", "x = w + hints[i]; if (i == 1 && hints[0] == hints[1]) continue;"),
    ],
    "hints out of order": [("hints[used] <= last", "hints[used] == last")],
    "hints padded with a one": [("if (hints[used] != 0)", "if (0)")],
    "z too large": [("L * BLOCKS, GAMMA1 - BETA) < 0", "L * BLOCKS, GAMMA1 + 1) < 0")],
    "a byte more": [("siglen != SIG_BYTES", "siglen < SIG_BYTES")],
    "a key with s1 out of range": [("(s, ETA + 1);", "(s, ETA + 2);")],
    "a context of 256 bytes": [("m->context_length > MLDSA65", "m->context_length > 1 + MLDSA65")],
}


@pytest.mark.parametrize("what", swept(LAX, but=["a repeated hint"]))
def test_lax_code_is_refused(what, tmp_path):
    [failure] = failures(write_signature(tmp_path, "mldsa65", "c", LAX[what], optimize="speed"))[:1]
    assert failure.startswith(f"returned 0 for {what}")


@pytest.mark.parametrize(
    ("edits", "failing"),
    [
        ([], set()),
        pytest.param(
            [("norm(a + first, bound);", "norm(a + first, bound); if (a[0] < 0) norm(a, 1);")],
            {"equal traces"},
            marks=pytest.mark.sweep,
        ),
        pytest.param(
            [("SCRUBBED(status = run_sign(", "gauge depth[1] = {0}; (status = run_sign(")],
            {"wiped stack", "wiped registers"},
            marks=pytest.mark.sweep,
        ),
    ],
)
def test_secrets_leave_no_trace_unless_the_code_is_broken(edits, failing, tmp_path):
    builder = write_signature(tmp_path, "mldsa44", "rv32im", edits, optimize="speed")
    party = builder.build(toolchain("zig", "rv32im"), "-O1", probed=True)
    report = check_leakage(
        party, signature_trials(SIGNATURES["mldsa44"], 2), "test", optimized=True
    )
    found = {check.name.removesuffix(" (test)") for check in report.failures}
    assert found <= failing and bool(found) == bool(failing)


def test_signing_gives_up_with_an_error(tmp_path):
    edits = [("MOST_ATTEMPTS = 1024", "MOST_ATTEMPTS = 2")]
    builder = write_signature(tmp_path, "mldsa65", "c", edits, optimize="speed")
    signer = Signer(builder.build(toolchain("zig", "c"), "-O0"))
    for attempts, status in ((2, 0), (3, -7)):
        case = make_signed(SIGNATURES["mldsa65"], 0, attempts)
        answer = signer.sign("sign", *case.arguments, case.sk, random=case.rnd)
        assert answer.status == status and any(answer.outputs[0]) == (status == 0)


ROUNDING = """
#include "{name}.c"
int randombytes(uint8_t *out, size_t size) {{ return 1; }}
void split(int32_t *out, int32_t first, int32_t count) {{
    static const uint8_t hints[OMEGA + K] = {{[OMEGA] = 1}};
    for (int32_t x = first; x < first + count; x++, out += 3) {{
        int32_t in[SPAN] = {{x}}, low[SPAN];
        uint8_t high[SPAN];
        packed_high(high, in), low_part(low, in);
        out[0] = high[0], out[1] = low[0];
        use_hints(in, hints, 0), packed_high(high, in);
        out[2] = high[0];
    }}
}}
"""


@pytest.mark.parametrize("name", ["mldsa44", "mldsa65"])
@pytest.mark.parametrize("width", [100, pytest.param(None, marks=pytest.mark.sweep)])
def test_rounding_round_each_edge_or_everywhere(name, width, tmp_path):
    builder, reference = write_signature(tmp_path, name, "c", optimize="stack"), SIGNATURES[name]
    (tmp_path / "probe.c").write_text(ROUNDING.format(name=name))
    sources = [tmp_path / file for file in ("probe.c", *builder.manifest.sources[1:])]
    built = toolchain("zig", "c").build(
        sources, tmp_path / "probe.so", [tmp_path], "-O0" if width else "-O2", ["-w"]
    )
    library, step = ctypes.CDLL(str(built)), reference.gamma2
    for edge in range(1 - Q, Q, step):
        x = np.arange(max(1 - Q, edge - (width or 0)), min(Q, edge + (width or step)))
        found = np.zeros((len(x), 3), np.int32)
        library.split(ctypes.c_void_p(found.ctypes.data), int(x[0]), len(x))
        high, low = reference._decompose(x)
        hinted = (high + np.where(low > 0, 1, -1)) % ((Q - 1) // (2 * step))
        assert (found == np.column_stack([high, low, hinted])).all()


@pytest.mark.sweep
def test_two_builds_are_peers(tmp_path):
    write_signature(tmp_path / "a", "mldsa44", "c", optimize="speed")
    write_signature(tmp_path / "b", "mldsa44", "c", optimize="size", short_key=True)
    assert check_interop(tmp_path / "a", tmp_path / "b").passed


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (("dilithium3", "--target", "c"), "mldsa65"),
        (("ML-DSA-44", "--target", "c", "--direct-noise"), "drop --direct-noise"),
        (("mldsa44", "--target", "verilog"), "newhope"),
        (("keccak", "--target", "c", "--keccak", "external"), "drop it"),
    ],
)
def test_refusals(words, advice, tmp_path):
    assert advice in invoke("scheme", *words, "-o", tmp_path / "out", status=2).output
