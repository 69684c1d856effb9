"""The mutation campaign for routines: whatever is proved must also pass in the emulator.

`pytest -m sweep -s tests/bits/test_mutants.py` runs it in full and prints the counts.
"""

import re
from collections import Counter
from dataclasses import replace
from random import Random

import pytest
from support.mutants import mutate_source
from support.routines import generated_routine, generated_source, refusal

from nttgen.verify.bits.proof import prove_routine
from nttgen.verify.bits.witness import find_witness
from nttgen.verify.toolchain import BuildError

ROUTINES = [
    ("keccak", "permute"),
    ("keccak", "clear"),
    ("keccak", "xor_bytes"),
    ("keccak", "extract_bytes"),
    ("chacha20", "block"),
    ("mlkem768", "make_secret"),
    ("mlkem768", "accept_uniform"),
    ("mlkem768", "start_lanes"),
    ("mlkem768", "pack_residues_aligned"),
    ("mlkem768", "pack_residues_sum_aligned"),
    ("mlkem768", "unpack_aligned"),
    ("mlkem768", "exceeds_aligned"),
    ("mlkem768", "compress_v"),
    ("mlkem768", "decompress_u_aligned"),
    ("mlkem768", "decode"),
    ("mlkem768", "compare_aligned"),
    ("mlkem768", "choose"),
    ("mlkem768 stack", "add_products_aligned"),
    ("newhope512cca", "make_secret"),
    ("newhope512cca", "compress_v"),
    ("newhope2016", "add_error"),
    ("newhope512cca", "accept_uniform"),
    ("newhope512cca", "distances"),
    ("newhope512cca", "gather"),
    ("newhope512cca stack", "multiply_entries"),
    ("compact512 stack", "multiply_column"),
    ("newhope2016", "make_secret"),
    ("newhope2016", "locate"),
    ("newhope2016", "make_hint"),
    ("newhope2016", "follow_hint"),
    ("mldsa44 stack", "accept_uniform"),
    ("mldsa44 stack", "mark_halves"),
    ("mldsa44 stack", "keep_halves"),
    ("mldsa44 stack", "encode_secret"),
    ("mldsa44 stack", "z_pack_aligned"),
    ("mldsa44 stack", "split_key"),
    ("mldsa44 stack", "packed_high"),
    ("mldsa44 stack", "low_part"),
    ("mldsa44 stack", "mark_changes"),
    ("mldsa44 stack", "norm"),
    ("mldsa44 stack", "plus"),
    ("mldsa44 stack", "add_narrow"),
    ("mldsa44 stack", "widen_run"),
    ("mldsa44 stack", "tabulate"),
    ("mldsa44 stack", "add_terms"),
    ("mldsa-native", "rej_uniform_eta2"),
    ("mldsa-native", "poly_caddq"),
    ("mldsa-native", "poly_decompose_88"),
    ("mldsa-native", "poly_use_hint_88"),
]
VECTOR_ROUTINES = [
    (family, name)
    for family, names in {
        "mlkem512": "keccak_permute4 accept noise add_noise pack unpack mark_reduced compress_u "
        "compress_v decompress_u decode",
        "chacha20": "block4",
        "newhope512cpa": "accept noise distances gather",
        "mldsa44": "accept mark_halves keep_halves encode_s unpack_z pack_z round_t0 round_t1 "
        "minus high_part differ count_marks z_reaches low_reaches",
    }.items()
    for name in names.split()
]


def campaign(family, name, target, count):
    """Counts mutants that assemble, by the two verdicts, until so many have failed."""
    random, counts = Random(family + name + target), Counter()
    seen = {generated_source(family, target, name)[1]}
    while counts["refused", "fails"] < count and counts.total() < 20 * count:
        source = mutate_source(generated_source(family, target, name)[1], target, random)
        if source in seen:
            continue
        seen.add(source)
        try:
            mutant = generated_routine(family, target, name, lambda _, text=source: text)
        except BuildError:
            continue
        mutant = replace(mutant, claims=mutant.claims[:3])
        refused = prove_routine(mutant).failure
        fault = find_witness(mutant, mutant.claims[-1], {}, tries=2 if refused else 8)
        assert refused or not fault, f"proved, but {fault}:\n{source}"
        counts["refused" if refused else "proved", "fails" if fault else "passes"] += 1
    return counts


# Refusing a wrong sum of many terms may take z3's whole allowance, so most are left to the sweep.
QUICK = {"accept_uniform", "compress_v", "compare_aligned", "gather", "multiply_entries", "norm"}


@pytest.mark.parametrize(
    ("family", "name"),
    [
        pytest.param(
            family,
            name,
            marks=[pytest.mark.sweep(sliced=False)]
            * (family not in ("keccak", "chacha20") and name not in QUICK),
        )
        for family, name in ROUTINES
    ],
)
def test_a_sample_of_mutants(family, name):
    if name not in ("permute", "block"):
        assert refusal(generated_routine(family, "cortex-m4", name)) is None
    count = 1 if name in ("permute", "block") else 2
    assert campaign(family, name, "cortex-m4", count)["refused", "fails"] == count


@pytest.mark.sweep(sliced=False)
@pytest.mark.parametrize("target", ["cortex-m0", "cortex-m4", "rv32im", "mips64"])
@pytest.mark.parametrize(("family", "name"), ROUTINES)
def test_the_whole_campaign(family, name, target):
    if target == "mips64":  # it is big-endian, and so reads all strings by bytes
        name = name.removesuffix("_aligned")
    counts = campaign(family, name, target, 20)
    print(family, name, target, dict(counts))
    assert counts["refused", "fails"] == 20


@pytest.mark.sweep
@pytest.mark.parametrize(("family", "name"), VECTOR_ROUTINES)
def test_vector_mutants(family, name):
    assert refusal(generated_routine(family, "avx2", name)) is None
    counts = campaign(family, name, "avx2", 5)
    print(family, name, dict(counts))
    assert counts["refused", "fails"] == 5


@pytest.mark.parametrize(("family", "name"), [ROUTINES[0], ROUTINES[4]])
def test_a_fault_on_one_word_in_all_is_refused(family, name):
    def edit(source):
        """In the middle of the rounds, clear a register if it holds 0xab00ab00."""
        lines = list(re.finditer(r"(?m)^ +eor\S* +(r\d+),.*", source))
        line = lines[len(lines) // 2]
        rare = f"\n teq {line[1]}, #0xab00ab00\n it eq\n moveq {line[1]}, #0"
        return source[: line.end()] + rare + source[line.end() :]

    assert "not proved" in refusal(generated_routine(family, "cortex-m4", name, edit))
